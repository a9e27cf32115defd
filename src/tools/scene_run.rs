//! Takes a game through one scene's load, with nothing drawn.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use greenroom_loader::{Error as AssetError, Loader};

use crate::gpu::Gpu;
use crate::loading::Phase;
use crate::runtime::{Error, Game, Runtime};
use crate::scene::{LoadReport, RegionError, Scene, SceneError, Screen, Target};

const FRAME: Duration = Duration::from_millis(1);

pub(super) struct SceneRun {
    runtime: Runtime,
    /// Of the loads that have ended.
    reports: Rc<RefCell<Vec<LoadReport>>>,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub error: Option<SceneError>,
    pub failures: Vec<AssetError>,
    pub history: Vec<(Duration, f32)>,
}

/// Takes the place of a scene that has been rehearsed.
struct Nothing;

impl Scene for Nothing {}

impl SceneRun {
    pub fn new(game: Game) -> Result<Self, Error> {
        let reports = Rc::<RefCell<Vec<_>>>::default();
        let ended = reports.clone();
        let game = game.on_load_end(move |report| ended.borrow_mut().push(report.clone()));
        let game =
            game.load_settings(|settings| settings.delay = 0.0).upload_budget(8 * FRAME, 8 * FRAME);
        #[cfg(feature = "audio")]
        let game = game.audio_output(crate::audio::AudioOutput::Silent);
        let runtime =
            Runtime::new(game, Gpu::without_pixels(), wgpu::TextureFormat::Rgba8UnormSrgb)?;
        Ok(Self { runtime, reports })
    }

    pub fn loader(&self) -> &Loader {
        self.runtime.loader()
    }

    pub fn name_of(&self, target: &Target) -> Result<String, SceneError> {
        Ok(self.runtime.registry().plan(target.clone())?.name().into())
    }

    pub fn scenes_without_arguments(&self) -> Vec<String> {
        let mut names = self.runtime.registry().names();
        names.retain(|name| {
            !matches!(self.name_of(&name.into()), Err(SceneError::WrongArguments { scene, .. }) if scene == *name)
        });
        names
    }

    /// Returns once its progress has reached 1, or it has been given up.
    pub fn load(&mut self, target: impl Into<Target>) -> Outcome {
        self.reports.take();
        let ticket = self.runtime.scenes().behind(Screen::None).load(target);
        let id = self.runtime.scenes().load_status().map(|status| status.id);
        let (mut last_frame, mut failure) = (Instant::now(), None);
        while self
            .runtime
            .scenes()
            .load_status()
            .is_some_and(|it| Some(it.id) == id && it.phase != Phase::Holding)
        {
            self.runtime.rest(FRAME);
            let elapsed = std::mem::replace(&mut last_frame, Instant::now()).elapsed();
            // A load that is abandoned says why through its ticket.
            if let Err(Error::Scene(error @ SceneError::Failed { .. })) =
                self.runtime.update(elapsed)
            {
                failure.get_or_insert(error);
            }
        }
        let error = ticket.result().and_then(Result::err).or(failure);
        // The load of the scene that was rehearsed before may have ended first.
        let report = self.reports.take().into_iter().find(|report| Some(report.id) == id);
        report.map_or(Outcome::default(), |LoadReport { failures, history, .. }| Outcome {
            error,
            failures,
            history,
        })
    }

    /// Gives each error, with the region that has it.
    pub fn build_regions(&self) -> Vec<(String, RegionError)> {
        let sets = self.runtime.scenes().region_sets();
        sets.iter().flat_map(|set| set.build_each()).collect()
    }

    /// Frees the scene, so that the next is measured from nothing.
    pub fn clear(&mut self, target: &Target) {
        let layers = self.runtime.scenes().names();
        self.load(Nothing);
        self.runtime.scenes().discard_layer(target);
        for name in layers.iter().filter(|name| self.name_of(&(*name).into()).is_ok()) {
            self.runtime.scenes().discard_layer(name);
        }
        #[cfg(feature = "audio")]
        self.runtime.audio().stop_music(0.0);
        // What a scene held is let go when its successor has had a step.
        for _ in 0..3 {
            let _ = self.runtime.update(self.runtime.step_length());
        }
        self.loader().settle();
    }
}
