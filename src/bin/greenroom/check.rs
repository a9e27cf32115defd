//! `greenroom check`: its arguments, and a rehearsal's report as it prints it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use greenroom::loader::{AssetPath, Batch, Loader, ManifestListing, MemberType, Mesh};
use greenroom::tools::for_cli::case_clashes;
use greenroom::tools::{self, ProblemKind, Rehearsal, Report};
use greenroom::{BoxError, Bytes, Font, Image, Music, Sound};
use serde_json::{Value, json};

use crate::files::{BadManifest, Disk, Entry, Files, pack_around};
use crate::output::{Output, count, size, time};
use crate::{Verdict, WrongCall, positive_number};

/// How many files a note names.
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
    /// Also list the files under --root, or in the pack, that none of the loads has used
    #[arg(long)]
    unused: bool,
}

struct Problem {
    check: &'static str,
    path: String,
    error: String,
}

/// What one path has shown.
#[derive(Default)]
struct Findings {
    listed: usize,
    report: Report,
    problems: Vec<Problem>,
    /// `None` where that was not asked for, or can't be known.
    unused: Option<BTreeSet<AssetPath>>,
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    let packs = BTreeSet::from_iter(arguments.paths.iter().map(|path| pack_around(path)));
    if arguments.unused
        && !(packs.len() == 1 && (arguments.disk.has_root() || !packs.contains(&None)))
    {
        return Err(WrongCall("--unused needs --root, or places in one pack".into()).into());
    }
    let (mut all_is_well, mut unused) = (true, Vec::new());
    for path in &arguments.paths {
        let name = path.to_string_lossy();
        let findings = match Files::find(path, &arguments.disk.checking_case()) {
            Ok(files) => rehearse(path, &files, arguments)?,
            Err(error) if error.is::<WrongCall>() => return Err(error),
            Err(error) => {
                Findings { problems: vec![unreadable(&name, &error)], ..Findings::default() }
            }
        };
        print(&name, &findings, output);
        all_is_well &= findings.problems.is_empty();
        unused.push(findings.unused);
    }
    let unused = unused.into_iter().collect::<Option<Vec<_>>>();
    if let Some(files) = unused.and_then(|each| each.into_iter().reduce(|a, b| &a & &b)) {
        let lines = String::from_iter(files.iter().map(|file| format!("{:<8} {file}\n", "unused")));
        let for_script = json!({ "unused": Vec::from_iter(files.iter().map(AssetPath::as_str)) });
        output.print(&for_script, &format!("{lines}{} unused", count(files.len(), "file")));
    }
    Ok(all_is_well)
}

fn rehearse(path: &Path, files: &Files, arguments: &Arguments) -> Result<Findings, BoxError> {
    let loader = Loader::new(files.at_speed(arguments.throttle));
    let mut rehearsal = Rehearsal::of_loader(loader).budget(|budget| {
        budget.texture_side = arguments.max_texture;
        budget.decoded_bytes = arguments.max_memory.map(|most| (most * 1e6) as u64);
        budget.time = arguments.max_seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
    });
    let mut report = rehearsal.assets("the command line", |batch| list(batch, &files.assets));
    // A model's buffers are among them.
    let unknown = files.others.iter().map(AssetPath::to_string);
    report.only_bytes.extend(unknown.filter(|path| !report.loaded.contains(path)));

    let places: HashMap<_, _> =
        files.assets.iter().map(|entry| (entry.path.as_str(), entry.place.as_deref())).collect();
    let describe = |problem: &tools::Problem| {
        let error = match places.get(problem.path.as_str()).copied().flatten() {
            Some(place) if problem.kind == ProblemKind::Asset => {
                format!("{} (listed at {place})", problem.message)
            }
            _ => problem.to_string(),
        };
        Problem { check: problem.kind.name(), path: problem.path.clone(), error }
    };
    // The files that it can't load have names too.
    let clashes =
        case_clashes(report.loaded.union(&report.only_bytes).map(String::as_str).collect());
    let others = report.problems.iter().filter(|problem| problem.kind != ProblemKind::Case);
    let mut problems = Vec::from_iter(others.chain(&clashes).map(describe));
    problems.extend(damaged_entries(files));
    problems.extend(files.skipped.iter().map(|error| Problem {
        check: "asset",
        path: path.to_string_lossy().into(),
        error: error.clone(),
    }));
    problems.sort_by_key(|problem| (problem.check != "asset", problem.check != "case"));

    if let Some(manifest) = files.manifest.as_ref().filter(|_| arguments.unused) {
        rehearsal.assets("its listing", |batch| _ = batch.load::<ManifestListing>(manifest));
    }
    let unused = arguments.unused.then(|| rehearsal.unused_files()).transpose()?;
    Ok(Findings {
        listed: files.assets.len(),
        report,
        problems,
        unused: unused.map(BTreeSet::from_iter),
    })
}

