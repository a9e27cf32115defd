//! What a rehearsed load has shown.

use std::any::type_name;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::time::Duration;

use greenroom_loader::{Bytes, Manifest};

use super::Profile;
use super::units::{count, size, time};

/// How many files are named for a budget that they break together.
const MOST_NAMED: usize = 5;

/// What each rehearsed load may take. The default has no limits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The most pixels along a side of any picture.
    pub texture_side: Option<u32>,
    /// The most bytes that everything may decode to.
    pub decoded_bytes: Option<u64>,
    /// The longest that the load may take.
    pub time: Option<Duration>,
}

/// How one rehearsed load went. It displays as its problems and a summary.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Of the scene, or as given.
    pub name: String,
    /// Also failures that a placeholder would hide from a player.
    pub problems: Vec<Problem>,
    /// The assets that loaded, dependencies included.
    pub loaded: BTreeSet<String>,
    /// Those that were listed and only read as [`Bytes`], so that nothing is known of what they name.
    pub only_bytes: BTreeSet<String>,
    /// For each optional codec in use, by its cargo feature, the files that need it.
    pub features: BTreeMap<String, BTreeSet<String>>,
    /// What they keep in memory. A file that is loaded as several types counts once.
    pub decoded_bytes: u64,
    /// Where the time went.
    pub profile: Profile,
    blamed: HashSet<(ProblemKind, String)>,
}

/// Something that a [`Report`] has found. It displays as its message and who needs the file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Its sort.
    pub kind: ProblemKind,
    /// The file or scene that is most to blame.
    pub path: String,
    /// What is wrong. It names the file.
    pub message: String,
    /// The asset that asked for the file, if one did.
    pub needed_by: Option<String>,
}

/// The sort of a [`Problem`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// A file is missing or damaged.
    Asset,
    /// A scene or a region is unknown, or can't be built.
    Scene,
    /// Two names differ in letter case alone. Windows and macOS can hold only one of them.
    Case,
    /// A picture is over the budget.
    Texture,
    /// The decoded bytes are over the budget.
    Memory,
    /// The time is over the budget.
    Time,
}

impl Report {
    /// Whether it has no problems.
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
    }

    pub(super) fn new(name: String, profile: Profile, budget: Budget) -> Self {
        let mut report = Self { name, ..Self::default() };
        report.add_files(&profile, budget);
        let (mut sizes, mut costs) = (BTreeMap::new(), BTreeMap::new());
        for asset in profile.assets().iter().filter(|asset| asset.error.is_none()) {
            let kept = if asset.is_released { 0 } else { asset.resident_bytes };
            sizes
                .entry(&*asset.path)
                .and_modify(|it: &mut u64| *it = kept.max(*it))
                .or_insert(kept);
            let cost = asset.cost();
            costs
                .entry(&*asset.path)
                .and_modify(|it: &mut Duration| *it = cost.max(*it))
                .or_insert(cost);
        }
        report.decoded_bytes = sizes.values().sum();
        if let Some(most) = budget.decoded_bytes.filter(|most| report.decoded_bytes > *most) {
            let (bytes, most) = (size(report.decoded_bytes), most as f64 / 1e6);
            let over = format!("{bytes} is over the budget of {most} MB; the largest:");
            report.problems.push(shared_blame(ProblemKind::Memory, over, sizes, size));
        }
        if let Some(most) = budget.time.filter(|most| profile.time() > *most) {
            let (taken, most) = (time(profile.time()), most.as_secs_f64());
            let over = format!("{taken} is over the budget of {most} s; the slowest:");
            report.problems.push(shared_blame(ProblemKind::Time, over, costs, time));
        }
        Self { profile, ..report }
    }

    /// Takes in the files of `profile`, but not what they come to together.
    pub(super) fn add_files(&mut self, profile: &Profile, budget: Budget) {
        let mut assets = Vec::from_iter(profile.assets());
        assets.sort_by_key(|asset| &asset.path);
        for asset in assets {
            let (path, asker) = (&asset.path, asset.asked_by.map(|index| &profile.assets()[index]));
            for feature in &asset.features {
                self.features.entry(feature.clone()).or_default().insert(path.clone());
            }
            match &asset.error {
                // The asker's own error names this one.
                Some(_) if asker.is_some_and(|asker| asker.error.is_some()) => {}
                Some(cause) => self.add_failure(path, cause, asker.map(|asker| asker.path.clone())),
                None => _ = self.loaded.insert(path.clone()),
            }
            let is_listed = asker.is_none_or(|asker| asker.type_name == type_name::<Manifest>());
            if asset.type_name == type_name::<Bytes>()
                && is_listed
                && !asset.is_released
                && asset.error.is_none()
            {
                self.only_bytes.insert(path.clone());
            }
            if let Some(((width, height), most)) = asset.picture.zip(budget.texture_side)
                && width.max(height) > most
            {
                let message = format!("{path}: {width} x {height} px is over the budget of {most}");
                self.add(Problem::new(ProblemKind::Texture, path, message));
            }
        }
    }

    pub(super) fn add_failure(&mut self, path: &str, cause: &str, needed_by: Option<String>) {
        let problem = Problem::new(ProblemKind::Asset, path, format!("{path}: {cause}"));
        self.add(Problem { needed_by, ..problem });
    }

    /// A file has at most one problem of each kind.
    pub(super) fn add(&mut self, problem: Problem) {
        if self.blamed.insert((problem.kind, problem.path.clone())) {
            self.problems.push(problem);
        }
    }
}

impl Problem {
    pub(super) fn new(kind: ProblemKind, path: &str, message: String) -> Self {
        Self { kind, path: path.into(), message, needed_by: None }
    }
}

impl ProblemKind {
    /// One word, as `greenroom check` prints it.
    pub fn name(self) -> &'static str {
        ["asset", "scene", "case", "texture", "memory", "time"][self as usize]
    }
}

/// The names that differ from an earlier one in letter case alone.
pub fn case_clashes(paths: BTreeSet<&str>) -> Vec<Problem> {
    let mut seen = HashMap::new();
    let clashes = paths.into_iter().filter_map(|path| {
        let other = seen.insert(path.to_lowercase(), path)?;
        let message = format!("{path}: it differs from {other} in letter case alone");
        Some(Problem::new(ProblemKind::Case, path, message))
    });
    clashes.collect()
}

fn shared_blame<T: Ord + Copy>(
    kind: ProblemKind,
    over: String,
    files: BTreeMap<&str, T>,
    show: fn(T) -> String,
) -> Problem {
    let mut files = Vec::from_iter(files);
    files.sort_by_key(|(_, amount)| Reverse(*amount));
    let worst = files.iter().take(MOST_NAMED);
    let lines = worst.map(|(path, amount)| format!("\n{:>18}  {path}", show(*amount)));
    Problem::new(kind, files.first().map_or("", |(path, _)| path), over + &String::from_iter(lines))
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.needed_by.iter().try_for_each(|asker| write!(f, " (needed by {asker})"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for problem in &self.problems {
            writeln!(f, "{:<8} {problem}", problem.kind.name())?;
        }
        match self.problems.len() {
            0 => write!(f, "{} passed", self.name)?,
            number => write!(f, "{} failed, with {}", self.name, count(number, "problem"))?,
        }
        let (assets, bytes) = (count(self.loaded.len(), "asset"), size(self.decoded_bytes));
        write!(f, ": {assets}, {bytes} decoded, {}", time(self.profile.time()))
    }
}
