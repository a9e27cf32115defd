//! Games that play through a real PulseAudio.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use greenroom::{Game, Gpu, Runtime, wgpu};

use crate::cli::greenroom;
use crate::support::process::{Display, Process, eventually};

const RATE: usize = 8000;
/// The sound is found in the music by a piece of this many samples.
const PIECE: usize = RATE / 2;

/// A sound server whose only output is a monitor that can be recorded.
fn start_server(folder: &Path) -> Process {
    let socket = folder.join("socket");
    let _ = std::fs::remove_file(&socket);
    let mut server = Command::new("pulseaudio");
    server.args(["-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"]);
    server.args(["--load", "module-null-sink norewinds=1", "--load"]);
    server.arg(format!("module-native-protocol-unix auth-anonymous=1 socket={}", socket.display()));
    let server = Process::start(server.env("HOME", folder).env("XDG_RUNTIME_DIR", folder));
    eventually("the server listens", || socket.exists());
    server
}

/// Points a PulseAudio client at the server in `folder`.
fn connect<'a>(client: &'a mut Command, folder: &Path) -> &'a mut Command {
    client.env("PULSE_SERVER", folder.join("socket")).env("HOME", folder)
}

/// Starts `game` with the server in `folder` as its sound device.
fn start_client(game: &mut Command, folder: &Path) -> Process {
    std::fs::write(folder.join("alsa.conf"), "pcm.default { type pulse }").unwrap();
    Process::start(connect(game, folder).env("ALSA_CONFIG_PATH", folder.join("alsa.conf")))
}

/// Waits for sound, and returns a piece from a second later, when any fade is over.
fn record(folder: &Path) -> Vec<f32> {
    let mut parec = Command::new("timeout");
    parec.args(["20", "parec", "--device=null.monitor", "--format=float32ne", "--channels=1"]);
    parec.args([&format!("--rate={RATE}"), "--latency-msec=50"]);
    let parec = connect(&mut parec, folder);
    let mut parec = parec.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut output = parec.stdout.take().unwrap();
    let samples = std::iter::from_fn(|| {
        let mut sample = [0; 4];
        output.read_exact(&mut sample).ok().map(|()| f32::from_ne_bytes(sample))
    });
    let piece: Vec<_> =
        samples.skip_while(|sample| sample.abs() < 0.01).skip(RATE).take(PIECE).collect();
    drop(output);
    parec.wait().unwrap();
    assert_eq!(piece.len(), PIECE, "nothing was heard");
    piece
}

/// The demo's music, repeated as it loops, at the recording's rate.
fn music() -> Vec<f32> {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/music.wav");
    let mut reader = hound::WavReader::open(file).unwrap();
    let (channels, rate) =
        (usize::from(reader.spec().channels), reader.spec().sample_rate as usize);
    let samples: Vec<f32> = reader.samples::<i16>().map(|sample| sample.unwrap().into()).collect();
    let mono: Vec<f32> = samples.chunks(channels).map(|frame| frame.iter().sum()).collect();
    Vec::from_iter((0..mono.len() * RATE / rate).map(|index| mono[index * rate / RATE])).repeat(8)
}

/// The best correlation of `piece` with a part of `music` that starts within `seconds`, from -1 to 1,
/// and that start.
fn find(piece: &[f32], music: &[f32], seconds: Range<f32>) -> (f32, f32) {
    let length = |samples: &[f32]| samples.iter().map(|it| it * it).sum::<f32>().sqrt();
    let score = |part: &[f32], piece: &[f32]| {
        part.iter().zip(piece).map(|(a, b)| a * b).sum::<f32>()
            / (length(part) * length(piece)).max(1e-9)
    };
    let [first, last] = [seconds.start, seconds.end].map(|second| (second * RATE as f32) as usize);
    // The whole piece is compared only where its start fits.
    let starts = (first..last).filter(|&at| score(&music[at..at + 100], &piece[..100]) > 0.5);
    let scores = starts.map(|at| (score(&music[at..at + PIECE], piece), at as f32 / RATE as f32));
    scores.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}

