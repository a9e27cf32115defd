//! Loads levels as the game would, one after another.

use std::any::type_name;
use std::collections::BTreeSet;

use greenroom_loader::recording::{self, Timeline};
use greenroom_loader::{
    AssetPath, Batch, BoxError, Error as AssetError, FileList, Loader, Music, Priority, SoundStream,
};

#[cfg(feature = "bake")]
use super::bake::Survey;
use super::report::case_clashes;
use super::scene_run::SceneRun;
use super::{Budget, Problem, ProblemKind, Profile, Profiler, Report};
use crate::runtime::{Error, Game};
use crate::scene::{RegionError, SceneError, Target};

/// Loads a game's levels with its own asset types, and reports what is missing, damaged or over a
/// budget. It needs no GPU, display or sound card. See the [module](super) for an example.
pub struct Rehearsal {
    loader: Loader,
    /// `None` where it has only a loader.
    run: Option<SceneRun>,
    budget: Budget,
    used: BTreeSet<AssetPath>,
    #[cfg(feature = "bake")]
    survey: Survey,
}

impl Rehearsal {
    /// Rehearses `game`'s scenes and assets. Textures and models go to a device that draws nothing.
    pub fn of_game(game: Game) -> Result<Self, Error> {
        let run = SceneRun::new(game)?;
        let loader = run.loader().clone();
        Ok(Self { run: Some(run), ..Self::of_loader(loader) })
    }

    /// Rehearses assets alone. Give it a new loader, since it sees nothing of what is loaded already.
    pub fn of_loader(loader: Loader) -> Self {
        recording::rehearse(&loader);
        Self {
            loader,
            run: None,
            budget: Budget::default(),
            used: BTreeSet::new(),
            #[cfg(feature = "bake")]
            survey: Survey::default(),
        }
    }

    /// Changes what each load may take.
    #[must_use]
    pub fn budget(mut self, change: impl FnOnce(&mut Budget)) -> Self {
        change(&mut self.budget);
        self
    }

    /// The loader. [Switch](Loader::switch) its overlays to rehearse another language.
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// The files under a folder, or those that match a glob: see [`FileList`]. It doesn't use them.
    pub fn files(&self, glob: &str) -> Result<Vec<AssetPath>, AssetError> {
        Ok(self.loader.load::<FileList>(glob).wait()?.paths().to_vec())
    }

    /// Loads what `list` adds to the batch, as one load called `name`.
    pub fn assets(&mut self, name: &str, list: impl FnOnce(&Batch)) -> Report {
        let profiler = Profiler::start(&self.loader);
        let batch = self.loader.batch(Priority::Parked).named(name);
        list(&batch);
        batch.set_priority(Priority::High);
        batch.wait();
        let report = self.report(name.into(), self.finish(profiler), batch.failures());
        drop(batch);
        self.loader.settle();
        report
    }

    /// Loads a scene with its layers, builds them and lets them enter. Then it builds each of the
    /// [regions](crate::Regions) that they stream, unless those are an endless grid. Regions count
    /// towards no budget but that for pictures.
    pub fn scene(&mut self, target: impl Into<Target>) -> Report {
        let target = target.into();
        let Some(mut run) = self.run.take() else {
            return refusal(&format!("{target:?}"), "a rehearsal of a loader has no scenes".into());
        };
        let report = match run.name_of(&target) {
            Ok(name) => self.run_scene(&mut run, name, &target),
            Err(error) => refusal(&format!("{target:?}"), error.to_string()),
        };
        self.run = Some(run);
        report
    }

    /// Rehearses each registered scene that takes no arguments.
    pub fn scenes(&mut self) -> Vec<Report> {
        let names = self.run.as_ref().map_or(Vec::new(), SceneRun::scenes_without_arguments);
        names.into_iter().map(|name| self.scene(name)).collect()
    }

