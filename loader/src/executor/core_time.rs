//! How long a thread has run, and how long it has waited for a core. Only Linux tells.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::engine::CoreTime;

/// Any thread can read it.
pub(super) struct CoreTimer {
    file: PathBuf,
    last: Option<CoreTime>,
}

impl CoreTimer {
    pub fn of_this_thread() -> Option<Self> {
        thread_local! {
            static FILE: Option<PathBuf> = cfg!(target_os = "linux")
                .then(|| fs::read_link("/proc/thread-self").ok())
                .flatten()
                .map(|thread| Path::new("/proc").join(thread).join("schedstat"));
        }
        FILE.with(Clone::clone).map(|file| Self { file, last: None })
    }

    /// Since the last call. The first gives nothing.
    pub fn lap(&mut self) -> Option<CoreTime> {
        let text = fs::read_to_string(&self.file).ok()?;
        let mut times =
            text.split(' ').map_while(|nanos| nanos.parse().ok()).map(Duration::from_nanos);
        let now = CoreTime { running: times.next()?, waiting: times.next()? };
        // A kernel that keeps no such figures gives zeros.
        let before = self.last.replace(now).filter(|_| !now.running.is_zero())?;
        Some(CoreTime {
            running: now.running.saturating_sub(before.running),
            waiting: now.waiting.saturating_sub(before.waiting),
        })
    }
}
