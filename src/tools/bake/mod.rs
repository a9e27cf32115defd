//! Turns a pack's pictures into BC7 in KTX2.
//!
//! | File | Job |
//! |---|---|
//! | `survey`, `usage` | How the game loads each picture, and which files belong together |
//! | `picture`, `content`, `deviation` | Whether to bake one |
//! | `bc7`, `alpha_block`, `ktx2` | Its new bytes |
//! | `model` | The pictures inside a glTF |
//! | `record` | Taking over what the earlier pack has |

mod alpha_block;
mod bc7;
mod content;
mod deviation;
mod ktx2;
mod model;
mod picture;
mod record;
mod summary;
mod survey;
mod usage;

use std::collections::{BTreeMap, HashMap};
use std::io::{Seek, Write};
use std::path::Path;

use greenroom_loader::baking::{PACK_INDEX, write_pack_index};
use greenroom_loader::{AssetPath, BoxError, Bytes, FileKind};
use parking_lot::Mutex;
use rayon::prelude::*;

pub use deviation::Deviation;
use model::ModelFile;
use record::{EarlierPack, FileRecord, Record};
pub use summary::{BakeSummary, BakedPicture, KeepReason};
pub(super) use survey::Survey;
use usage::Usage;

use super::globs::Globs;
use super::zip_file::ZipFile;

/// So many files for each thread are baked before any is written, which bounds the memory.
const FILES_AHEAD: usize = 8;

/// What has to be done to one file.
#[derive(Debug)]
enum Plan {
    Picture(Usage),
    /// By the numbers of the pictures inside it.
    Model(BTreeMap<usize, Usage>),
}

struct BakedFile {
    key: String,
    /// `None` where it stays as it is.
    bytes: Option<Vec<u8>>,
    pictures: Vec<(Option<usize>, BakedPicture)>,
    is_reused: bool,
}

/// A folder's files, in the pack's order.
pub(super) struct Baker<'a> {
    folder: &'a Path,
    /// One without a plan is copied.
    files: Vec<(AssetPath, Option<Plan>)>,
    survey: Survey,
}

/// What [`Baker::write`] has done.
#[derive(Default)]
pub(super) struct Totals {
    pub input_bytes: u64,
    pub pictures: Vec<(String, BakedPicture)>,
    pub reused: usize,
}

impl<'a> Baker<'a> {
    pub fn new(
        folder: &'a Path,
        mut paths: Vec<AssetPath>,
        mut survey: Survey,
        exact: &Globs,
    ) -> Self {
        survey.add_folder(folder, &paths);
        survey.sort_by_level(&mut paths);
        let mut inside = survey.usages_inside();
        let plan = |path: AssetPath| {
            let is_exact = exact.matches_or_is_under(path.as_str());
            let named = if is_exact { Usage::kept(KeepReason::Exact) } else { Usage::default() };
            let usage = survey.usage(&path);
            let is_picture =
                FileKind::of_path(&path) == Some(FileKind::Image) || usage.is_srgb().is_some();
            let plan = match inside.remove(&path) {
                Some(usages) => Plan::Model(
                    usages.into_iter().map(|(n, it)| (n, it.and(named).and(usage))).collect(),
                ),
                None if is_picture => Plan::Picture(usage.and(named)),
                None => return (path, None),
            };
            (path, Some(plan))
        };
        let files = paths.into_iter().map(plan).collect();
        Self { folder, files, survey }
    }

