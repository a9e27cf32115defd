//! Standard output, for a person or for a script.

use std::io::{ErrorKind, Write};

pub use greenroom::tools::for_cli::{count, size, time};
use greenroom::{LoadKind, LoadReport};
use serde_json::Value;

use crate::load_json::load_json;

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
        let (outcome, kind) = (report.outcome.name(), report.kind.name());
        let remark = match report.failures.len() {
            0 if report.kind != LoadKind::Scene => format!("  {kind}"),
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
        self.print(&load_json(report), &for_person);
    }
}
