//! The page's charts, as SVG. Their size follows the pixels, not the number of assets.

use std::time::Duration;

use html_escape::encode_text;

use crate::tools::Profile;
use crate::tools::units::{count, time};
use greenroom_loader::recording::{Interval, Slice, Step, Timeline, merged};

const LEFT: f64 = 70.0;
const WIDTH: f64 = 900.0;
const TOP: f64 = 20.0;
const TICKS: u32 = 5;
const THREAD_ROW: f64 = 28.0;
const COLUMN: f64 = 2.0;
const BAR_HEIGHT: f64 = 150.0;
/// Past this many assets in a waterfall, neighbours share a row.
const MOST_ROWS: usize = 120;
const TALLEST_WATERFALL: f64 = 360.0;
/// A row that is this tall has room for its asset's name.
const NAMED_ROW: f64 = 14.0;

/// The time axis that all charts share.
pub struct Axis {
    pub wall: Duration,
}

impl Axis {
    pub fn threads(&self, profile: &Profile) -> String {
        let mut body = String::new();
        for (thread, name) in profile.threads().iter().enumerate() {
            let y = TOP + thread as f64 * THREAD_ROW;
            body += &format!(r#"<text y="{}">{name}</text>"#, y + 17.0);
            let slices = profile.assets().iter().flat_map(|asset| &asset.slices);
            body +=
                &self.activity(slices.filter(|slice| slice.thread == thread), y + THREAD_ROW - 4.0);
        }
        self.chart(profile.threads().len() as f64 * THREAD_ROW, &body)
    }

    pub fn bar(&self, samples: &[(Duration, f32)]) -> String {
        let y = |fraction: f32| TOP + BAR_HEIGHT * f64::from(1.0 - fraction);
        let samples = [(Duration::ZERO, 0.0)].into_iter().chain(samples.iter().copied());
        let points = samples.chain([(self.wall, 1.0)]);
        let points: String =
            points.map(|(at, fraction)| format!("{:.1},{:.1} ", self.x(at), y(fraction))).collect();
        let (bottom, top) = (y(0.0), y(1.0));
        let body = format!(
            r#"<text y="{}">100%</text><text y="{bottom}">0%</text>
<path class="ideal" d="M{LEFT},{bottom}l{WIDTH},-{BAR_HEIGHT}"/><polyline points="{points}"/>"#,
            top + 10.0
        );
        self.chart(BAR_HEIGHT, &body)
    }

    pub fn waterfalls(&self, profile: &Profile) -> String {
        let of_thread = |(thread, name): (usize, &String)| {
            let own = profile.assets().iter().filter(|asset| asset.worker() == Some(thread));
            let mut own: Vec<_> = own.collect();
            own.sort_by_cached_key(|asset| asset.began());
            let heading = format!("<h3>{name}: {}</h3>", count(own.len(), "asset"));
            (!own.is_empty()).then(|| heading + &self.waterfall(&own))
        };
        profile.threads().iter().enumerate().filter_map(of_thread).collect()
    }

    fn waterfall(&self, assets: &[&Timeline]) -> String {
        let rows = assets.chunks(assets.len().div_ceil(MOST_ROWS));
        let height = (TALLEST_WATERFALL / rows.len() as f64).floor().min(NAMED_ROW + 2.0);
        let total = height * rows.len() as f64;
        let rows =
            rows.enumerate().map(|(index, row)| self.row(row, TOP + index as f64 * height, height));
        self.chart(total, &rows.collect::<String>())
    }

    fn row(&self, assets: &[&Timeline], y: f64, height: f64) -> String {
        let Some(costliest) = assets.iter().max_by_key(|asset| asset.cost()) else {
            return String::new();
        };
        let thickness = if height > 4.0 { height - 2.0 } else { height };
        let lives = assets.iter().map(|asset| asset.requested..asset.finished);
        let mut body = self.boxes("queued", lives, y, thickness);
        for step in [Step::Upload, Step::Read, Step::Decode] {
            let spans = assets.iter().flat_map(|asset| asset.spans_of(step));
            body += &self.boxes(step.name(), spans, y, thickness);
        }
        let name = encode_text(&costliest.path);
        if height >= NAMED_ROW {
            // On the side of its work that has more room.
            let (start, end) = (self.x(costliest.began()), self.x(costliest.finished));
            let is_after = LEFT + WIDTH - end > start - LEFT;
            let (x, anchor) = match (end - start > 0.7 * WIDTH, is_after) {
                (true, _) => (start + 4.0, "start"),
                (false, true) => (end + 5.0, "start"),
                (false, false) => (start - 5.0, "end"),
            };
            let y = y + 11.0;
            body += &format!(
                r#"<text class="name" x="{x:.1}" y="{y}" text-anchor="{anchor}">{name}</text>"#
            );
        }
        let others = match assets.len() - 1 {
            0 => String::new(),
            others => format!(", and {}", count(others, "cheaper asset")),
        };
        let (cost, queued) = (time(costliest.cost()), time(costliest.queued()));
        format!(
            r#"<g><title>{name}: {cost}, after {queued} queued{others}</title><rect x="{LEFT}" y="{y}" width="{WIDTH}" height="{height}"/>{body}</g>
"#
        )
    }

    /// At least a pixel wide each, so that none is lost.
    fn boxes(
        &self,
        class: &str,
        times: impl Iterator<Item = Interval>,
        y: f64,
        height: f64,
    ) -> String {
        let outline = |time: Interval| {
            let width = (self.x(time.end) - self.x(time.start)).max(1.0);
            format!("M{:.1},{y}h{width:.1}v{height}h-{width:.1}z", self.x(time.start))
        };
        let outlines: String =
            merged(times, self.wall.div_f64(WIDTH)).into_iter().map(outline).collect();
        if outlines.is_empty() {
            outlines
        } else {
            format!(r#"<path class="{class}" d="{outlines}"/>"#)
        }
    }

    /// Stacks each step's share of every column's time. Tiny slices would not show as boxes.
    fn activity<'a>(&self, slices: impl Iterator<Item = &'a Slice>, floor: f64) -> String {
        let mut shares = vec![[0.0; Step::ALL.len()]; (WIDTH / COLUMN) as usize + 1];
        for Slice { step, time, .. } in slices {
            let [start, end] = [time.start, time.end].map(|at| (self.x(at) - LEFT) / COLUMN);
            for (column, shares) in (start as u32..).zip(&mut shares[start as usize..=end as usize])
            {
                let left = f64::from(column);
                shares[*step as usize] += end.min(left + 1.0) - start.max(left);
            }
        }
        let tall = THREAD_ROW - 4.0;
        let path = |step: Step| {
            let outline = |(column, shares): (usize, &[f64; 4])| {
                let y = floor - tall * shares[..step as usize].iter().sum::<f64>();
                let (x, height) = (LEFT + column as f64 * COLUMN, tall * shares[step as usize]);
                (height >= 0.05).then(|| format!("M{x},{y:.1}v-{height:.1}h{COLUMN}v{height:.1}z"))
            };
            let outlines: String = shares.iter().enumerate().filter_map(outline).collect();
            format!(r#"<path class="{}" d="{outlines}"/>"#, step.name())
        };
        Step::ALL.map(path).concat()
    }

    fn chart(&self, height: f64, body: &str) -> String {
        let tick = |index: u32| {
            let at = self.wall * index / TICKS;
            let (x, label) = (self.x(at), time(at));
            format!(
                r#"<path class="grid" d="M{x:.1},{TOP}v{height}"/><text class="tick" x="{x:.1}" y="12">{label}</text>"#
            )
        };
        let (ticks, size) = ((0..=TICKS).map(tick).collect::<String>(), TOP + height + 4.0);
        format!(
            r#"<svg viewBox="0 0 {} {size}" role="img">{ticks}{body}</svg>"#,
            LEFT + WIDTH + 30.0
        )
    }

    fn x(&self, at: Duration) -> f64 {
        LEFT + WIDTH * at.div_duration_f64(self.wall).min(1.0)
    }
}
