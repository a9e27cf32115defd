//! Which assets wait for the network, and how fast that is.

use std::time::Duration;

use foldhash::HashMap;

use super::ProgressTracker;
use super::download::DownloadTotals;
use super::meter::Meter;
use super::work::MOST;
use crate::engine::AssetId;
use crate::engine::network::ServerStatus;

/// 20 Mbit/s. It errs on the slow side, since a bar can catch up and can't go back.
const ASSUMED_NS_PER_BYTE: f64 = 400.0;
/// After this long with no byte, the connection counts as lost, and not as slow.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);

/// What a task's [`NetworkWait`](crate::engine::NetworkWait) reports.
pub(crate) enum NetworkEvent {
    /// With a number for the file, where it is for a download.
    Began(ServerStatus, Option<u64>),
    Expects(u64),
    Received {
        bytes: u64,
        is_shared: bool,
    },
    Ended,
}

pub(super) struct Network {
    waits: HashMap<AssetId, Wait>,
    /// For each file, the asset that began to wait for it last.
    downloaders: HashMap<u64, AssetId>,
    /// In bytes. Its users are the waits that expect some.
    meter: Meter,
    last_heard: Duration,
    /// Whether a byte has come since the network was last idle.
    is_flowing: bool,
}

struct Wait {
    /// One asset may ask the source several things at once.
    count: usize,
    server: ServerStatus,
    is_metered: bool,
    file: Option<u64>,
    /// Another asset of its batches counts the same bytes, as with one picture under two options.
    is_duplicate: bool,
}

impl Default for Network {
    fn default() -> Self {
        let meter = Meter::assuming(ASSUMED_NS_PER_BYTE);
        Self {
            waits: HashMap::default(),
            downloaders: HashMap::default(),
            meter,
            last_heard: Duration::ZERO,
            is_flowing: false,
        }
    }
}

impl Network {
    pub fn nanos_per_byte(&self) -> f64 {
        self.meter.nanos_per_unit()
    }

    /// Whether nothing has come for a while, not counting the time before `since`.
    pub fn is_silent(&self, since: Duration, now: Duration) -> bool {
        now.saturating_sub(self.last_heard.max(since)) >= LONGEST_SILENCE
    }

    fn begin(&mut self, id: AssetId, wait: Wait, now: Duration) {
        if self.waits.is_empty() {
            (self.last_heard, self.is_flowing) = (now, false);
        }
        let wait = self.waits.entry(id).or_insert(wait);
        wait.count += 1;
        self.downloaders.extend(wait.file.filter(|_| !wait.is_duplicate).map(|file| (file, id)));
    }

    fn expect(&mut self, id: AssetId, now: Duration) {
        if let Some(wait) = self.waits.get_mut(&id).filter(|wait| !wait.is_metered) {
            wait.is_metered = true;
            self.meter.begin(now);
        }
    }

    fn receive(&mut self, bytes: u64, now: Duration) {
        // An outage, or a pause of the only download, says nothing of the speed after it.
        if self.is_silent(Duration::ZERO, now) {
            self.meter.skip_to(now - LONGEST_SILENCE / 10);
        }
        self.last_heard = now;
        if bytes > 0 {
            // The first round trip is paid once, and says nothing of it either.
            if !std::mem::replace(&mut self.is_flowing, true) {
                self.meter.skip_to(now);
            }
            self.meter.advance(bytes, now);
        }
    }

    /// Returns whether that was its last wait.
    fn end(&mut self, id: AssetId) -> bool {
        let wait = self.waits.get_mut(&id);
        wait.is_some_and(|wait| {
            wait.count -= 1;
            wait.count == 0
        })
    }
}

impl ProgressTracker {
    pub fn report_network(&mut self, id: AssetId, event: NetworkEvent, now: Duration) {
        let is_duplicate = self.network.waits.get(&id).is_some_and(|wait| wait.is_duplicate);
        let counted = |bytes: u64| if is_duplicate { 0 } else { bytes.min(MOST) };
        match event {
            NetworkEvent::Began(server, file) => {
                let other = file.and_then(|file| self.network.downloaders.get(&file));
                let mut batches = self.assets[id].batches.iter();
                let is_duplicate = other
                    .is_some_and(|other| batches.all(|(batch, _)| self.is_member(batch, *other)));
                drop(batches);
                let wait = Wait { count: 0, server, is_metered: false, file, is_duplicate };
                self.network.begin(id, wait, now);
                self.update(id, |it| it.download.waiting = 1);
            }
            NetworkEvent::Expects(bytes) => {
                self.network.expect(id, now);
                self.update(id, |it| it.download.left = counted(bytes));
            }
            NetworkEvent::Received { bytes, is_shared } => {
                self.network.receive(if is_shared { 0 } else { bytes }, now);
                self.update(id, |it| {
                    let DownloadTotals { done, left, .. } = &mut it.download;
                    (*done, *left) = (*done + counted(bytes), left.saturating_sub(bytes));
                });
            }
            NetworkEvent::Ended if self.network.end(id) => self.end_network_waits(id),
            NetworkEvent::Ended => {}
        }
    }

    /// The server that the asset waits for, and what is wrong with that.
    pub fn awaited_server(&self, id: AssetId) -> Option<String> {
        Some(self.network.waits.get(&id)?.server.load().to_string())
    }

    pub(super) fn end_network_waits(&mut self, id: AssetId) {
        let Some(wait) = self.network.waits.remove(&id) else { return };
        if wait.is_metered {
            self.network.meter.end();
        }
        if let Some(file) = wait.file.filter(|it| self.network.downloaders.get(it) == Some(&id)) {
            self.network.downloaders.remove(&file);
        }
        self.update(id, |it| (it.download.left, it.download.waiting) = (0, 0));
    }
}
