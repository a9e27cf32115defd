//! One playing sound: the handle on the main thread, and the player on the audio thread.

use std::convert::Infallible;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

use kira::info::Info;
use kira::sound::{Sound, SoundData};
use kira::{Frame, interpolate_frame};
use parking_lot::Mutex;

use super::feed::Feed;

/// Seconds that a pause or a change of volume takes, which is too short to hear as a fade and long
/// enough not to click.
pub(super) const SMOOTHING: f32 = 0.01;

/// A sound that was started. Dropping this lets it play on.
#[derive(Debug, Clone)]
pub struct Voice(pub(super) Arc<Controls>);

/// How to play a sound. The default is once, as recorded, until its scene exits.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Play {
    pub(super) volume: f32,
    pub(super) speed: f32,
    pub(super) pan: f32,
    pub(super) fade_in: f32,
    pub(super) looping: bool,
    /// In seconds.
    loop_points: Option<[f64; 2]>,
    pub(super) unowned: bool,
}

#[derive(Debug)]
pub(super) struct Controls {
    pub volume: Level,
    pub paused: AtomicBool,
    /// Seconds to fade out in, or 0 while it isn't stopping.
    fade_out: Level,
    ended: AtomicBool,
    /// The feed of a sound that has ended. Freeing memory may block, so the audio thread leaves it here.
    /// It is only ever dropped from here, so a [`Voice`] is safe to use after a panic.
    spent: AssertUnwindSafe<Mutex<Option<Feed>>>,
}

/// A finite number that isn't negative, shared with the audio thread.
#[derive(Debug)]
pub(super) struct Level(AtomicU32);

pub(super) struct Player {
    /// `None` from the end on.
    feed: Option<Feed>,
    controls: Arc<Controls>,
    bus: Arc<Level>,
    play: Play,
    /// The frames around the position: one behind, the present one, and two ahead.
    window: [Option<Frame>; 4],
    position: f64,
    /// `None` before the first frame, which starts at full level to keep a sound's attack.
    level: Option<f32>,
    fade: f32,
}

impl Play {
    /// The default.
    pub const fn new() -> Self {
        Self {
            volume: 1.0,
            speed: 1.0,
            pan: 0.0,
            fade_in: 0.0,
            looping: false,
            loop_points: None,
            unowned: false,
        }
    }

    /// Multiplies the samples.
    pub fn volume(self, volume: f32) -> Self {
        Self { volume, ..self }
    }

    /// Changes speed and pitch together. It is kept between 1/16 and 16.
    pub fn speed(self, speed: f32) -> Self {
        Self { speed: if speed.is_nan() { 1.0 } else { speed.clamp(1.0 / 16.0, 16.0) }, ..self }
    }

    /// From -1, only left, to 1, only right.
    pub fn pan(self, pan: f32) -> Self {
        Self { pan: if pan.is_nan() { 0.0 } else { pan.clamp(-1.0, 1.0) }, ..self }
    }

    /// Rises from silence over `seconds`.
    pub fn fade_in(self, seconds: f32) -> Self {
        Self { fade_in: seconds, ..self }
    }

    /// Repeats without a gap until it is stopped. Music repeats the part that its file's
    /// [tags](greenroom_loader::SoundStream::loop_points) mark, if they do.
    pub fn looping(self) -> Self {
        Self { looping: true, ..self }
    }

    /// Plays from the beginning to `end`, and then repeats from `start`, whatever the file's tags say.
    /// Both are in seconds, and are met to the frame. An end past the sound's, such as infinity, is its
    /// end. Points that leave nothing between them repeat it all.
    pub fn looping_between(self, start: f64, end: f64) -> Self {
        Self { looping: true, loop_points: Some([start, end]), ..self }
    }

    pub(super) fn loop_frames(&self, sample_rate: u32) -> Option<Range<u64>> {
        let [start, end] = self.loop_points?.map(|at| (at * f64::from(sample_rate)).round() as u64);
        Some(if start < end { start..end } else { 0..u64::MAX })
    }

    /// Plays on when its scene pauses or exits, as the sound of a door should.
    pub fn unowned(self) -> Self {
        Self { unowned: true, ..self }
    }
}

impl Default for Play {
    fn default() -> Self {
        Self::new()
    }
}

impl Voice {
    /// Ends it.
    pub fn stop(&self) {
        self.fade_out(0.0);
    }

    /// Ends it gradually. A paused sound ends at once.
    pub fn fade_out(&self, seconds: f32) {
        self.0.fade_out.set(seconds.max(SMOOTHING));
    }

    /// Replaces the volume that it was started with.
    pub fn set_volume(&self, volume: f32) {
        self.0.volume.set(volume);
    }

    /// Whether it has neither ended nor been told to. A paused sound counts as playing.
    pub fn is_playing(&self) -> bool {
        !self.has_ended() && self.0.fade_out.get() == 0.0
    }

