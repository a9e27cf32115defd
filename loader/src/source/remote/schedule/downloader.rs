//! Decides which transfers run. A load's never wait for a preload's, and stop those until they are done.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use futures::FutureExt;
use futures::future::{AbortHandle, LocalBoxFuture, abortable};

use super::bandwidth::Bandwidth;
use super::queue::{Extent, Item, Queue, Urgency};
use super::transfer::{Transfer, largest_request};
use super::want::{Order, Want};
use crate::source::remote::catalog::Catalog;
use crate::source::remote::fault::{Fault, FaultKind};
use crate::source::remote::http::Server;
use crate::{AssetPath, Priority};

/// At one priority. Scattered small files take a round trip each.
const MOST_TRANSFERS: usize = 16;
/// A run of neighbours ends here. Beyond two transfers, no more start while they add up to this.
const USUAL_REQUEST: u64 = 4 << 20;
/// Ending a transfer early costs its connection, which is worth about so many bytes.
const WORTH_ABORTING: u64 = 128 << 10;
/// A transfer that has been silent this long leaves its bytes' room to others.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);
/// Preloads wait so many ticks after a load's last transfer. What that brought may name more files.
const TICKS_BEFORE_PRELOADS: u32 = 5;
/// A lookup that has failed answers those that follow for this long.
const FAILURE_LASTS: Duration = Duration::from_secs(1);

/// A transfer's number, and how it ended. Whatever it left unfinished without a fault is queued again.
pub(super) type Ended = (u64, Result<(), Fault>);

pub(super) struct Downloader {
    catalog: Arc<dyn Catalog>,
    server: Arc<Server>,
    bandwidth: Arc<Bandwidth>,
    wants: HashMap<u64, Rc<Want>>,
    /// By path, and by whether it is a lookup.
    ids: HashMap<(AssetPath, bool), u64>,
    queue: Queue,
    running: HashMap<u64, Running>,
    failed_lookups: HashMap<AssetPath, (Fault, Duration)>,
    /// Like those, for every order, where the server can't be reached at all.
    outage: Option<(Fault, Duration)>,
    /// That of the catalog when the queue's extents were found.
    generation: u64,
    ticks_before_preloads: u32,
    last_id: u64,
}

struct Running {
    transfer: Rc<Transfer>,
    ids: Vec<u64>,
    abort: AbortHandle,
}

impl Downloader {
    pub fn new(catalog: Arc<dyn Catalog>, server: Arc<Server>, bandwidth: Arc<Bandwidth>) -> Self {
        let (wants, ids, queue, running, failed_lookups, outage) = Default::default();
        let (generation, ticks_before_preloads, last_id) = (0, 0, 0);
        Self {
            catalog,
            server,
            bandwidth,
            wants,
            ids,
            queue,
            running,
            failed_lookups,
            outage,
            generation,
            ticks_before_preloads,
            last_id,
        }
    }

    pub fn wants(&self) -> usize {
        self.wants.len()
    }

    /// Returns whether the order may have neighbours that are about to come too.
    pub fn take_order(&mut self, Order { path, urgency, limits, waiter }: Order) -> bool {
        let key = (path.clone(), urgency == Urgency::Lookup);
        let outage = self.outage.as_ref().filter(|_| !self.catalog.can_look_up_offline(&path));
        let mut failures =
            self.failed_lookups.get(&path).filter(|_| key.1).into_iter().chain(outage);
        if let Some((fault, _)) =
            failures.find(|(_, until)| self.now() < *until && !waiter.wait.waits_for_ever())
        {
            waiter.answer(Err(fault.clone()));
            return false;
        }
        if let Some(&id) = self.ids.get(&key).filter(|id| !self.wants[id].is_done()) {
            if !key.1 {
                waiter.wait.expect(self.wants[&id].bytes_left());
            }
            self.wants[&id].add(waiter);
            self.queue.set_priority(id, self.wants[&id].priority().unwrap_or(Priority::Parked));
            return false;
        }
        let (id, want) = (self.next_id(), Want::new(path, urgency, limits));
        if !want.is_lookup() {
            want.set_bytes_left(self.catalog.missing_bytes(&want.path));
        }
        want.add(waiter);
        self.wants.insert(id, want.into());
        self.ids.insert(key, id);
        self.enqueue(id).is_some_and(|extent| extent.start.is_some())
    }

    /// Takes in changes of priority, and cancels. Call it at every tick.
    pub fn refresh(&mut self) {
        self.ticks_before_preloads = self.ticks_before_preloads.saturating_sub(1);
        for id in self.queue.ids() {
            match self.wants[&id].priority() {
                Some(priority) => self.queue.set_priority(id, priority),
                None => self.remove(id),
            }
        }
        for Running { transfer, abort, .. } in self.running.values() {
            let of =
                |want: &Rc<Want>| (want.priority().unwrap_or(Priority::Parked), want.bytes_left());
            let wants = Vec::from_iter(transfer.unfinished().map(of));
            let Some(&(highest, _)) = wants.iter().max() else { continue };
            let less_urgent = wants.iter().filter(|(priority, _)| *priority < highest);
            let is_mixed = less_urgent.map(|(_, bytes)| bytes).sum::<u64>() > WORTH_ABORTING;
            transfer.set_priority(highest);
            if highest == Priority::Parked || is_mixed {
                abort.abort();
            }
        }
        let now = self.now();
        self.failed_lookups.retain(|_, (_, until)| now < *until);
    }

