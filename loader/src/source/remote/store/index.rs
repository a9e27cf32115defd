//! What the store has, and what goes first to make room. It touches no file.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::names::{Encoding, Label, Name, Revision, Slot};

#[derive(Default)]
pub(super) struct Index {
    slots: HashMap<Slot, Contents>,
    /// The slots that have something, and are neither leased nor pinned.
    removable: BTreeSet<(Age, Slot)>,
    /// By the name of each pin's file.
    pins: HashMap<String, HashSet<Slot>>,
    bytes: u64,
    uses: u64,
}

/// Whether it is a pack's directory, and the number of its last use.
type Age = (bool, u64);

/// Each file comes with its length.
#[derive(Default)]
struct Contents {
    whole: Option<(Label, u64)>,
    part: Option<(Revision, u64)>,
    leases: usize,
    last_use: u64,
}

impl Contents {
    fn age(&self) -> Age {
        (self.whole.is_some_and(|(label, _)| label.encoding == Encoding::Directory), self.last_use)
    }

    fn bytes(&self) -> u64 {
        self.whole.map_or(0, |(_, length)| length) + self.part.map_or(0, |(_, length)| length)
    }

    fn names(&self, slot: Slot) -> [Option<Name>; 2] {
        let whole = self.whole.map(|(label, _)| Name::Whole(slot, label));
        [whole, self.part.map(|(revision, _)| Name::Part(slot, revision))]
    }
}

impl Index {
    pub fn whole(&self, slot: Slot) -> Option<Label> {
        Some(self.slots.get(&slot)?.whole?.0)
    }

    pub fn part(&self, slot: Slot) -> Option<(Revision, u64)> {
        self.slots.get(&slot)?.part
    }

    /// Gives the file that it takes the place of.
    #[must_use]
    pub fn insert(&mut self, name: Name, length: u64) -> Option<Name> {
        self.change(name.slot(), |contents| {
            let [whole, part] = contents.names(name.slot());
            match name {
                Name::Whole(_, label) => contents.whole.replace((label, length)).and(whole),
                Name::Part(_, revision) => contents.part.replace((revision, length)).and(part),
            }
        })
        .filter(|old| *old != name)
    }

    pub fn remove(&mut self, name: Name) {
        self.change(name.slot(), |contents| match name {
            Name::Whole(_, label) => _ = contents.whole.take_if(|(own, _)| *own == label),
            Name::Part(_, revision) => _ = contents.part.take_if(|(own, _)| *own == revision),
        });
    }

    pub fn lease(&mut self, slot: Slot) {
        self.change(slot, |contents| contents.leases += 1);
    }

    #[cfg(target_family = "wasm")]
    pub fn is_leased(&self, slot: Slot) -> bool {
        self.slots.get(&slot).is_some_and(|contents| contents.leases > 0)
    }

    pub fn release(&mut self, slot: Slot) {
        self.change(slot, |contents| contents.leases -= 1);
    }

    /// Returns whether the pin is new.
    pub fn pin(&mut self, pin: &str, slot: Slot) {
        self.pins.entry(pin.into()).or_default().insert(slot);
        self.change(slot, |_| {});
    }

    pub fn is_pinned_by(&self, pin: &str, slot: Slot) -> bool {
        self.pins.get(pin).is_some_and(|slots| slots.contains(&slot))
    }

    pub fn unpin(&mut self, pin: &str) {
        self.pins.remove(pin).into_iter().flatten().for_each(|slot| self.change(slot, |_| {}));
    }

    /// Forgets those that were used longest ago until the rest fits, and gives their files.
    #[must_use]
    pub fn trim(&mut self, max_bytes: u64) -> Vec<Name> {
        let mut removed = Vec::new();
        while self.bytes > max_bytes
            && let Some(&(_, slot)) = self.removable.first()
        {
            let names = self.change(slot, |contents| std::mem::take(contents).names(slot));
            removed.extend(names.into_iter().flatten());
        }
        removed
    }

    /// Every change counts as a use.
    fn change<R>(&mut self, slot: Slot, change: impl FnOnce(&mut Contents) -> R) -> R {
        let contents = self.slots.entry(slot).or_default();
        self.removable.remove(&(contents.age(), slot));
        self.bytes -= contents.bytes();
        let result = change(contents);
        self.bytes += contents.bytes();
        self.uses += 1;
        contents.last_use = self.uses;
        if contents.leases == 0 {
            if contents.names(slot) == [None; 2] {
                self.slots.remove(&slot);
            } else if !self.pins.values().any(|slots| slots.contains(&slot)) {
                self.removable.insert((contents.age(), slot));
            }
        }
        result
    }
}
