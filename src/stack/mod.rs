//! Which scenes are live, paused and visible. It knows scenes only as ids.
//!
//! Call [`Stack::edit`] and the setters, and then [`Stack::update`]. Each takes time for the entries
//! that it affects, not for the whole stack.

#[cfg(test)]
mod test;
mod transition_timer;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub(crate) use transition_timer::TransitionTimer;

pub(crate) type Id = u64;

/// Bottom to top.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Band {
    Stack,
    Loading,
    Detached,
}

/// The entries of a band that an edit takes away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Remove {
    Nothing,
    Top,
    All,
    /// One scene, with its whole entry where it is the main one.
    Scene(Id),
}

/// What a scene says about itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Flags {
    pub pauses_below: bool,
    pub shows_below: bool,
    pub paused: bool,
}

/// Causes of pausing that come from outside the stack.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Conditions {
    pub frozen_by_load: bool,
    pub unfocused: bool,
}

/// In the order that they fire.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hook {
    Exit,
    Pause,
    Enter,
    Resume,
}

/// A live scene. For one that is in several entries, the topmost decides.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SceneStatus {
    pub id: Id,
    pub band: Band,
    pub runs: bool,
    pub is_visible: bool,
}

/// What brings the live scenes in line with the stack.
#[derive(Default)]
pub(crate) struct Update {
    pub hooks: Vec<(Hook, Id)>,
    /// The statuses that may have changed.
    pub statuses: Vec<SceneStatus>,
}

/// An entry's band and serial number, which order entries from the bottom up.
type EntryKey = (Band, u64);

/// Scenes that come and go together: a main one, whose flags count, and its layers above it.
struct Entry {
    scenes: Vec<Id>,
    /// What it and the entries above do to those below.
    cover: Cover,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Cover {
    pauses: bool,
    hides: bool,
}

struct LiveScene {
    status: SceneStatus,
    entries: BTreeSet<EntryKey>,
    flags: Flags,
    /// Whether it has been live outside a freeze. A load doesn't pause what it has yet to start.
    has_started: bool,
    /// `None` until it has entered; then whether its last hook was a pause.
    told_paused: Option<bool>,
}

#[derive(Default)]
pub(crate) struct Stack {
    entries: BTreeMap<EntryKey, Entry>,
    entries_added: u64,
    scenes: BTreeMap<Id, LiveScene>,
    conditions: Conditions,
    /// The entries that the next update has to look at.
    stale: BTreeSet<EntryKey>,
    /// Every status from the bottom up, kept until one changes.
    ordered: OnceCell<Rc<[SceneStatus]>>,
}

impl Stack {
    /// Removes entries of `band` and adds one on top of it. A scene that is removed stays live if
    /// it is in another entry, or `carried` over into the new one.
    ///
    /// It returns the scenes that have to exit, topmost first.
    pub fn edit(&mut self, band: Band, remove: Remove, add: Vec<Id>, carried: &[Id]) -> Vec<Id> {
        self.ordered.take();
        let mut exits = Vec::new();
        for id in self.remove(band, remove) {
            let Some(scene) = self.scenes.get_mut(&id) else { continue };
            if let Some(&top) = scene.entries.last() {
                scene.status.band = top.0;
                self.stale.insert(top);
            } else if !carried.contains(&id) {
                exits.extend(scene.told_paused.map(|_| id));
                self.scenes.remove(&id);
            }
        }
        if !add.is_empty() {
            self.add(band, add);
        }
        exits
    }

    pub fn set_flags(&mut self, id: Id, flags: Flags) {
        if let Some(scene) = self.scenes.get_mut(&id).filter(|scene| scene.flags != flags) {
            scene.flags = flags;
            self.stale.extend(&scene.entries);
        }
    }

    pub fn set_conditions(&mut self, conditions: Conditions) {
        if std::mem::replace(&mut self.conditions, conditions) != conditions {
            self.stale.extend(self.entries.keys());
        }
    }

    /// Works out the statuses again, and takes the hooks that it returns as fired. Scenes pause from
    /// the top down, then enter and then resume from the bottom up.
    pub fn update(&mut self) -> Update {
        let mut update = Update::default();
        let (mut enters, mut resumes) = (Vec::new(), Vec::new());
        while let Some(key) = self.stale.pop_last() {
            self.ordered.take();
            let Some(above) = self.update_cover(key) else { continue };
            for id in self.entries[&key].scenes.iter().rev() {
                let scene = self.scenes.get_mut(id);
                let Some(scene) = scene.filter(|scene| scene.entries.last() == Some(&key)) else {
                    continue;
                };
                let should_pause = scene.update(above, self.conditions);
                update.statuses.push(scene.status);
                match (scene.told_paused.replace(should_pause), should_pause) {
                    (Some(false), true) => update.hooks.push((Hook::Pause, *id)),
                    (Some(true), false) => resumes.push((Hook::Resume, *id)),
                    (None, false) => enters.push((Hook::Enter, *id)),
                    // The list is reversed below.
                    (None, true) => enters.extend([(Hook::Pause, *id), (Hook::Enter, *id)]),
                    (Some(_), _) => {}
                }
            }
        }
        update.hooks.extend(enters.into_iter().rev().chain(resumes.into_iter().rev()));
        update
    }

