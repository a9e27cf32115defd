//! The system's sound device, through cpal. Kira's own backend needs one at the start, and gives up or
//! panics where it can't reopen one at once.
//!
//! Opening and closing can block for seconds, so a thread of ours does that.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, ErrorKind, SupportedBufferSize};
use kira::backend::{Backend, Renderer};
use parking_lot::Mutex;

use super::connection::{Connection, Health, Speakers};

/// The rate until a device has its own.
const FIRST_RATE: u32 = 48_000;
const CHECK_INTERVAL: Duration = Duration::from_millis(100);
/// With no device, voices move on in steps of this length.
const DISCARD_INTERVAL: Duration = Duration::from_millis(25);
/// After a longer one, the process was suspended.
const LONGEST_STEP: Duration = Duration::from_secs(1);

pub(super) struct DeviceBackend {
    buffer: Option<Duration>,
    /// Dropping it ends the thread.
    _keep_running: Option<mpsc::Sender<()>>,
}

struct SystemSpeakers {
    /// Only one thread wants it at a time: the stream's, or ours while there is no stream.
    renderer: Arc<Mutex<Renderer>>,
    sample_rate: u32,
    buffer: Option<Duration>,
    /// What is owed to the next `discard`, as a part of a frame.
    frames_owed: f64,
}

#[derive(Default)]
struct Signs {
    has_played: AtomicBool,
    /// Until it plays again. ALSA also reports errors that it recovers from.
    has_error: AtomicBool,
    is_invalid: AtomicBool,
}

impl Backend for DeviceBackend {
    type Settings = Option<Duration>;
    type Error = io::Error;

    fn setup(buffer: Option<Duration>, _: usize) -> io::Result<(Self, u32)> {
        Ok((Self { buffer, _keep_running: None }, FIRST_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> io::Result<()> {
        let (keep_running, stop) = mpsc::channel();
        let speakers = SystemSpeakers {
            renderer: Arc::new(Mutex::new(renderer)),
            sample_rate: FIRST_RATE,
            buffer: self.buffer,
            frames_owed: 0.0,
        };
        let builder = thread::Builder::new().name("greenroom-sound".into());
        builder.spawn(move || supervise(Connection::new(speakers), &stop))?;
        self._keep_running = Some(keep_running);
        Ok(())
    }
}

fn supervise(mut connection: Connection<SystemSpeakers>, stop: &mpsc::Receiver<()>) {
    let mut last = Instant::now();
    loop {
        let previous = std::mem::replace(&mut last, Instant::now());
        connection.advance((last - previous).min(LONGEST_STEP));
        let interval = if connection.is_open() { CHECK_INTERVAL } else { DISCARD_INTERVAL };
        if stop.recv_timeout(interval) != Err(RecvTimeoutError::Timeout) {
            return;
        }
    }
}

impl Speakers for SystemSpeakers {
    type Stream = (cpal::Stream, Arc<Signs>);

    fn open(&mut self) -> Result<Self::Stream, String> {
        // ALSA would print to standard error at every attempt.
        #[cfg(target_os = "linux")]
        let _ = alsa::Output::local_error_handler();
        let device = cpal::default_host().default_output_device().ok_or("none was found")?;
        let supported = device.default_output_config().map_err(|error| error.to_string())?;
        let config = supported.config();
        self.sample_rate = config.sample_rate;
        self.renderer.lock().on_change_sample_rate(config.sample_rate);

        let sized = self.buffer.and_then(|length| {
            let buffer_size = buffer_size(length, config.sample_rate, supported.buffer_size());
            self.play(&device, cpal::StreamConfig { buffer_size, ..config }).ok()
        });
        sized.map_or_else(|| self.play(&device, config), Ok).map_err(|error| error.to_string())
    }

    fn health(&mut self, (_, signs): &Self::Stream) -> Health {
        if signs.is_invalid.load(Relaxed) {
            Health::Failed
        } else if signs.has_played.swap(false, Relaxed) {
            Health::Playing
        } else if signs.has_error.load(Relaxed) {
            Health::Failed
        } else {
            Health::Idle
        }
    }

    fn discard(&mut self, time: Duration) {
        self.frames_owed += time.as_secs_f64() * f64::from(self.sample_rate);
        let frames = self.frames_owed as usize;
        self.frames_owed = self.frames_owed.fract();
        let mut renderer = self.renderer.lock();
        renderer.on_start_processing();
        renderer.process(&mut vec![0.0; frames], 1);
    }
}

impl SystemSpeakers {
    fn play(
        &self,
        device: &cpal::Device,
        config: cpal::StreamConfig,
    ) -> Result<(cpal::Stream, Arc<Signs>), cpal::Error> {
        let signs = Arc::new(Signs::default());
        let (renderer, on_play, on_error) = (self.renderer.clone(), signs.clone(), signs.clone());
        let mut pace = Some((Instant::now(), 0));
        let mix = move |out: &mut [f32], _: &cpal::OutputCallbackInfo| {
            pace.iter_mut()
                .for_each(|(_, frames)| *frames += out.len() / usize::from(config.channels));
            // ALSA's null device takes sound as fast as it comes, and would then take a whole core.
            if let Some((_, frames)) = pace.take_if(|(since, _)| since.elapsed().as_secs() >= 1)
                && frames < 4 * config.sample_rate as usize
            {
                raise_priority();
            }
            let Some(mut renderer) = renderer.try_lock() else { return out.fill(0.0) };
            renderer.on_start_processing();
            renderer.process(out, config.channels);
            on_play.has_played.store(true, Relaxed);
            on_play.has_error.store(false, Relaxed);
        };
        let note_error = move |error: cpal::Error| match error.kind() {
            ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied => {}
            ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated => {
                on_error.is_invalid.store(true, Relaxed);
            }
            // cpal's thread for ALSA would spin on a dead server until the stream is dropped.
            _ if on_error.has_error.swap(true, Relaxed) => thread::sleep(Duration::from_millis(2)),
            _ => {}
        };
        let stream = device.build_output_stream(config, mix, note_error, None)?;
        stream.play()?;
        Ok((stream, signs))
    }
}

fn buffer_size(length: Duration, sample_rate: u32, supported: &SupportedBufferSize) -> BufferSize {
    let frames = (length.as_secs_f64() * f64::from(sample_rate)).round() as u32;
    BufferSize::Fixed(match *supported {
        SupportedBufferSize::Range { min, max } => frames.min(max).max(min),
        SupportedBufferSize::Unknown => frames,
    })
}

/// Works where the user may have real-time threads, as `ulimit -r` tells. cpal sees to this on
/// Windows, and the system does on macOS.
fn raise_priority() {
    #[cfg(target_os = "linux")]
    {
        use thread_priority::{RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy};
        let policy = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::RoundRobin);
        let thread = thread_priority::thread_native_id();
        // The lowest is above every ordinary thread, and below the sound server's.
        let _ =
            thread_priority::set_thread_priority_and_policy(thread, ThreadPriority::Min, policy);
    }
}
