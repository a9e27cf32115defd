use std::sync::{Arc, Weak};

/// Keeps a load in its last phase, with its screen up, until this is dropped. It has no time
/// limit, any thread may drop it, and it does nothing once its load is over or superseded.
#[derive(Debug)]
#[must_use = "the hold ends when this is dropped"]
pub struct Hold(Arc<Terms>);

#[derive(Debug)]
struct Terms {
    label: String,
    lets_run: bool,
}

/// The holds of one load.
#[derive(Default)]
pub(crate) struct Holds(Vec<Weak<Terms>>);

/// What the holds allow, together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grip {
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
        let terms = Arc::new(Terms { label, lets_run });
        self.0.retain(|other| other.strong_count() > 0);
        self.0.push(Arc::downgrade(&terms));
        Hold(terms)
    }

    pub fn labels(&self) -> Vec<String> {
        self.live().map(|terms| terms.label.clone()).collect()
    }

    pub fn grip(&self) -> Grip {
        let grips =
            self.live().map(|terms| if terms.lets_run { Grip::LetsRun } else { Grip::Still });
        grips.max().unwrap_or(Grip::Free)
    }

    fn live(&self) -> impl Iterator<Item = Arc<Terms>> {
        self.0.iter().filter_map(Weak::upgrade)
    }
}
