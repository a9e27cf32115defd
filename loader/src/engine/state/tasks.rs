//! What a running task asks for and reports. Each of these does nothing for one that was cancelled.

use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use super::{PendingSwap, State};
use crate::Stage;
use crate::cache::{Found, hit_nanos};
use crate::engine::advance::Advance;
use crate::engine::job::{Failure, PollResult, Polled, Suspended};
use crate::engine::limiter::{Permit, Resource, Standing};
use crate::engine::priority_queue::Rank;
use crate::engine::progress::{NetworkEvent, Step, Weight, Work};
use crate::engine::records::Status;
use crate::engine::request::{Loaded, Value};
use crate::engine::schedule::MainJob;
use crate::engine::task::Flag;
use crate::engine::weigh::Order;
use crate::engine::{AssetId, Task, TaskId};

/// From this many queued tasks on, a few of each class go early.
pub(super) const LARGE_LOAD: usize = 64;
/// From this many on, the cheapest go first until the pace is known.
const FEW: usize = 12;
/// A small file that takes this long, and a nanosecond a byte, came from the disk itself.
const DISK_LATENCY: Duration = Duration::from_micros(40);

impl State {
    pub fn wake(&mut self, task: TaskId) {
        let Some(attempt) = self.scheduler.get(task) else { return };
        let rank = match (&attempt.future, attempt.task.stage()) {
            (Some(Suspended::Weigh(_)), _) => Rank::Weighing,
            (_, Stage::Queued | Stage::Downloading | Stage::Reading) => Rank::Reading,
            _ => Rank::Begun,
        };
        self.scheduler.wake(task, rank);
    }

    pub fn acquire(&mut self, task: TaskId, permit: Permit, bytes: u64, waker: &Waker) -> Poll<()> {
        let Some(attempt) = self.scheduler.get(task) else { return Poll::Pending };
        if attempt.task.stage().has_begun() {
            self.scheduler.mark_begun(task);
        }
        let (place, now) = ((self.standing(task), self.scheduler.place(task).1), self.now());
        if !self.limiter.acquire(task, place, (permit, bytes), waker, now) {
            return Poll::Pending;
        }
        self.scheduler.mark_begun(task);
        if permit == Permit::Read {
            self.progress.begin_read(now);
        }
        Poll::Ready(())
    }

    /// Enters what a poll has used of its advance. `goes_on` says whether the future still holds that.
    pub fn record_advance(&mut self, task: TaskId, advance: &Advance, goes_on: bool) {
        if goes_on {
            self.break_up_chunk_of(task);
        }
        self.limiter.end_advance(task);
        self.record_read(task, advance);
        if goes_on && advance.held() != [0; 4] {
            self.scheduler.mark_begun(task);
            self.limiter.hold(task, self.standing(task), advance.held(), self.now());
            // It has been cancelled or has begun to wait since, and either gives permits back.
            if self.scheduler.get(task).is_none_or(|it| it.task.stage() == Stage::Dependencies) {
                self.limiter.release_all(task);
            }
        }
    }

    pub(super) fn record_read(&mut self, task: TaskId, advance: &Advance) {
        let Some(read) = advance.read() else { return };
        self.progress.begin_read(read.began);
        if let Some((at, bytes)) = read.ended {
            if bytes > 0 {
                self.note_arrival(task, bytes, bytes, at);
            }
            self.progress.end_read();
        }
    }

    /// `was_reading` says whether it had the permit to read.
    pub fn end_request(&mut self, task: TaskId, was_reading: bool) {
        self.limiter.end_request(task, &mut self.effects);
        if was_reading {
            self.progress.end_read();
        }
    }

    pub fn release_memory(&mut self, task: TaskId) {
        self.limiter.release(task, &[Resource::DecodedBytes]);
    }

    /// `bytes` of its file have arrived so far, `added` of them just now.
    pub fn report_read(&mut self, task: TaskId, bytes: u64, added: u64) {
        self.note_arrival(task, bytes, added, self.now());
    }

    fn note_arrival(&mut self, task: TaskId, bytes: u64, added: u64, now: Duration) {
        self.progress.note_arrival(added, now);
        if let Some(id) = self.asset_of(task) {
            self.limiter.note_read_progress(task, now);
            self.scheduler.note_report(task, now);
            self.progress.report_read(id, bytes);
        }
    }

