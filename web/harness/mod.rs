//! Chromium and a web server under a program's control, for the browser's tests and benchmark.

#![allow(dead_code, reason = "each of those uses a part")]

mod browser;
mod host;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use browser::Browser;
pub use host::Host;

/// A folder that `scripts/web --bin NAME` has written, beneath `$GREENROOM_SITES`.
pub fn site(name: &str) -> PathBuf {
    let sites = std::env::var_os("GREENROOM_SITES");
    PathBuf::from(sites.expect("scripts/test-platforms and scripts/compare-web run this"))
        .join(name)
}

/// The paths of the files beneath `folder`, in order.
pub fn files_in(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| file.path().strip_prefix(folder).unwrap().to_str().unwrap().into()).collect()
}

/// Pictures are stored, and the rest is deflated.
pub fn write_pack(folder: &Path, pack: &Path) {
    use zip::CompressionMethod::{Deflated, Stored};
    let mut zip = zip::ZipWriter::new(std::fs::File::create(pack).unwrap());
    for path in files_in(folder) {
        let method = if path.ends_with(".png") { Stored } else { Deflated };
        let options = zip::write::SimpleFileOptions::default().compression_method(method);
        zip.start_file(&path, options).unwrap();
        zip.write_all(&std::fs::read(folder.join(path)).unwrap()).unwrap();
    }
    zip.finish().unwrap();
}
