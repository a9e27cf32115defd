//! Edges that only an asset's older values have. They keep their dependencies, but close no cycle.

use foldhash::HashSet;

use super::AssetGraph;
use crate::engine::AssetId;

#[derive(Default)]
pub(super) struct OutdatedEdges {
    now: HashSet<AssetId>,
    /// What they were before the reload that is under way.
    before_reload: Option<HashSet<AssetId>>,
}

impl AssetGraph {
    /// From here on, an edge of `id` counts only once its new attempt has asked for it again.
    pub fn begin_reload(&mut self, id: AssetId) {
        let all = HashSet::from_iter(self.dependencies(id));
        if !all.is_empty() {
            let edges = self.outdated.entry(id).or_default();
            let before = std::mem::replace(&mut edges.now, all);
            edges.before_reload.get_or_insert(before);
        }
    }

    pub fn renew_edge(&mut self, parent: AssetId, dependency: AssetId) {
        if let Some(edges) = self.outdated.get_mut(&parent) {
            edges.now.remove(&dependency);
        }
    }

    /// `keeps_old_value` says whether the edges from before count again.
    pub fn end_reload(&mut self, id: AssetId, keeps_old_value: bool) {
        if let Some(edges) = self.outdated.get_mut(&id)
            && let Some(before) = edges.before_reload.take()
            && keeps_old_value
        {
            edges.now = before;
        }
    }

    /// The dependencies of its latest value or attempt.
    pub fn needs(&self, id: AssetId) -> impl Iterator<Item = AssetId> {
        self.dependencies(id).filter(move |dependency| !self.is_outdated(id, *dependency))
    }

    pub fn needed_by(&self, id: AssetId) -> impl Iterator<Item = AssetId> {
        self.dependants(id).filter(move |parent| !self.is_outdated(*parent, id))
    }

    fn is_outdated(&self, parent: AssetId, dependency: AssetId) -> bool {
        self.outdated.get(&parent).is_some_and(|edges| edges.now.contains(&dependency))
    }
}
