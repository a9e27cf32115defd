//! A change of the settings, which loads everything beside what is in use and then replaces all at once.
//!
//! Each affected asset gets a successor: an asset of its own in the switch's batch, which reads the new
//! variant. Asset code that runs for the switch is given successors in place of their originals.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::Location;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Extras, State};
use crate::engine::graph::{Changes, Owner};
use crate::engine::records::Status;
use crate::engine::request::{Loaded, Value};
use crate::engine::{AssetId, BatchId, Entry, SwitchMark, Task, Variant};
use crate::{AssetPath, Bytes, Error, ErrorKind, Stage};

pub(super) struct OpenSwitch {
    variant: Arc<Variant>,
    batch: BatchId,
    code: &'static Location<'static>,
    /// The files that may differ between the two variants.
    changes: Changes,
    affected: BTreeSet<AssetId>,
    /// Those that are known to be the same in both variants, since the last reload.
    unaffected: HashSet<AssetId>,
    /// By original.
    successors: BTreeMap<AssetId, AssetId>,
    /// By successor.
    originals: HashMap<AssetId, AssetId>,
}

/// A successor's value, on its way to the original.
pub(crate) struct Replacement {
    pub entry: Arc<Entry>,
    /// `None` where the one in use has adopted it.
    pub value: Option<Value>,
    size: u64,
    needs: Vec<AssetId>,
}

impl State {
    /// It takes the place of any other.
    pub fn open_switch(
        &mut self,
        variant: Arc<Variant>,
        batch: BatchId,
        code: &'static Location<'static>,
    ) {
        self.drop_switch();
        let (changes, affected, unaffected, successors, originals) = Default::default();
        self.switch = Some(OpenSwitch {
            variant,
            batch,
            code,
            changes,
            affected,
            unaffected,
            successors,
            originals,
        });
    }

    pub fn cancel_switch(&mut self, mark: &SwitchMark) {
        if self.open(mark).is_some() {
            self.drop_switch();
        }
    }

    /// Starts the successors, now that it is known which files differ.
    pub fn set_switched_files(&mut self, mark: &SwitchMark, changes: Changes) {
        if let Some(switch) = self.switch.as_mut().filter(|it| it.variant.mark == *mark) {
            switch.changes.extend(changes);
            self.add_successors();
        }
    }

    /// What `asker` is given in place of `entry`, pinned, where it loads for a switch and `entry` may
    /// be made of old files.
    pub fn successor_for(
        &mut self,
        asker: &Task,
        entry: &Entry,
        embedded: Option<&Bytes>,
    ) -> Option<Arc<Entry>> {
        self.open(asker.variant.open_mark().filter(|_| entry.open_mark().is_none())?)?;
        let id = entry.id().filter(|id| !self.prove_unaffected(*id))?;
        let known = self.switch.as_ref()?.successors.get(&id).copied();
        let successor = known.or_else(|| self.add_successor(id, embedded.cloned()))?;
        let successor = self.records.entry(successor).clone();
        successor.pin_known();
        Some(successor)
    }

    /// A saved file may be new in an overlay, or give an asset new dependencies.
    pub(super) fn note_saves_in_switch(&mut self, paths: &[AssetPath]) {
        if let Some(switch) = &mut self.switch {
            switch.changes.extend(Changes::new(paths));
            switch.unaffected.clear();
        }
    }

    /// The asset that will have the value which `id` is loading.
    pub fn final_holder(&self, id: AssetId) -> AssetId {
        self.switch.as_ref().and_then(|switch| switch.originals.get(&id)).copied().unwrap_or(id)
    }

