use std::collections::VecDeque;

use glam::{Vec2, vec2};
use greenroom_loader::Throttle;

use super::{megabytes, region_map};
use crate::color::Color;
use crate::draw::{Anchor, Canvas, TextStyle};
use crate::input::Key;
use crate::rect::Rect;
use crate::scene::{Context, FrameTimes, PreloadStatus, RegionMap, Scene, SceneContext};

/// In millions of bytes a second.
const DISK_SPEEDS: [Option<f64>; 4] = [None, Some(10.0), Some(1.0), Some(0.2)];
const GRAPH_FRAMES: usize = 110;
/// The graph's full height, in milliseconds.
const GRAPH_TOP: f32 = 33.3;
const MOST_PRELOADS_SHOWN: usize = 5;
const WIDTH: f32 = 244.0;
const PADDING: f32 = 12.0;
const ROW: f32 = 17.0;
const GRAPH_HEIGHT: f32 = 34.0;
const MAP_HEIGHT: f32 = 132.0;
const ACCENT: Color = Color::hex(0x5fe3a1);

/// A panel for developers: what is resident, queued, preloading and held, a map of the regions in range,
/// and loading's share of each frame. F3 shows and hides it.
///
/// Add it with `scenes.add_detached(Overlay::new())`.
#[derive(Debug)]
pub struct Overlay {
    toggle: Key,
    disk: Option<(Key, Throttle)>,
    is_shown: bool,
    rows: Vec<(String, String)>,
    /// Of the set that has the most regions in range.
    map: Option<RegionMap>,
    frames: VecDeque<FrameTimes>,
}

impl Overlay {
    /// An overlay that starts shown.
    pub fn new() -> Self {
        Self {
            toggle: Key::F3,
            disk: None,
            is_shown: true,
            rows: Vec::new(),
            map: None,
            frames: VecDeque::new(),
        }
    }

    /// Starts hidden.
    #[must_use]
    pub fn hidden(self) -> Self {
        Self { is_shown: false, ..self }
    }

    /// Shows and hides it with another key.
    #[must_use]
    pub fn toggle_key(self, toggle: Key) -> Self {
        Self { toggle, ..self }
    }

    /// Lets `key` step a simulated disk through full speed, 10, 1 and 0.2 MB/s. Give the same
    /// throttle to the game's [`Throttled`](crate::loader::Throttled) source.
    #[must_use]
    pub fn disk_speed_key(self, key: Key, throttle: Throttle) -> Self {
        Self { disk: Some((key, throttle)), ..self }
    }

    fn list_rows(&self, cx: &SceneContext) -> Vec<(String, String)> {
        let (stats, scenes) = (cx.loader().stats(), cx.scenes());
        let resident = megabytes(stats.bytes_resident);
        let mut rows = vec![
            (
                "Resident".into(),
                format!("{} assets, {resident:.1} MB", stats.assets - stats.pending),
            ),
            ("Queued".into(), format!("{} assets", stats.pending)),
        ];
        if let Some(load) = scenes.load_status() {
            let state = format!("{:?}, {}%", load.phase, (load.progress * 100.0) as u32);
            rows.push((format!("Load {}", load.scene), state));
        }
        rows.extend(scenes.holds().into_iter().map(|label| ("Held".into(), label)));
        rows.extend(scenes.preloads().iter().take(MOST_PRELOADS_SHOWN).map(preload_row));
        for (state, name, _) in region_map::STATES {
            let regions = self.map.iter().flat_map(|map| &map.regions);
            let count = regions.filter(|(_, own)| *own == state).count();
            rows.extend((count > 0).then(|| (format!("Regions {name}"), count.to_string())));
        }
        if let Some((key, throttle)) = &self.disk {
            let speed =
                throttle.speed().map_or("full speed".into(), |speed| format!("{speed} MB/s"));
            rows.push((format!("Disk ({key:?})"), speed));
        }
        let sum =
            |part: fn(&FrameTimes) -> _| self.frames.iter().map(part).sum::<std::time::Duration>();
        let (loading, all) = (sum(|times| times.loading), sum(|times| times.frame));
        let mean = loading.as_secs_f32() * 1e3 / self.frames.len().max(1) as f32;
        let share = 100.0 * loading.as_secs_f32() / all.as_secs_f32().max(f32::EPSILON);
        rows.push(("Loading a frame".into(), format!("{mean:.2} ms, {share:.1}%")));
        rows
    }

