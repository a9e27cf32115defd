//! For tests that choose what happens when, and never sleep.
//!
//! ```
//! use greenroom_loader::testing::Gated;
//! use greenroom_loader::{Bytes, LoadState, Loader, Memory, Stage};
//!
//! let disk = Gated::new(Memory::new().with("map.dat", "...."));
//! let loader = Loader::new(disk.clone());
//! disk.close("map.dat");
//!
//! let map = loader.load::<Bytes>("map.dat");
//! loader.settle();
//! assert!(matches!(map.get(), LoadState::Loading(Stage::Reading)));
//!
//! disk.open("map.dat");
//! loader.settle();
//! assert!(matches!(map.get(), LoadState::Ready(_)));
//! ```

use std::collections::HashMap;
use std::future::poll_fn;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

pub use crate::executor::SteppedClock;
use crate::{AnySource, AssetPath, Bytes, ReadContext, Source, Stat};

/// Keeps idle workers from starting until the next [`settle`](crate::Loader::settle) or `wait`; without one, nothing
/// more loads. Code under test then sees the same thing however the threads are scheduled.
#[cfg(not(target_family = "wasm"))]
pub fn hold_workers(loader: &crate::Loader) {
    loader.engine().hold_workers(true);
}

/// Another source, whose reads a test can hold back, fail and count. Clones share the gates.
///
/// Paths are given in their normal form. Every gate starts open.
#[derive(Clone)]
pub struct Gated {
    source: AnySource,
    state: Arc<Mutex<Gates>>,
}

#[derive(Default)]
struct Gates {
    by_path: HashMap<String, Gate>,
    reads: Vec<String>,
}

#[derive(Default)]
struct Gate {
    closed: bool,
    failing: bool,
    arrived: u64,
    waiting: Vec<Waker>,
}

impl Gated {
    /// Wraps `source`.
    pub fn new(source: impl Into<AnySource>) -> Self {
        Self { source: source.into(), state: Arc::default() }
    }

    /// Makes reads of `path` wait.
    pub fn close(&self, path: &str) {
        self.change(path, |gate| (gate.closed, gate.arrived) = (true, 0));
    }

    /// Lets reads of `path` succeed.
    pub fn open(&self, path: &str) {
        self.change(path, |gate| (gate.closed, gate.failing) = (false, false));
    }

    /// Makes reads of `path` fail, waiting ones too, until it is opened.
    pub fn fail(&self, path: &str) {
        self.change(path, |gate| (gate.closed, gate.failing) = (false, true));
    }

    /// Lets a waiting read of `path` report `bytes` more, and go on waiting.
    pub fn trickle(&self, path: &str, bytes: u64) {
        self.change(path, |gate| gate.arrived += bytes);
    }

    /// The path of every read begun so far, in order. Workers race, so that order may vary.
    pub fn reads(&self) -> Vec<String> {
        self.state.lock().reads.clone()
    }

    /// How many reads of `path` have begun.
    pub fn reads_of(&self, path: &str) -> usize {
        self.state.lock().reads.iter().filter(|read| *read == path).count()
    }

    fn change(&self, path: &str, change: impl FnOnce(&mut Gate)) {
        let mut state = self.state.lock();
        let gate = state.by_path.entry(path.to_owned()).or_default();
        change(gate);
        let waiting = std::mem::take(&mut gate.waiting);
        drop(state);
        waiting.into_iter().for_each(Waker::wake);
    }
}

impl Source for Gated {
    async fn stat(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Stat> {
        self.source.stat(path, cx).await
    }

    async fn head(&self, path: &AssetPath, length: usize, cx: &ReadContext) -> io::Result<Bytes> {
        self.source.head(path, length, cx).await
    }

    async fn read(&self, path: &AssetPath, cx: &ReadContext) -> io::Result<Bytes> {
        self.state.lock().reads.push(path.to_string());
        let pass = |waiter: &mut Context| {
            let mut state = self.state.lock();
            match state.by_path.get_mut(path.as_str()) {
                Some(gate) if gate.failing => Poll::Ready(Err(io::Error::other("the disk failed"))),
                Some(gate) if gate.closed => {
                    gate.waiting.push(waiter.waker().clone());
                    let arrived = gate.arrived;
                    drop(state);
                    cx.report(arrived);
                    Poll::Pending
                }
                _ => Poll::Ready(Ok(())),
            }
        };
        poll_fn(pass).await?;
        self.source.read(path, cx).await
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