#[test]
#[ignore = "it plays in real time; scripts/test-platforms installs the server"]
fn the_demos_music_comes_and_goes_with_the_sound_server() {
    let (display, folder, music) = (Display::start(), tempfile::tempdir().unwrap(), music());
    let folder = folder.path();
    let mut demo = greenroom(folder);
    demo.args(["demo", "--json"]).env("DISPLAY", &display.name);
    let (start, mut demo) = (Instant::now(), start_client(&mut demo, folder));

    let mut pieces = Vec::new();
    for _ in 0..3 {
        demo.expect("there is no audio device");
        let (server, began) = (start_server(folder), Instant::now());
        let piece = record(folder);
        pieces.push((piece, began, Instant::now()));
        drop(server);
    }
    assert!(!demo.has_ended());

    // The first piece tells where the music is. The others must be as far on as the clock is.
    let (_, first_second) = find(&pieces[0].0, &music, 0.0..(pieces[0].2 - start).as_secs_f32());
    for (piece, began, ended) in &pieces {
        let due = first_second + (*ended - pieces[0].2).as_secs_f32();
        let (correlation, second) = find(piece, &music, due - 1.0..due + 1.0);
        let waited = (*ended - *began).as_secs_f32() - (RATE + PIECE) as f32 / RATE as f32;
        println!(
            "heard after {waited:.1} s: the music at {second:.1} s, correlation {correlation:.3}"
        );
        assert!(correlation > 0.9, "that is not the music at {due:.1} s, or it has gaps");
    }
}

/// The names of the threads that are scheduled round-robin, which is one of the real-time policies.
fn real_time_threads(process: &Process) -> Vec<String> {
    let mut ps = Command::new("ps");
    let listed = ps.args(["-L", "-oclass=", "-ocomm=", "-p", &process.id().to_string()]).output();
    let listed = String::from_utf8(listed.unwrap().stdout).unwrap();
    listed.lines().filter_map(|line| Some(line.trim().strip_prefix("RR ")?.trim().into())).collect()
}

/// How many milliseconds the server keeps queued for its only client.
fn queued_for_client(folder: &Path) -> Option<f64> {
    let mut pactl = Command::new("pactl");
    pactl.args(["--format=json", "list", "sink-inputs"]);
    let listed = connect(&mut pactl, folder).output().unwrap();
    let clients: serde_json::Value = serde_json::from_slice(&listed.stdout).ok()?;
    Some(clients[0]["buffer_latency_usec"].as_f64()? / 1000.0)
}

#[test]
#[ignore = "scripts/test-platforms installs the server"]
fn the_buffer_has_the_length_asked_for_and_the_mixer_its_priority() {
    // ALSA is set up through the environment, so the game is this test in a process of its own.
    const LENGTH: &str = "TEST_AUDIO_BUFFER_MS";
    if let Ok(length) = std::env::var(LENGTH) {
        let game = Game::new(".").audio_buffer(Duration::from_millis(length.parse().unwrap()));
        let format = wgpu::TextureFormat::Rgba8UnormSrgb;
        let _game = Runtime::new(game, Gpu::headless().unwrap(), format).unwrap();
        loop {
            std::thread::park();
        }
    }

    let may_be_real_time = Command::new("chrt").args(["--rr", "1", "true"]).status().unwrap();
    for (length, expected) in [("20", 1.0..50.0), ("400", 400.0..1000.0)] {
        let folder = tempfile::tempdir().unwrap();
        let _server = start_server(folder.path());
        let mut game = Command::new(std::env::current_exe().unwrap());
        game.args(["--ignored", "the_buffer_has_the_length_asked_for"]);
        let game = start_client(game.env(LENGTH, length), folder.path());
        if may_be_real_time.success() {
            eventually("the mixer is real-time", || real_time_threads(&game) == ["cpal_alsa_out"]);
        }
        eventually(&format!("{expected:?} ms are queued with a buffer of {length} ms"), || {
            queued_for_client(folder.path()).is_some_and(|queued| expected.contains(&queued))
        });
    }
}