    pub fn end(&mut self, (number, result): Ended) {
        let Some(Running { transfer, ids, .. }) = self.running.remove(&number) else { return };
        let now = self.now();
        if let Err(fault) = &result {
            for want in transfer.unfinished() {
                if want.is_lookup() {
                    self.failed_lookups
                        .insert(want.path.clone(), (fault.clone(), now + FAILURE_LASTS));
                }
                want.finish(&result);
            }
            // Each of the queued would take as long again to find that out.
            if fault.may_pass() && self.server.health.is_down(now) {
                self.fail_queued(fault, transfer.priority());
                let is_unreachable = !matches!(fault.kind, FaultKind::Busy(_));
                self.outage = is_unreachable.then(|| (fault.clone(), now + FAILURE_LASTS));
            }
        }
        ids.into_iter().for_each(|id| _ = self.enqueue(id));
    }

    /// The next transfer to start, if there is one.
    pub fn poll_start(&mut self) -> Option<LocalBoxFuture<'static, Ended>> {
        if std::mem::replace(&mut self.generation, self.catalog.generation()) != self.generation {
            self.queue.ids().into_iter().for_each(|id| _ = self.enqueue(id));
        }
        let first = self.queue.first();
        let priorities = self.running.values().map(|running| running.transfer.priority());
        let highest = priorities.chain(first.map(|first| first.priority)).max()?;
        if !highest.is_speculative() {
            self.ticks_before_preloads = TICKS_BEFORE_PRELOADS;
            self.abort_preloads();
        }
        let first = first
            .filter(|first| !first.priority.is_speculative() || self.ticks_before_preloads == 0)?;
        let limit = largest_request(&self.bandwidth, first.priority);
        if !self.has_room_for(first, limit) {
            return None;
        }
        let run = self.queue.take_run(limit.unwrap_or(USUAL_REQUEST));
        let ids = Vec::from_iter(run.into_iter().map(|(id, _)| id));
        let wants = ids.iter().map(|id| self.wants[id].clone()).collect();
        let (server, bandwidth) = (self.server.clone(), self.bandwidth.clone());
        let transfer = Rc::new(Transfer::new(wants, first.priority, server, bandwidth));
        let (number, catalog, own) = (self.next_id(), self.catalog.clone(), transfer.clone());
        let (work, abort) = abortable(async move {
            match first.urgency {
                Urgency::Lookup => catalog.look_up(&own).await,
                _ => catalog.fetch(&own).await,
            }
        });
        self.running.insert(number, Running { transfer, ids, abort });
        Some(work.map(move |result| (number, result.unwrap_or(Ok(())))).boxed_local())
    }

    /// `limit` is the size of a request, where the bandwidth is limited.
    fn has_room_for(&self, item: Item, limit: Option<u64>) -> bool {
        let all = self.running.values().map(|running| &running.transfer);
        let rivals = Vec::from_iter(all.filter(|transfer| transfer.priority() >= item.priority));
        let is_flowing =
            |it: &&&Rc<Transfer>| limit.is_some() || self.now() < it.last_heard() + LONGEST_SILENCE;
        let flowing = || rivals.iter().filter(is_flowing);
        let bytes =
            || flowing().flat_map(|it| it.unfinished()).map(|it| it.bytes_left()).sum::<u64>();
        // The second keeps the line busy while the first waits for its next answer.
        let least = if limit.is_some() { 1 } else { 2 };
        rivals.len() < MOST_TRANSFERS
            && (item.urgency == Urgency::Lookup
                || flowing().count() < least
                || bytes() < limit.unwrap_or(USUAL_REQUEST))
    }

    fn abort_preloads(&self) {
        for Running { transfer, abort, .. } in self.running.values() {
            let bytes = || transfer.unfinished().map(|want| want.bytes_left()).sum::<u64>();
            // A load may just have taken it over.
            let is_preload = || {
                transfer.unfinished().all(|it| it.priority().is_none_or(Priority::is_speculative))
            };
            if transfer.priority().is_speculative() && bytes() > WORTH_ABORTING && is_preload() {
                abort.abort();
            }
        }
    }

    /// `priority` is that of the transfer which has failed. The preloads that it had paused get a try of their own.
    fn fail_queued(&mut self, fault: &Fault, priority: Priority) {
        for id in self.queue.ids() {
            let want = self.wants[&id].clone();
            let was_paused =
                !priority.is_speculative() && want.priority().is_none_or(Priority::is_speculative);
            // A lookup may find that a stored copy will do.
            if !was_paused
                && !want.waits_for_ever()
                && !self.catalog.can_look_up_offline(&want.path)
            {
                want.finish(&Err(fault.clone()));
                self.remove(id);
            }
        }
    }

    /// Queues a want that is not running, unless it has ended or can end now.
    fn enqueue(&mut self, id: u64) -> Option<Extent> {
        let want = self.wants[&id].clone();
        if let Some(priority) = want.priority() {
            let extent = match want.is_lookup() {
                true => Ok(self.catalog.to_look_up(&want.path).map(|_| Extent::default())),
                false => self.catalog.extent(&want),
            };
            if let Ok(Some(extent)) = extent {
                self.queue.insert(id, Item { priority, urgency: want.urgency, extent });
                return Some(extent);
            }
            want.finish(&extent.map(drop));
        }
        self.remove(id);
        None
    }

    fn remove(&mut self, id: u64) {
        self.queue.remove(id);
        let key = self.wants.remove(&id).map(|want| (want.path.clone(), want.is_lookup()));
        // A newer want may have the path by now.
        if let Some(key) = key.filter(|key| self.ids.get(key) == Some(&id)) {
            self.ids.remove(&key);
        }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn now(&self) -> Duration {
        self.server.timer.now()
    }
}