/// Into main memory.
fn list(batch: &Batch, entries: &[Entry]) {
    for Entry { path, member_type, options, .. } in entries {
        match member_type {
            MemberType::Texture | MemberType::Sky | MemberType::Image => {
                _ = batch.load_with::<Image>(path, *options)
            }
            MemberType::Model | MemberType::Mesh => _ = batch.load::<Mesh>(path),
            MemberType::Music => _ = batch.load::<Music>(path),
            MemberType::Sound => _ = batch.load::<Sound>(path),
            MemberType::Font => _ = batch.load::<Font>(path),
            _ => _ = batch.load::<Bytes>(path),
        }
    }
}

/// Reading a pack's other files tries their checksums.
fn damaged_entries(files: &Files) -> Vec<Problem> {
    let loader = Loader::new(files.source.clone());
    let others = files.others.iter().filter(|_| files.is_pack);
    let errors = others.filter_map(|path| loader.load::<Bytes>(path).wait().err());
    let problem = |error: greenroom::AssetError| Problem {
        check: "asset",
        path: error.path().into(),
        error: format!("{}: {}", error.path(), error.cause()),
    };
    errors.map(problem).collect()
}

fn print(name: &str, Findings { listed, report, problems, .. }: &Findings, output: Output) {
    let failed = problems.iter().map(
        |Problem { check, path, error }| json!({ "check": check, "path": path, "error": error }),
    );
    let for_script = json!({
        "path": name,
        "passed": problems.is_empty(),
        "files": listed,
        "decoded_bytes": report.decoded_bytes,
        "seconds": report.profile.time().as_secs_f64(),
        "failed": failed.collect::<Value>(),
        "features": report.features,
        "only_bytes": report.only_bytes,
    });
    // This program has every codec, and the game may not.
    let features = report.features.iter().map(|(feature, paths)| {
        let need = format!("the game needs the cargo feature `{feature}`, which `game` leaves out");
        ("note", format!("{need}, for {}", some_of(paths)))
    });
    let only_bytes = Some(&report.only_bytes).filter(|paths| !paths.is_empty()).map(|paths| {
        (
            "note",
            format!(
                "only bytes to this command, so what they name is unchecked: {}",
                some_of(paths)
            ),
        )
    });
    let lines = problems.iter().map(|problem| (problem.check, problem.error.clone()));
    let lines =
        lines.chain(features).chain(only_bytes).map(|(label, text)| format!("{label:<8} {text}\n"));
    let verdict = match problems.len() {
        0 => "passed".into(),
        number => format!("failed, with {}", count(number, "problem")),
    };
    let (bytes, wall) = (size(report.decoded_bytes), time(report.profile.time()));
    let summary = match listed {
        0 => format!("{name} {verdict}"),
        _ => format!("{name} {verdict}: {}, {bytes} decoded, {wall}", count(*listed, "file")),
    };
    output.print(&for_script, &(lines.collect::<String>() + &summary));
}

fn some_of(paths: &BTreeSet<String>) -> String {
    let named = Vec::from_iter(paths.iter().take(MOST_NAMED).map(String::as_str)).join(", ");
    match paths.len().saturating_sub(MOST_NAMED) {
        0 => named,
        rest => format!("{named} and {rest} more"),
    }
}

fn unreadable(name: &str, error: &BoxError) -> Problem {
    let path = error.downcast_ref::<BadManifest>().map_or(name, |manifest| &manifest.path);
    Problem { check: "asset", path: path.into(), error: error.to_string() }
}
