//! Loads a folder of pictures in headless Chromium, beside PixiJS. `scripts/compare-web` runs it.

#[path = "../../web/harness/mod.rs"]
mod harness;

use std::path::Path;

use serde_json::{Value, json};

use harness::{Browser, Host, files_in, site};

const LEVEL_CHANGES: usize = 50;
/// It lists all the others.
const MANIFEST: &str = "all.toml";
const NONE: [&str; 0] = [];
const CONTESTANTS: [(&str, &str); 4] = [
    ("PixiJS, loose files", "files/pixi.html"),
    ("Greenroom, loose files", "?source=files/loose"),
    ("Greenroom, pack", "?source=files/plain.zip"),
    ("Greenroom, baked pack", "?source=files/baked.zip"),
];
/// `timed(command, key)` gives the figures from a command until its report, and until the device has all that it
/// was sent. A task of under 50 ms isn't told.
const TIMED: &str = "
    window.timed = (command, key) => new Promise((done) => {
        let [long, frames, isOver] = [[], [performance.now()], false];
        const note = (tasks) => long.push(...tasks.map((task) => task.duration));
        const tasks = new PerformanceObserver((list) => note(list.getEntries()));
        tasks.observe({ type: 'longtask' });
        const frame = () => isOver || (frames.push(performance.now()), requestAnimationFrame(frame));
        requestAnimationFrame(frame);
        const log = console.log;
        console.log = (line) => {
            if (!line.includes(`\"${key}\"`)) return;
            console.log = log;
            const gl = document.getElementById('greenroom').getContext('webgl2');
            setTimeout(() => {
                note(tasks.takeRecords());
                tasks.disconnect();
                gl.finish();
                gl.getError();
                isOver = true;
                const gaps = frames.slice(1).map((time, index) => time - frames[index]).sort((a, b) => a - b);
                const seconds = (performance.now() - frames[0]) / 1000;
                done({ seconds, long, gaps, report: JSON.parse(line) });
            });
        };
        commands.push(command);
    });";

struct Workload {
    host: Host,
    paths: Vec<String>,
    runs: usize,
}

/// Its argument is a folder with `loose/`, `plain.zip`, `baked.zip` and `pixi.html`.
fn main() {
    let folder = std::env::args().nth(1).expect("scripts/compare-web runs this");
    let only = std::env::var("ONLY").unwrap_or_default();
    let runs = std::env::var("RUNS").map_or(3, |runs| runs.parse().expect("RUNS is a number"));
    let folder = Path::new(&folder);
    let (host, mut paths) =
        (Host::start(&site("probe"), Some(folder)), files_in(&folder.join("loose")));
    paths.retain(|path| path != MANIFEST);
    let workload = Workload { host, paths, runs };
    println!("{} files", workload.paths.len());
    for (name, part) in [("load", race as fn(&Workload)), ("preload", preload), ("memory", memory)]
    {
        if name.starts_with(&only) {
            part(&workload);
        }
    }
}

impl Workload {
    /// A new browser, with nothing stored.
    fn open(&self, page: &str) -> Browser {
        let browser = Browser::start(&["--js-flags=--expose-gc"]);
        browser.before_each_page(TIMED);
        self.reopen(&browser, page);
        browser
    }

    fn reopen(&self, browser: &Browser, page: &str) {
        browser.open(&self.host.url(page));
        browser.report("scene", 0);
        // A new browser is busy with itself for a while.
        browser.evaluate("new Promise((done) => setTimeout(done, 3000))");
    }

    fn load(&self, browser: &Browser) -> Value {
        let result = browser.evaluate(&format!("timed({}, 'scene')", json!(["load", self.paths])));
        let report = &result["report"];
        assert!(report["assets"] == self.paths.len() && report["failed"] == json!([]));
        result
    }
}

