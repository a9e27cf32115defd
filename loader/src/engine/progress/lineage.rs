//! Follows what each asset asks for, to tell when it has no more dependencies in store.

use super::ProgressTracker;
use super::work::{Step, Work};
use crate::engine::AssetId;

#[derive(Default)]
pub(super) struct Lineage {
    /// The asset that it was made for.
    parent: Option<AssetId>,
    /// Whether the parent has yet to hear its weight.
    is_unreported: bool,
    /// Whether the parent's forecast includes it.
    is_forecast: bool,
    /// What was taken off that forecast when it was weighed.
    deducted: Work,
    /// Its requests since it last waited for one.
    requests: u32,
    unweighed_children: u32,
    /// Whether it has asked for all that it will.
    has_listed_all: bool,
    /// What its finished children, and theirs, would take in a later run.
    next_time: Work,
}

impl Lineage {
    pub fn end_attempt(&mut self) {
        (self.requests, self.has_listed_all, self.next_time) = Default::default();
    }
}

impl ProgressTracker {
    /// `parent` has asked for a dependency, new or not.
    pub fn note_request(&mut self, parent: AssetId) {
        if let Some(parent) = self.assets.get_mut(parent) {
            parent.lineage.requests += 1;
        }
    }

    /// An asset that waits after asking for several is taken to have asked for all. One that asks for
    /// a single file may do so again and again.
    pub fn note_wait(&mut self, id: AssetId) {
        if std::mem::take(&mut self.assets[id].lineage.requests) > 1 {
            self.mark_listed(id);
        }
        self.touch(id);
    }

    /// `work` is what the dependencies that it has yet to ask for come to.
    pub fn announce(&mut self, id: AssetId, work: Work) {
        if work.is_zero() {
            return self.mark_listed(id);
        }
        self.assets[id].lineage.has_listed_all = false;
        self.update(id, |it| it.hidden.iter_mut().for_each(|hidden| hidden.forecast = Some(work)));
    }

    /// Passes a loaded asset's cost on to its parent. `as_hit` is what it would take from the cache, where
    /// it will be there. Gives the work of its own dependencies in a later run, if it can have any.
    pub fn close_lineage(&mut self, id: AssetId, as_hit: Option<u64>) -> Option<Work> {
        let asset = &self.assets[id];
        let (beneath, it) = (asset.lineage.next_time, asset.contribution);
        let mut this_time = it.expected;
        this_time[Step::Read] *= u64::from(!it.is_cache_hit);
        this_time[Step::Decode] = asset.busy.as_nanos() as u64;
        let own = as_hit.map_or(this_time, |nanos| Work([0, nanos, it.expected[Step::Upload]]));
        let Lineage { is_forecast, deducted, .. } = asset.lineage;
        if let Some(parent) =
            asset.lineage.parent.filter(|parent| self.assets.contains_key(*parent))
        {
            let sum = &mut self.assets[parent].lineage.next_time;
            *sum = *sum + own + beneath;
            if is_forecast {
                self.reduce_forecast(parent, (this_time + beneath).less(deducted));
            }
        }
        it.hidden.map(|_| beneath)
    }

    pub(super) fn add_child(&mut self, parent: AssetId, child: AssetId) {
        let Some(tracked) = self.assets.get_mut(parent) else { return };
        tracked.lineage.unweighed_children += 1;
        let forecast = tracked.contribution.hidden.and_then(|hidden| hidden.forecast);
        let is_forecast = forecast.is_some_and(|work| !work.is_zero());
        self.assets[child].lineage = Lineage {
            parent: Some(parent),
            is_unreported: true,
            is_forecast,
            ..Lineage::default()
        };
    }

    /// The first call for an asset counts.
    pub(super) fn tell_parent(&mut self, id: AssetId, work: Work) {
        let lineage = &mut self.assets[id].lineage;
        let parent = lineage.parent.filter(|_| std::mem::take(&mut lineage.is_unreported));
        if let Some(parent) = parent.filter(|parent| self.assets.contains_key(*parent)) {
            self.assets[parent].lineage.unweighed_children -= 1;
            self.update(parent, |it| {
                it.hidden.iter_mut().for_each(|it| it.found = it.found + work)
            });
            self.deduct_from_forecast(parent, id, work);
            self.drop_forecast_if_known(parent);
        }
    }

    /// The child now stands for that work itself, so it would count twice.
    fn deduct_from_forecast(&mut self, parent: AssetId, child: AssetId, mut work: Work) {
        let child = &mut self.assets[child];
        if self.costs.is_cached(child.contribution.class) {
            // A forecast has no read for it.
            work[Step::Read] =
                work[Step::Read].saturating_sub(child.contribution.expected[Step::Read]);
        }
        if child.lineage.is_forecast {
            child.lineage.deducted = work;
            self.reduce_forecast(parent, work);
        }
    }

    fn reduce_forecast(&mut self, id: AssetId, work: Work) {
        self.update(id, |it| {
            if let Some(forecast) = it.hidden.as_mut().and_then(|hidden| hidden.forecast.as_mut()) {
                *forecast = forecast.less(work);
            }
        });
    }

    /// A level whose one file is a tileset has no more in store once the tileset has none.
    fn mark_listed(&mut self, id: AssetId) {
        let lineage = &mut self.assets[id].lineage;
        let was_listed = std::mem::replace(&mut lineage.has_listed_all, true);
        let parent = lineage.parent.filter(|_| !was_listed && lineage.unweighed_children > 1);
        self.drop_forecast_if_known(id);
        let is_unknown = |parent: &AssetId| {
            let hidden = self.assets.get(*parent).and_then(|it| it.contribution.hidden);
            hidden.is_some_and(|hidden| hidden.forecast.is_none())
        };
        let ancestors = std::iter::successors(parent.filter(is_unknown), |id| {
            self.assets[*id].lineage.parent.filter(is_unknown)
        });
        for ancestor in Vec::from_iter(ancestors) {
            self.assets[ancestor].lineage.has_listed_all = true;
            self.drop_forecast_if_known(ancestor);
        }
    }

    /// The room that was left stays until the dependencies have been weighed, or the bar would jump
    /// ahead in between.
    fn drop_forecast_if_known(&mut self, id: AssetId) {
        let lineage = &self.assets[id].lineage;
        if lineage.has_listed_all && lineage.unweighed_children == 0 {
            self.update(id, |it| {
                it.hidden.iter_mut().for_each(|it| it.forecast = Some(Work::default()))
            });
        }
    }
}