    pub fn report(&mut self, task: TaskId, step: Step, fraction: f64) {
        let (Some(id), now) = (self.asset_of(task), self.now()) else { return };
        match step {
            Step::Upload => self.progress.report_upload(id, fraction, now),
            _ => self.progress.report_decode(id, fraction, self.scheduler.note_report(task, now)),
        }
    }

    #[cfg(target_family = "wasm")]
    pub fn report_offloaded(&mut self, task: TaskId, fraction: f64, took: Duration) {
        if let Some(id) = self.asset_of(task) {
            self.progress.add_busy_time(id, took);
            self.progress.report_decode(id, fraction, took);
        }
    }

    pub fn report_network(&mut self, task: TaskId, event: NetworkEvent) {
        if let Some(id) = self.asset_of(task) {
            self.progress.report_network(id, event, self.clock.now());
        }
    }

    pub fn announce(&mut self, task: TaskId, work: Work) {
        if let Some(id) = self.asset_of(task) {
            self.progress.announce(id, work);
        }
    }

    pub fn allow(&mut self, task: TaskId, silence: Duration) {
        if let Some(id) = self.asset_of(task) {
            self.progress.allow(id, silence);
        }
    }

    pub fn queue_on_main(&mut self, task: TaskId, job: MainJob) {
        let Some(id) = self.asset_of(task) else { return self.effects.discard(job) };
        self.scheduler.push_main_job(task, job);
        self.progress.begin_upload(id, self.clock.now());
        self.progress.touch(id);
    }

    /// For a failure outside its future, such as a panic in a main-thread job.
    pub fn fail_task(&mut self, task: TaskId, failure: Failure) {
        match self.asset_of(task) {
            Some(id) => self.end_in_failure(id, failure),
            None => self.effects.discard(failure),
        }
    }

    /// Ends a [`PendingSwap`]. `value` is `None` where the one in use has adopted it.
    pub fn complete_swap(&mut self, task: TaskId, value: Option<Value>, size: u64) {
        let Some(id) = self.asset_of(task) else { return self.effects.discard(value) };
        self.records.replace(id, value, size, &mut self.effects);
        self.end_in_success(id, size);
    }

    /// Gives the task back, to be dropped without the lock.
    pub(super) fn end_poll(
        &mut self,
        PollResult { task, polled, report, took, advance }: PollResult,
    ) -> Arc<Task> {
        if let Some(advance) = advance {
            self.record_advance(task.id, &advance, matches!(polled, Polled::Waiting(_)));
        }
        let Some(id) = self.asset_of(task.id) else {
            self.effects.discard(polled);
            return task;
        };
        let was_woken = self.scheduler.end_poll(task.id);
        if !report.blocked_for.is_zero() {
            let bytes = task
                .file
                .get()
                .and_then(|file| file.cached.as_deref().map(Found::size).or(file.size));
            let warm_time = DISK_LATENCY + Duration::from_nanos(bytes.unwrap_or(0));
            self.scheduler.workers_mut().tune_readers(report.blocked_for > warm_time);
        }
        if report.has(Flag::CacheHit) {
            self.progress.mark_cache_hit(id);
        }
        match polled {
            Polled::Weighed(weight) => self.take_weight(&task, weight, took),
            Polled::Waiting(future) => {
                if matches!(future, Suspended::Load(_)) {
                    self.progress.add_busy_time(id, took);
                }
                self.scheduler[task.id].future = Some(future);
                if report.has(Flag::Computed) {
                    self.limiter.release(task.id, &[Resource::FileBytes]);
                    self.progress.touch(id);
                }
                if task.stage().has_begun() {
                    self.scheduler.mark_begun(task.id);
                }
                if was_woken {
                    self.wake(task.id);
                }
            }
            Polled::Done(result) => {
                self.scheduler.mark_finished(task.id);
                self.progress.add_busy_time(id, took);
                match result {
                    Ok(loaded) => self.complete(&task, loaded),
                    Err(failure) => self.end_in_failure(id, failure),
                }
            }
        }
        task
    }

