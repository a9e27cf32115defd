//! The spans and events for `tracing`. Call none of this under the loader's lock.

use tracing::Span;

use crate::BoxError;
use crate::engine::{Entry, Requester, Task};

const TARGET: &str = "greenroom_loader";

macro_rules! stage_spans {
    ($($function:ident $name:literal),*) => {$(
        pub(crate) fn $function(task: &Task) -> Span {
            let path = || task.path().as_str();
            tracing::debug_span!(target: TARGET, $name, asset = task.entry.number, path = path())
        }
    )*};
}
stage_spans!(weigh "weigh", read "read", decode "decode", upload "upload");

pub(crate) fn requested(entry: &Entry, requester: Requester) {
    let by =
        if let Requester::Asset(parent) = requester { Some(parent.entry.number) } else { None };
    tracing::debug!(name: "requested", target: TARGET, asset = entry.number, path = entry.path().as_str(), by);
}

/// Tells that a file needs one of the optional codecs.
pub(crate) fn codec(task: &Task, feature: Option<&str>) {
    if let Some(feature) = feature {
        let (asset, path) = (task.entry.number, task.path().as_str());
        tracing::debug!(name: "codec", target: TARGET, asset, path, feature);
    }
}

/// `result` has the bytes that the asset keeps.
pub(crate) fn finished(task: &Task, result: Result<u64, &BoxError>) {
    tracing::debug!(
        name: "finished",
        target: TARGET,
        asset = task.entry.number,
        path = task.path().as_str(),
        file_bytes = task.file_size(),
        resident_bytes = result.ok(),
        error = result.err().map(tracing::field::display),
    );
}

/// Goes with an asset to the garbage, and tells of it from there.
pub(crate) struct Released(pub u64);

impl Drop for Released {
    fn drop(&mut self) {
        tracing::debug!(name: "released", target: TARGET, asset = self.0);
    }
}
