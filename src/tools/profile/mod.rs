//! Where a load's time went.

mod chrome;
mod report;

use std::fmt;
use std::io::{self, Write};
use std::time::Duration;

use greenroom_loader::Loader;
use greenroom_loader::recording::{self, Recording, Timeline};

/// What a loader did over some time, asset by asset and thread by thread.
///
/// ```
/// use greenroom::loader::{Loader, Memory};
/// use greenroom::{Bytes, tools::Profiler};
///
/// let loader = Loader::new(Memory::new().with("cave.map", "...."));
/// let profiler = Profiler::start(&loader);
/// loader.load::<Bytes>("cave.map").wait()?;
/// assert!(profiler.finish().page("the cave").contains("cave.map"));
/// # Ok::<(), greenroom::BoxError>(())
/// ```
#[derive(Default)]
pub struct Profile {
    pub(super) recording: Recording,
    bar: Vec<(Duration, f32)>,
}

/// Records a [`Profile`], in a running game too. A loader has one recording at a time.
#[must_use]
pub struct Profiler(Loader);

impl Profiler {
    /// Starts recording. The calling thread counts as the main one.
    pub fn start(loader: &Loader) -> Self {
        recording::start(loader);
        Self(loader.clone())
    }

    /// Stops recording.
    pub fn finish(self) -> Profile {
        Profile { recording: recording::stop(&self.0), bar: Vec::new() }
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        recording::stop(&self.0);
    }
}

impl Profile {
    /// Adds a progress bar's fraction at times since the start, such as a
    /// [load's history](crate::LoadReport::history).
    #[must_use]
    pub fn with_bar(self, bar: Vec<(Duration, f32)>) -> Self {
        Self { bar, ..self }
    }

    /// One HTML page, which has no script and fetches nothing.
    pub fn page(&self, title: &str) -> String {
        report::page(title, self, self.time(), &self.bar)
    }

    /// Writes Chrome trace JSON, which Perfetto opens.
    pub fn write_trace(&self, out: &mut impl Write) -> io::Result<()> {
        chrome::write(out, self, &self.bar)
    }

    /// From the start until the last asset finished.
    pub fn time(&self) -> Duration {
        let finishes = self.assets().iter().map(|asset| asset.finished);
        finishes.max().unwrap_or(self.recording.length)
    }

    pub(super) fn assets(&self) -> &[Timeline] {
        &self.recording.assets
    }

    fn threads(&self) -> &[String] {
        &self.recording.threads
    }

    /// The asset that finished last, between those that led to it and those that it waited for last.
    fn critical_path(&self) -> Vec<&Timeline> {
        let finish = |index: &usize| self.recording.assets[*index].finished;
        let Some(last) = (0..self.recording.assets.len()).max_by_key(finish) else {
            return Vec::new();
        };
        let asker = |index: &usize| self.recording.assets[*index].asked_by;
        let mut path: Vec<_> = std::iter::successors(Some(last), asker).collect();
        path.reverse();
        let mut latest = last;
        while let Some(needed) =
            self.recording.assets[latest].needs.iter().copied().max_by_key(finish)
            && finish(&needed) > self.recording.assets[latest].began()
            && !path.contains(&needed)
        {
            path.push(needed);
            latest = needed;
        }
        path.into_iter().map(|index| &self.recording.assets[index]).collect()
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Profile({} assets)", self.assets().len())
    }
}
