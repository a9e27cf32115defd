//! The parts, composed. Each part owns its fields; this module only passes one part's results to the next.
//!
//! | File | Passes on |
//! |---|---|
//! | `assets` | Requests, claims and failures |
//! | `reloads` | Changed files |
//! | `switch` | Changed settings |
//! | `tasks` | What running asset code asks for and reports |
//! | `batches` | Batches, and their snapshots |
//! | `dispatch` | Work for the workers and the frame thread |
//! | `chunks` | Several small tasks as one piece of that work |

mod assets;
mod batches;
mod chunks;
mod dispatch;
mod reloads;
mod switch;
mod tasks;

use std::sync::{Arc, Weak};
use std::time::Duration;

use slotmap::SecondaryMap;

use super::chunk::Chunk;
use super::effects::Effects;
use super::graph::{AssetGraph, Event};
use super::job::Suspended;
use super::limiter::{Limiter, Resource};
use super::progress::ProgressTracker;
use super::records::Records;
use super::schedule::Scheduler;
use super::{AssetId, Engine, Task, Variant, WorkerId};
use crate::Stats;
use crate::executor::Clock;
pub(crate) use assets::Extras;
use batches::OpenBatches;
use dispatch::Backlog;
pub(super) use dispatch::{Assignment, PendingSwap};
use switch::OpenSwitch;
pub(super) use switch::Replacement;

pub(super) struct State {
    graph: AssetGraph,
    records: Records,
    scheduler: Scheduler<Attempt>,
    /// How many decodes can run at once: the threads, or else the web workers.
    decoders: usize,
    limiter: Limiter,
    progress: ProgressTracker,
    batches: OpenBatches,
    backlog: Backlog,
    /// Each worker's chunk, until it is broken up.
    chunks: SecondaryMap<WorkerId, Arc<Chunk>>,
    /// What assets are loaded from, unless they are loaded for `switch`.
    variant: Arc<Variant>,
    switch: Option<OpenSwitch>,
    is_applying_switch: bool,
    effects: Effects,
    engine: Weak<Engine>,
    clock: Clock,
    is_closed: bool,
}

/// One attempt at loading an asset.
struct Attempt {
    task: Arc<Task>,
    is_dependency: bool,
    /// Present between two polls of one future.
    future: Option<Suspended>,
    /// Its result, while that waits for a frame boundary.
    swap: Option<Box<PendingSwap>>,
    /// Dependencies of the attempt that this one cut short, with one claim on each.
    carried: Vec<AssetId>,
}

impl State {
    pub fn new(
        engine: Weak<Engine>,
        variant: Arc<Variant>,
        clock: Clock,
        threads: usize,
        decoders: usize,
        max_requests: Option<usize>,
    ) -> Self {
        Self {
            graph: AssetGraph::default(),
            records: Records::default(),
            scheduler: Scheduler::new(threads),
            decoders,
            limiter: Limiter::new(max_requests),
            progress: ProgressTracker::default(),
            batches: OpenBatches::default(),
            backlog: Backlog::default(),
            chunks: SecondaryMap::new(),
            variant,
            switch: None,
            is_applying_switch: false,
            effects: Effects::default(),
            engine,
            clock,
            is_closed: false,
        }
    }

    pub fn stats(&self) -> Stats {
        Stats {
            bytes_reserved: self.limiter.in_use(Resource::DecodedBytes),
            ..self.records.stats()
        }
    }

    pub fn set_memory_budget(&mut self, bytes: Option<u64>) {
        self.limiter.set_budget(bytes);
    }

    pub fn progress_tracker(&mut self) -> &mut ProgressTracker {
        &mut self.progress
    }

    #[cfg(test)]
    pub fn has_no_permits_out(&self) -> bool {
        use Resource::*;
        [Requests, Reads, FileBytes, DecodedBytes].map(|it| self.limiter.in_use(it)) == [0; 4]
    }

    /// Does all that the last changes made possible. Call it before the lock is released.
    pub fn propagate(&mut self) {
        self.handle_graph_events();
        while self.is_closed && self.graph.deferred_ceiling().is_some() {
            self.graph.run_deferred_slice();
            self.handle_graph_events();
        }
        self.records.sweep_replaced(self.is_closed, &mut self.effects);
        self.limiter.set_resident(self.records.stats().bytes_resident);
        while let Some(task) = self.limiter.poll_admitted(|| self.clock.now(), &mut self.effects) {
            self.scheduler.mark_begun(task);
            self.refresh_standing(task);
        }
        while let Some(batch) = self.progress.poll_completed() {
            self.publish_completion(batch);
        }
    }

    fn handle_graph_events(&mut self) {
        while let Some(event) = self.graph.poll_event() {
            match event {
                Event::Left(batch, id) => self.progress.leave(batch, id),
                Event::Reprioritised(id) | Event::Joined(_, id) | Event::Unclaimed(id)
                    if !self.records.contains(id) => {}
                Event::Reprioritised(id) => self.reprioritise(id),
                Event::Joined(batch, id) => {
                    self.retry(id, Some(batch));
                    self.progress.join(batch, id);
                }
                Event::Unclaimed(id) => self.remove_if_unclaimed(id),
            }
        }
    }

    fn now(&self) -> Duration {
        self.clock.now()
    }
}
