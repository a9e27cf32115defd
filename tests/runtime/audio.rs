//! Judged by the samples of an offline mix. The sounds are flat levels and ramps, so one sample says
//! what is playing and where it has got to.

use greenroom::loader::Memory;

use crate::support::*;

fn rig() -> Rig {
    let flat = |level: f32| wav(8000, 1, 8000, move |_, _| level);
    let files = Memory::new()
        .with("eighth.wav", flat(0.125))
        .with("quarter.wav", flat(0.25))
        .with("half.wav", flat(0.5))
        // Its value is a tenth of the seconds played.
        .with("ramp.wav", wav(11_025, 1, 44_100, |frame, _| frame as f32 / 110_250.0))
        .with("stereo.wav", wav(96_000, 2, 48_000, |_, channel| [0.5, -0.25][usize::from(channel)]))
        .with(
            "centre.wav",
            wav(44_100, 6, 22_050, |_, channel| if channel == 2 { 0.5 } else { 0.0 }),
        );
    let scenes = [scene("a"), scene("b: b1"), scene("menu")];
    Rig::reading(Gated::new(files.with("b1", "")), scenes, |game| game).start("a")
}

/// Runs for `seconds`, and gives the last left sample.
fn level_after(rig: &mut Rig, seconds: f32) -> f32 {
    (rig.listen(seconds).last().unwrap()[0] * 1000.0).round() / 1000.0
}

#[test]
fn any_rate_and_channel_count_plays_for_its_length() {
    for (path, seconds, level) in [
        ("half.wav", 1.0, [0.5; 2]),
        ("stereo.wav", 0.5, [0.5, -0.25]),
        ("centre.wav", 0.5, [0.3536; 2]),
    ] {
        let mut rig = rig();
        let sound = fetch::<Sound>(&mut rig, path, ());
        let voice = rig.audio().play(&sound);
        let samples = rig.listen(1.5);
        assert!(
            Vec2::from(samples[1000]).abs_diff_eq(level.into(), 1e-3),
            "{path}: {:?}",
            samples[1000]
        );
        let heard = samples.iter().filter(|sample| sample[0] != 0.0).count();
        assert!(heard.abs_diff((seconds * 48_000.0) as usize) <= 2, "{path}: {heard}");
        drop(sound);
        assert_eq!((voice.is_playing(), rig.claimed()), (false, 0));
    }
}

#[test]
fn volume_pan_speed_and_looping_apply() {
    let mut rig = rig();
    let (ramp, half) =
        (fetch::<Sound>(&mut rig, "ramp.wav", ()), fetch::<Sound>(&mut rig, "half.wav", ()));
    let voice = rig.audio().play_with(&ramp, Play::new().speed(2.0).volume(0.5).pan(-1.0));
    assert_eq!((level_after(&mut rig, 1.0), rig.mixed_samples()[0][1]), (0.1, 0.0));
    voice.stop();
    assert_eq!(level_after(&mut rig, 0.1), 0.0);

    rig.audio().play_with(&half, Play::new().looping());
    assert!(
        rig.listen(2.5)[10..].iter().all(|sample| (sample[0] - 0.5).abs() < 1e-4),
        "the loop has a gap"
    );
}

#[test]
fn a_scenes_sounds_pause_with_it_and_end_when_it_exits() {
    let mut rig = rig();
    let ramp = fetch::<Sound>(&mut rig, "ramp.wav", ());
    let voice = rig.inside("a", move |_, cx| cx.audio().play(&ramp));
    let before = level_after(&mut rig, 1.0);
    rig.scenes().push("menu");
    assert_eq!((level_after(&mut rig, 2.0), voice.is_playing()), (0.0, true));
    rig.scenes().pop();
    assert!(
        (level_after(&mut rig, 0.5) - before - 0.05).abs() <= 0.002,
        "it goes on from where it was"
    );

    rig.scenes().replace("menu");
    assert_eq!((level_after(&mut rig, 0.1), voice.is_playing(), rig.claimed()), (0.0, false, 0));
}

