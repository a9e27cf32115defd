//! A scene's files, for a game that fetches them ahead.

use greenroom_loader::{Download, Priority};

use super::{Need, SceneError, Scenes, Target};

impl Scenes<'_> {
    /// The files of a target, its layers and the scenes that it has ready, as far as those are on a server.
    /// It begins by measuring them, and can then fetch and pin them. Keep it for as long as it should go on.
    ///
    /// It has what the recipes list, and nothing that a scene asks for later.
    pub fn download(&self, target: impl Into<Target>) -> Result<Download, SceneError> {
        let (plan, loader) = (self.shared.registry.plan(target.into())?, &self.shared.loader);
        let (batch, mut download) = (loader.batch(Priority::Parked), loader.download());
        let mut need = Need { batch: &batch, services: &self.shared.services, assets: Vec::new() };
        drop(plan.main.list(&mut need, &*plan.args));
        plan.layers.iter().chain(&plan.ready).for_each(|def| drop(def.list(&mut need, &())));
        need.assets.iter().for_each(|asset| asset.add_to(&mut download));
        Ok(download)
    }
}