    /// `earlier` is where the pack that this replaces may be.
    pub fn write(
        &self,
        zip: &mut ZipFile<impl Write + Seek>,
        earlier: &Path,
        progress: &(dyn Fn(f32) + Sync),
    ) -> Result<Totals, BoxError> {
        let (earlier, mut record) = (EarlierPack::open(earlier), Record::new());
        let size =
            |path: &AssetPath| self.folder.join(path.as_str()).metadata().map_or(0, |it| it.len());
        let mut sizes = HashMap::from_iter(self.files.iter().map(|(path, _)| (path, size(path))));
        let mut totals = Totals { input_bytes: sizes.values().sum(), ..Totals::default() };
        let to_bake = self.files.iter().filter(|(_, plan)| plan.is_some());
        let (whole, done) = (to_bake.map(|(path, _)| sizes[path]).sum::<u64>(), Mutex::new(0));

        for files in self.files.chunks(FILES_AHEAD * rayon::current_num_threads()) {
            let baked = files.par_iter().with_max_len(1).map(|(path, plan)| {
                let Some(plan) = plan else { return Ok(None) };
                let baked = self.bake(path, plan, earlier.as_ref());
                // The lock keeps the fractions in order.
                let mut done = done.lock();
                *done += sizes[path];
                progress(*done as f32 / whole.max(1) as f32);
                baked.map(Some).map_err(|error| format!("baking {path}: {error}"))
            });
            for ((path, _), baked) in files.iter().zip(baked.collect::<Result<Vec<_>, _>>()?) {
                let packed_bytes = match baked.as_ref().and_then(|baked| baked.bytes.as_ref()) {
                    Some(bytes) => {
                        zip.add_bytes(path.as_str(), bytes, !bytes.starts_with(&::ktx2::MAGIC))?
                    }
                    None => zip.add_file(self.folder, path)?,
                };
                sizes.insert(path, packed_bytes);
                if let Some(baked) = baked {
                    totals.add(path, &baked);
                    let entry = baked.bytes.map(|bytes| (path.to_string(), record::hash(&bytes)));
                    record.insert(baked.key, FileRecord { entry, pictures: baked.pictures });
                }
            }
        }
        zip.add_deflated(record::PATH, &serde_json::to_vec(&record)?)?;
        zip.add_deflated(PACK_INDEX, &write_pack_index(&self.survey.dependency_bytes(&sizes)))?;
        totals.pictures.sort_by(|a, b| a.0.cmp(&b.0));
        progress(1.0);
        Ok(totals)
    }

    fn bake(
        &self,
        path: &AssetPath,
        plan: &Plan,
        earlier: Option<&EarlierPack>,
    ) -> Result<BakedFile, BoxError> {
        let file = Bytes::from(std::fs::read(self.folder.join(path.as_str()))?);
        let key = record::key(&file, plan);
        if let Some((bytes, record)) = earlier.and_then(|earlier| earlier.find(&key)) {
            return Ok(BakedFile {
                key,
                bytes,
                pictures: record.pictures.clone(),
                is_reused: true,
            });
        }
        let mut baked = BakedFile { key, bytes: None, pictures: Vec::new(), is_reused: false };
        match plan {
            Plan::Picture(usage) => {
                let (bytes, outcome) = picture::bake(&file, *usage)?;
                (baked.bytes, baked.pictures) = (bytes, vec![(None, outcome)]);
            }
            Plan::Model(usages) => {
                let (model, mut replaced) = (ModelFile::parse(&file), BTreeMap::new());
                let picture_file = |number| match &model {
                    Ok(model) => {
                        model.picture(number).ok_or("its bytes are not the model's alone".into())
                    }
                    Err(error) => Err(format!("its model can't be rewritten: {error}")),
                };
                let bake = |(number, usage): (&usize, &Usage)| match picture_file(*number) {
                    Ok(file) => picture::bake(&file, *usage),
                    Err(cause) => Ok((None, BakedPicture::unreadable(cause))),
                };
                let results = usages.par_iter().map(bake).collect::<Result<Vec<_>, _>>()?;
                for (number, (bytes, outcome)) in usages.keys().zip(results) {
                    replaced.extend(bytes.map(|bytes| (*number, bytes)));
                    baked.pictures.push((Some(*number), outcome));
                }
                baked.bytes =
                    (!replaced.is_empty()).then(|| model?.with_pictures(replaced)).transpose()?;
            }
        }
        Ok(baked)
    }
}

impl Totals {
    fn add(&mut self, path: &AssetPath, file: &BakedFile) {
        for (number, picture) in &file.pictures {
            let path = number.map_or(path.to_string(), |number| format!("{path}#image{number}"));
            if let Some(cause) = &picture.cause {
                log::warn!("{path}: {cause}; so it is packed as it is");
            }
            self.pictures.push((path, picture.clone()));
            self.reused += usize::from(file.is_reused);
        }
    }
}