    /// Once all has loaded, ends the switch and gives the new values. [`end_applying`](Self::end_applying)
    /// has to follow. Call it only when the switch's batch is done.
    pub fn begin_applying(&mut self, mark: &SwitchMark) -> Option<Result<Vec<Replacement>, Error>> {
        if self.open(mark).is_none() {
            return Some(Err(self.lost_switch()));
        }
        // The game has gone on loading meanwhile.
        self.add_successors();
        let is_busy =
            |id| self.records.status(id) == Status::Pending || self.records.is_reloading(id);
        if self.records.entries().any(|(id, entry)| entry.open_mark() == Some(mark) && is_busy(id))
        {
            return None;
        }
        if let Some(error) = self.fatal_failure() {
            self.drop_switch();
            return Some(Err(error));
        }
        let switch = self.switch.take().expect("it is open");
        let successions =
            switch.affected.iter().filter_map(|id| self.take_replacement(&switch, *id));
        let replacements = successions.collect();
        self.variant = switch.variant.clone();
        self.is_applying_switch = true;
        self.remove_successors(switch);
        Some(Ok(replacements))
    }

    /// Publishes the new values, and starts again whatever was being made of the old files.
    pub fn end_applying(&mut self, replacements: Vec<Replacement>) {
        self.is_applying_switch = false;
        self.variant.mark.set_applied();
        for Replacement { entry, value, size, needs } in replacements {
            let Some(id) = entry.id().filter(|id| self.records.contains(*id)) else {
                self.effects.discard((entry, value));
                continue;
            };
            self.graph.begin_reload(id);
            needs.into_iter().for_each(|dependency| self.graph.renew_edge(id, dependency));
            self.records.mark_parent(id);
            self.records.replace(id, value, size, &mut self.effects);
            self.end_in_success(id, size);
        }
        self.records.with_tasks().into_iter().for_each(|id| self.restart(id));
        self.handle_graph_events();
    }

    /// The one in use, and the open switch's.
    pub fn variants(&self) -> impl Iterator<Item = &Arc<Variant>> {
        std::iter::once(&self.variant).chain(self.switch.as_ref().map(|switch| &switch.variant))
    }

    pub(super) fn variant_for(&self, entry: &Entry) -> Arc<Variant> {
        let switch = entry.open_mark().and_then(|mark| self.open(mark));
        switch.map_or(&self.variant, |switch| &switch.variant).clone()
    }

    pub(super) fn drop_switch(&mut self) {
        if let Some(switch) = self.switch.take() {
            self.remove_successors(switch);
        }
    }

    fn open(&self, mark: &SwitchMark) -> Option<&OpenSwitch> {
        self.switch.as_ref().filter(|switch| switch.variant.mark == *mark)
    }

    /// Finds what the switch affects, and starts a successor for each of those that has finished.
    /// One that is still loading starts again later. This walks all assets.
    fn add_successors(&mut self) {
        let Some(switch) = &self.switch else { return };
        let mut made_of = self.graph.made_of(&switch.changes);
        let entries = self.records.entries();
        made_of.extend(entries.filter(|(_, it)| self.changes_quality_of(it)).map(|(id, _)| id));
        let affected =
            self.graph.with_dependants(made_of, |id| self.records.entry(id).open_mark().is_none());
        let lacks_one = |id: &AssetId| {
            let flags = self.records.flags(*id);
            !switch.successors.contains_key(id)
                && self.records.status(*id) != Status::Pending
                // A part gets one when its parent's successor asks, which has the bytes.
                && self.records.entry(*id).part.is_none()
                && flags.can_retry
                && !flags.is_internal
        };
        let lacking = Vec::from_iter(affected.iter().copied().filter(lacks_one));
        self.switch.iter_mut().for_each(|switch| switch.affected.extend(&affected));
        lacking.into_iter().for_each(|id| _ = self.add_successor(id, None));
    }

