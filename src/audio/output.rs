//! Where the mix goes.

use std::convert::Infallible;
use std::time::Duration;

use kira::backend::{Backend, Renderer};
use kira::track::MainTrackBuilder;
use kira::{AudioManager, AudioManagerSettings};

use super::device::DeviceBackend;
use super::voice::Player;

const MOST_VOICES: usize = 512;

/// Where a game's sound goes. See [`Game::audio_output`](crate::Game::audio_output).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AudioOutput {
    /// The system's default device. While there is none, sounds play on unheard, after one warning,
    /// and one is looked for every second. In a browser they are unheard until the player's first click, key or
    /// touch.
    #[default]
    Device,
    /// Memory. Each frame mixes as much as it is long, for
    /// [`Runtime::mixed_samples`](crate::Runtime::mixed_samples).
    Offline,
    /// Nowhere. Every sound ends at once.
    Silent,
}

impl AudioOutput {
    /// The frames a second of [`Offline`](Self::Offline).
    pub const OFFLINE_RATE: u32 = 48_000;
}

pub(super) enum Output {
    Device(Box<AudioManager<DeviceBackend>>),
    Offline(Box<AudioManager<Offline>>),
    Silent,
}

#[derive(Default)]
pub(super) struct Offline {
    renderer: Option<Renderer>,
    time: Duration,
    mixed: Vec<[f32; 2]>,
}

impl Output {
    pub fn open(wanted: AudioOutput, buffer: Option<Duration>) -> Self {
        match wanted {
            AudioOutput::Device => {
                let manager = AudioManager::new(AudioManagerSettings {
                    backend_settings: buffer,
                    ..settings()
                });
                manager.map(Box::new).map(Self::Device).unwrap_or_else(|error| {
                    log::warn!(
                        "the game is silent, because its thread for sound can't start: {error}"
                    );
                    Self::Silent
                })
            }
            AudioOutput::Offline => {
                let Ok(manager) = AudioManager::new(settings());
                Self::Offline(Box::new(manager))
            }
            AudioOutput::Silent => Self::Silent,
        }
    }

    /// A player that finds no room is dropped, and so has ended.
    pub fn play(&mut self, player: Player) {
        let is_full = match self {
            Self::Device(manager) => manager.play(player).is_err(),
            Self::Offline(manager) => manager.play(player).is_err(),
            Self::Silent => false,
        };
        if is_full {
            log::warn!("a sound was dropped, because {MOST_VOICES} are playing");
        }
    }

    pub fn advance(&mut self, elapsed: Duration) {
        #[cfg(target_family = "wasm")]
        if let Self::Device(manager) = self {
            manager.backend_mut().advance(elapsed);
        }
        let Self::Offline(manager) = self else { return };
        let Offline { renderer: Some(renderer), time, mixed } = manager.backend_mut() else {
            return;
        };
        let frames =
            |time: Duration| (time.as_secs_f64() * f64::from(AudioOutput::OFFLINE_RATE)).round();
        mixed.resize((frames(*time + elapsed) - frames(*time)) as usize, [0.0; 2]);
        *time += elapsed;
        renderer.on_start_processing();
        renderer.process(mixed.as_flattened_mut(), 2);
    }

    pub fn mixed(&mut self) -> Vec<[f32; 2]> {
        match self {
            Self::Offline(manager) => manager.backend_mut().mixed.clone(),
            Self::Device(_) | Self::Silent => Vec::new(),
        }
    }
}

fn settings<B: Backend<Settings: Default>>() -> AudioManagerSettings<B> {
    let main_track_builder = MainTrackBuilder::new().sound_capacity(MOST_VOICES);
    AudioManagerSettings { main_track_builder, ..Default::default() }
}

impl Backend for Offline {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self::default(), AudioOutput::OFFLINE_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.renderer = Some(renderer);
        Ok(())
    }
}
