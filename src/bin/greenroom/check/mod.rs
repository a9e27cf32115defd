//! `greenroom check`: its arguments, its budgets and its report.

mod rehearsal;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use greenroom::BoxError;
use serde_json::{Value, json};

use crate::files::{BadManifest, Disk, Files};
use crate::output::{Output, count, size, time};
use crate::profile::Recorder;
use crate::{Verdict, WrongCall, positive_number};
use rehearsal::Rehearsal;

/// How many files are named for a budget that they break together, or a codec that they need.
const MOST_NAMED: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, a folder to search, a pack or a manifest. Each is a load of its own
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    disk: Disk,
    /// The most pixels along a side of any picture
    #[arg(long, value_name = "PX", value_parser = clap::value_parser!(u32).range(1..))]
    max_texture: Option<u32>,
    /// The most that everything may decode to, in millions of bytes
    #[arg(long, value_name = "MB", value_parser = positive_number)]
    max_memory: Option<f64>,
    /// The longest that the load may take
    #[arg(long, value_name = "S", value_parser = positive_number)]
    max_seconds: Option<f64>,
    /// Simulate a disk of this speed
    #[arg(long, value_name = "MB_PER_S", value_parser = positive_number)]
    throttle: Option<f64>,
}

struct Problem {
    check: &'static str,
    path: String,
    error: String,
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    let (recorder, mut all_is_well) = (Recorder::install()?, true);
    for path in &arguments.paths {
        all_is_well &= check(path, arguments, &recorder, output)?;
    }
    Ok(all_is_well)
}

fn check(path: &Path, arguments: &Arguments, recorder: &Recorder, output: Output) -> Verdict {
    let name = path.to_string_lossy();
    let (rehearsal, problems) = match Files::find(path, &arguments.disk.checking_case()) {
        Ok(files) => {
            let rehearsal = Rehearsal::new(&files, arguments.throttle, recorder);
            let mut problems = failures(&rehearsal, &files);
            let skipped = |error: &String| Problem {
                check: "asset",
                path: name.to_string(),
                error: error.clone(),
            };
            problems.extend(files.skipped.iter().map(skipped));
            problems.extend(clashing_names(&rehearsal, &files));
            problems.extend(broken_budgets(&rehearsal, arguments));
            (rehearsal, problems)
        }
        Err(error) if error.is::<WrongCall>() => return Err(error),
        Err(error) => (Rehearsal::default(), vec![unreadable(&name, &error)]),
    };

    let bytes = rehearsal.resident_bytes();
    let failed = problems.iter().map(
        |Problem { check, path, error }| json!({ "check": check, "path": path, "error": error }),
    );
    let for_script = json!({
        "path": name,
        "passed": problems.is_empty(),
        "files": rehearsal.listed,
        "decoded_bytes": bytes,
        "seconds": rehearsal.wall.as_secs_f64(),
        "failed": failed.collect::<Value>(),
        "features": rehearsal.features,
    });
    let lines = problems.iter().map(|problem| format!("{:<8} {}\n", problem.check, problem.error));
    let lines = lines.chain(rehearsal.features.iter().map(feature_note));
    let verdict = match problems.len() {
        0 => "passed".into(),
        number => format!("failed, with {}", count(number, "problem")),
    };
    let (files, bytes, wall) = (count(rehearsal.listed, "file"), size(bytes), time(rehearsal.wall));
    let summary = match rehearsal.listed {
        0 => format!("{name} {verdict}"),
        _ => format!("{name} {verdict}: {files}, {bytes} decoded, {wall}"),
    };
    output.print(&for_script, &(lines.collect::<String>() + &summary));
    Ok(problems.is_empty())
}

/// This program has every codec, and the game may not.
fn feature_note((feature, paths): (&String, &BTreeSet<String>)) -> String {
    let named = Vec::from_iter(paths.iter().take(MOST_NAMED).map(String::as_str)).join(", ");
    let rest = if paths.len() > MOST_NAMED {
        format!(" and {} more", paths.len() - MOST_NAMED)
    } else {
        String::new()
    };
    format!(
        "{:<8} the game needs the cargo feature `{feature}`, which `game` leaves out, for {named}{rest}\n",
        "note"
    )
}

fn unreadable(name: &str, error: &BoxError) -> Problem {
    let path = error.downcast_ref::<BadManifest>().map_or(name, |manifest| &manifest.path);
    Problem { check: "asset", path: path.into(), error: error.to_string() }
}

fn failures(rehearsal: &Rehearsal, files: &Files) -> Vec<Problem> {
    let places: HashMap<_, _> =
        files.assets.iter().map(|entry| (entry.path.as_str(), entry.place.as_deref())).collect();
    let problem = |(path, failure): (&String, &rehearsal::Failure)| {
        let listed = places.get(path.as_str()).copied().flatten();
        let asker = match (listed, &failure.needed_by) {
            (Some(place), _) => format!(" (listed at {place})"),
            (None, Some(other)) => format!(" (needed by {other})"),
            (None, None) => String::new(),
        };
        let error = format!("{path}: {}{asker}", failure.cause);
        Problem { check: "asset", path: path.clone(), error }
    };
    rehearsal.failures.iter().map(problem).collect()
}

/// Windows and macOS can hold only one of two such files.
fn clashing_names(rehearsal: &Rehearsal, files: &Files) -> Vec<Problem> {
    let mut seen = HashMap::new();
    let others = files.others.iter().map(|path| path.as_str());
    let paths: BTreeSet<_> = rehearsal.files.keys().map(String::as_str).chain(others).collect();
    let clashes = paths.into_iter().filter_map(|path| {
        let other = seen.insert(path.to_lowercase(), path)?;
        let error = format!("{path}: it differs from {other} in letter case alone");
        Some(Problem { check: "case", path: path.into(), error })
    });
    clashes.collect()
}

fn broken_budgets(rehearsal: &Rehearsal, arguments: &Arguments) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (path, (width, height)) in &rehearsal.pictures {
        if let Some(most) = arguments.max_texture.filter(|most| width.max(height) > most) {
            let error = format!("{path}: {width} x {height} px is over the budget of {most}");
            problems.push(Problem { check: "texture", path: path.clone(), error });
        }
    }
    let bytes = rehearsal.resident_bytes();
    if let Some(most) = arguments.max_memory.filter(|most| bytes as f64 > most * 1e6) {
        let over = format!("{} is over the budget of {most} MB; the largest:", size(bytes));
        let files = rehearsal.files.iter().map(|(path, file)| (file.resident_bytes, path));
        problems.push(shared_blame("memory", over, files, size));
    }
    let wall = rehearsal.wall;
    if let Some(most) = arguments.max_seconds.filter(|most| wall.as_secs_f64() > *most) {
        let over = format!("{} is over the budget of {most} s; the slowest:", time(wall));
        let files = rehearsal.files.iter().map(|(path, file)| (file.cost, path));
        problems.push(shared_blame("time", over, files, time));
    }
    problems
}

fn shared_blame<'a, T: Ord + Copy>(
    check: &'static str,
    over: String,
    files: impl Iterator<Item = (T, &'a String)>,
    show: fn(T) -> String,
) -> Problem {
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|(amount, _)| std::cmp::Reverse(*amount));
    let worst = files.iter().take(MOST_NAMED);
    let lines = worst.map(|(amount, path)| format!("\n{:>18}  {path}", show(*amount)));
    let path = files.first().map_or(String::new(), |(_, path)| path.to_string());
    Problem { check, path, error: over + &lines.collect::<String>() }
}