fn race(workload: &Workload) {
    let runs = workload.runs;
    println!(
        "\n{:<28} {:>20} {:>8} {:>13} {:>10}",
        "Load", "first visit, s", "ratio", "next visit, s", "bar error"
    );
    let mut results = CONTESTANTS.map(|_| [const { Vec::new() }; 3]);
    for _ in 0..runs {
        for ((_, page), [first, next, errors]) in CONTESTANTS.iter().zip(&mut results) {
            let browser = workload.open(page);
            let result = workload.load(&browser);
            first.push(result["seconds"].as_f64().unwrap());
            errors.extend(bar_error(&result["report"]));
            workload.reopen(&browser, page);
            next.push(workload.load(&browser)["seconds"].as_f64().unwrap());
        }
    }
    results.iter_mut().flatten().for_each(|figures| figures.sort_by(f64::total_cmp));
    for ((name, _), [first, next, errors]) in CONTESTANTS.iter().zip(&results) {
        let (median, range) =
            (first[runs / 2], format!("({:.2} to {:.2})", first[0], first[runs - 1]));
        let (ratio, next) = (median / results[0][0][runs / 2], next[runs / 2]);
        let error = errors.get(runs / 2).map(|error| format!("{error:.2}")).unwrap_or_default();
        println!("{name:<28} {median:>5.2} {range:>14} {ratio:>8.2} {next:>13.2} {error:>10}");
    }
}

/// The largest gap between the bar and the share of time gone. PixiJS has no bar.
fn bar_error(report: &Value) -> Option<f64> {
    let number = |value: &Value| value.as_f64().unwrap_or(f64::NAN);
    let gap =
        |point: &Value| (number(&point[0]) / number(&report["seconds"]) - number(&point[1])).abs();
    report["progress"].as_array()?.iter().map(gap).reduce(f64::max)
}

fn preload(workload: &Workload) {
    println!(
        "\n{:<28} {:>8} {:>28}  tasks of 50 ms or more",
        "Preload", "seconds", "frame, ms: median, 99%, max"
    );
    let manifest = [MANIFEST.into()];
    let by_manifest = CONTESTANTS[1..].iter().map(|(name, page)| (*name, *page, &manifest[..]));
    let by_recipe = ("The pack, with no manifest", CONTESTANTS[2].1, &workload.paths[..]);
    for (name, page, paths) in by_manifest.chain([by_recipe]) {
        for _ in 0..workload.runs {
            let browser = workload.open(page);
            // The frame thread waits while a software adapter draws, so there is next to nothing to draw.
            browser.resize(96, 54, 1.0);
            browser.evaluate("new Promise((done) => setTimeout(done, 500))");
            let result =
                browser.evaluate(&format!("timed({}, 'preload')", json!(["preload", paths])));
            let gaps = result["gaps"].as_array().unwrap();
            let [median, high, most] = [50, 99, 100]
                .map(|percent| gaps[(gaps.len() - 1) * percent / 100].as_f64().unwrap());
            let (seconds, long) = (result["seconds"].as_f64().unwrap(), &result["long"]);
            println!("{name:<28} {seconds:>8.2} {median:>14.0} {high:>6.0} {most:>6.0}  {long}");
        }
    }
}

/// Each level has a tenth of the files. The figures are taken at the same level each time.
fn memory(workload: &Workload) {
    println!(
        "\n{:<14} {:>12} {:>14} {:>16}",
        "Level changes", "assets, MB", "wasm heap, MB", "all processes, MB"
    );
    let browser = workload.open(CONTESTANTS[2].1);
    for change in 1..=LEVEL_CHANGES + 10 {
        let level = Vec::from_iter(workload.paths.iter().skip(change % 10).step_by(10));
        assert_eq!(browser.ask("load", &level, "scene")["failed"], json!([]));
        if change % 10 == 0 {
            browser.evaluate("new Promise((done) => setTimeout(() => done(gc()), 1000))");
            let stats = browser.ask("stats", &NONE, "heap");
            let [resident, heap] =
                ["resident", "heap"].map(|key| stats[key].as_u64().unwrap() / 1_000_000);
            println!("{change:<14} {resident:>12} {heap:>14} {:>16}", browser.memory() / 1_000_000);
        }
    }
}