#[test]
fn a_load_lets_the_old_stack_sound_while_covering_and_keeps_the_new_one_quiet() {
    let mut rig = rig();
    let [eighth, quarter, half] =
        ["eighth.wav", "quarter.wav", "half.wav"].map(|p| fetch::<Sound>(&mut rig, p, ()));
    rig.inside("a", move |_, cx| {
        cx.audio().play_with(&eighth, Play::new().looping().unowned());
        cx.audio().play_with(&quarter, Play::new().looping());
    });
    rig.at("enter b", move |_, cx| cx.audio().play(&half));
    rig.disk.close("b1");
    rig.scenes().change_load_settings(|settings| settings.delay = 0.5);
    rig.scenes().load("b");
    let hold = rig.scenes().hold("wait");
    assert_eq!(level_after(&mut rig, 0.4), 0.375);
    assert_eq!(level_after(&mut rig, 0.4), 0.125);
    rig.disk.open("b1");
    assert_eq!(level_after(&mut rig, 2.0), 0.125);
    drop(hold);
    assert_eq!(level_after(&mut rig, 0.4), 0.625);
}

#[test]
fn music_streams_carries_across_loads_and_can_be_paused() {
    let mut rig = rig();
    let ramp = fetch::<Music>(&mut rig, "ramp.wav", ());
    let again = ramp.clone();
    rig.inside("a", move |_, cx| cx.audio().play_music(&ramp));
    rig.at("enter b", move |_, cx| cx.audio().play_music(&again));
    rig.scenes().load("b");
    assert!((level_after(&mut rig, 2.0) - 0.2).abs() <= 0.003);
    assert_eq!(rig.names(), "b");

    rig.audio().set_music_paused(true);
    assert_eq!(level_after(&mut rig, 1.0), 0.0);
    rig.audio().set_music_paused(false);
    assert!((level_after(&mut rig, 1.0) - 0.3).abs() <= 0.004);
    assert!((level_after(&mut rig, 2.0) - 0.1).abs() <= 0.004, "it loops");
}

#[test]
fn music_is_kept_as_its_file() {
    let file = include_bytes!("../../loader/tests/fixtures/tone.ogg");
    let mut game = Harness::new(Game::new(Memory::new().with("tone.ogg", &file[..]))).unwrap();
    let music = fetch::<Music>(&mut game, "tone.ogg", ());
    game.audio().play_music_with(&music, Play::new());
    assert!(game.listen(0.1).iter().any(|sample| sample[0].abs() > 0.05));
    assert_eq!(game.loader().stats().bytes_resident, file.len() as u64);
    game.run_until(|game| game.audio().music().is_none());
}

#[test]
fn music_plays_on_and_loops_past_damage() {
    let mut file = include_bytes!("../../loader/tests/fixtures/tone.mp3").to_vec();
    // The third of its frames, which have 192 bytes, makes no sense, and the last is missing.
    let first = file.windows(2).position(|sync| sync == [0xFF, 0xFB]).unwrap();
    file[first + 3 * 192 + 4..][..17].fill(0xFF);
    file.truncate(file.len() - 192);
    let mut game = Harness::new(Game::new(Memory::new().with("a.mp3", file))).unwrap();
    let music = fetch::<Music>(&mut game, "a.mp3", ());
    game.audio().play_music_with(&music, Play::new().looping());
    for tenth in 0..10 {
        assert!(game.listen(0.1).iter().any(|sample| sample[0] > 0.3), "tenth {tenth}");
    }
}

#[test]
fn a_new_track_cross_fades() {
    let mut rig = rig();
    let [quarter, half] =
        ["quarter.wav", "half.wav"].map(|path| fetch::<Music>(&mut rig, path, ()));
    rig.audio().play_music(&quarter);
    assert_eq!(level_after(&mut rig, 1.5), 0.25);
    rig.audio().play_music(&half);
    assert_eq!(level_after(&mut rig, 0.5), 0.375);
    assert_eq!((level_after(&mut rig, 0.6), rig.audio().music()), (0.5, Some(half)));
    rig.audio().stop_music(0.5);
    drop(quarter);
    assert_eq!(
        (level_after(&mut rig, 0.25), level_after(&mut rig, 0.3), rig.claimed()),
        (0.25, 0.0, 0)
    );
}

