use greenroom_loader::*;

use crate::samples::*;
use crate::support::*;

#[test]
fn a_wav_gives_its_samples_exactly() {
    let samples = [0, -1, i16::MAX, i16::MIN, 1234, -4321];
    let pcm = load_bytes::<Sound>("a.wav", &wav(22_050, 2, &samples)).unwrap().pcm();
    assert_eq!((pcm.sample_rate(), pcm.channels(), pcm.frames()), (22_050, 2, 3));
    assert_eq!(pcm.samples(), samples);
}

#[test]
fn compressed_sounds_have_their_exact_length_and_phase() {
    for &(name, file) in TONES {
        let pcm = load_bytes::<Sound>(name, file).unwrap().pcm();
        assert_eq!(
            (pcm.sample_rate(), pcm.channels(), pcm.frames()),
            (48_000, 1, 12_000),
            "{name}"
        );
        for (frame, sample) in pcm.samples().iter().enumerate().skip(1000).take(10_000) {
            let tone = 0.5 * (std::f32::consts::TAU * 440.0 * frame as f32 / 48_000.0).sin();
            assert!((f32::from(*sample) / 32_768.0 - tone).abs() < 0.04, "{name} at {frame}");
        }
    }
}

#[test]
fn music_stays_compressed_and_streams_the_same_samples() {
    let (name, file) = TONES[0];
    let music = load_bytes::<Music>(name, file).unwrap();
    assert_eq!(music.size(), file.len() as u64);
    let mut stream = SoundStream::open(music.bytes().unwrap()).unwrap();
    let mut samples = Vec::new();
    while stream.read_into(&mut samples).unwrap() {}
    assert_eq!(samples, load_bytes::<Sound>(name, file).unwrap().pcm().samples());
}

#[test]
fn a_truncated_sound_is_an_error() {
    let wav = wav(8000, 1, &[5; 8000]);
    for (name, file) in [("tone.wav", &wav[..])].into_iter().chain(TONES.iter().copied()) {
        assert_refused::<Sound>(name, &file[..file.len() * 9 / 10], "truncated");
    }
}

#[test]
fn careless_wav_headers_give_the_same_samples() {
    let samples = [1, -2, 3, -4];
    let clean = wav(8000, 1, &samples);
    let with_sizes = |riff: u32, data: u32| {
        [&clean[..4], &riff.to_le_bytes(), &clean[8..40], &data.to_le_bytes(), &clean[44..]]
            .concat()
    };
    let with_chunk = |chunk: &[u8]| [&clean[..36], chunk, &clean[36..]].concat();
    let cases = [
        ("a short RIFF size", with_sizes(36, 8)),
        ("a long RIFF size", with_sizes(52, 8)),
        ("written to a pipe", with_sizes(u32::MAX, u32::MAX)),
        ("never closed", with_sizes(0, 0)),
        (
            "a long format chunk",
            [&clean[..16], &[20, 0, 0, 0], &clean[20..36], &[0; 4], &clean[36..]].concat(),
        ),
        ("an odd chunk", with_chunk(b"note\x01\0\0\0x\0")),
        ("an odd chunk with no padding", with_chunk(b"note\x01\0\0\0x")),
        ("the format last", [&clean[..12], &clean[36..], &clean[12..36]].concat()),
        ("a tag at the end", [&clean[..], b"TAG and more"].concat()),
    ];
    for (fault, file) in cases {
        assert_eq!(load_bytes::<Sound>(fault, &file).unwrap().pcm().samples(), samples, "{fault}");
    }
    assert_eq!(load_bytes::<Sound>("silent", &wav(8000, 1, &[])).unwrap().pcm().frames(), 0);
    assert_refused::<Sound>(
        "a",
        &[&clean[..24], &[0; 4], &clean[28..]].concat(),
        "sample rate is 0",
    );
}

#[test]
fn twelve_channels_need_no_mask() {
    let mut file = wav(8000, 1, &[7; 24]);
    (file[22], file[32]) = (12, 24);
    let pcm = load_bytes::<Sound>("a.wav", &file).unwrap().pcm();
    assert_eq!((pcm.channels(), pcm.frames()), (12, 2));
}

#[test]
fn an_aiff_gives_its_samples_exactly() {
    let pcm = load_bytes::<Sound>("a", &aiff(&[1, -2, 300])).unwrap().pcm();
    assert_eq!((pcm.sample_rate(), pcm.samples()), (8000, &[1, -2, 300][..]));
}

#[test]
fn where_a_format_states_no_exact_length_nothing_is_cut_off() {
    for file in [M4A, UNTAGGED_MP3, MP2] {
        let pcm = load_bytes::<Sound>("a", file).unwrap().pcm();
        let energy: f32 =
            pcm.samples().iter().map(|sample| (f32::from(*sample) / 32768.0).powi(2)).sum();
        assert!(
            (12_000..15_000).contains(&pcm.frames()) && (energy / 1500.0 - 1.0).abs() < 0.1,
            "{pcm:?} {energy}"
        );
    }
}

#[cfg(feature = "opus")]
#[test]
fn surround_opus_comes_in_wav_order() {
    let pcm = load_bytes::<Sound>("a", include_bytes!("../fixtures/centre.opus")).unwrap().pcm();
    let is_loud =
        |channel| pcm.samples().iter().skip(channel).step_by(6).any(|sample| *sample > 8000);
    assert_eq!(
        (pcm.frames(), [0, 1, 2, 3, 4, 5].map(is_loud)),
        (12_000, [false, false, true, false, false, false])
    );
}

#[cfg(feature = "opus")]
#[test]
fn ogg_files_joined_end_to_end_play_as_one() {
    assert_eq!(
        load_bytes::<Sound>("a", &[TONES[0].1, OPUS].concat()).unwrap().pcm().frames(),
        24_000
    );
}

#[test]
fn loop_points_are_read_from_the_usual_tags() {
    let points = |file: &'static [u8]| SoundStream::open(file.into()).unwrap().loop_points();
    assert_eq!(points(include_bytes!("../fixtures/loop-length.ogg")), Some(480..1440));
    #[cfg(feature = "opus")]
    assert_eq!(points(include_bytes!("../fixtures/loop-times.opus")), Some(480..1440));
    assert_eq!(points(include_bytes!("../fixtures/loop-open.flac")), Some(120..u64::MAX));
    assert_eq!(points(include_bytes!("../fixtures/tone.ogg")), None);
}
