//! Writes a zip into which nothing goes but its entries' names and contents.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use greenroom_loader::{AssetPath, BoxError};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

/// From here on an entry needs zip64, with room for data that deflating makes larger.
const LARGE_FILE: u64 = 0xF000_0000;

pub(super) struct ZipFile<W: Write + Seek> {
    zip: ZipWriter<W>,
    deflates: bool,
}

impl<W: Write + Seek> ZipFile<W> {
    pub fn new(out: W, deflates: bool) -> Self {
        Self { zip: ZipWriter::new(out), deflates }
    }

    /// Gives the file's size.
    pub fn add_file(&mut self, folder: &Path, path: &AssetPath) -> Result<u64, BoxError> {
        let opened =
            File::open(folder.join(path.as_str())).and_then(|file| Ok((file.metadata()?, file)));
        let (metadata, file) = opened.map_err(|error| format!("adding {path}: {error}"))?;
        self.add(path.as_str(), file, metadata.len(), self.deflates)
    }

    #[cfg(feature = "bake")]
    pub fn add_bytes(
        &mut self,
        name: &str,
        bytes: &[u8],
        may_deflate: bool,
    ) -> Result<u64, BoxError> {
        self.add(name, bytes, bytes.len() as u64, self.deflates && may_deflate)
    }

    #[cfg(feature = "bake")]
    pub fn add_deflated(&mut self, name: &str, bytes: &[u8]) -> Result<(), BoxError> {
        self.add(name, bytes, bytes.len() as u64, true).map(drop)
    }

    pub fn finish(self) -> Result<(), BoxError> {
        Ok(self.zip.finish().map(drop)?)
    }

    fn add(
        &mut self,
        name: &str,
        mut content: impl Read,
        size: u64,
        deflates: bool,
    ) -> Result<u64, BoxError> {
        let method = if deflates { CompressionMethod::DEFLATE } else { CompressionMethod::STORE };
        let options = SimpleFileOptions::default()
            .compression_method(method)
            .last_modified_time(DateTime::default())
            .system(System::Unix)
            .unix_permissions(0o644)
            .large_file(size >= LARGE_FILE);
        let mut add = || -> Result<u64, BoxError> {
            self.zip.start_file(name, options)?;
            Ok(io::copy(&mut content, &mut self.zip)?)
        };
        Ok(add().map_err(|error| format!("adding {name}: {error}"))?)
    }
}
