//! Permits that come with a small task's poll.
//!
//! Taking the lock for each permit, and again to give it back, would be most of a tiny file's cost. So
//! while the limiter has plenty of room, a poll may help itself within these bounds. What it used is
//! entered in the ledger when the poll or its chunk ends, or as soon as it wants more.

use std::time::Duration;

use super::Permit;

const LARGEST_FILE: u64 = 128 << 10;
const MOST_MEMORY: u64 = 1 << 20;

/// What a poll has used so far.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Advance {
    open_call: Option<Permit>,
    read: Option<Read>,
    memory: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Read {
    size: u64,
    pub began: Duration,
    /// When, and with how many bytes.
    pub ended: Option<(Duration, u64)>,
}

impl Advance {
    /// Returns whether it covers this. It covers one call at a time, and one read in all.
    pub fn take(&mut self, permit: Permit, bytes: u64, now: impl Fn() -> Duration) -> bool {
        match permit {
            Permit::Memory if bytes <= MOST_MEMORY => self.memory = self.memory.max(bytes),
            Permit::Query if self.open_call.is_none() => self.open_call = Some(permit),
            Permit::Read
                if self.open_call.is_none() && self.read.is_none() && bytes <= LARGEST_FILE =>
            {
                self.open_call = Some(permit);
                self.read = Some(Read { size: bytes, began: now(), ended: None });
            }
            _ => return false,
        }
        true
    }

    /// `arrived` counts only for a read.
    pub fn end_call(&mut self, arrived: u64, now: impl Fn() -> Duration) {
        if let (Some(Permit::Read), Some(read)) = (self.open_call.take(), &mut self.read) {
            read.ended = Some((now(), arrived));
        }
    }

    pub fn read(&self) -> Option<Read> {
        self.read
    }

    /// By [`Resource`](super::limiter::Resource).
    pub fn held(&self) -> [u64; 4] {
        let (is_calling, is_reading) =
            (self.open_call.is_some(), self.open_call == Some(Permit::Read));
        [is_calling.into(), is_reading.into(), self.read.map_or(0, |read| read.size), self.memory]
    }
}

#[cfg(test)]
mod test {
    use super::*;

    #[test]
    fn it_covers_one_call_at_a_time_one_small_read_and_a_little_memory() {
        let (mut advance, now) = (Advance::default(), || Duration::from_secs(1));
        assert!(advance.take(Permit::Query, 0, now));
        assert!(!advance.take(Permit::Read, 9, now));
        advance.end_call(0, now);
        assert!(!advance.take(Permit::Read, LARGEST_FILE + 1, now));
        assert!(!advance.take(Permit::Memory, MOST_MEMORY + 1, now));
        assert_eq!(advance, Advance::default());

        assert!(advance.take(Permit::Read, 9, now) && advance.take(Permit::Memory, 50, now));
        assert_eq!(advance.held(), [1, 1, 9, 50]);
        advance.end_call(8, now);
        assert_eq!(advance.held(), [0, 0, 9, 50]);
        assert_eq!(advance.read().and_then(|read| read.ended), Some((now(), 8)));
        assert!(!advance.take(Permit::Read, 9, now));
    }
}
