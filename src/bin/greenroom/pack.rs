//! `greenroom pack`: a folder as one zip file.

use std::path::{Path, PathBuf};

use greenroom::BoxError;
use greenroom::tools::{PackError, PackSummary, PackWriter};
use serde_json::{Value, json};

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
    /// Compress pictures for the GPU, so that they load faster and take less video memory
    #[arg(long)]
    bake: bool,
    /// Don't bake the pictures in these files and folders, written as for --exclude. Repeatable
    #[arg(long, value_name = "GLOB", requires = "bake")]
    exact: Vec<String>,
}

pub fn run(arguments: &Arguments, output: Output) -> Verdict {
    let Arguments { folder, out, deflate, exclude, bake, exact } = arguments;
    let writer =
        exclude.iter().fold(PackWriter::new(folder), PackWriter::exclude).deflate(*deflate);
    let (for_script, for_person) = match bake {
        true => bake_with(writer, exact, out)?,
        false => describe(out, writer.write(out).map_err(explain)?),
    };
    output.print(&for_script, &for_person);
    Ok(true)
}

#[cfg(feature = "bake")]
fn bake_with(
    writer: PackWriter,
    exact: &[String],
    out: &Path,
) -> Result<(Value, String), BoxError> {
    let writer = exact.iter().fold(writer, PackWriter::exact);
    let summary = crate::bake::with_bar(&writer, out).map_err(explain)?;
    let (mut for_script, for_person) = describe(out, summary.pack);
    crate::bake::add_keys(&mut for_script, &summary);
    Ok((for_script, [for_person, crate::bake::table(&summary)].join("\n")))
}

#[cfg(not(feature = "bake"))]
fn bake_with(_: PackWriter, _: &[String], _: &Path) -> Result<(Value, String), BoxError> {
    let cause = "`--bake` needs the cargo feature `bake`, which this program was built without";
    Err(WrongCall(cause.into()).into())
}

fn describe(out: &Path, summary: PackSummary) -> (Value, String) {
    let (name, PackSummary { files, input_bytes, bytes, .. }) = (out.to_string_lossy(), summary);
    let for_script =
        json!({ "path": name, "files": files, "input_bytes": input_bytes, "bytes": bytes });
    let (files, before, after) = (count(files, "file"), size(input_bytes), size(bytes));
    (for_script, format!("{name}: {files} of {before}, packed into {after}"))
}

fn explain(error: PackError) -> BoxError {
    match error {
        PackError::Refused(cause) => WrongCall(cause).into(),
        other => other.into(),
    }
}
