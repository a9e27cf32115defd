//! The page's tables. Every cell is escaped here.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use html_escape::encode_text;

use crate::tools::Profile;
use crate::tools::units::{count, size, time};
use greenroom_loader::recording::{Step, Timeline};

const MOST_ROWS: usize = 20;
const STEPS: [Step; 3] = [Step::Read, Step::Decode, Step::Upload];

pub fn critical_path(profile: &Profile) -> String {
    let row = |asset: &Timeline| {
        let times = [asset.requested, asset.queued()].into_iter();
        let times = times.chain(STEPS.map(|step| asset.time_in(step))).chain([asset.finished]);
        [asset.path.clone()].into_iter().chain(times.map(time)).collect()
    };
    let heads = ["Asset", "Asked for at", "Queued", "Read", "Decode", "Upload", "Finished at"];
    table(&heads, profile.critical_path().into_iter().map(row))
}

pub fn costliest(profile: &Profile) -> String {
    let rows = by_cost(profile).into_iter().take(MOST_ROWS);
    let heads = ["Asset", "File", "Decoded", "Read", "Decode", "Upload"];
    table(&heads, rows.map(|asset| totals(vec![asset.path.clone()], &[asset])))
}

pub fn by_extension(profile: &Profile) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for asset in profile.assets() {
        let extension = Path::new(&asset.path).extension().unwrap_or_default().to_string_lossy();
        let name = match extension.split_once('#') {
            Some((outer, _)) => format!("inside .{outer}"),
            None if extension.is_empty() => "none".into(),
            None => format!(".{extension}"),
        };
        groups.entry(name.to_lowercase()).or_default().push(asset);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_cached_key(|(_, all)| Reverse(all.iter().map(|a| a.cost()).sum::<Duration>()));
    let rows =
        groups.into_iter().map(|(name, all)| totals(vec![name, all.len().to_string()], &all));
    table(&["Extension", "Assets", "Files", "Decoded", "Read", "Decode", "Upload"], rows)
}

pub fn failures(profile: &Profile) -> String {
    let lines = profile
        .assets()
        .iter()
        .filter_map(|asset| Some(format!("{}: {}", asset.path, asset.error.as_ref()?)));
    match Vec::from_iter(lines) {
        lines if lines.is_empty() => String::new(),
        lines => folded(&format!("{} failed", count(lines.len(), "asset")), &lines),
    }
}

/// Plain text, since a browser lays out 20,000 lines much faster than as many rows.
pub fn all(profile: &Profile) -> String {
    let line = |cells: &[String], path: &str| {
        cells.iter().map(|cell| format!("{cell:>10}")).collect::<String>() + "  " + path
    };
    let heads = ["queued", "file", "decoded", "read", "decode", "upload"].map(String::from);
    let assets = by_cost(profile).into_iter();
    let assets =
        assets.map(|asset| line(&totals(vec![time(asset.queued())], &[asset]), &asset.path));
    let lines: Vec<_> = [line(&heads, "asset")].into_iter().chain(assets).collect();
    folded(&format!("{}, costliest first", count(profile.assets().len(), "asset")), &lines)
}

fn by_cost(profile: &Profile) -> Vec<&Timeline> {
    let mut assets = Vec::from_iter(profile.assets());
    assets.sort_by_cached_key(|asset| Reverse(asset.cost()));
    assets
}

fn totals(mut cells: Vec<String>, assets: &[&Timeline]) -> Vec<String> {
    cells.push(size(assets.iter().map(|asset| asset.file_bytes).sum()));
    cells.push(size(assets.iter().map(|asset| asset.resident_bytes).sum()));
    cells.extend(STEPS.map(|step| time(assets.iter().map(|asset| asset.time_in(step)).sum())));
    cells
}

fn table(heads: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let heads: String = heads.iter().map(|head| format!("<th>{head}")).collect();
    let cell = |text: &String| format!("<td>{}", encode_text(text));
    let rows = rows.map(|cells| format!("\n<tr>{}", cells.iter().map(cell).collect::<String>()));
    format!("<table><tr>{heads}{}</table>", rows.collect::<String>())
}

fn folded(summary: &str, lines: &[String]) -> String {
    format!(
        "<details><summary>{summary}</summary><pre>{}</pre></details>",
        encode_text(&lines.join("\n"))
    )
}
