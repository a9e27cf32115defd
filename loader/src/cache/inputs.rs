//! All that has gone into an asset, through its dependencies too. It is kept only where there is a cache.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use foldhash::HashSet;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{FileId, stored_fields, stored_variants};
use crate::{AssetPath, Stat};

/// What the source said, or the setting was.
#[derive(Clone, PartialEq)]
pub(crate) enum Input {
    File(FileInput),
    Listing(ListingInput),
    /// The number of halvings.
    TextureQuality(u32),
}

#[derive(Clone, PartialEq)]
pub(crate) struct FileInput {
    pub path: AssetPath,
    pub exists: bool,
    /// Where the source has versions.
    pub stated: Option<FileId>,
    /// Where it was read.
    pub content: Option<FileId>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct ListingInput {
    pub folder: String,
    pub depth: usize,
    pub names: FileId,
}

/// One asset's. It outlives the asset for as long as anything that was made of it.
#[derive(Default)]
pub(crate) struct InputLog {
    has_begun: AtomicBool,
    /// Whether the asset's value may rest on more than this says.
    is_spoilt: AtomicBool,
    /// Only workers lock it.
    noted: Mutex<Noted>,
}

#[derive(Default)]
struct Noted {
    inputs: SmallVec<[Input; 1]>,
    dependencies: Vec<Arc<InputLog>>,
}

impl FileInput {
    /// `None` for an error that says nothing about the file.
    pub fn of_stat(path: &AssetPath, stat: Result<Stat, &io::Error>) -> Option<Self> {
        let exists =
            stat.map_or_else(|error| is_missing(error).then_some(false), |_| Some(true))?;
        let stated = stat.ok().and_then(|stat| FileId::of(path, stat));
        Some(Self { path: path.clone(), exists, stated, content: None })
    }

    /// Adds what another look at the same file has shown. It fails where they differ.
    fn merge(&mut self, other: &Self) -> Option<()> {
        let either = |own: Option<FileId>, other| match own.zip(other) {
            Some((own, other)) if own != other => None,
            _ => Some(own.or(other)),
        };
        (self.stated, self.content) =
            (either(self.stated, other.stated)?, either(self.content, other.content)?);
        (self.exists == other.exists).then_some(())
    }
}

impl ListingInput {
    pub fn new(folder: &str, depth: usize, paths: &[AssetPath]) -> Self {
        let mut names = Vec::from_iter(paths.iter().map(AssetPath::as_str));
        names.sort_unstable();
        Self { folder: folder.into(), depth, names: FileId::of_value(names) }
    }
}

impl InputLog {
    /// After a reload there are two values about, and no telling which one a dependant has used.
    pub fn begin_attempt(&self) {
        if self.has_begun.swap(true, SeqCst) {
            self.spoil();
            drop(std::mem::take(&mut *self.noted.lock()));
        }
    }

    /// Any thread may call this.
    pub fn spoil(&self) {
        self.is_spoilt.store(true, SeqCst);
    }

    pub fn note(&self, input: Input) {
        if self.is_spoilt.load(SeqCst) {
            return;
        }
        let inputs = &mut self.noted.lock().inputs;
        match (inputs.first_mut(), &input) {
            // That is the asset's own file, and usually all that it has.
            (Some(Input::File(first)), Input::File(file)) if first.path == file.path => {
                first.merge(file).unwrap_or_else(|| self.spoil());
            }
            _ => inputs.push(input),
        }
    }

    pub fn note_stat(&self, path: &AssetPath, stat: Result<Stat, &io::Error>) {
        FileInput::of_stat(path, stat)
            .map_or_else(|| self.spoil(), |it| self.note(Input::File(it)));
    }

    pub fn note_content(&self, path: &AssetPath, content: Result<FileId, &io::Error>) {
        let Ok(content) = content.map(Some).map_err(|error| self.note_stat(path, Err(error)))
        else {
            return;
        };
        self.note(Input::File(FileInput {
            path: path.clone(),
            exists: true,
            stated: None,
            content,
        }));
    }

    pub fn note_dependency(&self, dependency: Arc<Self>) {
        if !self.is_spoilt.load(SeqCst) {
            self.noted.lock().dependencies.push(dependency);
        }
    }

    /// Its own and its dependencies' so far, with each file once. `None` where they can't be relied on.
    pub fn gather(self: &Arc<Self>) -> Option<Vec<Input>> {
        let (mut files, mut others) = (BTreeMap::new(), Vec::new());
        let (mut seen, mut next) = (HashSet::default(), vec![self.clone()]);
        while let Some(log) = next.pop() {
            let noted = log.noted.lock();
            if log.is_spoilt.load(SeqCst) {
                return None;
            }
            for input in &noted.inputs {
                match input {
                    Input::File(file) => {
                        files.entry(file.path.clone()).or_insert(file.clone()).merge(file)?
                    }
                    other if others.contains(other) => {}
                    other => others.push(other.clone()),
                }
            }
            next.extend(
                noted.dependencies.iter().filter(|it| seen.insert(Arc::as_ptr(it))).cloned(),
            );
        }
        Some(files.into_values().map(Input::File).chain(others).collect())
    }
}

fn is_missing(error: &io::Error) -> bool {
    error.kind() == ErrorKind::NotFound
}

stored_variants!(Input { 0 => File(file), 1 => Listing(listing), 2 => TextureQuality(halvings) });
stored_fields!(FileInput { path, exists, stated, content });
stored_fields!(ListingInput { folder, depth, names });
