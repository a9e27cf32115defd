//! A load as `--json` prints it, and as the demo logs it in a browser.

use greenroom::LoadReport;
use serde_json::{Value, json};

pub fn load_json(report: &LoadReport) -> Value {
    let failed = report
        .failures
        .iter()
        .map(|error| json!({ "path": error.path(), "error": error.to_string() }));
    let progress =
        report.history.iter().map(|(time, fraction)| json!([time.as_secs_f64(), fraction]));
    json!({
        "scene": report.scene,
        "kind": report.kind.name(),
        "assets": report.assets.total,
        "seconds": report.time.as_secs_f64(),
        "outcome": report.outcome.name(),
        "failed": failed.collect::<Value>(),
        "preloaded": report.preloaded,
        "frames": report.frames,
        "progress": progress.collect::<Value>(),
        "resident_bytes": report.assets.bytes_resident,
    })
}
