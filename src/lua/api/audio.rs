//! `Audio`: sounds and music.

use mlua::{Lua, Result, Table, UserData, UserDataRegistry};

use super::widen;
use crate::Play;
use crate::lua::assets::{Loaded, LuaAsset};
use crate::lua::binding::{Members, Namespace};
use crate::lua::options::fields;

/// Seconds that music takes to come and go, unless a script says otherwise.
const MUSIC_FADE: f32 = 1.0;

/// It is `None` for a sound that was skipped.
struct Voice(Option<crate::Voice>);

pub fn install(audio: &mut Namespace) -> Result<()> {
    audio.function("play", |call, (asset, options): (LuaAsset, _)| {
        let Loaded::Sound(sound) = &asset.0 else { return Err(asset.is_not("sound")) };
        let play = read_play(call.lua, options, false)?;
        Ok(Voice(call.host.admit_request()?.then(|| call.audio().play_with(sound, play))))
    })?;
    audio.function("playMusic", |call, (asset, options): (LuaAsset, _)| {
        let Loaded::Music(music) = &asset.0 else { return Err(asset.is_not("music")) };
        let play = read_play(call.lua, options, true)?;
        call.host.admit_request()?.then(|| call.audio().play_music_with(music, play));
        Ok(())
    })?;
    audio.function("stopMusic", |call, seconds: Option<f32>| {
        call.host.admit_request()?.then(|| call.audio().stop_music(seconds.unwrap_or(MUSIC_FADE)));
        Ok(())
    })?;
    audio.setting(
        "musicPaused",
        |call| call.audio().is_music_paused(),
        |call, paused| call.audio().set_music_paused(paused),
    )?;
    audio.setting(
        "musicVolume",
        |call| widen(call.audio().music_volume()),
        |call, volume| call.audio().set_music_volume(volume as f32),
    )?;
    audio.setting(
        "effectsVolume",
        |call| widen(call.audio().effects_volume()),
        |call, volume| call.audio().set_effects_volume(volume as f32),
    )
}

fn read_play(lua: &Lua, options: Option<Table>, is_music: bool) -> Result<Play> {
    let [volume, speed, pan, fade_in, looping, unowned] =
        fields(lua, options, ["volume", "speed", "pan", "fadeIn", "loop", "unowned"])?;
    let play = Play::new()
        .volume(volume.get()?.unwrap_or(1.0))
        .speed(speed.get()?.unwrap_or(1.0))
        .pan(pan.get()?.unwrap_or(0.0))
        .fade_in(fade_in.get()?.unwrap_or(if is_music { MUSIC_FADE } else { 0.0 }));
    let play = if looping.flag()?.unwrap_or(is_music) { play.looping() } else { play };
    Ok(if unowned.or_false()? { play.unowned() } else { play })
}

impl UserData for Voice {
    fn register(registry: &mut UserDataRegistry<Self>) {
        Members::register(registry, |members| {
            members.field("done", |_, voice| {
                Ok(!voice.0.as_ref().is_some_and(crate::Voice::is_playing))
            });
            members.method("stop", |_, voice, seconds: Option<f32>| {
                voice.0.iter().for_each(|voice| voice.fade_out(seconds.unwrap_or(0.0)));
                Ok(())
            });
            members.method("setVolume", |_, voice, volume| {
                voice.0.iter().for_each(|voice| voice.set_volume(volume));
                Ok(())
            });
        });
    }
}
