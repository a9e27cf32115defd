//! Keeps the mix connected to a device that comes and goes. It knows no clock, and no sound library.

#[cfg(test)]
mod test;

use std::time::Duration;

const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// A headset that goes to sleep may just stop asking for sound, with no error.
const LONGEST_SILENCE: Duration = Duration::from_secs(2);

/// The system's side.
pub(super) trait Speakers {
    /// It plays until it is dropped.
    type Stream;

    fn open(&mut self) -> Result<Self::Stream, String>;

    fn health(&mut self, stream: &Self::Stream) -> Health;

    /// Mixes this much sound for nobody, so that voices end and the music keeps its time.
    fn discard(&mut self, time: Duration);
}

/// Of a stream, since it was last asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Health {
    Playing,
    Idle,
    Failed,
}

pub(super) struct Connection<S: Speakers> {
    speakers: S,
    stream: Option<S::Stream>,
    since_attempt: Duration,
    /// For how long the stream has not played.
    silence: Duration,
    /// Once for each spell of silence.
    has_warned: bool,
}

impl<S: Speakers> Connection<S> {
    pub fn new(speakers: S) -> Self {
        Self {
            speakers,
            stream: None,
            since_attempt: RETRY_INTERVAL,
            silence: Duration::ZERO,
            has_warned: false,
        }
    }

    pub fn is_open(&self) -> bool {
        self.stream.is_some()
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.since_attempt += elapsed;
        self.silence += elapsed;
        match self.stream.as_ref().map(|stream| self.speakers.health(stream)) {
            Some(Health::Playing) => (self.silence, self.has_warned) = (Duration::ZERO, false),
            Some(Health::Idle) if self.silence < LONGEST_SILENCE => {}
            Some(Health::Idle) => {
                self.close();
                self.warn("it has stopped playing");
            }
            // The default device may just have changed, so this is no cause for a warning yet.
            Some(Health::Failed) => self.close(),
            None => {
                self.speakers.discard(elapsed);
                if self.since_attempt >= RETRY_INTERVAL {
                    self.open();
                }
            }
        }
    }

    fn open(&mut self) {
        (self.since_attempt, self.silence) = (Duration::ZERO, Duration::ZERO);
        match self.speakers.open() {
            Ok(stream) => self.stream = Some(stream),
            Err(cause) => self.warn(&cause),
        }
    }

    fn close(&mut self) {
        self.stream = None;
        self.speakers.discard(self.silence);
    }

    fn warn(&mut self, cause: &str) {
        if !std::mem::replace(&mut self.has_warned, true) {
            log::warn!(
                "there is no audio device, so the game is silent until there is one ({cause})"
            );
        }
    }
}
