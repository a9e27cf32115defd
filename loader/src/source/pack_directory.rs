//! The list of a pack's entries, whether the pack is on a disk or on a server.

use std::fmt::Display;
use std::io::{self, Read, Seek};
use std::sync::OnceLock;

use foldhash::HashMap;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::near_misses::NearMisses;
use super::pack_index::{self, LARGEST_INDEX, PACK_INDEX};
use super::{is_listed, not_found};
use crate::{AssetPath, Stat};

pub(super) struct PackDirectory {
    /// What messages call the pack.
    name: String,
    entries: HashMap<AssetPath, Entry>,
    dependency_bytes: HashMap<AssetPath, u64>,
    /// The first name that is not UTF-8, as it reads in the code page of DOS.
    legacy_name: Option<String>,
    /// Made when the first file is missed.
    near_misses: OnceLock<NearMisses>,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// Its place in the archive's own list.
    pub index: usize,
    pub size: u64,
    pub checksum: u32,
    pub method: CompressionMethod,
    is_encrypted: bool,
}

impl PackDirectory {
    pub fn new(name: String, archive: &mut ZipArchive<impl Read + Seek>) -> io::Result<Self> {
        let (mut entries, mut legacy_name) = (HashMap::<AssetPath, _>::default(), None);
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index)?;
            let (own_name, size, checksum) = (entry.name()?, entry.size(), entry.crc32());
            if legacy_name.is_none() && str::from_utf8(entry.name_raw()).is_err() {
                legacy_name = Some(own_name.to_string());
            }
            match AssetPath::new(&own_name) {
                _ if entry.is_dir() => {}
                _ if entry.is_symlink() => log::warn!("{name}: {own_name:?} is a link; left out"),
                Ok(path) => {
                    if entries
                        .remove_entry(&path)
                        .is_some_and(|(old, _)| old.as_str() != path.as_str())
                    {
                        log::warn!(
                            "{name}: {path} is there in two Unicode compositions; the later counts"
                        );
                    }
                    let (method, is_encrypted) = (entry.compression(), entry.encrypted());
                    entries.insert(path, Entry { index, size, checksum, method, is_encrypted });
                }
                Err(error) => log::warn!("{name}: {own_name:?} is left out, because {error}"),
            }
        }
        let dependency_bytes = read_index(archive).unwrap_or_default();
        Ok(Self { name, entries, dependency_bytes, legacy_name, near_misses: OnceLock::new() })
    }

    pub fn entry(&self, path: &AssetPath) -> Option<&Entry> {
        self.entries.get(path)
    }

    /// Hidden ones too, in no order.
    pub fn paths(&self) -> impl Iterator<Item = &AssetPath> {
        self.entries.keys()
    }

    pub fn listed(&self, folder: &str, depth: usize) -> Vec<AssetPath> {
        self.paths().filter(|path| is_listed(path, folder, depth)).cloned().collect()
    }

    /// Without a version.
    pub fn stat(&self, path: &AssetPath, entry: &Entry) -> Stat {
        Stat::new(entry.size).with_dependency_bytes(self.dependency_bytes.get(path).copied())
    }

    pub fn check_readable(&self, entry: &Entry) -> io::Result<()> {
        let (name, method) = (&self.name, entry.method);
        if entry.is_encrypted {
            return Err(invalid(format!("it is encrypted in {name}; pack it with no password")));
        }
        if ![CompressionMethod::STORE, CompressionMethod::DEFLATE, CompressionMethod::DEFLATE64]
            .contains(&method)
        {
            let method = format!("{method} is not supported");
            return Err(invalid(format!(
                "its compression in {name}: {method}; store or deflate it"
            )));
        }
        Ok(())
    }

    pub fn damaged(&self, cause: &dyn Display) -> io::Error {
        invalid(format!("it is damaged in {}: {cause}", self.name))
    }

    pub fn not_found(&self, path: &AssetPath) -> io::Error {
        let place = format!(" in {}", self.name);
        let near = self.near_misses.get_or_init(|| NearMisses::among(self.paths()));
        let legacy_name = self.legacy_name.as_ref().filter(|_| !path.as_str().is_ascii());
        match (near.other_spelling(path), near.in_top_folder(path), legacy_name) {
            (None, Some(deeper), _) => not_found(&format!("{place}, though it has {deeper}"), None),
            (None, None, Some(name)) => {
                let hint =
                    format!("some of its names, such as {name}, are in an unknown code page");
                not_found(&format!("{place}; {hint}, so pack it again with names in UTF-8"), None)
            }
            (spelling, ..) => not_found(&place, spelling),
        }
    }
}

pub(super) fn no_archive(error: ZipError) -> io::Error {
    invalid(format!("it is no zip archive, or one that is cut short or damaged ({error})"))
}

fn read_index(archive: &mut ZipArchive<impl Read + Seek>) -> Option<HashMap<AssetPath, u64>> {
    let mut file = Vec::new();
    archive.by_name(PACK_INDEX).ok()?.take(LARGEST_INDEX).read_to_end(&mut file).ok()?;
    pack_index::read(&file)
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}
