//! Loading assets again, while their old values stay in use.

use super::State;
use crate::engine::AssetId;
use crate::engine::graph::{Changes, Owner, ReloadInput};
use crate::engine::job::Failure;
use crate::engine::records::Status;
use crate::{AssetPath, BoxError, ErrorKind};

/// Warns when it is dropped, which is outside the lock.
struct FailedReload(AssetPath, BoxError);

impl Drop for FailedReload {
    fn drop(&mut self) {
        log::warn!("{} keeps its last good value: {}", self.0, self.1);
    }
}

impl State {
    pub fn add_reload_input(&mut self, id: AssetId, input: ReloadInput) {
        self.graph.add_input(id, input);
    }

    /// Restarts all at once whatever was made of `paths`. Dependants then wait for what they need. A
    /// loaded asset stays ready, with its old value, while its new attempt runs.
    pub fn reload(&mut self, mut paths: Vec<AssetPath>) {
        let aliases = |path| self.variants().flat_map(move |variant| variant.aliases_of(path));
        let aliases = Vec::from_iter(paths.iter().flat_map(aliases));
        paths.extend(aliases);
        let changes = Changes::new(&paths);
        self.note_saves_in_switch(&paths);
        let affected = self.graph.with_dependants(self.graph.made_of(&changes), |_| true);
        for entry in affected.iter().map(|id| self.records.entry(*id)) {
            if changes.cover(entry.path().as_str()) {
                entry.note_newer_file();
            }
        }
        affected.into_iter().for_each(|id| self.load_again(id));
    }

    fn load_again(&mut self, id: AssetId) {
        if self.is_closed || !self.records.contains(id) || !self.records.flags(id).can_retry {
            return;
        }
        if self.records.entry(id).part.is_some() {
            // Its bytes are gone, so its parent makes a new one.
            self.records.entry(id).retire();
        } else if let Status::Failed { .. } = self.records.status(id) {
            self.graph.begin_reload(id);
            self.stop(id);
            self.retry(id, None);
        } else {
            self.restart(id);
        }
        self.handle_graph_events();
    }

    /// The attempt that ends may hold the only claims on a level that is nearly loaded.
    pub(super) fn restart(&mut self, id: AssetId) {
        let is_running = self.records.task(id).is_some();
        let carried = Vec::from_iter(self.graph.dependencies(id).filter(|_| is_running));
        carried.iter().for_each(|dependency| self.graph.claim(*dependency, Owner::Asset(id)));
        self.graph.begin_reload(id);
        self.stop(id);
        self.start(id);
        if let Some(attempt) = self.records.task(id).and_then(|task| self.scheduler.get_mut(task)) {
            attempt.carried = carried;
        }
    }

    pub(super) fn fail_reload(&mut self, id: AssetId, cause: BoxError) {
        self.effects.discard(FailedReload(self.records.entry(id).path().clone(), cause));
        self.graph.end_reload(id, true);
        self.stop(id);
        // With its old value, it needs again what it needed before. That may be waiting for it.
        for dependant in Vec::from_iter(self.graph.needed_by(id)) {
            if self.records.task(dependant).is_some()
                && let Some(cycle) = self.graph.cycle(dependant, id)
            {
                let failure = Failure::new(ErrorKind::Cycle, format!("dependency cycle: {cycle}"));
                self.end_in_failure(dependant, failure);
            }
        }
    }
}
