use glam::{Vec2, vec2};

use super::{megabytes, perceived_alpha};
use crate::color::Color;
use crate::draw::{Anchor, Canvas, TextStyle};
use crate::loading::{Hold, Phase};
use crate::rect::Rect;
use crate::scene::{Context, Easing, LoadReport, LoadStatus, Scene};

const FADE_SECONDS: f32 = 0.25;
const SHADE: Color = Color::hex(0x070a10);
const FAINT: Color = Color::hex(0x9aa6b8);
const WARNING: Color = Color::hex(0xffb86b);
/// The estimate is held this long, so that it can be read.
const ESTIMATE_SECONDS: f32 = 0.5;
/// Earlier estimates are mostly noise.
const FIRST_ESTIMATE_SECONDS: f32 = 0.4;

/// The built-in loading screen: a bar, a percentage and the time left, over the dimmed old stack.
/// For a download it has the megabytes and the speed, or says that it waits for the connection.
/// It fades in, and fades out while the new stack starts.
///
/// To change its look, register your own copy and make that the
/// [screen](crate::LoadSettings::screen).
#[derive(Debug)]
pub struct LoadingScreen {
    title: String,
    accent: Color,
    status: Option<LoadStatus>,
    visibility: f32,
    fade_out: Option<Hold>,
    time_left: Option<f32>,
    /// Of the download, in bytes a second.
    speed: Option<f64>,
    since_estimate: f32,
    age: f32,
}

impl LoadingScreen {
    /// The default look.
    pub fn new() -> Self {
        Self {
            title: "Loading".into(),
            accent: Color::hex(0x5fe3a1),
            status: None,
            visibility: 0.0,
            fade_out: None,
            time_left: None,
            speed: None,
            since_estimate: 0.0,
            age: 0.0,
        }
    }

    /// Replaces the word "Loading".
    #[must_use]
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Sets the bar's colour.
    #[must_use]
    pub fn accent(self, accent: Color) -> Self {
        Self { accent, ..self }
    }

    fn update_estimate(&mut self, status: &LoadStatus, dt: f32) {
        self.since_estimate += dt;
        if status.phase == Phase::Holding || status.elapsed.as_secs_f32() < FIRST_ESTIMATE_SECONDS {
            (self.time_left, self.speed) = (None, None);
        } else if self.time_left.is_none() || self.since_estimate >= ESTIMATE_SECONDS {
            self.speed = status.assets.download_speed;
            self.time_left = status.assets.time_left.map(|left| left.as_secs_f32());
            self.since_estimate = 0.0;
        }
    }

    fn draw_bar(&self, canvas: &mut Canvas, track: Rect, filled: f32) {
        let thickness = track.size.y;
        canvas.rect(track, Color::WHITE.alpha(0.05)).rounded(thickness);
        let bar = Rect { size: vec2((track.size.x * filled).max(thickness), thickness), ..track };
        canvas.rect(bar, self.accent.alpha(0.12)).rounded(thickness).soft(thickness * 5.0);
        canvas.rect(bar, self.accent).rounded(thickness);
    }

    /// They move while the bar stands still, so a stall doesn't look like a crash.
    fn draw_dots(&self, canvas: &mut Canvas, first: Vec2, unit: f32) {
        for dot in [0.0, 1.0, 2.0] {
            let glow = 0.5 + 0.5 * (self.age * 5.0 - dot * 0.9).sin();
            let color = self.accent.alpha(0.08 + 0.92 * glow * glow);
            canvas.circle(first + vec2(dot * 10.0 * unit, 0.0), 2.4 * unit, color);
        }
    }
}

impl Default for LoadingScreen {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene for LoadingScreen {
    fn enter(&mut self, cx: &mut Context<Self>) {
        (self.status, self.visibility, self.time_left) = (cx.scenes().load_status(), 0.0, None);
        self.speed = None;
    }

    fn exit(&mut self, _: &mut Context<Self>) {
        self.fade_out = None;
    }

