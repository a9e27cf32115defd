//! What a load of each kind waits for.

use std::rc::Rc;

use greenroom_loader::{Priority, Switch};

use crate::runtime::fetch::Fetch;
use crate::runtime::store::SceneStore;
use crate::runtime::wait::Wait;
use crate::scene::{LoadGoal, LoadKind, LoadRequest, Placement, SceneError, Screen};

pub(super) enum Work {
    Scene(Fetch),
    Regions(Wait),
    Switch(Wait, Rc<Switch>),
}

impl Work {
    pub fn begin(store: &SceneStore, request: &LoadRequest) -> Self {
        let LoadRequest { name, settings, releases_first, .. } = request;
        match request.goal.clone() {
            LoadGoal::Scene(plan) => {
                let is_own_screen =
                    matches!(&settings.screen, Screen::Scene(screen) if screen == name);
                let placement = if is_own_screen { Placement::Layer } else { Placement::Fresh };
                let priority = if *releases_first { Priority::Parked } else { Priority::High };
                Self::Scene(Fetch::begin(store, plan, placement, priority))
            }
            LoadGoal::Regions(batch) => Self::Regions(Wait::new(name.clone(), batch)),
            LoadGoal::Switch(new) => {
                let switch = Rc::new(store.shared().loader.switch(|settings| *settings = new));
                // The screen's own assets go first.
                switch.batch().set_priority(Priority::High);
                Self::Switch(Wait::new(name.clone(), switch.clone()), switch)
            }
        }
    }

    pub fn kind(&self) -> LoadKind {
        match self {
            Self::Scene(_) => LoadKind::Scene,
            Self::Regions(_) => LoadKind::Regions,
            Self::Switch(..) => LoadKind::Switch,
        }
    }

    pub fn fetch(&self) -> Option<&Fetch> {
        if let Self::Scene(fetch) = self { Some(fetch) } else { None }
    }

    pub fn fetch_mut(&mut self) -> Option<&mut Fetch> {
        if let Self::Scene(fetch) = self { Some(fetch) } else { None }
    }

    pub fn wait(&self) -> &Wait {
        match self {
            Self::Scene(fetch) => fetch,
            Self::Regions(wait) | Self::Switch(wait, _) => wait,
        }
    }

    pub fn wait_mut(&mut self) -> &mut Wait {
        match self {
            Self::Scene(fetch) => fetch,
            Self::Regions(wait) | Self::Switch(wait, _) => wait,
        }
    }

    /// Returns whether the swap can follow. A switch is applied here, but only if that `is_due` at once.
    pub fn settle(&self, is_due: bool) -> Result<bool, SceneError> {
        match self {
            Self::Scene(fetch) => Ok(fetch.settle()),
            Self::Switch(_, switch) if is_due => {
                Ok(switch.apply().transpose().map_err(SceneError::Switch)?.is_some())
            }
            Self::Regions(wait) | Self::Switch(wait, _) => Ok(wait.progress().is_done()),
        }
    }
}
