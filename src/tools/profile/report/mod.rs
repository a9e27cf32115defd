//! A profile as one HTML page. It has no script and fetches nothing.

mod charts;
mod tables;

use std::time::Duration;

use html_escape::encode_text;

use crate::tools::Profile;
use crate::tools::units::{count, size, time};
use charts::Axis;
use greenroom_loader::recording::{Step, covered, length};

pub fn page(title: &str, profile: &Profile, wall: Duration, bar: &[(Duration, f32)]) -> String {
    let (title, axis, style) = (encode_text(title), Axis { wall }, include_str!("style.css"));
    let read = size(profile.assets().iter().map(|asset| asset.file_bytes).sum());
    let kept = profile.assets().iter().filter(|asset| !asset.is_released);
    let decoded = size(kept.map(|asset| asset.resident_bytes).sum());
    let (assets, wall_time) = (count(profile.assets().len(), "asset"), time(wall));
    let (summary, failures) = (summary(profile, wall), tables::failures(profile));
    let (threads, bar, waterfalls) =
        (axis.threads(profile), axis.bar(bar), axis.waterfalls(profile));
    let (critical, costliest) = (tables::critical_path(profile), tables::costliest(profile));
    let (formats, all) = (tables::by_extension(profile), tables::all(profile));
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Load profile of {title}</title>
<style>{style}</style>
<h1>Load profile of {title}</h1>
<p class="lead">{assets} took <b>{wall_time}</b>, from {read} of files to {decoded} decoded.
{summary}
{failures}
<h2>Threads</h2>
<p class="legend"><i class="weigh"></i>weigh <i class="read"></i>read <i class="decode"></i>decode <i class="upload"></i>upload
{threads}
<h2>The bar against time</h2>
<p>A true bar follows the dashed line.
{bar}
<h2>Critical path</h2>
<p>The asset that finished last, with those that led to it and those that it waited for last.
Where it was mostly queued, the load is as long as all its work together: look at the costliest.
{critical}
<h2>Costliest assets</h2>
<p>Reading and uploading include the waits for the disk and for a frame.
{costliest}
<h2>By extension</h2>
{formats}
<h2>Waterfalls</h2>
<p class="legend"><i class="queued"></i>queued or waiting <i class="read"></i>read <i class="decode"></i>decode <i class="upload"></i>upload
<p>Each asset is under the thread that did most for it. Point at a row to see its name.
{waterfalls}
<h2>All assets</h2>
{all}
</html>
"#
    )
}

/// For each step, how much of the load it was under way, and how much thread time it took.
fn summary(profile: &Profile, wall: Duration) -> String {
    let tile = |(step, label): (Step, &str)| {
        let under_way = covered(profile.assets().iter().flat_map(|asset| asset.spans_of(step)));
        let slices = profile.assets().iter().flat_map(|asset| &asset.slices);
        let busy = slices.filter(|slice| slice.step == step).map(|slice| length(&slice.time)).sum();
        let (share, name) = (100.0 * under_way.div_duration_f64(wall).min(1.0), step.name());
        format!(
            r#"<li><i class="{name}"></i>{label}<b>{share:.0}% of the time</b>{} on threads"#,
            time(busy)
        )
    };
    let steps = [(Step::Read, "Reading"), (Step::Decode, "Decoding"), (Step::Upload, "Uploading")];
    format!(r#"<ul class="tiles">{}</ul>"#, steps.map(tile).concat())
}
