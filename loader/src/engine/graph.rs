//! Who claims what: requests, dependencies, priorities and freeing.

use std::collections::HashMap;
use std::panic::Location;
use std::sync::Arc;

use super::batch_progress::Contribution;
use super::group::ORPHANED;
use super::request::Key;
use super::slot::{Outcome, Owner, Slot};
use super::{Core, SlotId, State, Task};
use crate::{BoxError, Bytes, ErrorKind, Priority, trace};

/// A request on its way in.
pub(crate) struct Ask {
    pub key: Key,
    pub owner: Owner,
    pub origin: &'static Location<'static>,
    pub extras: Extras,
    /// Why it can't be served, where that is plain already.
    pub refusal: Option<(ErrorKind, BoxError)>,
}

#[derive(Default)]
pub(crate) struct Extras {
    /// The bytes of an asset that lies inside another's file.
    pub embedded: Option<Bytes>,
    /// The attempt that found those bytes.
    pub found_by: Option<Arc<Task>>,
    /// What errors call the asset that asks.
    pub citation: Option<String>,
    /// Whether it is a job of the loader's own, which is never retried or reloaded.
    pub runs_once: bool,
}

impl State {
    /// Finds or starts the asset, and adds one claim on it.
    pub fn request(&mut self, core: &Arc<Core>, ask: Ask) -> SlotId {
        let Ask { key, owner, origin, extras, mut refusal } = ask;
        if extras.found_by.is_some_and(|task| task.is_cancelled()) {
            // A newer attempt would take it for a part of the newer file.
            refusal = Some((ErrorKind::Closed, "its file is no longer wanted".into()));
        }
        let mut known = self.by_key.get(&key).copied().filter(|_| refusal.is_none());
        if let (Some(id), Owner::Asset(parent)) = (known, owner)
            && let Some(cycle) = self.cycle(parent, id)
        {
            known = None;
            refusal = Some((ErrorKind::Cycle, format!("dependency cycle: {cycle}").into()));
        }

        let depth = match owner {
            Owner::Asset(parent) => self.slots.get(parent).map_or(0, |parent| parent.depth + 1),
            Owner::Caller(_) | Owner::Batch(_) => 0,
        };
        if let (None, Err(error)) = (known, core.limits.check_dependency_depth(depth)) {
            refusal = refusal.or(Some((ErrorKind::Invalid, error)));
        }

        let id = known.unwrap_or_else(|| {
            self.pending += 1;
            let citation = extras.citation.map(|text| Box::new((owner, text)));
            self.slots.insert(Slot {
                depth,
                citation,
                can_retry: !extras.runs_once,
                ..Slot::new(key, origin, extras.embedded)
            })
        });
        self.claim(id, owner);
        if let Some((kind, cause)) = refusal {
            self.slots[id].can_retry = false;
            self.fail(id, kind, cause);
        } else if known.is_none() {
            self.by_key.insert(self.slots[id].key.clone(), id);
            self.start(core, id);
        }

        match owner {
            Owner::Caller(_) => self.retry_tree(core, id),
            Owner::Batch(batch) => self.join_batch(core, batch, id),
            Owner::Asset(parent) => {
                let batches = self.slots.get(parent).filter(|parent| !parent.is_reloading());
                let batches = batches.map(|parent| parent.batches.clone());
                for batch in batches.unwrap_or_default() {
                    self.join_batch(core, batch, id);
                }
            }
        }
        id
    }

    pub fn claim(&mut self, id: SlotId, owner: Owner) {
        let claims = &mut self.slots[id].claims;
        match claims.binary_search_by_key(&owner, |(owner, _)| *owner) {
            Ok(index) => claims[index].1 += 1,
            Err(index) => claims.insert(index, (owner, 1)),
        }
        if let Owner::Asset(parent) = owner
            && let Some(parent) = self.slots.get_mut(parent)
        {
            parent.dependencies.insert(id);
        }
        if self.priority_of(owner) > self.slots[id].priority {
            self.refresh_priority(id);
        }
    }

    pub fn unclaim(&mut self, id: SlotId, owner: Owner) {
        let claims = &mut self.slots[id].claims;
        let Ok(index) = claims.binary_search_by_key(&owner, |(owner, _)| *owner) else { return };
        claims[index].1 -= 1;
        if claims[index].1 > 0 {
            return;
        }
        claims.remove(index);
        let unclaimed = claims.is_empty();
        if let Owner::Asset(parent) = owner
            && let Some(slot) = self.slots.get_mut(parent)
        {
            slot.dependencies.remove(&id);
            self.remember_dependency(parent, id);
        }
        if unclaimed { self.remove(id) } else { self.refresh_priority(id) }
    }

