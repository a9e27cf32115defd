//! Who claims which asset, what each depends on, and the priorities that follow from that.
//!
//! After any change, call [`AssetGraph::poll_event`] until it gives nothing.

mod deferred;
mod node;
mod outdated;
mod reload;
#[cfg(test)]
mod test;
mod walk;

use std::collections::VecDeque;
use std::panic::Location;

use foldhash::{HashMap, HashSet};
use slotmap::SlotMap;

use super::{AssetId, BatchId};
use crate::{AssetPath, Priority};
use deferred::{DeferredUpdates, Update};
use node::Node;
use outdated::OutdatedEdges;
pub(super) use reload::Changes;
pub(crate) use reload::ReloadInput;

/// A handle that outlives its batch still wants its asset.
const ORPHANED: Priority = Priority::Normal;

/// Who claims an asset, and so where the claim's priority comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    Caller(Priority),
    Batch(BatchId),
    Asset(AssetId),
}

/// Where an asset was first asked for.
pub(crate) struct Origin {
    pub owner: Owner,
    pub code: &'static Location<'static>,
    /// What errors call the owner in place of its path, such as a line of a manifest.
    pub citation: Option<Box<str>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Reprioritised(AssetId),
    Joined(BatchId, AssetId),
    Left(BatchId, AssetId),
    /// It stays until it is [removed](AssetGraph::remove).
    Unclaimed(AssetId),
}

#[derive(Default)]
pub(super) struct AssetGraph {
    nodes: SlotMap<AssetId, Node>,
    /// The open ones.
    batches: HashMap<BatchId, BatchNode>,
    inputs: HashMap<AssetId, HashSet<ReloadInput>>,
    outdated: HashMap<AssetId, OutdatedEdges>,
    deferred: DeferredUpdates,
    events: VecDeque<Event>,
    /// Rises whenever a failed asset may have come to lie beneath another.
    revision: u64,
}

struct BatchNode {
    name: Option<String>,
    priority: Priority,
    /// What it listed, and the dependencies of that. Some may be gone.
    members: Vec<AssetId>,
}

impl AssetGraph {
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Adds an asset that nobody claims yet.
    pub fn insert(&mut self, path: AssetPath, origin: Origin) -> AssetId {
        let depth = self.depth_under(origin.owner);
        self.nodes.insert(Node::new(path, origin, depth))
    }

    /// A dependency whose handle outlives it goes on at the lowest priority that still runs.
    pub fn remove(&mut self, id: AssetId) {
        self.inputs.remove(&id);
        self.outdated.remove(&id);
        let orphans = self.nodes.remove(id).map(Node::into_dependencies);
        if let Some(orphans) = orphans.filter(|orphans| !orphans.is_empty()) {
            let update = Update::Orphans { parent: id, orphans: orphans.into_iter() };
            self.with_updates(|graph| graph.deferred.push(update, Priority::Idle));
        }
    }

    /// Cuts the edges to an asset that is to be removed while others still claim it.
    pub fn detach(&mut self, id: AssetId) {
        for parent in Vec::from_iter(self.dependants(id)) {
            self.nodes[parent].remove_dependency(id);
        }
    }

    pub fn priority(&self, id: AssetId) -> Priority {
        self.nodes[id].priority()
    }

    pub fn is_claimed(&self, id: AssetId) -> bool {
        self.nodes[id].is_claimed()
    }

    /// How many assets would lie between the caller and one that `owner` is the first to ask for.
    pub fn depth_under(&self, owner: Owner) -> usize {
        let Owner::Asset(parent) = owner else { return 0 };
        self.nodes.get(parent).map_or(0, |parent| parent.depth() + 1)
    }

    pub fn dependencies(&self, id: AssetId) -> impl Iterator<Item = AssetId> {
        self.nodes[id].dependencies().iter().copied()
    }

    pub fn dependants(&self, id: AssetId) -> impl Iterator<Item = AssetId> {
        self.nodes[id].owners().filter_map(|(owner, _)| match owner {
            Owner::Asset(parent) if self.nodes.contains_key(parent) => Some(parent),
            _ => None,
        })
    }

    pub fn claim(&mut self, id: AssetId, owner: Owner) {
        if let Owner::Asset(parent) = owner
            && let Some(parent) = self.nodes.get_mut(parent)
        {
            parent.add_dependency(id);
            self.revision += 1;
        }
        let vote = self.priority_of(owner);
        self.with_updates(|graph| graph.change(id, |node| node.claim(owner, vote)));
    }