    /// The source's files that no load has used so far, in order of name. It doesn't know of those
    /// that a scene asks for only during play: rehearse them as [`assets`](Self::assets).
    pub fn unused_files(&self) -> Result<Vec<AssetPath>, AssetError> {
        let mut files = self.files("**/*")?;
        files.retain(|file| !self.used.contains(file));
        Ok(files)
    }

    pub(super) fn used_files(&self) -> impl Iterator<Item = &AssetPath> {
        self.used.iter()
    }

    #[cfg(feature = "bake")]
    pub(super) fn survey(&self) -> &Survey {
        &self.survey
    }

    fn run_scene(&mut self, run: &mut SceneRun, name: String, target: &Target) -> Report {
        let profiler = Profiler::start(&self.loader);
        let outcome = run.load(target);
        let profile = self.finish(profiler).with_bar(outcome.history);
        let mut report = self.report(name.clone(), profile, outcome.failures);
        match outcome.error {
            // The asset is a problem of its own.
            None | Some(SceneError::Asset { .. }) => {}
            Some(error) => report.add(Problem::new(ProblemKind::Scene, &name, error.to_string())),
        }

        let profiler = Profiler::start(&self.loader);
        for (region, error) in run.build_regions() {
            match error {
                RegionError::Asset(error) => add_failure(&mut report, &error),
                _ => report.add(Problem::new(
                    ProblemKind::Scene,
                    &region,
                    format!("{region}: {error}"),
                )),
            }
        }
        let regions = self.finish(profiler);
        self.add_files(&mut report, &regions);
        report.add_files(&regions, self.budget);
        run.clear(target);
        report
    }

    fn finish(&self, profiler: Profiler) -> Profile {
        // What an asset has let go of is released by a worker.
        self.loader.settle();
        profiler.finish()
    }

    fn report(&mut self, name: String, profile: Profile, failures: Vec<AssetError>) -> Report {
        let mut report = Report::new(name, profile, self.budget);
        // These also have the requests that were refused, and so never ran.
        failures.iter().for_each(|error| add_failure(&mut report, error));
        let profile = std::mem::take(&mut report.profile);
        self.add_files(&mut report, &profile);
        report.profile = profile;
        report
    }

    /// Notes the files as used, and makes the checks that loading doesn't.
    fn add_files(&mut self, report: &mut Report, profile: &Profile) {
        let (files, overlays) = (&profile.recording.files, self.loader.settings().overlays);
        for folder in overlays.iter().filter_map(|overlay| overlay.as_folder()) {
            self.used
                .extend(files.iter().flat_map(|file| AssetPath::new(&format!("{folder}/{file}"))));
        }
        self.used.extend(files.iter().cloned());
        #[cfg(feature = "bake")]
        self.survey.add_load(&profile.recording);
        case_clashes(files.iter().map(AssetPath::as_str).collect())
            .into_iter()
            .for_each(|it| report.add(it));

        let is_music =
            |asset: &&Timeline| asset.type_name == type_name::<Music>() && asset.error.is_none();
        for Timeline { path, .. } in profile.assets().iter().filter(is_music) {
            if let Ok(music) = self.loader.load::<Music>(path).wait()
                && let Err(error) = play_through(&music)
            {
                report.add_failure(path, &error.to_string(), None);
            }
        }
    }
}

fn add_failure(report: &mut Report, error: &AssetError) {
    let needed_by = error.asked_by().iter().rev().nth(1).cloned();
    report.add_failure(error.path(), &error.cause().to_string(), needed_by);
}

fn refusal(name: &str, message: String) -> Report {
    let mut report = Report::new(name.into(), Profile::default(), Budget::default());
    report.add(Problem::new(ProblemKind::Scene, name, message));
    report
}

/// Loading checks only the beginning of a track.
fn play_through(music: &Music) -> Result<(), BoxError> {
    let mut stream = SoundStream::open(music.bytes().unwrap_or_default())?;
    let mut samples = Vec::new();
    while stream.read_into(&mut samples)? {
        samples.clear();
    }
    Ok(())
}
