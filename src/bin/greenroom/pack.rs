//! `greenroom pack`: a folder as one zip file.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use greenroom::BoxError;
use greenroom::loader::AssetPath;
use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use crate::files::{is_pack, visible_files};
use crate::output::{Output, OutputFile, count, size};
use crate::{Verdict, WrongCall};

/// From here on an entry needs zip64, with room for data that deflating makes larger.
const LARGE_FILE: u64 = 0xF000_0000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Every file in it is packed, except hidden ones
    folder: PathBuf,
    /// The pack to write. It appears whole, or not at all
    #[arg(value_name = "OUT.zip")]
    out: PathBuf,
    /// Compress the files, for a smaller pack that loads more slowly
    #[arg(long)]
    deflate: bool,
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    let Arguments { folder, out, deflate } = arguments;
    let wrong = |cause: &str| WrongCall(format!("{}: {cause}", folder.display()));
    if !folder.metadata().map_err(|error| wrong(&error.to_string()))?.is_dir() {
        return Err(wrong("it is not a folder").into());
    }
    if out.metadata().is_ok_and(|there| there.len() > 0) && !is_pack(out) {
        return Err(
            WrongCall(format!("{} is there, and is no pack to replace", out.display())).into()
        );
    }
    let mut paths: Vec<_> = visible_files(folder, folder).collect::<Result<_, _>>()?;
    // An earlier pack may lie in the folder itself.
    if let Ok(earlier) = out.canonicalize() {
        paths.retain(|path| folder.join(path.as_str()).canonicalize().is_ok_and(|p| p != earlier));
    }
    if paths.is_empty() {
        return Err(wrong("it has no files").into());
    }
    paths.sort();

    let method = if *deflate { CompressionMethod::DEFLATE } else { CompressionMethod::STORE };
    let input_bytes = OutputFile::open(out)?.write(|file| write(file, folder, &paths, method))?;
    let bytes = out.metadata()?.len();
    let name = out.to_string_lossy();
    let for_script =
        json!({ "path": name, "files": paths.len(), "input_bytes": input_bytes, "bytes": bytes });
    let (files, before, after) = (count(paths.len(), "file"), size(input_bytes), size(bytes));
    output.print(&for_script, &format!("{name}: {files} of {before}, packed into {after}"));
    Ok(true)
}

/// Gives the size of the files. Nothing but their names and contents goes in.
fn write(
    out: &mut BufWriter<&File>,
    folder: &Path,
    paths: &[AssetPath],
    method: CompressionMethod,
) -> Result<u64, BoxError> {
    let options = SimpleFileOptions::default()
        .compression_method(method)
        .last_modified_time(DateTime::default())
        .system(System::Unix)
        .unix_permissions(0o644);
    let (mut zip, mut total) = (ZipWriter::new(out), 0);
    for path in paths {
        let mut add = || -> Result<u64, BoxError> {
            let mut file = File::open(folder.join(path.as_str()))?;
            zip.start_file(path, options.large_file(file.metadata()?.len() >= LARGE_FILE))?;
            Ok(io::copy(&mut file, &mut zip)?)
        };
        total += add().map_err(|error| format!("adding {path}: {error}"))?;
    }
    zip.finish()?;
    Ok(total)
}
