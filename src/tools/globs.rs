//! Globs that pick files and folders, as in `.gitignore`.

use std::cell::Cell;

use glob::{MatchOptions, Pattern};

/// It remembers which of them have matched.
pub(super) struct Globs(Vec<Glob>);

struct Glob {
    written: String,
    pattern: Pattern,
    is_from_root: bool,
    has_matched: Cell<bool>,
}

impl Globs {
    /// The error names the one that is wrong.
    pub fn new(written: &[String]) -> Result<Self, String> {
        written.iter().map(|glob| Glob::new(glob)).collect::<Result<_, _>>().map(Self)
    }

    /// `path` is from the root, with forward slashes.
    pub fn matches(&self, path: &str) -> bool {
        let matching = self.0.iter().filter(|glob| glob.matches(path));
        matching.map(|glob| glob.has_matched.set(true)).count() > 0
    }

    #[cfg(feature = "bake")]
    pub fn matches_or_is_under(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        folders.chain([path]).filter(|path| self.matches(path)).count() > 0
    }

    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|glob| !glob.has_matched.get()).map(|glob| &*glob.written)
    }
}

impl Glob {
    fn new(written: &str) -> Result<Self, String> {
        let glob = written.replace('\\', "/");
        let glob = glob.trim_end_matches('/');
        let pattern = Pattern::new(glob.trim_start_matches("./").trim_start_matches('/'));
        Ok(Self {
            written: written.into(),
            pattern: pattern
                .map_err(|error| format!("{written} is no valid glob: {}", error.msg))?,
            is_from_root: glob.contains('/'),
            has_matched: false.into(),
        })
    }

    fn matches(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().filter(|_| !self.is_from_root).unwrap_or(path);
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.pattern.matches_with(name, options)
    }
}
