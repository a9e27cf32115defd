//! The thread that a remote's downloads run on, and their clock.
//!
//! It is not one of a loader's, since several loaders may share a remote, and one may have no threads.
//! In a browser it is the frame thread.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use crate::executor::Clock;

/// How often a stepped clock is looked at.
const STEPPED_INTERVAL: Duration = Duration::from_millis(1);

/// Follows the clock of the first loader that uses the remote.
#[derive(Default)]
pub struct Timer {
    clock: OnceLock<Clock>,
    #[cfg(target_family = "wasm")]
    time_slice: crate::browser::TimeSlice,
}

impl Timer {
    pub fn follow(&self, clock: &Clock) {
        self.clock.get_or_init(|| clock.clone());
    }

    pub fn now(&self) -> Duration {
        self.clock.get().map_or(Duration::ZERO, Clock::now)
    }

    /// Call it between pieces of work that might otherwise never wait. Only a browser needs that, to draw.
    pub async fn give_way(&self) {
        #[cfg(target_family = "wasm")]
        self.time_slice.give_way().await;
    }

    pub async fn sleep(&self, time: Duration) {
        let (end, is_stepped) =
            (self.now() + time, self.clock.get().is_some_and(Clock::is_stepped));
        while let Some(left) = end.checked_sub(self.now()).filter(|left| !left.is_zero()) {
            pause(if is_stepped { STEPPED_INTERVAL } else { left }).await;
        }
    }
}

/// Waits on the real clock, for what only saves work and changes no outcome.
pub(super) async fn pause(time: Duration) {
    #[cfg(target_family = "wasm")]
    crate::browser::sleep(time).await;
    #[cfg(not(target_family = "wasm"))]
    tokio::time::sleep(time).await;
}

/// The thread has the priority of the caller's, and ends with the future.
#[cfg(not(target_family = "wasm"))]
pub(super) fn spawn<F: Future>(work: impl FnOnce() -> F + Send + 'static) -> io::Result<()> {
    let (sender, receiver) = std::sync::mpsc::channel::<tokio::runtime::Runtime>();
    // The thread comes first, since dropping a runtime after a failure would panic in async code.
    let run = move || receiver.recv().map(|runtime| _ = runtime.block_on(work()));
    std::thread::Builder::new().name("greenroom-http".into()).spawn(run)?;
    let _ = sender.send(tokio::runtime::Builder::new_current_thread().enable_all().build()?);
    Ok(())
}

#[cfg(target_family = "wasm")]
pub(super) fn spawn<F: Future<Output = ()> + 'static>(work: impl FnOnce() -> F) -> io::Result<()> {
    wasm_bindgen_futures::spawn_local(work());
    Ok(())
}
