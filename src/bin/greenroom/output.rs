//! Standard output, for a person or for a script, and the files that a command writes.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use atomic_write_file::AtomicWriteFile;
use greenroom::{BoxError, LoadOutcome, LoadReport};
use serde_json::{Value, json};

use crate::WrongCall;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn print(self, for_script: &Value, for_person: &str) {
        let line = if self.json { &for_script.to_string() } else { for_person };
        match writeln!(std::io::stdout(), "{line}") {
            // The reader has had enough, as `head` does. The exit status still counts.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                eprintln!("error: the output can't be written: {error}");
                std::process::exit(1);
            }
            _ => {}
        }
    }

    pub fn print_load(self, report: &LoadReport) {
        let outcome = match report.outcome {
            LoadOutcome::Loaded => "loaded",
            LoadOutcome::TimedOut => "timed_out",
            LoadOutcome::Cancelled => "cancelled",
            LoadOutcome::Superseded => "superseded",
            _ => "abandoned",
        };
        let failed = report
            .failures
            .iter()
            .map(|error| json!({ "path": error.path(), "error": error.to_string() }));
        let progress =
            report.history.iter().map(|(time, fraction)| json!([time.as_secs_f64(), fraction]));
        let for_script = json!({
            "scene": report.scene,
            "assets": report.assets.total,
            "seconds": report.time.as_secs_f64(),
            "outcome": outcome,
            "failed": failed.collect::<Value>(),
            "preloaded": report.preloaded,
            "frames": report.frames,
            "progress": progress.collect::<Value>(),
            "resident_bytes": report.assets.bytes_resident,
        });
        let remark = match report.failures.len() {
            0 if report.preloaded => "  preloaded".into(),
            0 => String::new(),
            failed => format!("  {failed} failed"),
        };
        let for_person = format!(
            "{:<10} {:<10} {:>5} assets {:>9} {:>7.2} s {:>5} frames{remark}",
            report.scene,
            outcome.replace('_', " "),
            report.assets.total,
            size(report.assets.bytes_resident),
            report.time.as_secs_f64(),
            report.frames,
        );
        self.print(&for_script, &for_person);
    }
}

/// A file that appears whole or not at all. An earlier one stays until then.
pub struct OutputFile {
    path: PathBuf,
    file: AtomicWriteFile,
}

impl OutputFile {
    pub fn open(path: &Path) -> Result<Self, WrongCall> {
        let wrong =
            |cause: &str| WrongCall(format!("{} can't be written: {cause}", path.display()));
        if path.metadata().is_ok_and(|there| !there.is_file()) {
            return Err(wrong("it is there, and is no plain file"));
        }
        let file = AtomicWriteFile::open(path).map_err(|error| wrong(&error.to_string()))?;
        Ok(Self { path: path.into(), file })
    }

    pub fn write<R>(
        self,
        write: impl FnOnce(&mut BufWriter<&File>) -> Result<R, BoxError>,
    ) -> Result<R, BoxError> {
        let Self { path, file } = self;
        let write_and_commit = || -> Result<R, BoxError> {
            let mut buffered = BufWriter::new(file.as_file());
            let result = write(&mut buffered)?;
            buffered.flush()?;
            drop(buffered);
            file.commit()?;
            Ok(result)
        };
        Ok(write_and_commit()
            .map_err(|error| format!("{} was not written: {error}", path.display()))?)
    }
}

pub fn time(time: Duration) -> String {
    match time.as_micros() {
        0 => "0".into(),
        micros @ ..1_000 => format!("{micros} µs"),
        micros @ 1_000..1_000_000 => format!("{:.1} ms", micros as f64 / 1e3),
        _ => format!("{:.2} s", time.as_secs_f64()),
    }
}

pub fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
