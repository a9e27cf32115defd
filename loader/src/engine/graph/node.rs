//! One asset's place in the graph.

use std::collections::BTreeSet;

use super::{Origin, Owner};
use crate::engine::small_map::SmallMap;
use crate::engine::{AssetId, BatchId};
use crate::{AssetPath, Priority};

/// Each owner and batch votes for a priority, and the highest with a vote wins. The votes are
/// counted, so that a change costs the same for an asset with thousands of dependants.
pub(super) struct Node {
    path: AssetPath,
    origin: Origin,
    depth: usize,
    claims: SmallMap<Owner, Claims>,
    batches: SmallMap<BatchId, Membership>,
    /// How many of those batches listed it themselves.
    listings: u32,
    votes: [u32; Priority::LEVELS],
    dependencies: BTreeSet<AssetId>,
    /// The graph's revision when it was last searched for failures.
    searched_at: u64,
}

struct Claims {
    count: u32,
    vote: Priority,
}

struct Membership {
    is_listed: bool,
    vote: Priority,
}

impl Node {
    pub fn new(path: AssetPath, origin: Origin, depth: usize) -> Self {
        Self {
            path,
            origin,
            depth,
            claims: SmallMap::default(),
            batches: SmallMap::default(),
            listings: 0,
            votes: [0; Priority::LEVELS],
            dependencies: BTreeSet::new(),
            searched_at: 0,
        }
    }

    pub fn path(&self) -> &AssetPath {
        &self.path
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn priority(&self) -> Priority {
        Priority::ALL[self.votes.iter().rposition(|votes| *votes > 0).unwrap_or(0)]
    }

    pub fn is_claimed(&self) -> bool {
        self.listings > 0 || !self.claims.is_empty()
    }

    pub fn is_claimed_by(&self, owner: Owner) -> bool {
        self.claims.get(owner).is_some()
    }

    pub fn is_member_of(&self, batch: BatchId) -> bool {
        self.batches.get(batch).is_some()
    }

    pub fn is_listed_by(&self, batch: BatchId) -> bool {
        self.batches.get(batch).is_some_and(|membership| membership.is_listed)
    }

    pub fn batches(&self) -> impl Iterator<Item = BatchId> {
        self.batches.iter().map(|(batch, _)| batch)
    }

    /// Those who claim or list it, each with its vote.
    pub fn owners(&self) -> impl Iterator<Item = (Owner, Priority)> {
        let listings = self.batches.iter().filter(|(_, membership)| membership.is_listed);
        let listings = listings.map(|(batch, membership)| (Owner::Batch(batch), membership.vote));
        self.claims.iter().map(|(owner, claims)| (owner, claims.vote)).chain(listings)
    }

    pub fn dependencies(&self) -> &BTreeSet<AssetId> {
        &self.dependencies
    }

    pub fn into_dependencies(self) -> BTreeSet<AssetId> {
        self.dependencies
    }

    pub fn add_dependency(&mut self, id: AssetId) {
        self.dependencies.insert(id);
    }

    pub fn remove_dependency(&mut self, id: AssetId) {
        self.dependencies.remove(&id);
    }

    pub fn claim(&mut self, owner: Owner, vote: Priority) {
        match self.claims.get_mut(owner) {
            Some(claims) => claims.count += 1,
            None => {
                self.claims.insert(owner, Claims { count: 1, vote });
                self.votes[vote as usize] += 1;
            }
        }
    }

    pub fn unclaim(&mut self, owner: Owner) {
        let Some(claims) = self.claims.get_mut(owner) else { return };
        claims.count -= 1;
        if claims.count == 0 {
            self.votes[claims.vote as usize] -= 1;
            self.claims.remove(owner);
        }
    }

    pub fn join(&mut self, batch: BatchId, vote: Priority) {
        self.batches.insert(batch, Membership { is_listed: false, vote });
        self.votes[vote as usize] += 1;
    }

    pub fn mark_listed(&mut self, batch: BatchId) {
        if let Some(membership) = self.batches.get_mut(batch) {
            self.listings += u32::from(!std::mem::replace(&mut membership.is_listed, true));
        }
    }

    pub fn leave(&mut self, batch: BatchId) {
        if let Some(Membership { is_listed, vote }) = self.batches.remove(batch) {
            self.listings -= u32::from(is_listed);
            self.votes[vote as usize] -= 1;
        }
    }

    /// Moves the votes that `owner` has here to `priority`.
    pub fn revote(&mut self, owner: Owner, priority: Priority) {
        let as_owner = self.claims.get_mut(owner).map(|claims| &mut claims.vote);
        let as_batch = match owner {
            Owner::Batch(batch) => self.batches.get_mut(batch).map(|it| &mut it.vote),
            Owner::Caller(_) | Owner::Asset(_) => None,
        };
        for vote in as_owner.into_iter().chain(as_batch) {
            self.votes[std::mem::replace(vote, priority) as usize] -= 1;
            self.votes[priority as usize] += 1;
        }
    }

    /// Returns whether this is the first search at that revision.
    pub fn mark_searched(&mut self, revision: u64) -> bool {
        std::mem::replace(&mut self.searched_at, revision) != revision
    }
}
