//! Runs a game in a window or without one, and saves its screenshots.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use greenroom::glam::UVec2;
use greenroom::{App, AudioOutput, BoxError, Error, Event, Game, Gpu, LoadOutcome, Runtime, wgpu};

use crate::files::shown;
use crate::output::Output;
use crate::{Verdict, WrongCall, positive_number};

const FRAME: Duration = Duration::from_micros(16_667);

#[derive(clap::Args, Default)]
#[group(skip)]
pub struct Arguments {
    /// Draw offscreen, with no window or sound, and exit when done
    #[arg(long)]
    headless: bool,
    /// Save screenshots in this folder
    #[arg(long, value_name = "DIR")]
    screenshots: Option<PathBuf>,
    /// Simulate a disk of this speed
    #[arg(long, value_name = "MB_PER_S", value_parser = positive_number)]
    pub throttle: Option<f64>,
}

/// A game, and what drives it from outside.
pub struct Performance {
    pub game: Game,
    pub title: String,
    pub size: UVec2,
    /// `None` where the game loads its first scene itself.
    pub start: Option<&'static str>,
    /// The scene whose load is only a way in, and isn't reported.
    pub unreported: Option<&'static str>,
    pub each_frame: Box<Director>,
    /// It is called after the last frame of a headless game.
    pub at_end: Option<Ending>,
}

type Director = dyn FnMut(&mut Runtime, &Album) -> Result<(), BoxError>;
type Ending = fn(&mut Runtime, &Album) -> Result<(), BoxError>;

/// Saves screenshots on threads of their own, so that encoding them holds up no frame.
#[derive(Default)]
pub struct Album {
    folder: Option<PathBuf>,
    saving: RefCell<Vec<JoinHandle<Result<(), String>>>>,
}

impl Album {
    /// Does nothing where no folder was given.
    pub fn take(&self, runtime: &mut Runtime, name: &str) -> Result<(), BoxError> {
        let Some(folder) = &self.folder else { return Ok(()) };
        let (picture, file) = (runtime.screenshot()?, folder.join(format!("{name}.png")));
        self.saving.borrow_mut().push(thread::spawn(move || {
            let (width, height) = (picture.width(), picture.height());
            image::save_buffer(&file, picture.pixels(), width, height, image::ColorType::Rgba8)
                .map_err(|error| format!("{}: {error}", file.display()))
        }));
        Ok(())
    }

    fn close(&self) -> Result<(), String> {
        let saved: Vec<_> = self.saving.take().into_iter().map(JoinHandle::join).collect();
        saved.into_iter().try_for_each(|result| result.expect("saving doesn't panic"))
    }
}

/// The name of the file or folder, also for a path such as `.`.
pub fn title_of(path: &Path) -> String {
    let whole = path.canonicalize().unwrap_or_else(|_| shown(path).into());
    whole.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `set_up` is told whether it is headless. It is called again if there is no display.
pub fn run(arguments: &Arguments, output: Output, set_up: impl Fn(bool) -> Performance) -> Verdict {
    if let Some(folder) = &arguments.screenshots {
        std::fs::create_dir_all(folder)
            .map_err(|error| WrongCall(format!("{}: {error}", folder.display())))?;
    }
    let album = Rc::new(Album { folder: arguments.screenshots.clone(), ..Album::default() });
    let all_is_well = Rc::new(Cell::new(true));
    let failure = Rc::new(RefCell::new(None));

    let play = |headless: bool| {
        let Performance { game, title, size, start, unreported, mut each_frame, at_end } =
            set_up(headless);
        let (own_album, all_is_well, own_failure) =
            (album.clone(), all_is_well.clone(), failure.clone());
        let game = game.on_load_end(move |report| {
            if Some(report.scene.as_str()) != unreported {
                output.print_load(report);
            }
            if !report.failures.is_empty() || report.outcome == LoadOutcome::Abandoned {
                all_is_well.set(false);
            }
        });
        let each_frame = move |runtime: &mut Runtime| {
            if let Err(error) = each_frame(runtime, &own_album) {
                own_failure.replace(Some(error));
                runtime.quit();
            }
        };
        if !headless {
            let app = App::new(game).title(title).size(size.x, size.y).each_frame(each_frame);
            return match start {
                Some(start) => app.run(start),
                None => app.launch(),
            };
        }
        let mut runtime = run_headless(game, size, start, each_frame)?;
        if let Some(Err(error)) = at_end.map(|at_end| at_end(&mut runtime, &album)) {
            failure.replace(Some(error));
        }
        Ok(())
    };
    let played = match play(arguments.headless) {
        Err(Error::NoDisplay(_)) => {
            eprintln!(
                "There is no display, so this runs headless. Add --screenshots DIR to see it."
            );
            play(true)
        }
        played => played,
    };
    album.close()?;
    played?;
    failure.take().map_or(Ok(all_is_well.get()), Err)
}

fn run_headless(
    game: Game,
    size: UVec2,
    start: Option<&str>,
    mut each_frame: impl FnMut(&mut Runtime),
) -> Result<Runtime, Error> {
    let (gpu, format) = (Gpu::headless()?, wgpu::TextureFormat::Rgba8UnormSrgb);
    let target = gpu.offscreen_target(size, format);
    let mut runtime = Runtime::new(game.audio_output(AudioOutput::Silent), gpu.clone(), format)?;
    runtime.handle_event(Event::Resized(size));
    start.inspect(|start| _ = runtime.scenes().load(*start));
    let mut last_frame = Instant::now();
    while !runtime.wants_quit() {
        each_frame(&mut runtime);
        let previous = std::mem::replace(&mut last_frame, Instant::now());
        runtime.update(last_frame - previous)?;
        runtime.render_to(&target);
        gpu.wait_until_idle();
        let busy = last_frame.elapsed();
        runtime.rest(FRAME.saturating_sub(busy).max(runtime.rest_after(busy)));
    }
    Ok(runtime)
}
