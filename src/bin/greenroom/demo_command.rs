//! `greenroom demo`.

use greenroom::loader::{Memory, Throttle};
use include_dir::{Dir, include_dir};

use crate::Verdict;
use crate::demo::{VIEW, auto, game};
use crate::output::Output;
use crate::play::{self, Performance};

/// A game of your own would pass `"assets"` to `Game::new`. These are in the binary, so that it
/// runs from anywhere.
fn embedded_assets() -> Memory {
    static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets");
    let (files, mut folders) = (Memory::new(), vec![&ASSETS]);
    while let Some(folder) = folders.pop() {
        folder
            .files()
            .for_each(|file| files.insert(file.path().to_string_lossy(), file.contents()));
        folders.extend(folder.dirs());
    }
    files
}

#[derive(clap::Args, Default)]
pub struct Arguments {
    /// Play it through and exit
    #[arg(long)]
    auto: bool,
    #[command(flatten)]
    play: play::Arguments,
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    play::run(&arguments.play, output, |headless| {
        let mut player = (arguments.auto || headless).then(auto::Player::new);
        Performance {
            game: game(embedded_assets(), Throttle::new(arguments.play.throttle)),
            title: "Lantern - Greenroom".into(),
            size: VIEW.as_uvec2(),
            start: Some("title"),
            unreported: None,
            each_frame: Box::new(move |runtime, album| {
                player
                    .as_mut()
                    .map_or(Ok(()), |player| player.frame(runtime, |it, name| album.take(it, name)))
            }),
            at_end: None,
        }
    })
}
