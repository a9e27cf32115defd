use greenroom_loader::*;

use crate::support::*;

const TONES: [(&str, &[u8]); 3] = [
    ("tone.ogg", include_bytes!("../fixtures/tone.ogg")),
    ("tone.mp3", include_bytes!("../fixtures/tone.mp3")),
    ("tone.flac", include_bytes!("../fixtures/tone.flac")),
];

fn wav(sample_rate: u32, channels: u16, samples: &[i16]) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels,
        sample_rate,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut file = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
    samples.iter().for_each(|sample| writer.write_sample(*sample).unwrap());
    writer.finalize().unwrap();
    file.into_inner()
}

#[test]
fn a_wav_gives_its_samples_exactly() {
    let samples = [0, -1, i16::MAX, i16::MIN, 1234, -4321];
    let pcm = load_bytes::<Sound>("a.wav", &wav(22_050, 2, &samples)).unwrap().pcm();
    assert_eq!((pcm.sample_rate(), pcm.channels(), pcm.frames()), (22_050, 2, 3));
    assert_eq!(pcm.samples(), samples);
}

#[test]
fn compressed_sounds_have_their_exact_length_and_phase() {
    for (name, file) in TONES {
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
    for (name, file) in [("tone.wav", &wav[..])].into_iter().chain(TONES) {
        assert_refused::<Sound>(name, &file[..file.len() * 9 / 10], "truncated");
    }
}

#[test]
fn damaged_sounds_never_panic() {
    assert_damage_never_panics::<Sound>("a.wav", &wav(8000, 2, &[5; 20]));
    for (name, file) in TONES {
        assert_damage_never_panics::<Sound>(name, file);
    }
}
