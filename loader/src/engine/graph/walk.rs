//! Questions that follow the graph's edges.

use foldhash::{HashMap, HashMapExt};

use super::{AssetGraph, Owner};
use crate::engine::AssetId;

/// How each asset of a walk was reached. The first has `None`.
type Trail = HashMap<AssetId, Option<AssetId>>;

impl AssetGraph {
    /// The assets that need `id`, nearest first, and then whoever asked for the last of them.
    pub fn askers(&self, mut id: AssetId) -> Vec<String> {
        let (mut askers, mut visited) = (Vec::new(), vec![id]);
        loop {
            let (node, origin) = (&self.nodes[id], self.nodes[id].origin());
            // A shared asset may have thousands of owners, and any of the most urgent will do.
            let most_urgent = node.owners().filter(|(_, vote)| *vote == node.priority()).take(8);
            let owner = most_urgent.max().or_else(|| node.owners().next()).map(|(owner, _)| owner);
            match owner {
                // An older value may still claim an asset that now needs it.
                Some(Owner::Asset(parent))
                    if self.nodes.contains_key(parent) && !visited.contains(&parent) =>
                {
                    let citation =
                        origin.citation.as_deref().filter(|_| owner == Some(origin.owner));
                    askers.push(citation.unwrap_or(self.nodes[parent].path().as_str()).to_owned());
                    visited.push(parent);
                    id = parent;
                    continue;
                }
                Some(Owner::Batch(batch))
                    if let Some(name) =
                        self.batches.get(&batch).and_then(|it| it.name.as_ref()) =>
                {
                    askers.push(name.clone());
                }
                _ => askers.push(format!("{}:{}", origin.code.file(), origin.code.line())),
            }
            return askers;
        }
    }

    pub fn citation(&self, id: AssetId) -> Option<String> {
        self.nodes[id].origin().citation.as_deref().map(str::to_owned)
    }

    /// The cycle that `parent` would close by needing `child`, as text.
    pub fn cycle(&self, parent: AssetId, child: AssetId) -> Option<String> {
        if !self.nodes.contains_key(parent) {
            return None;
        }
        // Either direction can be huge, so they take turns, and the smaller one decides.
        let (mut trail_down, mut trail_up) = (Trail::new(), Trail::new());
        let down = walk(child, &mut trail_down, |id| self.needs(id));
        let up = walk(parent, &mut trail_up, |id| self.needed_by(id));
        down.zip(up).find(|(below, above)| *below == parent || *above == child)?;

        walk(child, &mut trail_down, |id| self.needs(id)).for_each(drop);
        let mut chain: Vec<_> = std::iter::successors(Some(parent), |id| trail_down[id]).collect();
        chain.reverse();
        chain.push(child);
        Some(Vec::from_iter(chain.iter().map(|id| self.nodes[*id].path().as_str())).join(" -> "))
    }

    /// `root` and all that it needs.
    pub fn subtree(&self, root: AssetId) -> Vec<AssetId> {
        walk(root, &mut Trail::new(), |id| self.dependencies(id)).collect()
    }

    /// Like `subtree`, without the parts that it has given since the last failure or new dependency.
    /// So thousands of assets that share a large subtree search it once.
    pub fn search_for_failures(&mut self, root: AssetId) -> Vec<AssetId> {
        let (mut found, mut open) = (Vec::new(), vec![root]);
        while let Some(id) = open.pop() {
            if self.nodes[id].mark_searched(self.revision) {
                found.push(id);
                open.extend(self.dependencies(id));
            }
        }
        found
    }

    pub fn note_failure(&mut self) {
        self.revision += 1;
    }
}

/// Depth first, and one edge at a time, so that a walk which ends early has cost little.
fn walk<Edges: Iterator<Item = AssetId>>(
    root: AssetId,
    trail: &mut Trail,
    edges: impl Fn(AssetId) -> Edges,
) -> impl Iterator<Item = AssetId> {
    trail.clear();
    let mut open = Vec::new();
    let others = std::iter::from_fn(move || {
        if trail.is_empty() {
            trail.insert(root, None);
            open.push((root, edges(root)));
        }
        loop {
            let (from, remaining) = open.last_mut()?;
            match remaining.find(|id| !trail.contains_key(id)) {
                Some(id) => {
                    trail.insert(id, Some(*from));
                    open.push((id, edges(id)));
                    return Some(id);
                }
                None => _ = open.pop(),
            }
        }
    });
    std::iter::once(root).chain(others)
}
