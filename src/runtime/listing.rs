//! Runs the two halves of a plan's recipes.

use std::ops::Range;
use std::rc::Rc;

use greenroom_loader::{Batch, Error as AssetError, Priority};

use super::store::SceneStore;
use crate::scene::{
    Args, Builder, Instance, ListedAsset, Need, Placement, Plan, SceneDef, SceneError,
};

#[derive(Default)]
pub(super) struct Listing {
    /// The main scene, and then its layers.
    members: Vec<Member>,
    ready: Vec<ListedAsset>,
}

enum Member {
    Built(Rc<Instance>),
    Listed(Listed),
}

struct Listed {
    def: Rc<SceneDef>,
    args: Rc<dyn Args>,
    placement: Placement,
    builder: Builder,
    assets: Vec<ListedAsset>,
}

impl Listing {
    /// Starts a batch of what the plan's scenes need, leaving out those that are built already.
    /// Errors name `requester`.
    pub fn start(
        store: &SceneStore,
        plan: &Plan,
        placement: Placement,
        requester: String,
        priority: Priority,
    ) -> (Self, Batch) {
        // Nothing starts until all is listed, so the bar's total is known from its first step.
        let batch = store.shared().loader.batch(Priority::Parked).named(requester);
        let listing = Self::new(store, plan, placement, &batch);
        batch.set_priority(priority);
        (listing, batch)
    }

    fn new(store: &SceneStore, plan: &Plan, placement: Placement, batch: &Batch) -> Self {
        let list = |def: &Rc<SceneDef>, args: Rc<dyn Args>, placement| {
            if let Some(built) = store.reusable(def, &*args, placement) {
                return Member::Built(built);
            }
            let mut need = Need { batch, services: &store.shared().services, assets: Vec::new() };
            let builder = def.list(&mut need, &*args);
            Member::Listed(Listed {
                def: def.clone(),
                args,
                placement,
                builder,
                assets: need.assets,
            })
        };
        let mut members = vec![list(&plan.main, plan.args.clone(), placement)];
        members.extend(plan.layers.iter().map(|layer| list(layer, Rc::new(()), Placement::Layer)));
        let ready =
            plan.ready.iter().flat_map(|def| match list(def, Rc::new(()), Placement::Fresh) {
                Member::Built(_) => Vec::new(),
                Member::Listed(listed) => listed.assets,
            });
        Self { members, ready: ready.collect() }
    }

    /// The assets that the scenes to be built have listed.
    pub fn len(&self) -> usize {
        self.listed().map(|listed| listed.assets.len()).sum()
    }

    /// Among a `part` of those.
    pub fn first_error(
        &self,
        part: Range<usize>,
        error_of: fn(&ListedAsset) -> Option<AssetError>,
    ) -> Option<SceneError> {
        let mut passed = 0;
        self.listed().find_map(|Listed { def, assets, .. }| {
            let [start, end] =
                [part.start, part.end].map(|at| at.saturating_sub(passed).min(assets.len()));
            passed += assets.len();
            let error = assets[start..end].iter().find_map(error_of)?;
            Some(SceneError::Asset { scene: def.name.clone(), error })
        })
    }

    fn listed(&self) -> impl Iterator<Item = &Listed> {
        self.members.iter().filter_map(|member| match member {
            Member::Listed(listed) => Some(listed),
            Member::Built(_) => None,
        })
    }

    /// The layers that need no building.
    pub fn built_layers(&self) -> impl Iterator<Item = &Rc<Instance>> {
        self.members.iter().skip(1).filter_map(|member| match member {
            Member::Built(built) => Some(built),
            Member::Listed(_) => None,
        })
    }

    /// Fixes each asset's outcome for the builders, and returns whether all have one.
    pub fn settle(&self) -> bool {
        let assets = self.listed().flat_map(|listed| &listed.assets);
        assets.filter(|asset| !asset.settle()).count() == 0
    }

    /// Call this once [`settle`](Self::settle) has succeeded.
    pub fn build(self, store: &mut SceneStore) -> Result<Vec<Rc<Instance>>, SceneError> {
        if let Some(error) = self.first_error(0..self.len(), |asset| asset.fatal_error()) {
            return Err(error);
        }
        let build = |member| match member {
            Member::Built(built) => Ok(built),
            Member::Listed(Listed { def, args, placement, builder, assets }) => {
                // Another change may have built it since it was listed.
                match store.reusable(&def, &*args, placement) {
                    Some(built) => Ok(built),
                    None => store.build(def, args, builder, assets),
                }
            }
        };
        let scenes = self.members.into_iter().map(build).collect::<Result<Vec<_>, _>>()?;
        scenes[0].keep_ready(self.ready);
        Ok(scenes)
    }
}
