//! `greenroom pack --bake`: its bar and its report.

use std::collections::BTreeMap;
use std::path::Path;

use greenroom::tools::{BakeSummary, Deviation, KeepReason, PackError, PackWriter};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};

use crate::output::{count, size};

const BAR_STEPS: u64 = 1000;
const MOST_NAMED: usize = 5;

/// The bar shows only on a terminal.
pub fn with_bar(writer: &PackWriter, out: &Path) -> Result<BakeSummary, PackError> {
    let style = ProgressStyle::with_template("baking {wide_bar} {percent:>3}%, {eta} left");
    let bar = ProgressBar::new(BAR_STEPS)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    writer.bake(out, |fraction| bar.set_position((fraction * BAR_STEPS as f32) as u64))
}

pub fn add_keys(object: &mut Value, summary: &BakeSummary) {
    let pictures = summary.pictures.iter().map(|(path, picture)| {
        let rounded = |error: f32| (f64::from(error) * 100.0).round() / 100.0;
        json!({
            "path": path,
            "kept": picture.kept.map(KeepReason::name),
            "overall_error": picture.deviation.map(|it| rounded(it.overall)),
            "worst_error": picture.deviation.map(|it| rounded(it.worst)),
        })
    });
    let [video_bytes, original] = video_bytes(summary);
    object["pictures"] = pictures.collect();
    object["baked"] = baked(summary).count().into();
    object["reused"] = summary.reused.into();
    object["video_bytes"] = video_bytes.into();
    object["original_video_bytes"] = original.into();
}

pub fn table(summary: &BakeSummary) -> String {
    let (all, [after, before]) = (count(summary.pictures.len(), "picture"), video_bytes(summary));
    let mut rows = vec![
        ("baked", format!("{} of {all}", baked(summary).count())),
        ("unchanged", format!("{} since the last bake", summary.reused)),
        ("video memory", format!("{}, in place of {}", size(after), size(before))),
    ];
    let mut kept = BTreeMap::<_, usize>::new();
    for reason in summary.pictures.iter().filter_map(|(_, picture)| picture.kept) {
        *kept.entry(reason).or_default() += 1;
    }
    let kept = kept.into_iter().map(|(reason, number)| format!("{number} {}", words_for(reason)));
    rows.extend(under("kept", kept));

    let mut worst = Vec::from_iter(baked(summary));
    worst.sort_by(|a, b| b.1.share_of_limit().total_cmp(&a.1.share_of_limit()));
    let line = |name: &str, Deviation { overall, worst, .. }| {
        format!("{overall:4.1} overall, {worst:4.1} in one square  {name}")
    };
    let limit = worst.first().map(|_| line("(the limit, in levels of 255)", Deviation::LIMIT));
    let worst = worst.into_iter().take(MOST_NAMED).map(|(path, deviation)| line(path, deviation));
    rows.extend(under("worst errors", limit.into_iter().chain(worst)));
    Vec::from_iter(rows.iter().map(|(label, value)| format!("{label:<14}{value}"))).join("\n")
}

/// Rows of which only the first has the label.
fn under(
    label: &str,
    values: impl Iterator<Item = String>,
) -> impl Iterator<Item = (&str, String)> {
    std::iter::once(label).chain(std::iter::repeat("")).zip(values)
}

fn baked(summary: &BakeSummary) -> impl Iterator<Item = (&str, Deviation)> {
    let baked = summary.pictures.iter().filter(|(_, picture)| picture.kept.is_none());
    baked.filter_map(|(path, picture)| Some((&**path, picture.deviation?)))
}

/// Now, and before.
fn video_bytes(summary: &BakeSummary) -> [u64; 2] {
    summary.pictures.iter().fold([0; 2], |[after, before], (_, picture)| {
        [after + picture.video_bytes, before + picture.original_video_bytes]
    })
}

fn words_for(reason: KeepReason) -> &'static str {
    match reason {
        KeepReason::Exact => "named by --exact",
        KeepReason::Data => "read as pixels or bytes",
        KeepReason::PixelArt => "pixel art",
        KeepReason::Error => "past the error limit",
        KeepReason::Size => "past the limit once stretched to sides that are multiples of 4",
        KeepReason::Format => "DDS, KTX2 or HDR",
        other => other.name(),
    }
}
