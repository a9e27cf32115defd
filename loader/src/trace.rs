//! The spans and events for `tracing`. Call none of this under the loader's lock.

use slotmap::Key as _;
use tracing::Span;

use crate::engine::{Owner, SlotId, Task};
use crate::{AssetPath, BoxError};

const TARGET: &str = "greenroom_loader";

macro_rules! stage_spans {
    ($($function:ident $name:literal),*) => {$(
        pub(crate) fn $function(task: &Task) -> Span {
            let path = || task.request.path().as_str();
            tracing::debug_span!(target: TARGET, $name, asset = number(task.id), path = path())
        }
    )*};
}
stage_spans!(weigh "weigh", read "read", decode "decode", upload "upload");

pub(crate) fn requested(id: SlotId, path: &AssetPath, owner: Owner) {
    let by = if let Owner::Asset(parent) = owner { Some(number(parent)) } else { None };
    tracing::debug!(name: "requested", target: TARGET, asset = number(id), path = path.as_str(), by);
}

/// `result` has the bytes that the asset keeps.
pub(crate) fn finished(task: &Task, result: Result<u64, &BoxError>) {
    tracing::debug!(
        name: "finished",
        target: TARGET,
        asset = number(task.id),
        path = task.request.path().as_str(),
        file_bytes = task.file_size(),
        resident_bytes = result.ok(),
        error = result.err().map(tracing::field::display),
    );
}

/// Goes with an asset to the garbage, and tells of it from there.
pub(crate) struct Released(pub SlotId);

impl Drop for Released {
    fn drop(&mut self) {
        tracing::debug!(name: "released", target: TARGET, asset = number(self.0));
    }
}

fn number(id: SlotId) -> u64 {
    id.data().as_ffi()
}
