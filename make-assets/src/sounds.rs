//! Music, ambience and effects, from sine waves and filtered noise.

use std::f32::consts::TAU;
use std::io::Cursor;

use fastrand::Rng;

use crate::{File, between};

const RATE: f32 = 22_050.0;

/// What runs past its end comes round to its start, so it loops without a seam.
struct Tape(Vec<f32>);

pub fn all() -> Vec<File> {
    let chime = |seconds, gap: f32, notes: &[f32]| {
        let mut tape = Tape::new(seconds);
        for (index, note) in notes.iter().enumerate() {
            tape.bell(index as f32 * gap, *note, seconds - gap * notes.len() as f32, 0.22);
        }
        tape.wav()
    };
    vec![
        ("music.wav", music()),
        ("forest/ambience.wav", ambience(0.02, Some(98.0))),
        ("lake/ambience.wav", ambience(0.05, None)),
        ("peak/ambience.wav", ambience(0.012, None)),
        ("blip.wav", chime(0.2, 0.0, &[81.0])),
        ("spark.wav", chime(0.8, 0.07, &[81.0, 86.0, 90.0])),
        ("door.wav", chime(1.0, 0.09, &[62.0, 69.0, 74.0])),
        ("peak/fanfare.wav", chime(3.0, 0.16, &[62.0, 66.0, 69.0, 74.0, 78.0, 81.0, 86.0])),
    ]
}

/// Eight bars in D major: a held chord, its notes plucked in turn, and a slow tune above.
fn music() -> Vec<u8> {
    const BAR: f32 = 3.0;
    let chords = [[50.0, 57.0, 66.0], [47.0, 54.0, 62.0], [43.0, 50.0, 59.0], [45.0, 52.0, 61.0]];
    let tune = [
        [78.0, 76.0],
        [74.0, 78.0],
        [79.0, 74.0],
        [76.0, 73.0],
        [81.0, 78.0],
        [83.0, 78.0],
        [79.0, 78.0],
        [76.0, 69.0],
    ];
    let mut tape = Tape::new(8.0 * BAR);
    for (bar, (chord, notes)) in chords.iter().cycle().zip(tune).enumerate() {
        let start = bar as f32 * BAR;
        for note in chord {
            tape.add(start, BAR * 1.4, |t, share| {
                (t * pitch(*note)).sin() * (share * TAU / 2.0).sin().powi(2) * 0.06
            });
        }
        for (beat, step) in [0, 1, 2, 1, 2, 1].into_iter().enumerate() {
            tape.bell(start + beat as f32 * BAR / 6.0, chord[step] + 12.0, 1.4, 0.06);
        }
        tape.bell(start, notes[0], 3.0, 0.13);
        tape.bell(start + BAR * 2.0 / 3.0, notes[1], 2.0, 0.1);
    }
    tape.wav()
}

/// Swells of noise, duller for a lower `brightness`, and perhaps a cricket.
fn ambience(brightness: f32, cricket: Option<f32>) -> Vec<u8> {
    let (mut tape, random) = (Tape::new(6.0), &mut Rng::with_seed(brightness.to_bits().into()));
    for start in [0.0, 1.7, 3.1, 4.6] {
        let (mut level, mut smoothed) = (0.0, 0.0);
        tape.add(start, 3.6, |_, share| {
            level += (between(random, -1.0, 1.0) - level) * brightness;
            smoothed += (level - smoothed) * 0.2;
            smoothed * (share * TAU / 2.0).sin().powi(2) * 0.04 / brightness.sqrt()
        });
        if let Some(note) = cricket {
            [0.0, 0.09, 0.18]
                .into_iter()
                .for_each(|delay| tape.bell(start + delay, note, 0.08, 0.015));
        }
    }
    tape.wav()
}

/// A MIDI note's radians a second.
fn pitch(note: f32) -> f32 {
    TAU * 440.0 * ((note - 69.0) / 12.0).exp2()
}

impl Tape {
    fn new(seconds: f32) -> Self {
        Self(vec![0.0; (seconds * RATE) as usize])
    }

    /// `wave` gets the time since `start`, and that as a share of `seconds`.
    fn add(&mut self, start: f32, seconds: f32, mut wave: impl FnMut(f32, f32) -> f32) {
        let (first, length) = ((start * RATE) as usize, self.0.len());
        for index in 0..(seconds * RATE) as usize {
            let t = index as f32 / RATE;
            self.0[(first + index) % length] += wave(t, t / seconds);
        }
    }

    fn bell(&mut self, start: f32, note: f32, seconds: f32, volume: f32) {
        self.add(start, seconds, |t, share| {
            let (phase, fall) = (t * pitch(note), (1.0 - share).powi(4));
            (phase.sin() + 0.3 * fall * (2.0 * phase).sin()) * fall * (t * 200.0).min(1.0) * volume
        });
    }

    fn wav(self) -> Vec<u8> {
        let sample_format = hound::SampleFormat::Int;
        let spec = hound::WavSpec {
            channels: 1,
            sample_rate: RATE as u32,
            bits_per_sample: 16,
            sample_format,
        };
        let mut file = Cursor::new(Vec::new());
        let written = hound::WavWriter::new(&mut file, spec).and_then(|mut writer| {
            self.0.iter().try_for_each(|sample| writer.write_sample((sample * 32767.0) as i16))?;
            writer.finalize()
        });
        written.expect("writing to memory can't fail");
        file.into_inner()
    }
}
