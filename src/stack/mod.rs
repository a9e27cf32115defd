//! Which scenes are live, paused and visible. It knows scenes only as ids.
//!
//! Call [`Stack::edit`] and the setters, then [`Stack::take_exits`], and then
//! [`Stack::next_hook`] until it gives nothing.

mod transition_timer;

pub(crate) use transition_timer::TransitionTimer;

pub(crate) type Id = u64;

/// Bottom to top.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Band {
    Stack,
    Loading,
    Detached,
}

/// Scenes that come and go together: a main one, whose flags count, and its layers above it.
pub(crate) struct Entry {
    pub band: Band,
    pub scenes: Vec<Id>,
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
    Pause,
    Enter,
    Resume,
}

/// A live scene. One that is in several entries has one status, which its topmost entry decides.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SceneStatus {
    pub id: Id,
    pub band: Band,
    pub runs: bool,
    pub is_visible: bool,
    flags: Flags,
    /// Whether it has been live outside a freeze. A load doesn't pause what it has yet to start.
    has_started: bool,
    should_pause: bool,
    /// `None` until it has entered; then whether its last hook was a pause.
    told_paused: Option<bool>,
}

#[derive(Default)]
pub(crate) struct Stack {
    entries: Vec<Entry>,
    /// Bottom to top.
    statuses: Vec<SceneStatus>,
    /// Scenes that have yet to exit, the topmost last.
    leaving: Vec<Id>,
    conditions: Conditions,
    is_stale: bool,
}

impl Stack {
    /// Removes entries of `band` and adds one on top of it. A scene that is removed stays live if
    /// it is in another entry, or `carried` over into the new one.
    pub fn edit(&mut self, band: Band, remove: Remove, add: Vec<Id>, carried: &[Id]) {
        self.remove(band, remove);
        let stays =
            |id: Id| carried.contains(&id) || self.entries.iter().any(|e| e.scenes.contains(&id));
        let gone = self.statuses.extract_if(.., |status| !stays(status.id));
        self.leaving.extend(gone.filter(|status| status.has_entered()).map(|status| status.id));
        if !add.is_empty() {
            let above = self.entries.partition_point(|entry| entry.band <= band);
            self.entries.insert(above, Entry { band, scenes: add });
        }

        let mut statuses: Vec<SceneStatus> = Vec::new();
        for entry in self.entries.iter().rev() {
            for &id in entry.scenes.iter().rev() {
                if statuses.iter().all(|status| status.id != id) {
                    statuses.push(SceneStatus {
                        band: entry.band,
                        ..self.status(id).unwrap_or(SceneStatus::new(id))
                    });
                }
            }
        }
        statuses.reverse();
        self.statuses = statuses;
        self.is_stale = true;
    }

    pub fn set_flags(&mut self, id: Id, flags: Flags) {
        if let Some(status) = self.statuses.iter_mut().find(|status| status.id == id) {
            self.is_stale |= std::mem::replace(&mut status.flags, flags) != flags;
        }
    }

    pub fn set_conditions(&mut self, conditions: Conditions) {
        self.is_stale |= std::mem::replace(&mut self.conditions, conditions) != conditions;
    }

    /// The scenes that have to exit, topmost first.
    pub fn take_exits(&mut self) -> Vec<Id> {
        self.leaving.drain(..).rev().collect()
    }

    /// The next hook that brings the live scenes in line with the stack.
    pub fn next_hook(&mut self) -> Option<(Hook, Id)> {
        if std::mem::take(&mut self.is_stale) {
            self.update_statuses();
        }
        let statuses = &self.statuses;
        let to_pause =
            || statuses.iter().rposition(|s| s.should_pause && s.told_paused == Some(false));
        let to_enter = || statuses.iter().position(|s| s.told_paused.is_none());
        let to_resume =
            || statuses.iter().position(|s| !s.should_pause && s.told_paused == Some(true));
        let (hook, index) = (to_pause().map(|index| (Hook::Pause, index)))
            .or_else(|| Some((Hook::Enter, to_enter()?)))
            .or_else(|| Some((Hook::Resume, to_resume()?)))?;
        self.statuses[index].told_paused = Some(hook == Hook::Pause);
        Some((hook, self.statuses[index].id))
    }

    /// Whether anything has changed since the last hook was asked for.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    pub fn statuses(&self) -> &[SceneStatus] {
        &self.statuses
    }

    pub fn status(&self, id: Id) -> Option<SceneStatus> {
        self.statuses.iter().find(|status| status.id == id).copied()
    }

    /// Bottom to top.
    pub fn entries(&self, band: Band) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.band == band)
    }

    fn remove(&mut self, band: Band, remove: Remove) {
        match remove {
            Remove::Nothing => {}
            Remove::All => self.entries.retain(|entry| entry.band != band),
            Remove::Top => {
                let top = self.entries.iter().rposition(|entry| entry.band == band);
                top.map(|index| self.entries.remove(index));
            }
            Remove::Scene(id) => {
                self.entries.retain(|entry| entry.band != band || entry.scenes[0] != id);
                let in_band = self.entries.iter_mut().filter(|entry| entry.band == band);
                in_band.for_each(|entry| entry.scenes.retain(|other| *other != id));
            }
        }
    }

    fn update_statuses(&mut self) {
        let (mut paused_above, mut hidden) = (false, false);
        let mut decided = Vec::new();
        for entry in self.entries.iter().rev() {
            let in_stack = entry.band == Band::Stack;
            let frozen = in_stack && self.conditions.frozen_by_load;
            let unfocused = entry.band != Band::Loading && self.conditions.unfocused;
            for status in
                self.statuses.iter_mut().filter(|status| entry.scenes.contains(&status.id))
            {
                if decided.contains(&status.id) {
                    continue;
                }
                decided.push(status.id);
                let paused = status.flags.paused || paused_above || unfocused;
                status.has_started |= !frozen;
                status.should_pause = paused || (frozen && status.has_started);
                status.runs = !paused && !frozen;
                status.is_visible = !hidden;
            }
            if let Some(main) =
                self.statuses.iter().find(|status| in_stack && status.id == entry.scenes[0])
            {
                paused_above |= main.flags.pauses_below;
                hidden |= !main.flags.shows_below;
            }
        }
    }
}

impl Hook {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Enter => "enter",
            Self::Resume => "resume",
        }
    }
}

impl SceneStatus {
    pub fn has_entered(&self) -> bool {
        self.told_paused.is_some()
    }

    fn new(id: Id) -> Self {
        Self {
            id,
            band: Band::Stack,
            runs: false,
            is_visible: false,
            flags: Flags::default(),
            has_started: false,
            should_pause: false,
            told_paused: None,
        }
    }
}
