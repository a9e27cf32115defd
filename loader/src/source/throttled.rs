use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::{AnySource, AssetPath, Bytes, ReadContext, Source, Stat};

/// The disk time that one read gets before the next has its turn.
const TURN_SECONDS: f64 = 0.004;
/// A timer wakes late. Up to this much is made up for, or the disk would be slower than stated.
const TIMER_SLACK: Duration = Duration::from_millis(20);

/// Another source, slowed to the speed of a [`Throttle`]. All reads share that speed.
pub struct Throttled {
    source: AnySource,
    throttle: Throttle,
}

/// The speed of a simulated disk. Clones share it, so it can be changed during a load.
#[derive(Debug, Clone, Default)]
pub struct Throttle(Arc<Mutex<Disk>>);

#[derive(Debug, Default)]
struct Disk {
    megabytes_per_second: Option<f64>,
    busy_until: Duration,
}

impl Throttled {
    /// Slows `source` down.
    pub fn new(source: impl Into<AnySource>, throttle: Throttle) -> Self {
        Self { source: source.into(), throttle }
    }
}

impl Throttle {
    /// See [`set_speed`](Self::set_speed).
    pub fn new(megabytes_per_second: Option<f64>) -> Self {
        let throttle = Self::default();
        throttle.set_speed(megabytes_per_second);
        throttle
    }

    /// Sets the speed, in millions of bytes a second. `None`, like anything but a positive
    /// number, lifts the limit.
    pub fn set_speed(&self, megabytes_per_second: Option<f64>) {
        self.0.lock().megabytes_per_second =
            megabytes_per_second.filter(|speed| speed.is_finite() && *speed > 0.0);
    }

    /// The speed in millions of bytes a second, if there is a limit.
    pub fn speed(&self) -> Option<f64> {
        self.0.lock().megabytes_per_second
    }

    /// Books a turn for up to `wanted` bytes. Gives how many it covers, and when it ends.
    fn book(&self, wanted: usize, earliest: Duration) -> Option<(usize, Duration)> {
        let mut disk = self.0.lock();
        let speed = disk.megabytes_per_second? * 1e6;
        let bytes = ((speed * TURN_SECONDS) as usize).clamp(1, wanted);
        let time = Duration::try_from_secs_f64(bytes as f64 / speed).unwrap_or(Duration::MAX);
        disk.busy_until = disk.busy_until.max(earliest).saturating_add(time);
        Some((bytes, disk.busy_until))
    }
}

impl Source for Throttled {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        self.source.stat(path, cx).await
    }

    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        self.source.head(path, length, cx).await
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        if self.throttle.speed().is_none() {
            return self.source.read(path, cx).await;
        }
        let began = cx.now();
        let file = self.source.read(path, &cx.unreported()).await?;
        let mut arrived = 0;
        while arrived < file.len() && !cx.is_cancelled() {
            let earliest = began.max(cx.now().saturating_sub(TIMER_SLACK));
            let Some((bytes, until)) = self.throttle.book(file.len() - arrived, earliest) else {
                break;
            };
            if let Some(wait) = until.checked_sub(cx.now()) {
                cx.sleep(wait).await;
            }
            arrived += bytes;
            cx.report(arrived as u64);
        }
        Ok(file)
    }

    async fn list(
        &self,
        folder: &str,
        depth: usize,
        cx: &ReadContext,
    ) -> io::Result<Vec<AssetPath>> {
        self.source.list(folder, depth, cx).await
    }

    fn max_requests(&self) -> Option<usize> {
        self.source.max_requests()
    }

    fn folders(&self) -> Vec<PathBuf> {
        self.source.folders()
    }
}
