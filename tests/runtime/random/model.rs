//! The stack as a plain list, which changes only when a ticket says so.

use crate::support::*;

#[derive(Debug, Clone)]
pub enum Edit {
    Push(usize),
    Pop,
    Replace(usize),
    Reset(usize),
    PopAll,
    AddMap,
    RemoveMap,
    Attach,
    Detach,
}

#[derive(Default)]
pub struct Model {
    entries: Vec<Spec>,
    has_debug: bool,
}

impl Model {
    /// Returns whether that changed anything.
    pub fn apply(&mut self, edit: &Edit, levels: &[Spec], map: &Spec) -> bool {
        let map_place = self.entries.iter().position(|entry| entry.name == "map");
        match *edit {
            Edit::Push(level) => self.entries.push(levels[level].clone()),
            Edit::Pop => return self.entries.pop().is_some(),
            Edit::Replace(level) => {
                self.entries.pop();
                self.entries.push(levels[level].clone());
            }
            Edit::Reset(level) => self.entries = vec![levels[level].clone()],
            Edit::PopAll => return !std::mem::take(&mut self.entries).is_empty(),
            Edit::AddMap if map_place.is_some() => return false,
            Edit::AddMap => self.entries.push(map.clone()),
            Edit::RemoveMap => return map_place.map(|place| self.entries.remove(place)).is_some(),
            Edit::Attach => return !std::mem::replace(&mut self.has_debug, true),
            Edit::Detach => return std::mem::take(&mut self.has_debug),
        }
        true
    }

    pub fn names(&self) -> Vec<&str> {
        self.entries
            .iter()
            .flat_map(|entry| [entry.name.as_str()].into_iter().chain(entry.layers.clone()))
            .collect()
    }

    pub fn running(&self) -> Vec<&str> {
        self.from(self.entries.iter().rposition(|entry| entry.pauses_below))
    }

    pub fn visible(&self) -> Vec<&str> {
        self.from(self.entries.iter().rposition(|entry| !entry.shows_below))
    }

    pub fn detached(&self) -> Vec<&str> {
        self.has_debug.then_some("debug").into_iter().collect()
    }

    /// The scenes from an entry up. There is one HUD, in the topmost entry that has it.
    fn from(&self, first: Option<usize>) -> Vec<&str> {
        let hud = self.entries.iter().rposition(|entry| !entry.layers.is_empty());
        let entries = self.entries.iter().enumerate().skip(first.unwrap_or(0));
        entries
            .flat_map(|(index, entry)| {
                [Some(entry.name.as_str()), (hud == Some(index)).then_some("hud")]
            })
            .flatten()
            .collect()
    }
}
