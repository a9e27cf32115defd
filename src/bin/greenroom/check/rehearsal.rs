//! One load into main memory, and what can be learnt from it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use greenroom::loader::{Loader, MemberType, Mesh, Priority, SoundStream};
use greenroom::{Asset, BoxError, Bytes, Font, Image, Music, Sound};

use crate::files::Files;
use crate::profile::{Profile, Recorder};

/// All is by path, so a picture that is loaded both alone and for a model counts once.
#[derive(Default)]
pub struct Rehearsal {
    pub listed: usize,
    pub wall: Duration,
    pub files: BTreeMap<String, Loaded>,
    pub failures: BTreeMap<String, Failure>,
    pub pictures: BTreeMap<String, (u32, u32)>,
    /// For each optional codec in use, by its cargo feature, the files that need it.
    pub features: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Default)]
pub struct Loaded {
    pub resident_bytes: u64,
    pub cost: Duration,
}

pub struct Failure {
    pub cause: String,
    pub needed_by: Option<String>,
}

impl Rehearsal {
    pub fn new(files: &Files, speed: Option<f64>, recorder: &Recorder) -> Self {
        let began = Instant::now();
        recorder.start(began);
        let loader = Loader::new(files.at_speed(speed));
        let batch = loader.batch(Priority::Parked).named("the command line");
        let (mut pictures, mut meshes, mut tracks) = (Vec::new(), Vec::new(), Vec::new());
        for entry in &files.assets {
            let path = &entry.path;
            match entry.member_type {
                MemberType::Texture | MemberType::Sky | MemberType::Image => {
                    pictures.push(batch.load_with::<Image>(path, entry.options))
                }
                MemberType::Model | MemberType::Mesh => meshes.push(batch.load::<Mesh>(path)),
                MemberType::Music => tracks.push(batch.load::<Music>(path)),
                MemberType::Sound => _ = batch.load::<Sound>(path),
                MemberType::Font => _ = batch.load::<Font>(path),
                _ => _ = batch.load::<Bytes>(path),
            }
        }
        batch.set_priority(Priority::High);
        batch.wait();

        let mut rehearsal =
            Self { listed: files.assets.len(), wall: began.elapsed(), ..Self::default() };
        loader.settle();
        rehearsal.take_profile(&recorder.stop());
        for error in batch.failures() {
            let needed_by = error.asked_by().iter().rev().nth(1).cloned();
            rehearsal.fail(error.path(), error.cause().to_string(), needed_by);
        }
        for image in pictures.iter().flat_map(|picture| picture.wait()) {
            rehearsal.measure(&image);
        }
        for mesh in meshes.iter().flat_map(|mesh| mesh.wait()) {
            let used = mesh.materials().iter().flat_map(|material| &material.textures);
            used.for_each(|texture| rehearsal.measure(&texture.image));
        }
        for music in tracks.iter().flat_map(|track| track.wait()) {
            if let Err(error) = play_through(&music) {
                rehearsal.fail(music.path().as_str(), error.to_string(), None);
            }
        }
        if files.is_pack {
            let loader = Loader::new(files.source.clone());
            for error in
                files.others.iter().filter_map(|path| loader.load::<Bytes>(path).wait().err())
            {
                rehearsal.fail(error.path(), error.cause().to_string(), None);
            }
        }
        rehearsal
    }

    pub fn resident_bytes(&self) -> u64 {
        self.files.values().map(|file| file.resident_bytes).sum()
    }

    /// Only the profile knows of a file that an asset gave up on, such as a model's lost materials.
    fn take_profile(&mut self, profile: &Profile) {
        for asset in &profile.assets {
            for feature in &asset.features {
                self.features.entry(feature.clone()).or_default().insert(asset.path.clone());
            }
            let asker = asset.asked_by.map(|asker| &profile.assets[asker]);
            match &asset.error {
                // The asker's own error names this one.
                Some(_) if asker.is_some_and(|asker| asker.error.is_some()) => {}
                Some(cause) => {
                    self.fail(&asset.path, cause.clone(), asker.map(|asker| asker.path.clone()))
                }
                None => {
                    let file = self.files.entry(asset.path.clone()).or_default();
                    let kept = if asset.is_released { 0 } else { asset.resident_bytes };
                    file.resident_bytes = file.resident_bytes.max(kept);
                    file.cost = file.cost.max(asset.cost());
                }
            }
        }
    }

    fn fail(&mut self, path: &str, cause: String, needed_by: Option<String>) {
        self.failures.entry(path.into()).or_insert(Failure { cause, needed_by });
    }

    fn measure(&mut self, image: &Asset<Image>) {
        if !image.is_placeholder() {
            self.pictures.insert(image.path().to_string(), (image.width(), image.height()));
        }
    }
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