    /// Of an asset that is unfinished, or needs one that is, that can't be known yet.
    fn prove_unaffected(&mut self, id: AssetId) -> bool {
        let Some(switch) = self.switch.as_ref().filter(|it| !it.affected.contains(&id)) else {
            return false;
        };
        if switch.unaffected.contains(&id) {
            return true;
        }
        let subtree = self.graph.subtree(id);
        let is_unaffected = subtree.iter().all(|id| {
            self.records.status(*id) == Status::Ready
                && !self.records.is_reloading(*id)
                && !self.graph.is_made_of(*id, &switch.changes)
                && !self.changes_quality_of(self.records.entry(*id))
        });
        if let Some(switch) = self.switch.as_mut().filter(|_| is_unaffected) {
            switch.unaffected.extend(subtree);
        }
        is_unaffected
    }

    fn changes_quality_of(&self, entry: &Entry) -> bool {
        let in_use = self.variant.settings.texture_quality;
        entry.uses_texture_quality()
            && self.switch.as_ref().is_some_and(|it| it.variant.settings.texture_quality != in_use)
    }

    fn add_successor(&mut self, original: AssetId, embedded: Option<Bytes>) -> Option<AssetId> {
        let (engine, switch) = (self.engine.upgrade()?, self.switch.as_ref()?);
        let Entry { request, part, .. } = &**self.records.entry(original);
        let entry = engine.registry.marked(request.clone(), *part, switch.variant.mark.clone());
        let extras = Extras { embedded, ..Extras::default() };
        self.request(&entry, Owner::Batch(switch.batch), switch.code, extras);
        let (id, switch) = (entry.id()?, self.switch.as_mut()?);
        switch.affected.insert(original);
        switch.successors.insert(original, id);
        switch.originals.insert(id, original);
        Some(id)
    }

    /// Why an asset that is in use has no new value. A file that is merely gone, as a mod's is when that
    /// is turned off, counts only through an asset that can't do without it.
    fn fatal_failure(&self) -> Option<Error> {
        let is_in_use = |id| self.records.contains(id) && self.records.status(id) == Status::Ready;
        let successors = self.switch.as_ref()?.successors.iter().filter(|(id, _)| is_in_use(**id));
        let errors =
            successors.filter_map(|(_, id)| self.records.entry(*id).published().result?.err());
        let errors = errors.filter(|error| error.kind() != ErrorKind::NotFound);
        errors.min_by_key(|error| error.kind() == ErrorKind::Dependency)
    }

    fn take_replacement(&mut self, switch: &OpenSwitch, id: AssetId) -> Option<Replacement> {
        let entry = self.records.contains(id).then(|| self.records.entry(id).clone())?;
        let successor = switch.successors.get(&id).copied();
        let loaded = successor.and_then(|successor| self.records.take_value(successor));
        let Some((successor, Loaded { value, size })) = successor.zip(loaded) else {
            // Its holders keep what they have, but nobody else should get that.
            if self.records.status(id) == Status::Ready {
                entry.retire();
            }
            return None;
        };
        if switch.changes.cover(entry.path().as_str()) {
            entry.note_newer_file();
        }
        if self.records.entry(successor).uses_texture_quality() {
            entry.note_use_of_texture_quality();
        }
        self.graph.move_inputs(successor, id);
        let original_of = |id| switch.originals.get(&id).copied().unwrap_or(id);
        let needs = self.graph.needs(successor).map(original_of).collect();
        Some(Replacement { entry, value: Some(value), size, needs })
    }

    fn remove_successors(&mut self, switch: OpenSwitch) {
        for id in switch.successors.values().copied() {
            // They are only ever pinned under the lock.
            self.records.entry(id).mark_removed();
            self.graph.detach(id);
            self.remove(id);
        }
        self.handle_graph_events();
        self.effects.discard(switch);
    }

    fn lost_switch(&self) -> Error {
        let (kind, cause) = match self.is_closed {
            true => (ErrorKind::Closed, "the loader was dropped"),
            false => (ErrorKind::Superseded, "a later switch has taken this one's place"),
        };
        let (path, askers) = (AssetPath::label("asset settings"), vec!["the game".into()]);
        Error::new(path, Stage::Queued, kind, askers, None, cause.into())
    }
}
