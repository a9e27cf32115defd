//! The source as one set of [`AssetSettings`] shows it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::{AnySource, AssetPath, AssetSettings, Stacked};

/// An attempt at an asset reads from one variant throughout.
pub(crate) struct Variant {
    pub settings: AssetSettings,
    pub source: AnySource,
    pub mark: SwitchMark,
}

/// Marks what was loaded for one switch. Nobody else may have that until the switch is applied.
#[derive(Clone, Default)]
pub(crate) struct SwitchMark(Arc<AtomicBool>);

impl Variant {
    pub fn new(base: &AnySource, settings: AssetSettings) -> Arc<Self> {
        let overlays = settings.overlays.iter().map(|overlay| overlay.open(base));
        let source = match settings.overlays.is_empty() {
            true => base.clone(),
            false => overlays.fold(Stacked::new(base.clone()), Stacked::overridden_by).into(),
        };
        Arc::new(Self { settings, source, mark: SwitchMark::default() })
    }

    /// Its mark, while it is a switch that has not been applied.
    pub fn open_mark(&self) -> Option<&SwitchMark> {
        Some(&self.mark).filter(|mark| !mark.is_applied())
    }

    /// The paths by which assets know a changed file or folder that lies in an overlay's folder.
    pub fn aliases_of(&self, changed: &AssetPath) -> impl Iterator<Item = AssetPath> {
        let folders = self.settings.overlays.iter().filter_map(|overlay| overlay.as_folder());
        folders.filter_map(|folder| {
            let whole = AssetPath::label(folder);
            let has_all = whole == *changed || whole.relative_to(changed.as_str()).is_some();
            if has_all { Some(AssetPath::label("")) } else { changed.relative_to(folder) }
        })
    }
}

impl SwitchMark {
    pub fn is_applied(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub(super) fn set_applied(&self) {
        self.0.store(true, SeqCst);
    }
}

impl PartialEq for SwitchMark {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
