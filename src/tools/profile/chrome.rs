//! A profile as Chrome trace JSON, which Perfetto opens.

use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Value, json};

use crate::tools::Profile;
use greenroom_loader::recording::{Step, Timeline, length, merged};

pub fn write(out: &mut impl Write, profile: &Profile, bar: &[(Duration, f32)]) -> io::Result<()> {
    let process = json!({ "ph": "M", "name": "process_name", "args": { "name": "greenroom" } });
    let threads = (1..).zip(profile.threads()).map(|(id, name)| {
        json!({ "ph": "M", "name": "thread_name", "tid": id, "args": { "name": name } })
    });
    let bar = bar.iter().map(|(time, fraction)| {
        json!({ "ph": "C", "name": "bar", "ts": micros(*time), "args": { "fraction": fraction } })
    });
    let assets = profile.assets().iter().enumerate();
    let assets = assets.flat_map(|(index, asset)| slices(asset).chain(waits(index, asset)));

    // One event at a time, since a tree of them all would be many times the file's size.
    out.write_all(br#"{"displayTimeUnit":"ms","traceEvents":["#)?;
    for (index, mut event) in
        [process].into_iter().chain(threads).chain(bar).chain(assets).enumerate()
    {
        event["pid"] = json!(1);
        write!(out, "{}\n{event}", if index == 0 { "" } else { "," })?;
    }
    out.write_all(b"\n]}\n")
}

fn slices(asset: &Timeline) -> impl Iterator<Item = Value> {
    let queued_ms = micros(asset.queued()) / 1e3;
    asset.slices.iter().map(move |slice| {
        json!({
            "ph": "X",
            "name": format!("{} {}", slice.step.name(), asset.path),
            "cat": slice.step.name(),
            "tid": slice.thread + 1,
            "ts": micros(slice.time.start),
            "dur": micros(length(&slice.time)),
            "args": { "path": asset.path, "file_bytes": asset.file_bytes, "queued_ms": queued_ms },
        })
    })
}

/// A slow read or an upload waits on no thread, so each gets a track of its own.
fn waits(index: usize, asset: &Timeline) -> impl Iterator<Item = Value> {
    let polls = asset.slices.iter().filter(|slice| slice.step == Step::Read).count();
    let steps =
        [Step::Read, Step::Upload].into_iter().filter(move |s| *s != Step::Read || polls > 1);
    steps.flat_map(move |step| {
        let edge = move |phase: &str, time| {
            json!({
                "ph": phase,
                "name": format!("waiting to {}", step.name()),
                "cat": step.name(),
                "id": index,
                "ts": micros(time),
                "args": { "path": asset.path },
            })
        };
        let waits = merged(asset.spans_of(step), Duration::ZERO).into_iter();
        waits.flat_map(move |time| [edge("b", time.start), edge("e", time.end)])
    })
}

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}
