//! Which assets wait for the network, how fast that is, and what it does to a batch's bar.

use std::time::Duration;

use foldhash::HashMap;

use super::ProgressTracker;
use super::meter::Meter;
use crate::engine::AssetId;
use crate::engine::network::ServerStatus;

/// 100 Mbit/s.
const ASSUMED_NS_PER_BYTE: f64 = 80.0;
/// After this long with no byte, the connection counts as lost, and not as slow.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);

/// What a task's [`NetworkWait`](crate::engine::NetworkWait) reports.
#[cfg_attr(not(feature = "http"), expect(dead_code))]
pub(crate) enum NetworkEvent {
    Began(ServerStatus),
    Expects(u64),
    Received { bytes: u64, is_shared: bool },
    Ended,
}

pub(super) struct Network {
    waits: HashMap<AssetId, Wait>,
    /// In bytes. Its users are the waits that expect some.
    meter: Meter,
    last_heard: Duration,
}

struct Wait {
    /// One asset may ask the source several things at once.
    count: usize,
    server: ServerStatus,
    is_metered: bool,
}

/// What one asset or a batch downloads.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct DownloadTotals {
    pub done: u64,
    pub left: u64,
    /// The assets that wait for the network.
    pub waiting: u64,
}

impl Default for Network {
    fn default() -> Self {
        let meter = Meter::assuming(ASSUMED_NS_PER_BYTE);
        Self { waits: HashMap::default(), meter, last_heard: Duration::ZERO }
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

    fn begin(&mut self, id: AssetId, server: ServerStatus, now: Duration) {
        if self.waits.is_empty() {
            self.last_heard = now;
        }
        self.waits.entry(id).or_insert(Wait { count: 0, server, is_metered: false }).count += 1;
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

impl DownloadTotals {
    pub fn zip(self, other: Self, op: impl Fn(u64, u64) -> u64) -> Self {
        let (done, left) = (op(self.done, other.done), op(self.left, other.left));
        Self { done, left, waiting: op(self.waiting, other.waiting) }
    }
}

impl ProgressTracker {
    pub fn report_network(&mut self, id: AssetId, event: NetworkEvent, now: Duration) {
        match event {
            NetworkEvent::Began(server) => {
                self.network.begin(id, server, now);
                self.update(id, |it| it.download.waiting = 1);
            }
            NetworkEvent::Expects(bytes) => {
                self.network.expect(id, now);
                self.update(id, |it| it.download.left = bytes.min(super::work::MOST));
            }
            NetworkEvent::Received { bytes, is_shared } => {
                self.network.receive(if is_shared { 0 } else { bytes }, now);
                self.update(id, |it| {
                    let DownloadTotals { done, left, .. } = &mut it.download;
                    (*done, *left) = (*done + bytes, left.saturating_sub(bytes));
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
        self.update(id, |it| (it.download.left, it.download.waiting) = (0, 0));
    }
}
