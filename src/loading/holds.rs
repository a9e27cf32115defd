use std::sync::{Arc, Weak};

/// Keeps a load in its last phase, with its screen up, until this is dropped. It has no time
/// limit, any thread may drop it, and it does nothing once its load is over or superseded.
#[derive(Debug)]
#[must_use = "the hold ends when this is dropped"]
pub struct Hold(Arc<HoldInfo>);

#[derive(Debug)]
struct HoldInfo {
    label: String,
    lets_run: bool,
}

/// The holds of one load.
#[derive(Default)]
pub(crate) struct Holds(Vec<Weak<HoldInfo>>);

/// What the holds allow, together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HoldState {
    Free,
    LetsRun,
    Still,
}

impl Hold {
    /// What it was taken with.
    pub fn label(&self) -> &str {
        &self.0.label
    }
}

impl Holds {
    pub fn take(&mut self, label: String, lets_run: bool) -> Hold {
        let info = Arc::new(HoldInfo { label, lets_run });
        self.0.retain(|other| other.strong_count() > 0);
        self.0.push(Arc::downgrade(&info));
        Hold(info)
    }

    pub fn labels(&self) -> Vec<String> {
        self.live().map(|info| info.label.clone()).collect()
    }

    pub fn state(&self) -> HoldState {
        let states = self
            .live()
            .map(|info| if info.lets_run { HoldState::LetsRun } else { HoldState::Still });
        states.max().unwrap_or(HoldState::Free)
    }

    fn live(&self) -> impl Iterator<Item = Arc<HoldInfo>> {
        self.0.iter().filter_map(Weak::upgrade)
    }
}