#[test]
fn music_and_effects_have_their_own_volumes() {
    let mut rig = rig();
    let (music, sound) = (fetch(&mut rig, "half.wav", ()), fetch(&mut rig, "quarter.wav", ()));
    rig.audio().play_music_with(&music, Play::new().looping());
    rig.audio().play_with(&sound, Play::new().looping());
    for (music, effects, level) in
        [(1.0, 1.0, 0.75), (0.5, 1.0, 0.5), (0.5, 0.0, 0.25), (f32::NAN, -1.0, 0.0)]
    {
        rig.audio().set_music_volume(music);
        rig.audio().set_effects_volume(effects);
        assert_eq!(level_after(&mut rig, 0.1), level);
    }
}

#[test]
fn music_that_arrives_late_starts_then() {
    let mut rig = rig();
    rig.disk.close("half.wav");
    let late = rig.loader().load::<Music>("half.wav").get_or_placeholder().unwrap();
    rig.audio().play_music_with(&late, Play::new());
    assert_eq!(level_after(&mut rig, 0.5), 0.0);
    rig.disk.open("half.wav");
    assert_eq!(level_after(&mut rig, 0.5), 0.5);
}

#[test]
fn effects_never_crowd_out_the_music() {
    let mut rig = rig();
    let (music, sound) = (fetch(&mut rig, "half.wav", ()), fetch(&mut rig, "quarter.wav", ()));
    let voices: Vec<_> =
        (0..600).map(|_| rig.audio().play_with(&sound, Play::new().volume(0.0))).collect();
    rig.audio().play_music_with(&music, Play::new());
    assert_eq!(
        (level_after(&mut rig, 0.05), voices.iter().filter(|voice| voice.is_playing()).count()),
        (0.5, 256)
    );
}

/// At the mixer's own rate, so that each sample comes out as it is. Frame n has the value n mod 30,000.
fn counting(frames: u32, tagged: Option<[u32; 2]>) -> Vec<u8> {
    let mut file = wav(48_000, 1, frames, |frame, _| (frame % 30_000) as f32 / 32768.0);
    if let Some([first, last]) = tagged {
        let fields = [60, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, first, last, 0, 0];
        file.extend(b"smpl".iter().copied().chain(fields.into_iter().flat_map(u32::to_le_bytes)));
    }
    file
}

#[test]
fn a_loop_runs_between_its_points_to_the_frame() {
    let between = |start: u32, end: u32| {
        Play::new().looping_between(f64::from(start) / 48e3, f64::from(end) / 48e3)
    };
    let looping = Play::new().looping();
    for (frames, tagged, play, repeated) in [
        (5000, Some([1000, 2999]), looping, 1000..3000),
        (5000, Some([1000, 2999]), between(7, 4001), 7..4001),
        (5000, Some([0, 99]), looping, 0..100),
        (5000, None, Play::new().looping_between(0.1, f64::INFINITY), 4800..5000),
        (5000, Some([9000, 9999]), looping, 0..5000),
        (5000, None, Play::new().looping_between(f64::NAN, -1.0), 0..5000),
        // Longer than the part that is kept.
        (520_000, Some([3000, 509_999]), looping, 3000..510_000),
    ] {
        let files = Memory::new().with("a.wav", counting(frames, tagged));
        let mut rig = Rig::reading(Gated::new(files), [], |game| game);
        let expected =
            (0..repeated.end).chain(repeated.clone().cycle()).map(|frame| frame % 30_000);
        let check = |rig: &mut Rig| {
            let heard = rig.listen(2.2 * frames as f32 / 48e3);
            let heard = heard.iter().map(|sample| (sample[0] * 32768.0).round() as u32);
            assert_eq!(heard.zip(expected.clone()).position(|(a, b)| a != b), None, "{repeated:?}");
        };
        let music = fetch::<Music>(&mut rig, "a.wav", ());
        rig.audio().play_music_with(&music, play);
        check(&mut rig);
        if tagged.is_none() {
            rig.audio().stop_music(0.0);
            let sound = fetch::<Sound>(&mut rig, "a.wav", ());
            rig.run(0.1);
            rig.audio().play_with(&sound, play);
            check(&mut rig);
        }
    }
}