    fn scene_loaded(&mut self, cx: &mut Context<Self>, _: &LoadReport) {
        self.fade_out = cx.scenes().hold_running("the loading screen is fading out");
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        let Some(status) = cx.scenes().load_status() else { return };
        // A screen that has barely shown goes at once, without waiting for its bar.
        let is_full = status.eased > 0.97 || self.visibility < 0.5;
        let is_leaving =
            status.phase == Phase::Holding && is_full && cx.scenes().holds().len() <= 1;
        let change = if is_leaving { -cx.dt() } else { cx.dt() } / FADE_SECONDS;
        self.visibility = (self.visibility + change).clamp(0.0, 1.0);
        if is_leaving && self.visibility == 0.0 {
            self.fade_out = None;
        }
        self.update_estimate(&status, cx.dt());
        (self.status, self.age) = (Some(status), cx.age());
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let Some(status) = &self.status else { return };
        let (size, shown) = (canvas.size(), Easing::InOutSine.at(self.visibility));
        let [top, bottom] = [0.5, 0.9].map(|share| SHADE.alpha(perceived_alpha(share * shown)));
        canvas.rect(Rect::of_size(size).inset(-1.0), top).gradient(bottom);

        canvas.set_opacity(shown.powi(3));
        let unit = (size / vec2(640.0, 540.0)).min_element();
        let width = (size.x - 96.0 * unit).min(720.0 * unit);
        let track = Rect::around(vec2(size.x / 2.0, size.y - 84.0 * unit), vec2(width, 6.0 * unit));
        self.draw_bar(canvas, track, status.eased);

        let (above, below) = (track.min.y - 12.0 * unit, track.max().y + 12.0 * unit);
        let large = TextStyle::new(28.0 * unit);
        let title =
            canvas.text(&self.title, vec2(track.min.x, above), large.anchor(Anchor::BottomLeft));
        if status.phase != Phase::Holding {
            self.draw_dots(canvas, title.max() + vec2(10.0, -10.0) * unit, unit);
        }
        let percent = format!("{}%", (status.eased * 100.0) as u32);
        canvas.text(&percent, vec2(track.max().x, above), large.anchor(Anchor::BottomRight));

        let small = TextStyle::new(14.0 * unit).color(FAINT);
        let counts = canvas.text(&counts(status, self.speed), vec2(track.min.x, below), small);
        if status.assets.failed > 0 {
            let failed = format!("  ·  {} failed", status.assets.failed);
            canvas.text(&failed, vec2(counts.max().x, below), small.color(WARNING));
        }
        let (corner, right) = (vec2(track.max().x, below), small.anchor(Anchor::TopRight));
        if status.assets.waits_for_connection {
            canvas.text("waiting for the connection", corner, right.color(WARNING));
        } else if let Some(seconds) = self.time_left {
            canvas.text(&time_left(seconds), corner, right);
        }
    }
}

fn counts(LoadStatus { assets, .. }: &LoadStatus, speed: Option<f64>) -> String {
    let (done, total, what) = match assets.bytes_downloaded + assets.bytes_to_download {
        0 => (assets.bytes_read, assets.bytes_total, ""),
        total => (assets.bytes_downloaded, total, " downloaded"),
    };
    let (done, total) = (megabytes(done), megabytes(total));
    let sizes =
        if total < 0.1 { String::new() } else { format!("  ·  {done:.1} of {total:.1} MB{what}") };
    let speed = match speed.filter(|_| !assets.waits_for_connection) {
        Some(speed @ 1e6..) => format!("  ·  {:.1} MB/s", speed / 1e6),
        Some(speed) => format!("  ·  {:.0} kB/s", speed / 1e3),
        None => String::new(),
    };
    format!("{} of {} assets{sizes}{speed}", assets.finished, assets.total)
}

fn time_left(seconds: f32) -> String {
    match seconds.ceil() {
        ..=1.0 => "almost there".into(),
        ..90.0 => format!("about {} seconds left", seconds.ceil()),
        _ => format!("about {} minutes left", (seconds / 60.0).round().max(2.0)),
    }
}
