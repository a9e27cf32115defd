use std::io;
use std::sync::{Arc, OnceLock};

use crate::engine::{Engine, Extras, Variant};
use crate::{
    AssetPath, AssetSettings, Batch, BoxError, Cost, Error, FileInfo, Handle, Load, LoadContext,
    LoadState, Priority, SourceOverlay,
};

/// A change of the [`AssetSettings`] that is loading. Made by [`Loader::switch`](crate::Loader::switch).
///
/// It loads the new form of each affected asset beside the old one, and nothing changes until it is
/// [applied](Self::apply). Dropping it before that cancels it.
#[must_use = "dropping a switch cancels it"]
pub struct Switch {
    engine: Arc<Engine>,
    variant: Arc<Variant>,
    batch: Batch,
    comparison: Handle<Comparison>,
    result: OnceLock<Result<(), Error>>,
}

impl Switch {
    #[track_caller]
    pub(crate) fn new(engine: &Arc<Engine>, settings: AssetSettings) -> Self {
        let batch = Batch::new(engine.clone(), Priority::Urgent).named("the switch of settings");
        let variant = engine.open_switch(settings, batch.id());
        let extras = Extras { switch: Some(variant.mark.clone()), ..Extras::default() };
        let comparison = batch.request(Ok(AssetPath::label("overlays")), (), extras);
        Self { engine: engine.clone(), variant, batch, comparison, result: OnceLock::new() }
    }

    /// What it loads, for a progress bar. It starts at [`Priority::Urgent`]. To end a stall,
    /// [give up](Batch::give_up) on it: the switch then fails.
    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    /// Once everything has loaded, puts all the new values in place before it returns. Until then it
    /// gives `None`, so call it once a frame, between frames.
    ///
    /// Values change as in a [reload](crate::Loader::reload). Assets that are still loading start again.
    /// One whose file is gone keeps its value for those who hold it.
    ///
    /// # Errors
    /// Where an asset that is in use fails with the new settings. Nothing has changed then.
    pub fn apply(&self) -> Option<Result<(), Error>> {
        if let Some(result) = self.result.get() {
            return Some(result.clone());
        }
        let result = match self.comparison.get() {
            LoadState::Failed(error) => Err(error),
            LoadState::Ready(_) if self.batch.progress().is_done() => {
                self.engine.apply_switch(&self.variant)?
            }
            _ => return None,
        };
        Some(self.result.get_or_init(|| result).clone())
    }

    /// Blocks until it can be [applied](Self::apply), and applies it.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<(), Error> {
        self.engine.block_on(async {
            loop {
                self.batch.finished().await;
                match self.apply() {
                    Some(result) => return result,
                    None => yield_once().await,
                }
            }
        })
    }
}

impl Drop for Switch {
    fn drop(&mut self) {
        self.engine.cancel_switch(self.variant.mark.clone());
    }
}

/// A batch doesn't wait for reloads, which need the pump.
#[cfg(not(target_family = "wasm"))]
async fn yield_once() {
    use std::task::Poll;

    let mut has_yielded = false;
    std::future::poll_fn(|cx| {
        cx.waker().wake_by_ref();
        if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

/// Finds the files that a switch may change. It is an asset, since only those may call a source.
struct Comparison;

impl Load for Comparison {
    type Options = ();
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        let (task, in_use) = (cx.task(), cx.task().engine.variant());
        task.announce_switch();
        let mut paths = Vec::new();
        let is_source_in_use = |overlay: &SourceOverlay| {
            overlay.as_folder().is_none() && in_use.settings.overlays.contains(overlay)
        };
        for overlay in differing(&in_use.settings.overlays, &task.variant.settings.overlays) {
            let source = overlay.open(&task.engine.config().source);
            match crate::io::list_in(&source, task, "", usize::MAX).await {
                // A mod may have been deleted before it is turned off, and then can't say what it had.
                Ok(files) if files.is_empty() && is_source_in_use(overlay) => {
                    paths.push(AssetPath::label(""));
                }
                Ok(files) => paths.extend(files),
                Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                    paths.push(AssetPath::label(""));
                }
                Err(error) => return Err(error.into()),
            }
        }
        task.set_switched_files(&paths);
        Ok(Self)
    }

    fn cost(_: &FileInfo, _: &()) -> Cost {
        Cost::default().with_dependencies(0)
    }
}

/// Those that are left of both lists without their common start and end.
fn differing<'a>(old: &'a [SourceOverlay], new: &'a [SourceOverlay]) -> Vec<&'a SourceOverlay> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    old[..old.len() - end].iter().chain(&new[..new.len() - end]).collect()
}