    /// An asset holds no permit while it waits for another, which may need that very permit.
    pub(super) fn await_dependency(&mut self, task: TaskId) {
        let Some(attempt) = self.scheduler.get(task) else { return };
        attempt.task.set_stage(Stage::Dependencies);
        self.progress.note_wait(attempt.task.asset);
        self.limiter.release_all(task);
    }

    pub(super) fn refresh_standing(&mut self, task: TaskId) {
        if self.scheduler.get(task).is_some() {
            self.limiter.set_standing(task, self.standing(task));
        }
    }

    pub(super) fn asset_of(&self, task: TaskId) -> Option<AssetId> {
        Some(self.scheduler.get(task)?.task.asset)
    }

    fn standing(&self, task: TaskId) -> Standing {
        let is_dry_run = || self.scheduler[task].task.entry.request.as_dry_run().is_some();
        match self.asset_of(task).map(|id| self.records.status(id)) {
            Some(Status::Pending | Status::Ready) => match self.scheduler.place(task).0 {
                // A download keeps nothing in memory, so the budget must not hold it back.
                priority if priority.is_speculative() && is_dry_run() => Standing::Abandoned,
                priority => Standing::Wanted(priority),
            },
            Some(Status::Failed { .. }) | None => Standing::Abandoned,
        }
    }

    fn take_weight(&mut self, task: &Task, weight: Weight, took: Duration) {
        let took = self.scheduler.workers().share_of(took);
        // Costliest first would leave the pace of the cheaper classes unknown for half the load.
        let is_large_load = self.scheduler.queue_length() >= LARGE_LOAD;
        let order = if self.progress.weigh(task.asset, weight, took, is_large_load) {
            Order::Trial
        } else if is_large_load && weight.is_small() {
            Order::AsListed
        } else {
            Order::CostliestFirst
        };
        let rank = weight.rank(task, self.scheduler[task.id].is_dependency, order);
        self.scheduler.queue_weighed(task.id, rank, weight.is_small());
        self.ask_for_timing();
    }

    /// The costliest of a few would take a good part of the load, with the bar left guessing.
    fn ask_for_timing(&mut self) {
        if (FEW..LARGE_LOAD).contains(&self.scheduler.queue_length()) {
            self.progress.ask_for_timing(|| self.scheduler.start_with_cheapest());
        }
    }

    fn complete(&mut self, task: &Arc<Task>, loaded: Loaded) {
        if self.is_applying_switch {
            // It may be made of old files. Every attempt starts again in a moment.
            return self.effects.discard(loaded);
        }
        let id = task.asset;
        self.progress.learn_from(id);
        self.ask_for_timing();
        let as_hit = task.is_cacheable().then(|| hit_nanos(loaded.size));
        let beneath = self.progress.close_lineage(id, as_hit);
        if let Some(work) =
            beneath.filter(|_| task.engine.cache().is_some() && !self.records.is_reloading(id))
        {
            self.backlog.remember(task.forecast_key(), work);
        }
        match self.records.try_complete(id, &loaded, &mut self.effects) {
            Ok(()) => self.end_in_success(id, loaded.size),
            Err(in_use) => {
                let swap = PendingSwap { task: task.clone(), in_use, loaded };
                self.scheduler[task.id].swap = Some(Box::new(swap));
                self.backlog.push_swap(task.id);
            }
        }
    }

    pub(super) fn end_in_success(&mut self, id: AssetId, size: u64) {
        self.graph.end_reload(id, false);
        self.progress.finish(id, Some(size));
        self.stop(id);
        let is_ready = |dependency| self.records.entry(dependency).is_ready_with_dependencies();
        // Most assets have none, and looking them up in the graph is a cache miss under the lock.
        let are_ready = !self.records.is_parent(id) || self.graph.dependencies(id).all(is_ready);
        self.records.entry(id).set_ready_with_dependencies(are_ready);
    }

    pub(super) fn end_in_failure(&mut self, id: AssetId, failure: Failure) {
        if self.records.is_reloading(id) {
            return self.fail_reload(id, failure.cause);
        }
        self.graph.end_reload(id, false);
        self.fail(id, failure);
        self.stop(id);
    }
}
