//! The part of `greenroom check` that is about scripts.

use greenroom::Game;
use greenroom::loader::AnySource;
use greenroom::tools::Budget;

use super::printing_to_log;
use crate::check::{Findings, Problem};

/// Adds to what the check of a folder's or pack's files has found.
pub fn check(source: AnySource, budget: Budget, findings: &mut Findings) {
    let script_problem = |path: &str, error| Problem { check: "script", path: path.into(), error };
    let check = match printing_to_log().check(Game::new(source), budget) {
        Ok(check) => check,
        Err(error) => return findings.add_problem(script_problem("main.lua", error.to_string())),
    };
    for error in &check.errors {
        findings.add_problem(script_problem(error.file(), error.to_string()));
    }
    findings.add_scripts(&check.scripts, check.skipped);
    check.reports.iter().for_each(|report| findings.add_scene(report));
}