    /// Bottom to top.
    pub fn statuses(&self) -> Rc<[SceneStatus]> {
        let in_order = || {
            let scenes = self.entries.iter().flat_map(|(key, entry)| {
                let scenes = entry.scenes.iter().map(|id| &self.scenes[id]);
                scenes.filter(move |scene| scene.entries.last() == Some(key))
            });
            scenes.map(|scene| scene.status).collect()
        };
        self.ordered.get_or_init(in_order).clone()
    }

    pub fn status(&self, id: Id) -> Option<SceneStatus> {
        self.scenes.get(&id).map(|scene| scene.status)
    }

    /// Whether it is live, and has yet to enter.
    pub fn awaits_enter(&self, id: Id) -> bool {
        self.scenes.get(&id).is_some_and(|scene| scene.told_paused.is_none())
    }

    /// The scenes of each entry, bottom to top.
    pub fn entries(&self, band: Band) -> impl DoubleEndedIterator<Item = &[Id]> {
        self.entries.range(keys_of(band)).map(|(_, entry)| &*entry.scenes)
    }

    pub fn is_empty(&self, band: Band) -> bool {
        self.entries(band).next().is_none()
    }

    /// A value that is greater for a scene that is higher up in `band`.
    pub fn height(&self, band: Band, id: Id) -> Option<(EntryKey, usize)> {
        let key = *self.scenes.get(&id)?.entries.range(keys_of(band)).next_back()?;
        Some((key, self.entries[&key].scenes.iter().position(|other| *other == id)?))
    }

    fn add(&mut self, band: Band, scenes: Vec<Id>) {
        self.entries_added += 1;
        let key = (band, self.entries_added);
        for &id in &scenes {
            let scene = self.scenes.entry(id).or_insert_with(|| LiveScene::new(id, band));
            scene.entries.insert(key);
            scene.status.band = scene.entries.last().map_or(band, |top| top.0);
        }
        self.entries.insert(key, Entry { scenes, cover: Cover::default() });
        self.stale.insert(key);
        self.mark_stale_below(key);
    }

    /// Returns the scenes that it took out of an entry, topmost first.
    fn remove(&mut self, band: Band, remove: Remove) -> Vec<Id> {
        let from_top = self.entries.range(keys_of(band)).rev().map(|(key, _)| *key);
        let keys: Vec<_> = match remove {
            Remove::Nothing => Vec::new(),
            Remove::Top => from_top.take(1).collect(),
            Remove::All => from_top.collect(),
            Remove::Scene(id) => {
                let scene = self.scenes.get(&id).into_iter();
                scene.flat_map(|scene| scene.entries.range(keys_of(band))).rev().copied().collect()
            }
        };
        let mut removed = Vec::new();
        for key in keys {
            for id in self.remove_from_entry(key, remove).into_iter().rev() {
                self.scenes.entry(id).and_modify(|scene| _ = scene.entries.remove(&key));
                removed.push(id);
            }
        }
        removed
    }

    fn remove_from_entry(&mut self, key: EntryKey, remove: Remove) -> Vec<Id> {
        if let (Remove::Scene(id), Some(entry)) = (remove, self.entries.get_mut(&key))
            && entry.scenes[0] != id
        {
            entry.scenes.retain(|other| *other != id);
            return vec![id];
        }
        self.mark_stale_below(key);
        self.entries.remove(&key).map_or(Vec::new(), |entry| entry.scenes)
    }

    fn mark_stale_below(&mut self, key: EntryKey) {
        self.stale.extend(self.entries.range(..key).next_back().map(|(key, _)| *key));
    }

    /// Returns the cover from above the entry, unless that has been removed.
    fn update_cover(&mut self, key: EntryKey) -> Option<Cover> {
        let mut upwards = self.entries.range_mut(key..);
        let (_, entry) = upwards.next().filter(|(found, _)| **found == key)?;
        let above = upwards.next().map_or(Cover::default(), |(_, above)| above.cover);
        let (flags, in_stack) = (self.scenes[&entry.scenes[0]].flags, key.0 == Band::Stack);
        let cover = Cover {
            pauses: above.pauses || (in_stack && flags.pauses_below),
            hides: above.hides || (in_stack && !flags.shows_below),
        };
        if std::mem::replace(&mut entry.cover, cover) != cover {
            self.mark_stale_below(key);
        }
        Some(above)
    }
}

fn keys_of(band: Band) -> std::ops::RangeInclusive<EntryKey> {
    (band, 0)..=(band, u64::MAX)
}

impl Hook {
    pub fn name(self) -> &'static str {
        match self {
            Self::Exit => "exit",
            Self::Pause => "pause",
            Self::Enter => "enter",
            Self::Resume => "resume",
        }
    }
}

impl LiveScene {
    fn new(id: Id, band: Band) -> Self {
        Self {
            status: SceneStatus { id, band, runs: false, is_visible: false },
            entries: BTreeSet::new(),
            flags: Flags::default(),
            has_started: false,
            told_paused: None,
        }
    }

    /// Returns whether its last hook should be a pause.
    fn update(&mut self, above: Cover, conditions: Conditions) -> bool {
        let frozen = self.status.band == Band::Stack && conditions.frozen_by_load;
        let unfocused = self.status.band != Band::Loading && conditions.unfocused;
        let paused = self.flags.paused || above.pauses || unfocused;
        self.has_started |= !frozen;
        self.status.runs = !paused && !frozen;
        self.status.is_visible = !above.hides;
        paused || (frozen && self.has_started)
    }
}
