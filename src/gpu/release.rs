//! On OpenGL, making or freeing a resource takes the one lock that drawing needs too. A worker could
//! lose its core while it holds that, so there the main thread does both.

use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use web_time::Instant;

type Handles = Box<dyn Send + Sync>;

#[derive(Clone)]
pub(super) struct ReleaseQueue(Option<(Sender<Handles>, Receiver<Handles>)>);

/// Holds second handles to some resources, and sends them to the main thread when it is dropped. As
/// the last field of a struct, it keeps the other fields from being the last handles.
pub(super) struct ReleaseOnMain(Option<(Sender<Handles>, Handles)>);

impl ReleaseQueue {
    pub fn new(is_needed: bool) -> Self {
        Self(is_needed.then(crossbeam_channel::unbounded))
    }

    pub fn guard<T: Send + Sync + 'static>(&self, handles: impl FnOnce() -> T) -> ReleaseOnMain {
        ReleaseOnMain(self.0.as_ref().map(|(sender, _)| (sender.clone(), Box::new(handles()) as _)))
    }

    /// Frees what has been sent, until `budget` is spent.
    pub fn drain(&self, budget: Duration) {
        let Some((_, released)) = &self.0 else { return };
        let began = Instant::now();
        while released.try_recv().map(drop).is_ok() && began.elapsed() < budget {}
    }
}

impl Drop for ReleaseOnMain {
    fn drop(&mut self) {
        if let Some((sender, handles)) = self.0.take() {
            let _ = sender.send(handles);
        }
    }
}