    /// Lets go of what it has played, so that the caller's claim on the samples is the last.
    pub(super) fn free_if_ended(&self) -> bool {
        let has_ended = self.has_ended();
        if has_ended {
            drop(self.0.spent.lock().take());
        }
        has_ended
    }

    fn has_ended(&self) -> bool {
        self.0.ended.load(Acquire)
    }
}

impl Level {
    pub fn new(value: f32) -> Self {
        let level = Self(0.into());
        level.set(value);
        level
    }

    pub fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    pub fn set(&self, value: f32) {
        self.0.store(if value > 0.0 { value.min(1e6).to_bits() } else { 0 }, Relaxed);
    }
}

impl Player {
    pub fn new(feed: Feed, play: Play, bus: Arc<Level>, paused: bool) -> (Self, Voice) {
        let controls = Arc::new(Controls {
            volume: Level::new(play.volume),
            paused: paused.into(),
            fade_out: Level::new(0.0),
            ended: false.into(),
            spent: AssertUnwindSafe(Mutex::default()),
        });
        let player = Self {
            feed: Some(feed),
            controls: controls.clone(),
            bus,
            play,
            window: [None; 4],
            position: 3.0,
            level: None,
            fade: if play.fade_in > 0.0 { 0.0 } else { 1.0 },
        };
        (player, Voice(controls))
    }

    /// Mixes into `out`, and returns whether there is more to come.
    fn fill(&mut self, out: &mut [Frame], dt: f64) -> bool {
        let Some(feed) = &mut self.feed else { return false };
        let paused = self.controls.paused.load(Relaxed);
        let fade_out = self.controls.fade_out.get();
        let wanted = if paused { 0.0 } else { self.controls.volume.get() * self.bus.get() };
        let fade_rate =
            if fade_out > 0.0 { -1.0 / fade_out } else { 1.0 / self.play.fade_in.max(1e-6) };
        let (left, right) = ((1.0 - self.play.pan).min(1.0), (1.0 + self.play.pan).min(1.0));
        if paused && self.level.is_none_or(|level| level == 0.0) {
            return fade_out == 0.0;
        }

        let (level, most_change) = (self.level.get_or_insert(wanted), dt as f32 / SMOOTHING);
        for frame in out {
            *level += (wanted - *level).clamp(-most_change, most_change);
            self.fade = (self.fade + fade_rate * dt as f32).min(1.0);
            if paused && *level == 0.0 {
                break;
            }
            while self.position >= 1.0 {
                self.position -= 1.0;
                self.window.rotate_left(1);
                self.window[3] = feed.next_frame();
            }
            if self.window[1].is_none() || self.fade < 0.0 {
                return false;
            }
            let [a, b, c, d] = self.window.map(|frame| frame.unwrap_or(Frame::ZERO));
            let sound = interpolate_frame(a, b, c, d, self.position as f32) * (*level * self.fade);
            *frame = Frame::new(sound.left * left, sound.right * right);
            self.position += f64::from(feed.sample_rate()) * f64::from(self.play.speed) * dt;
        }
        true
    }

    fn end(&mut self) {
        // Nobody else takes that lock before `ended` is set.
        if let Some(feed) = self.feed.take() {
            *self.controls.spent.lock() = Some(feed);
        }
        self.controls.ended.store(true, Release);
    }
}

impl Sound for Player {
    fn process(&mut self, out: &mut [Frame], dt: f64, _: &Info) {
        out.fill(Frame::ZERO);
        if !self.fill(out, dt) {
            self.end();
        }
    }

    fn finished(&self) -> bool {
        self.feed.is_none()
    }
}

impl SoundData for Player {
    type Error = Infallible;
    type Handle = ();

    fn into_sound(self) -> Result<(Box<dyn Sound>, ()), Infallible> {
        Ok((Box::new(self), ()))
    }
}

impl Drop for Player {
    /// This never runs on the audio thread: kira sends finished sounds back.
    fn drop(&mut self) {
        self.feed = None;
        self.end();
    }
}

#[cfg(test)]
mod test {
    use kira::info::MockInfoBuilder;

    use super::*;
    use crate::audio::feed::Chunk;

    #[test]
    fn the_audio_thread_frees_nothing_when_a_sound_ends() {
        let (decoder, chunks) = std::sync::mpsc::sync_channel(1);
        let (mut player, voice) =
            Player::new(Feed::of_chunks(chunks, false), Play::new(), Level::new(1.0).into(), false);
        let is_freed = || {
            let sent = decoder.try_send(Chunk::new(48_000));
            matches!(sent, Err(std::sync::mpsc::TrySendError::Disconnected(_)))
        };
        voice.stop();
        player.process(&mut [Frame::ZERO; 1024], 1.0 / 48_000.0, &MockInfoBuilder::new().build());
        assert!(player.finished() && !is_freed());
        assert!(voice.free_if_ended() && is_freed());
    }
}
