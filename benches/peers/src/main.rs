//! Times Greenroom's loader beside other ways to load the same files. See `scripts/compare`.

mod chart;
mod contestants;
mod decoders;
mod generate;
mod race;
mod sheets;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use contestants::Contestant;
use race::Race;

#[derive(Parser)]
enum Command {
    /// Writes the workloads `tiny`, `sheets` and `models` into a folder
    Generate { folder: PathBuf },
    /// Races every contestant over each folder, and prints a table
    Race {
        /// With a warm page cache. Where there is a FOLDER.zip, it is raced as the baked pack
        folders: Vec<PathBuf>,
        /// With the files dropped from the page cache before each run
        #[arg(long, value_name = "FOLDER")]
        cold: Vec<PathBuf>,
        /// The runs of each contestant
        #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..))]
        rounds: u32,
        /// Race only rayon, a load and a preload, beside this many threads that spin
        #[arg(long, value_name = "THREADS", default_value_t = 0, conflicts_with = "chart")]
        busy: usize,
        /// Where to draw the speed-ups, as SVG
        #[arg(long, value_name = "FILE")]
        chart: Option<PathBuf>,
    },
    /// Loads a folder once, and prints the result as JSON
    Run { contestant: Contestant, folder: PathBuf, scratch: PathBuf },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Generate { folder } => generate::workloads(&folder),
        Command::Run { contestant, folder, scratch } => {
            println!("{}", serde_json::to_string(&contestant.run(&folder, &scratch)?)?);
            Ok(())
        }
        Command::Race { folders, cold, rounds, busy, chart } => {
            let warm = folders.iter().map(|folder| (folder, false));
            let mut races = Vec::new();
            for (folder, is_cold) in warm.chain(cold.iter().map(|folder| (folder, true))) {
                println!("{}", races.push_mut(Race::run(folder, is_cold, rounds, busy)?));
            }
            chart.map_or(Ok(()), |file| chart::draw(&races, &file))
        }
    }
}