    pub fn unclaim(&mut self, id: AssetId, owner: Owner) {
        self.with_updates(|graph| graph.change(id, |node| node.unclaim(owner)));
        if let Owner::Asset(parent) = owner
            && !self.nodes[id].is_claimed_by(owner)
            && let Some(node) = self.nodes.get_mut(parent)
        {
            node.remove_dependency(id);
            self.remember_dependency(parent, id);
        }
    }

    pub fn open_batch(&mut self, batch: BatchId, priority: Priority) {
        self.batches.insert(batch, BatchNode { name: None, priority, members: Vec::new() });
    }

    pub fn is_parked(&self, batch: BatchId) -> bool {
        self.priority_of(Owner::Batch(batch)) == Priority::Parked
    }

    pub fn name_batch(&mut self, batch: BatchId, name: String) {
        self.batches.entry(batch).and_modify(|batch| batch.name = Some(name));
    }

    /// Gives the priority that it had.
    pub fn set_batch_priority(&mut self, batch: BatchId, priority: Priority) -> Option<Priority> {
        let before = std::mem::replace(&mut self.batches.get_mut(&batch)?.priority, priority);
        if before != priority {
            let update = Update::Members { batch, next: 0 };
            self.with_updates(|graph| graph.deferred.push(update, before.max(priority)));
        }
        Some(before)
    }

    pub fn close_batch(&mut self, batch: BatchId) {
        let Some(BatchNode { priority, members, .. }) = self.batches.remove(&batch) else { return };
        let update = Update::Close { batch, members: members.into_iter() };
        self.with_updates(|graph| graph.deferred.push(update, priority.max(ORPHANED)));
    }

    /// Has the batch claim `id` until it is closed.
    pub fn list(&mut self, batch: BatchId, id: AssetId) {
        self.join(batch, id);
        self.nodes[id].mark_listed(batch);
    }

    pub fn listed(&self, batch: BatchId) -> Vec<AssetId> {
        let members = self.batches.get(&batch).into_iter().flat_map(|batch| &batch.members);
        let is_listed = |id: &AssetId| self.nodes.get(*id).is_some_and(|it| it.is_listed_by(batch));
        members.copied().filter(is_listed).collect()
    }

    /// Makes `dependency` a member of every batch that `parent` is in.
    pub fn share_batches(&mut self, parent: AssetId, dependency: AssetId) {
        let batches = self.nodes.get(parent).into_iter().flat_map(Node::batches);
        for batch in smallvec::SmallVec::<[_; 4]>::from_iter(batches) {
            self.join(batch, dependency);
        }
    }

    /// Makes `id` and all that it needs members. A member has at least its batch's priority, since
    /// the batch waits for it whether or not its dependant still does.
    fn join(&mut self, batch: BatchId, id: AssetId) {
        self.with_updates(|graph| {
            let (mut next, mut open) = (Some(id), Vec::new());
            while let Some(id) = next.take().or_else(|| open.pop()) {
                let Some(BatchNode { priority, members, .. }) = graph.batches.get_mut(&batch)
                else {
                    return;
                };
                if !graph.nodes[id].is_member_of(batch) {
                    members.push(id);
                    let vote = *priority;
                    graph.change(id, |node| node.join(batch, vote));
                    graph.events.push_back(Event::Joined(batch, id));
                    open.extend(graph.dependencies(id));
                }
            }
        });
    }

    /// Changes a node's claims, and sets in motion what follows.
    fn change(&mut self, id: AssetId, change: impl FnOnce(&mut Node)) {
        let Some(node) = self.nodes.get_mut(id) else { return };
        let (before, was_claimed) = (node.priority(), node.is_claimed());
        change(node);
        if was_claimed && !node.is_claimed() {
            self.events.push_back(Event::Unclaimed(id));
        }
        if node.priority() != before {
            self.events.push_back(Event::Reprioritised(id));
            if !node.dependencies().is_empty() {
                let update = Update::Dependencies { parent: id, after: None };
                self.deferred.push(update, before.max(node.priority()));
            }
        }
    }

    fn priority_of(&self, owner: Owner) -> Priority {
        match owner {
            Owner::Caller(priority) => priority,
            Owner::Batch(id) => self.batches.get(&id).map_or(ORPHANED, |batch| batch.priority),
            Owner::Asset(id) => self.nodes.get(id).map_or(Priority::Idle, Node::priority),
        }
    }
}
