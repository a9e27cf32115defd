//! `greenroom pack`: a folder as one zip file.

use std::path::PathBuf;

use greenroom::BoxError;
use greenroom::tools::{PackError, PackSummary, PackWriter};
use serde_json::json;

use crate::output::{Output, count, size};
use crate::{Verdict, WrongCall};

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
    /// Leave out files and folders: '*.psd' by name at any depth, 'art/src' from the folder. Repeatable
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    let Arguments { folder, out, deflate, exclude } = arguments;
    let writer =
        exclude.iter().fold(PackWriter::new(folder), PackWriter::exclude).deflate(*deflate);
    let PackSummary { files, input_bytes, bytes, .. } =
        writer.write(out).map_err(|error| match error {
            PackError::Refused(cause) => WrongCall(cause).into(),
            other => BoxError::from(other),
        })?;
    let name = out.to_string_lossy();
    let for_script =
        json!({ "path": name, "files": files, "input_bytes": input_bytes, "bytes": bytes });
    let (files, before, after) = (count(files, "file"), size(input_bytes), size(bytes));
    output.print(&for_script, &format!("{name}: {files} of {before}, packed into {after}"));
    Ok(true)
}
