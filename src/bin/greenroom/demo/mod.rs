use crate::{Verdict, output::Output};
#[derive(clap::Args, Default)]
pub struct Arguments {}
pub fn run(_: &Arguments, _: Output) -> Verdict {
    Ok(true)
}
