//! `greenroom check`: its arguments, and a rehearsal's report as it prints it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use greenroom::loader::{AnySource, AssetPath, Batch, Loader, ManifestListing, MemberType, Mesh};
use greenroom::tools::for_cli::case_clashes;
use greenroom::tools::{self, Budget, ProblemKind, Rehearsal, Report};
use greenroom::{BoxError, Bytes, Font, Image, Music, Sound};
use serde_json::{Value, json};

use crate::files::{BadManifest, Disk, Entry, Files, Url, game_root, lua_game, pack_around, shown};
use crate::output::{Output, count, size, time};
use crate::{Verdict, WrongCall, positive_number};

/// How many files a note names.
const MOST_NAMED: usize = 5;
/// Of a pack's other files. One at a time would cost a server's round trip each.
const READ_TOGETHER: usize = 32;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, a folder to search, a pack or a manifest, or a URL. Each is a load of its own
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
    /// Take a main.lua for a file like any other, and not for a game to check
    #[arg(long)]
    no_scripts: bool,
}

pub struct Problem {
    pub check: &'static str,
    pub path: String,
    pub error: String,
}

/// What one path has shown.
#[derive(Default)]
pub struct Findings {
    listed: usize,
    report: Report,
    problems: Vec<Problem>,
    /// `None` where that was not asked for, or can't be known.
    unused: Option<BTreeSet<AssetPath>>,
    /// For a game in Lua: the scenes that were rehearsed, and those whose assets need arguments.
    scenes: Option<(Vec<String>, Vec<String>)>,
}

impl Arguments {
    fn budget(&self) -> Budget {
        let mut budget = Budget::default();
        budget.texture_side = self.max_texture;
        budget.decoded_bytes = self.max_memory.map(|most| (most * 1e6) as u64);
        budget.time = self.max_seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
        budget
    }
}

#[cfg(feature = "lua")]
impl Findings {
    /// A file that has been blamed for the same already is not blamed again.
    pub fn add_problem(&mut self, problem: Problem) {
        let is_same =
            |other: &Problem| (other.check, &other.path) == (problem.check, &problem.path);
        if problem.check == "script" || !self.problems.iter().any(is_same) {
            self.problems.push(problem);
        }
    }

    pub fn add_scripts(&mut self, scripts: &[String], skipped_scenes: Vec<String>) {
        self.listed += scripts.len();
        scripts.iter().for_each(|script| self.mark_used(script));
        self.scenes = Some((Vec::new(), skipped_scenes));
    }

    pub fn add_scene(&mut self, report: &Report) {
        self.scenes.get_or_insert_default().0.push(report.name.clone());
        report.loaded.iter().for_each(|path| self.mark_used(path));
        for problem in &report.problems {
            let error = format!("{problem} (in scene `{}`)", report.name);
            self.add_problem(Problem {
                check: problem.kind.name(),
                path: problem.path.clone(),
                error,
            });
        }
    }

    fn mark_used(&mut self, path: &str) {
        self.report.only_bytes.remove(path);
        self.unused
            .iter_mut()
            .zip(AssetPath::new(path))
            .for_each(|(unused, path)| _ = unused.remove(&path));
    }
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
        let (name, disk) = (shown(path), arguments.disk.checking_case());
        let is_local_game = !arguments.no_scripts && Url::of(path).is_none();
        let mut game = is_local_game.then(|| lua_game(path, &disk.network).ok()).flatten();
        let root = if game.is_some() { game_root(path) } else { path.clone() };
        let files = Files::find_any(&root, &disk).and_then(|files| {
            game = game.take().or(files.remote_game().filter(|_| !arguments.no_scripts));
            if game.is_some() { Ok(files) } else { files.with_assets(path) }
        });
        let findings = match files {
            Ok(files) => with_scripts(rehearse(path, &files, arguments)?, game, arguments),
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
    let mut rehearsal = Rehearsal::of_loader(loader).budget(|budget| *budget = arguments.budget());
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
        path: shown(path),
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
        scenes: None,
    })
}

#[cfg(feature = "lua")]
fn with_scripts(
    mut findings: Findings,
    game: Option<AnySource>,
    arguments: &Arguments,
) -> Findings {
    if let Some(source) = game {
        crate::lua::check(
            crate::files::at_speed(source, arguments.throttle),
            arguments.budget(),
            &mut findings,
        );
    }
    findings
}

#[cfg(not(feature = "lua"))]
fn with_scripts(findings: Findings, game: Option<AnySource>, _: &Arguments) -> Findings {
    game.inspect(|_| log::warn!("checking the scripts {}", crate::NEEDS_LUA));
    findings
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
    let others = if files.is_pack { &files.others[..] } else { &[] };
    let errors = others.chunks(READ_TOGETHER).flat_map(|paths| {
        let handles = Vec::from_iter(paths.iter().map(|path| loader.load::<Bytes>(path)));
        handles.into_iter().filter_map(|handle| handle.wait().err())
    });
    let problem = |error: greenroom::AssetError| Problem {
        check: "asset",
        path: error.path().into(),
        error: format!("{}: {}", error.path(), error.cause()),
    };
    errors.map(problem).collect()
}

fn print(name: &str, Findings { listed, report, problems, scenes, .. }: &Findings, output: Output) {
    let failed = problems.iter().map(
        |Problem { check, path, error }| json!({ "check": check, "path": path, "error": error }),
    );
    let mut for_script = json!({
        "path": name,
        "passed": problems.is_empty(),
        "files": listed,
        "decoded_bytes": report.decoded_bytes,
        "seconds": report.profile.time().as_secs_f64(),
        "failed": failed.collect::<Value>(),
        "features": report.features,
        "only_bytes": report.only_bytes,
    });
    if let Some((rehearsed, skipped)) = scenes {
        (for_script["scenes"], for_script["skipped_scenes"]) = (json!(rehearsed), json!(skipped));
    }
    let skipped = scenes.iter().filter(|(_, skipped)| !skipped.is_empty()).map(|(_, skipped)| {
        let names = some_of(&skipped.iter().cloned().collect());
        ("note", format!("not rehearsed, since their assets need arguments: {names}"))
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
    let lines = lines
        .chain(features)
        .chain(only_bytes)
        .chain(skipped)
        .map(|(label, text)| format!("{label:<8} {text}\n"));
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
