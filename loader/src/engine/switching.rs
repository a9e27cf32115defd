//! What a [`Switch`](crate::Switch) asks of the engine.

use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::graph::Changes;
use super::state::Replacement;
use super::{BatchId, Engine, SwitchMark, Task, Value, Variant};
use crate::{AssetPath, AssetSettings, Error};

impl Engine {
    /// The one in use.
    pub fn variant(&self) -> Arc<Variant> {
        self.variant.load_full()
    }

    #[track_caller]
    pub fn open_switch(self: &Arc<Self>, settings: AssetSettings, batch: BatchId) -> Arc<Variant> {
        let (variant, code) = (Variant::new(&self.config.source, settings), Location::caller());
        let shared = variant.clone();
        self.send(move |state| state.open_switch(shared, batch, code));
        variant
    }

    /// Has a worker call `hook` with each switch's source, before anything is read from that.
    #[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
    pub fn on_switch(&self, hook: impl Fn(&crate::AnySource) + Send + Sync + 'static) {
        let _ = self.on_switch.set(Box::new(hook));
    }

    pub fn cancel_switch(self: &Arc<Self>, mark: SwitchMark) {
        self.send(move |state| state.cancel_switch(&mark));
    }

    /// Replaces every affected value before it returns, or none. It gives nothing where it is too early.
    pub fn apply_switch(self: &Arc<Self>, variant: &Arc<Variant>) -> Option<Result<(), Error>> {
        let mut state = self.try_lock(Duration::ZERO)?;
        let mut replacements = match state.begin_applying(&variant.mark)? {
            Ok(replacements) => replacements,
            Err(error) => return Some(Err(error)),
        };
        drop(state);
        let mut leftovers = Vec::new();
        replacements.retain_mut(|replacement| adopt(replacement, &mut leftovers));
        // Some values have changed by now, so the others can't wait for a later frame.
        let mut state = self.lock();
        state.end_applying(replacements);
        state.effects().discard((leftovers, self.variant.swap(variant.clone())));
        Some(Ok(()))
    }
}

/// Offers the new value to the one in use. Returns false where that panicked, and the new one is lost.
fn adopt(Replacement { entry, value, .. }: &mut Replacement, leftovers: &mut Vec<Value>) -> bool {
    let Some(in_use) = entry.published().value else { return true };
    let Some(newer) = value.take() else { return true };
    match catch_unwind(AssertUnwindSafe(|| entry.request.adopt_shared(&*in_use, newer))) {
        Ok((true, old_inside)) => leftovers.push(old_inside),
        Ok((false, newer)) => *value = Some(newer),
        Err(_) => return false,
    }
    true
}

impl Task {
    pub fn announce_switch(&self) {
        self.engine.on_switch.get().inspect(|hook| self.blocking(|| hook(&self.variant.source)));
    }

    /// From the asset that compares the overlays of its switch with those in use.
    pub fn set_switched_files(&self, paths: &[AssetPath]) {
        let changes = Changes::new(paths);
        self.engine.lock().set_switched_files(&self.variant.mark, changes);
    }
}