    fn draw_graph(&self, canvas: &mut Canvas, area: Rect) {
        let width = area.size.x / GRAPH_FRAMES as f32;
        for (index, times) in self.frames.iter().enumerate() {
            for (time, color) in [(times.frame, Color::WHITE.alpha(0.07)), (times.loading, ACCENT)]
            {
                let height = (time.as_secs_f32() * 1e3 / GRAPH_TOP).min(1.0) * area.size.y;
                let x = area.min.x + index as f32 * width;
                canvas.rect(Rect::new(x, area.max().y - height, width, height), color);
            }
        }
    }
}

fn preload_row(preload: &PreloadStatus) -> (String, String) {
    let state = match preload {
        PreloadStatus { over_budget: true, .. } => "over budget".into(),
        PreloadStatus { is_done: true, failed: 0, .. } => "ready".into(),
        PreloadStatus { is_done: true, failed, .. } => format!("{failed} failed"),
        PreloadStatus { progress, .. } => format!("{}%", (progress * 100.0) as u32),
    };
    (format!("Preload {}", preload.scene), state)
}

impl Default for Overlay {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene for Overlay {
    fn update(&mut self, cx: &mut Context<Self>) {
        self.is_shown ^= cx.input().pressed(self.toggle);
        if let Some((_, throttle)) = self.disk.as_ref().filter(|(key, _)| cx.input().pressed(*key))
        {
            let present = DISK_SPEEDS.iter().position(|speed| *speed == throttle.speed());
            throttle
                .set_speed(DISK_SPEEDS[present.map_or(0, |index| (index + 1) % DISK_SPEEDS.len())]);
        }
        // The steps of one frame all see the same times.
        if self.frames.back() != Some(&cx.frame_times()) {
            self.frames.push_back(cx.frame_times());
            self.frames.drain(..self.frames.len().saturating_sub(GRAPH_FRAMES));
        }
        let maps = if self.is_shown { cx.scenes().region_maps() } else { Vec::new() };
        self.map = maps
            .into_iter()
            .filter(|map| !map.regions.is_empty())
            .max_by_key(|map| map.regions.len());
        self.rows = if self.is_shown { self.list_rows(cx) } else { Vec::new() };
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        if self.rows.is_empty() {
            return;
        }
        let map_height = if self.map.is_some() { MAP_HEIGHT + PADDING / 2.0 } else { 0.0 };
        let height = self.rows.len() as f32 * ROW + map_height + GRAPH_HEIGHT + 2.5 * PADDING;
        let panel = Rect::new(canvas.size().x - WIDTH - PADDING, PADDING, WIDTH, height);
        canvas.rect(panel, Color::hex(0x0a0e16).alpha(0.96)).rounded(8.0);
        let inner = panel.inset(PADDING);
        let style = TextStyle::new(12.0);
        for (index, (label, value)) in self.rows.iter().enumerate() {
            let start = inner.min + Vec2::Y * (index as f32 * ROW);
            canvas.text(label, start, style.color(Color::hex(0x9aa6b8)));
            canvas.text(value, start + Vec2::X * inner.size.x, style.anchor(Anchor::TopRight));
        }
        if let Some(map) = &self.map {
            let top = inner.max().y - GRAPH_HEIGHT - map_height;
            region_map::draw(map, canvas, Rect::new(inner.min.x, top, inner.size.x, MAP_HEIGHT));
        }
        let graph_size = vec2(inner.size.x, GRAPH_HEIGHT);
        self.draw_graph(canvas, Rect { min: inner.max() - graph_size, size: graph_size });
    }
}
