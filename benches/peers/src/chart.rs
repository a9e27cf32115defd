//! A bar for each contestant's time, in a panel for each workload.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::contestants::Contestant;
use crate::race::Race;

const COLUMNS: usize = 2;
const PANEL: (u32, u32) = (430, 205);
const ROW: i32 = 20;
const BARS_START: i32 = 135;
const LONGEST_BAR: f64 = 190.0;

pub fn draw(races: &[Race], file: &Path) -> Result<()> {
    let rows = races.len().div_ceil(COLUMNS);
    let size = (PANEL.0 * COLUMNS as u32, PANEL.1 * rows as u32);
    let page = SVGBackend::new(file, size).into_drawing_area();
    page.fill(&WHITE)?;
    let font = |size: i32, side| {
        TextStyle::from(("sans-serif", size).into_font()).pos(Pos::new(side, VPos::Center))
    };
    for (race, panel) in races.iter().zip(page.split_evenly((rows, COLUMNS))) {
        panel.draw_text(&race.name, &font(19, HPos::Left), (BARS_START, 18))?;
        let slowest = race.standings.iter().map(|standing| standing.seconds).fold(0.0, f64::max);
        for (standing, y) in race.standings.iter().zip((2..).map(|row| row * ROW)) {
            let colour = match standing.contestant {
                Contestant::Greenroom => RGBColor(27, 120, 80),
                Contestant::GreenroomBaked => RGBColor(40, 110, 180),
                Contestant::GreenroomCached => RGBColor(95, 190, 130),
                _ => RGBColor(170, 175, 182),
            };
            let end = BARS_START + (standing.seconds / slowest * LONGEST_BAR).ceil() as i32;
            panel.draw(&Rectangle::new([(BARS_START, y - 7), (end, y + 7)], colour.filled()))?;
            let mut figure = format!("{:.0} ms", standing.seconds * 1e3);
            if !standing.contestant.is_peer() {
                figure += &format!(", {:.1}×", race.speed_up(standing));
            }
            let label = standing.contestant.label();
            panel.draw_text(label, &font(15, HPos::Right), (BARS_START - 8, y))?;
            panel.draw_text(&figure, &font(15, HPos::Left), (end + 6, y))?;
        }
    }
    Ok(page.present()?)
}
