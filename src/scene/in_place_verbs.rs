//! The loads that leave the stack as it is: of near regions, and of other asset settings.

use std::rc::Rc;

use greenroom_loader::{AssetSettings, Batch, Priority};

use super::{HasBatch, LoadGoal, LoadView, RegionMap, SceneError, Scenes, Stream, Ticket};
use crate::loading::Phase;

impl Scenes<'_> {
    /// Whether every [region](crate::Regions) within `distance` of a viewpoint is ready or has failed.
    /// It looks no further than their radius.
    ///
    /// These are this scene's regions. For the host, and a scene that streams none, they are all scenes'.
    pub fn are_regions_ready(&self, distance: f32) -> bool {
        self.region_sets().iter().all(|set| set.is_finished_within(distance))
    }

    /// Freezes the stack behind the loading screen until [those regions](Self::are_regions_ready) are
    /// in. As in any load, the memory budget doesn't hold them back, and they then stay while they are
    /// that near. The ticket says whether there was anything to wait for.
    ///
    /// From [`enter`](crate::Scene::enter), it makes them part of the scene's own load. Repeating it
    /// is harmless. It is refused while another scene or a switch is loading.
    pub fn wait_for_regions(&self, distance: f32) -> Ticket {
        let joined = match self.unfinished_load(batches_to_join) {
            Some((name, batches)) if batches.is_empty() => {
                return Ticket::answered(Err(SceneError::Busy(name)));
            }
            load => load.map(|(_, batches)| batches),
        };
        let sets = self.region_sets();
        let awaited = Vec::from_iter(sets.iter().flat_map(|set| set.require(distance)));
        if awaited.is_empty() {
            return Ticket::answered(Ok(false));
        }
        let include = |batch: &Batch| awaited.iter().for_each(|region| batch.include_batch(region));
        let (promise, ticket) = Ticket::open();
        if let Some(batches) = joined {
            batches.iter().for_each(|owner| include(owner.batch()));
            if let Some(load) = &mut *self.shared.view.load.borrow_mut() {
                load.joined.push(promise);
            }
        } else {
            let batch = self.shared.loader.batch(Priority::Parked);
            include(&batch);
            batch.set_priority(Priority::High);
            self.begin_load(self.requester(), LoadGoal::Regions(Rc::new(batch)), promise);
        }
        ticket
    }

    /// Changes the language, mods or texture quality, behind the loading screen. Every affected asset
    /// changes in the same frame, and [`scene_loaded`](crate::Scene::scene_loaded) follows at once: the
    /// place to [refresh](crate::Asset::refresh) assets that don't change in place.
    ///
    /// If one that is in use fails or stalls, nothing changes and the load is abandoned. A switch that is
    /// still loading is superseded, and `change` starts from its settings. During any other load it is
    /// refused. The ticket says whether the settings differ.
    pub fn switch_assets(&self, change: impl FnOnce(&mut AssetSettings)) -> Ticket {
        let earlier = self.unfinished_load(|load| match &load.goal {
            LoadGoal::Switch(settings) => Some(settings.clone()),
            LoadGoal::Scene(_) | LoadGoal::Regions(_) => None,
        });
        let before = match earlier {
            Some((name, None)) => return Ticket::answered(Err(SceneError::Busy(name))),
            Some((_, Some(settings))) => settings,
            None => self.shared.loader.settings(),
        };
        let mut settings = before.clone();
        change(&mut settings);
        if settings == before {
            return Ticket::answered(Ok(false));
        }
        let (promise, ticket) = Ticket::open();
        self.begin_load(self.requester(), LoadGoal::Switch(settings), promise);
        ticket
    }

    pub(crate) fn region_maps(&self) -> Vec<RegionMap> {
        self.region_sets().iter().map(|set| set.map()).collect()
    }

    /// They have followed the viewpoints up to now.
    pub(crate) fn region_sets(&self) -> Vec<Rc<dyn Stream>> {
        let owners = match self.owner.filter(|owner| !owner.streams.sets().is_empty()) {
            Some(owner) => vec![owner.clone()],
            None => self.shared.view.live.borrow().iter().map(|it| it.cx.own.clone()).collect(),
        };
        owners.iter().for_each(|owner| owner.follow_viewpoints(0.0));
        owners.iter().flat_map(|owner| owner.streams.sets()).collect()
    }

    /// The name of a load whose progress has yet to reach 1, and what `look` says of it.
    fn unfinished_load<R>(&self, look: impl FnOnce(&LoadView) -> R) -> Option<(String, R)> {
        let load = self.shared.view.load.borrow();
        let load = load.as_ref().filter(|load| load.status.phase != Phase::Holding)?;
        Some((load.status.scene.clone(), look(load)))
    }

    fn requester(&self) -> String {
        self.owner.map(|owner| owner.name.clone()).or_else(|| self.top()).unwrap_or_default()
    }
}

/// Where more assets have to be listed for `load` to wait for them. It has none where it can't.
fn batches_to_join(load: &LoadView) -> Vec<Rc<dyn HasBatch>> {
    match (&load.goal, load.batch.upgrade(), load.settling.upgrade()) {
        (LoadGoal::Regions(batch), ..) => vec![batch.clone()],
        (_, Some(all), Some(settling)) => vec![all, settling],
        _ => Vec::new(),
    }
}
