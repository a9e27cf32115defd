//! Loads a user's files behind the loading screen, and shows them.

mod exhibit;
mod gallery;
mod page;

use std::path::PathBuf;
use std::rc::Rc;

use greenroom::glam::uvec2;
use greenroom::{BoxError, Canvas, Context, Game, Runtime, Scene, Show};

use crate::files::{Disk, Files};
use crate::output::Output;
use crate::play::{self, Album, Performance};
use crate::{Verdict, positive_number};
use gallery::Gallery;
use page::Page;

/// Seconds until the loading screen can be seen, which even the quickest load waits for.
const FADED_IN: f32 = 0.25;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, a folder to search, a pack or a manifest, or a URL
    path: PathBuf,
    #[command(flatten)]
    disk: Disk,
    /// Stop waiting after this many seconds with no progress
    #[arg(long, value_name = "S", default_value_t = 5.0, value_parser = positive_number)]
    timeout: f64,
    #[command(flatten)]
    play: play::Arguments,
}

/// The gallery's empty frames, for the loading screen to freeze.
struct Lobby(Page);

impl Scene for Lobby {
    fn update(&mut self, cx: &mut Context<Self>) {
        cx.scenes().change_load_settings(|settings| {
            (settings.show, settings.min_time) = (Some(Show::Always), 1.5 * FADED_IN)
        });
        cx.scenes().try_load("gallery");
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        self.0.draw_background(canvas);
        for (index, card) in self.0.visible_cards(canvas.size()) {
            self.0.draw_card(canvas, index, card, "");
        }
        self.0.draw_header(canvas, "");
    }
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    let files = Files::find(&arguments.path, &arguments.disk)?;
    let shown = files.assets.iter().filter_map(|entry| Some((entry.kind()?, entry.path.clone())));
    let shown: Rc<[_]> = shown.collect();
    let title = play::title_of(&arguments.path);
    play::run(&arguments.play, output, |headless| {
        let page = Page::new(title.clone(), shown.clone());
        let (lobby_page, gallery_page) = (page.clone(), page);
        let game = Game::new(files.at_speed(arguments.play.throttle))
            .scene("lobby", move |need| {
                let page = lobby_page.clone();
                need.build(|_| Ok(Lobby(page)))
            })
            .scene("gallery", move |need| Gallery::recipe(need, gallery_page.clone()))
            .load_settings(|settings| settings.timeout = arguments.timeout as f32);
        let mut visit = Visit { headless, has_loading_shot: false, has_loaded_shot: false };
        Performance {
            game,
            title: format!("{title} - Greenroom"),
            size: uvec2(1280, 720),
            start: Some("lobby"),
            unreported: Some("lobby"),
            each_frame: Box::new(move |runtime, album| visit.frame(runtime, album)),
            at_end: None,
        }
    })
}

/// Takes the screenshots. Headless, it then turns every page and quits.
struct Visit {
    headless: bool,
    has_loading_shot: bool,
    has_loaded_shot: bool,
}

impl Visit {
    fn frame(&mut self, runtime: &mut Runtime, album: &Album) -> Result<(), BoxError> {
        let load = runtime.scenes().load_status();
        let is_in = runtime.scenes().is_live("gallery");
        let is_half_way = load
            .as_ref()
            .map_or(is_in, |load| load.eased >= 0.5 && load.elapsed.as_secs_f32() >= FADED_IN);
        if is_half_way && !std::mem::replace(&mut self.has_loading_shot, true) {
            album.take(runtime, "loading")?;
        }
        if load.is_some() || !is_in {
            return Ok(());
        }
        if !std::mem::replace(&mut self.has_loaded_shot, true) {
            album.take(runtime, "loaded")?;
        } else if self.headless
            && runtime.scenes().visit("gallery", Gallery::turn_page) != Some(true)
        {
            runtime.quit();
        }
        Ok(())
    }
}
