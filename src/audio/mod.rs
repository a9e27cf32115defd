//! Sound effects that belong to an owner, and music that belongs to the game.

#[cfg(not(target_family = "wasm"))]
mod connection;
#[cfg_attr(target_family = "wasm", path = "web_audio.rs")]
mod device;
mod feed;
mod looping;
mod output;
mod voice;

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use greenroom_loader::{Asset, Music, Sound};

use feed::Feed;
pub use output::AudioOutput;
use output::Output;
use voice::{Level, Player};
pub use voice::{Play, Voice};

/// Seconds that one track takes to give way to another, unless told otherwise.
const CROSS_FADE: f32 = 1.0;
/// The output has more voices than this, so there is always room for music.
const MOST_EFFECTS: usize = 256;

pub(crate) struct Mixer {
    output: Output,
    effects: Vec<Effect>,
    music: Option<Track>,
    /// Earlier tracks that are fading out, each with its claim.
    fading: Vec<(Voice, Asset<Music>)>,
    effects_volume: Arc<Level>,
    music_volume: Arc<Level>,
    music_is_paused: bool,
}

struct Effect {
    voice: Voice,
    owner: Option<u64>,
    /// Keeps the samples until the voice has let go, so that a worker frees them.
    _sound: Asset<Sound>,
}

struct Track {
    music: Asset<Music>,
    play: Play,
    /// `None` while the file has yet to arrive, or there is no output.
    voice: Option<Voice>,
}

impl Mixer {
    pub fn new(output: AudioOutput, buffer: Option<Duration>) -> Self {
        Self {
            output: Output::open(output, buffer),
            effects: Vec::new(),
            music: None,
            fading: Vec::new(),
            effects_volume: Level::new(1.0).into(),
            music_volume: Level::new(1.0).into(),
            music_is_paused: false,
        }
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.output.advance(elapsed);
        self.effects.retain(|effect| !effect.voice.free_if_ended());
        self.fading.retain(|(voice, _)| !voice.free_if_ended());
        self.music.take_if(|track| track.voice.as_ref().is_some_and(Voice::free_if_ended));
        self.start_music();
    }

    pub fn mixed_samples(&mut self) -> Vec<[f32; 2]> {
        self.output.mixed()
    }

    pub fn set_paused(&self, owner: u64, paused: bool) {
        self.voices_of(owner).for_each(|voice| voice.0.paused.store(paused, Relaxed));
    }

    pub fn stop(&self, owner: u64) {
        self.voices_of(owner).for_each(Voice::stop);
    }

    fn voices_of(&self, owner: u64) -> impl Iterator<Item = &Voice> {
        self.effects.iter().filter(move |e| e.owner == Some(owner)).map(|effect| &effect.voice)
    }

    fn start_music(&mut self) {
        let Some(Track { music, play, voice: voice @ None }) = &mut self.music else { return };
        let Some(file) = music.bytes().filter(|_| !matches!(self.output, Output::Silent)) else {
            return;
        };
        let may_block = matches!(self.output, Output::Offline(_));
        let feed = Feed::stream(music.path().clone(), file, *play, may_block);
        let (player, started) =
            Player::new(feed, *play, self.music_volume.clone(), self.music_is_paused);
        self.output.play(player);
        *voice = Some(started);
    }
}

/// Plays sounds and music. No method blocks.
///
/// A scene's sounds pause when it does, and end when it exits. Music belongs to the game, and
/// carries on across loads. A volume multiplies the samples; a negative or NaN one is 0.
#[derive(Clone, Copy)]
pub struct Audio<'a> {
    pub(crate) mixer: &'a RefCell<Mixer>,
    pub(crate) owner: Option<u64>,
    pub(crate) owner_is_paused: bool,
}

impl Audio<'_> {
    /// Plays `sound` once.
    pub fn play(&self, sound: &Asset<Sound>) -> Voice {
        self.play_with(sound, Play::new())
    }

    /// Plays `sound` as told. Up to 256 play at once; a further one is dropped with a warning.
    pub fn play_with(&self, sound: &Asset<Sound>, play: Play) -> Voice {
        let mixer = &mut *self.mixer.borrow_mut();
        let feed = Feed::whole(sound.pcm(), play);
        let paused = self.owner_is_paused && !play.unowned;
        let (player, voice) = Player::new(feed, play, mixer.effects_volume.clone(), paused);
        if mixer.effects.len() >= MOST_EFFECTS {
            log::warn!("{}: not played, because {MOST_EFFECTS} sounds are playing", sound.path());
            return voice;
        }
        mixer.output.play(player);
        let owner = self.owner.filter(|_| !play.unowned);
        mixer.effects.push(Effect { voice: voice.clone(), owner, _sound: sound.clone() });
        voice
    }

    /// Loops `music`, cross-fading from any other track in a second. The track that is playing
    /// already just carries on.
    pub fn play_music(&self, music: &Asset<Music>) {
        self.play_music_with(music, Play::new().looping().fade_in(CROSS_FADE));
    }

    /// Like [`play_music`](Self::play_music), as told. The old track fades out while this one
    /// [fades in](Play::fade_in).
    pub fn play_music_with(&self, music: &Asset<Music>, play: Play) {
        if self.music().as_ref() == Some(music) {
            return;
        }
        self.stop_music(play.fade_in);
        let mixer = &mut *self.mixer.borrow_mut();
        mixer.music = Some(Track { music: music.clone(), play, voice: None });
        mixer.start_music();
    }

    /// The track that is playing or paused.
    pub fn music(&self) -> Option<Asset<Music>> {
        self.mixer.borrow().music.as_ref().map(|track| track.music.clone())
    }

    /// Fades the music out over `seconds`.
    pub fn stop_music(&self, seconds: f32) {
        let mut mixer = self.mixer.borrow_mut();
        if let Some(Track { music, voice: Some(voice), .. }) = mixer.music.take() {
            voice.fade_out(seconds);
            mixer.fading.push((voice, music));
        }
    }

    /// Halts the music where it is, or lets it go on. This also holds for later tracks.
    pub fn set_music_paused(&self, paused: bool) {
        let mut mixer = self.mixer.borrow_mut();
        mixer.music_is_paused = paused;
        let present = mixer.music.iter().flat_map(|track| &track.voice);
        let voices = present.chain(mixer.fading.iter().map(|(voice, _)| voice));
        voices.for_each(|voice| voice.0.paused.store(paused, Relaxed));
    }

    /// Whether the music is halted.
    pub fn is_music_paused(&self) -> bool {
        self.mixer.borrow().music_is_paused
    }

    /// The volume of all music.
    pub fn music_volume(&self) -> f32 {
        self.mixer.borrow().music_volume.get()
    }

    /// Sets the volume of all music.
    pub fn set_music_volume(&self, volume: f32) {
        self.mixer.borrow().music_volume.set(volume);
    }

    /// The volume of all sounds but music.
    pub fn effects_volume(&self) -> f32 {
        self.mixer.borrow().effects_volume.get()
    }

    /// Sets the volume of all sounds but music.
    pub fn set_effects_volume(&self, volume: f32) {
        self.mixer.borrow().effects_volume.set(volume);
    }
}