    /// Works out the priority again, and passes a change on to the dependencies.
    pub fn refresh_priority(&mut self, id: SlotId) {
        if let Some(ceiling) = self.reckon_priority(id) {
            self.refresh_priorities(self.slots[id].dependencies.iter().copied().collect(), ceiling);
        }
    }

    /// For this asset alone. Where it changed, this gives the higher of the old and the new.
    pub fn reckon_priority(&mut self, id: SlotId) -> Option<Priority> {
        let slot = self.slots.get(id)?;
        let open_batches = slot.batches.iter().filter(|batch| self.batches[**batch].is_open());
        let owners = slot.claims.iter().map(|(owner, _)| *owner);
        let owners = owners.chain(open_batches.copied().map(Owner::Batch));
        let priority = owners.map(|owner| self.priority_of(owner)).max().unwrap_or_default();
        let before = std::mem::replace(&mut self.slots[id].priority, priority);
        (before != priority).then(|| {
            let (in_line, _) = self.slots[id].place_in_line();
            self.lines().for_each(|line| line.reprioritise(id, in_line));
            before.max(priority)
        })
    }

    /// The assets that need `id`, nearest first, and then whoever asked for the last of them.
    pub fn askers(&self, mut id: SlotId) -> Vec<String> {
        let mut askers = Vec::new();
        loop {
            let slot = &self.slots[id];
            let owner = slot
                .claims
                .iter()
                .map(|(owner, _)| owner)
                .max_by_key(|owner| self.priority_of(**owner));
            match owner {
                Some(&Owner::Asset(parent)) if self.slots.contains_key(parent) => {
                    askers.push(match slot.citation.as_deref() {
                        Some((by, text)) if *by == Owner::Asset(parent) => text.clone(),
                        _ => self.slots[parent].path().to_string(),
                    });
                    id = parent;
                    continue;
                }
                Some(&Owner::Batch(batch))
                    if let Some(name) = self.batches.get(batch).and_then(|b| b.name.as_ref()) =>
                {
                    askers.push(name.clone());
                }
                _ => askers.push(format!("{}:{}", slot.origin.file(), slot.origin.line())),
            }
            return askers;
        }
    }

    fn priority_of(&self, owner: Owner) -> Priority {
        match owner {
            Owner::Caller(priority) => priority,
            Owner::Batch(id) => self.batches.get(id).map_or(ORPHANED, |batch| batch.priority),
            Owner::Asset(id) => self.slots.get(id).map_or(Priority::Idle, |slot| slot.priority),
        }
    }

    fn remove(&mut self, id: SlotId) {
        self.retire_parts(id);
        self.stop(id);
        let Some(slot) = self.slots.remove(id) else { return };
        if self.by_key.get(&slot.key) == Some(&id) {
            self.by_key.remove(&slot.key);
        }
        self.consulted.remove(&id);
        self.resident_bytes -= slot.size;
        self.pending -= usize::from(slot.is_pending());
        // A dependency that was let go is no longer awaited, and its failure no longer matters.
        let before = slot.share();
        let after = Contribution { finished: true, failed: false, resident: 0, ..before };
        for &batch in &slot.batches {
            self.batches[batch].change(&before, &after, &mut self.wakers);
        }
        self.garbage.push(Box::new((trace::Released(id), slot)));
    }

    /// Asks again for whatever has failed, of `id` and its dependencies.
    fn retry_tree(&mut self, core: &Arc<Core>, id: SlotId) {
        let slot = &self.slots[id];
        if slot.dependencies.is_empty() && !matches!(slot.outcome, Outcome::Failed { .. }) {
            return;
        }
        let mut tree: Vec<_> = self.reachable_from(id).into_keys().collect();
        tree.sort();
        for id in tree {
            self.retry(core, id, u64::MAX);
        }
    }

    /// The cycle that `parent` would close by needing `child`.
    fn cycle(&self, parent: SlotId, child: SlotId) -> Option<String> {
        if parent != child && self.slots[child].dependencies.is_empty() {
            return None;
        }
        let needed_by = self.reachable_from(child);
        needed_by.get(&parent)?;
        let mut chain: Vec<_> = std::iter::successors(Some(parent), |id| needed_by[id]).collect();
        chain.reverse();
        chain.push(child);
        let paths: Vec<_> = chain.iter().map(|id| self.slots[*id].path().as_str()).collect();
        Some(paths.join(" -> "))
    }

    /// `root` and all that it needs, each with the asset that it was reached from.
    pub fn reachable_from(&self, root: SlotId) -> HashMap<SlotId, Option<SlotId>> {
        let mut reached = HashMap::from([(root, None)]);
        let mut open = vec![root];
        while let Some(id) = open.pop() {
            for &dependency in &self.slots[id].dependencies {
                reached.entry(dependency).or_insert_with(|| {
                    open.push(dependency);
                    Some(id)
                });
            }
        }
        reached
    }
}
