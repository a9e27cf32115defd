//! Waiting for an asset outside any frame, which a browser can't.

use std::rc::Rc;
use std::time::{Duration, Instant};

use greenroom_loader::{Asset, Error as AssetError, Handle, Load, Priority};

use super::Runtime;
use super::wait::Wait;
use crate::time::awake;

const POLL_INTERVAL: Duration = Duration::from_micros(200);

impl Runtime {
    /// Blocks until an asset is there, for what a game needs before its first frame. Unlike
    /// [`Handle::wait`], it gives up after a stall of the [timeout](crate::LoadSettings::timeout).
    pub fn wait_for<T: Load>(&self, handle: &Handle<T>) -> Result<Asset<T>, AssetError> {
        let batch = self.shared.loader.batch(Priority::High);
        batch.include(handle);
        let mut wait = Wait::new(handle.path().to_string(), Rc::new(batch));
        let timeout = self.shared.settings.borrow().timeout;
        while !wait.progress().is_done() {
            let began = Instant::now();
            self.shared.loader.pump(self.options.budget_behind_screen);
            std::thread::sleep(POLL_INTERVAL);
            wait.watch(awake(began.elapsed()), timeout);
        }
        handle.wait()
    }
}
