//! Sound in a browser. Each frame mixes a little way ahead, and queues that with Web Audio.
//!
//! An audio worklet would need shared memory. cpal's backend keeps no more ahead on a slow machine, and
//! doesn't find its place again after a gap.

use std::cell::OnceCell;
use std::convert::Infallible;
use std::rc::Rc;
use std::time::Duration;

use gloo_events::{EventListener, EventListenerOptions};
use js_sys::Reflect;
use kira::backend::{Backend, Renderer};
use wasm_bindgen::JsValue;
use web_sys::{AudioContext, AudioContextState};

/// The rate until the context has its own.
const FIRST_RATE: u32 = 48_000;
const USUAL_LEAD: Duration = Duration::from_millis(60);
const LONGEST_LEAD: Duration = Duration::from_millis(500);
/// What is queued has to start at least this far ahead, or its beginning is lost.
const MARGIN: Duration = Duration::from_millis(20);
/// After one long frame, the lead shrinks again by about two thirds in this time.
const RECOVERY: Duration = Duration::from_secs(3);
/// Browsers differ in which of these allow sound.
const GESTURES: [&str; 4] = ["keydown", "mousedown", "pointerup", "touchend"];

pub(super) struct DeviceBackend {
    renderer: Option<Renderer>,
    context: Rc<OnceCell<Option<AudioContext>>>,
    sample_rate: u32,
    least_lead: Duration,
    long_frame: Duration,
    /// Where what has been queued ends, in frames on the context's clock.
    queued_until: u64,
    _gestures: Vec<EventListener>,
}

impl Backend for DeviceBackend {
    type Settings = Option<Duration>;
    type Error = Infallible;

    fn setup(buffer: Option<Duration>, _: usize) -> Result<(Self, u32), Infallible> {
        let context = Rc::new(OnceCell::new());
        // Safari allows sound only from within the event's own handler.
        let listen = |name| {
            let (context, first) = (context.clone(), EventListenerOptions::run_in_capture_phase());
            let window = web_sys::window()?;
            Some(EventListener::new_with_options(&window, name, first, move |_| resume(&context)))
        };
        let backend = Self {
            _gestures: GESTURES.into_iter().filter_map(listen).collect(),
            renderer: None,
            context,
            sample_rate: FIRST_RATE,
            least_lead: buffer.unwrap_or(USUAL_LEAD),
            long_frame: Duration::ZERO,
            queued_until: 0,
        };
        Ok((backend, FIRST_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.renderer = Some(renderer);
        Ok(())
    }
}

impl DeviceBackend {
    pub fn advance(&mut self, elapsed: Duration) {
        // The gesture may have come before the game did, or from a gamepad.
        if self.context.get().is_none() && has_had_gesture() {
            resume(&self.context);
        }
        let kept = (-elapsed.div_duration_f64(RECOVERY)).exp();
        self.long_frame = elapsed.max(self.long_frame.mul_f64(kept));
        let context = self.context.get().cloned().flatten();
        match context.filter(|context| context.state() == AudioContextState::Running) {
            Some(context) => _ = self.queue_more(&context),
            // For nobody, so that voices end and the music keeps its time.
            None => _ = self.mix(self.frames_in(elapsed)),
        }
    }

    fn queue_more(&mut self, context: &AudioContext) -> Result<(), JsValue> {
        let rate = context.sample_rate();
        if std::mem::replace(&mut self.sample_rate, rate as u32) != self.sample_rate {
            self.renderer.iter_mut().for_each(|it| it.on_change_sample_rate(rate as u32));
        }
        let now = (context.current_time() * f64::from(rate)) as u64;
        let lead = (2 * self.long_frame + MARGIN).max(self.least_lead).min(LONGEST_LEAD);
        let has_run_dry = self.queued_until <= now;
        let start = if has_run_dry { now + self.frames_in(MARGIN) } else { self.queued_until };
        let Some(frames @ 1..) = (now + self.frames_in(lead)).checked_sub(start) else {
            return Ok(());
        };

        let (mixed, buffer) = (self.mix(frames), context.create_buffer(2, frames as u32, rate)?);
        for channel in 0..2 {
            let samples = Vec::from_iter(mixed.iter().map(|frame| frame[channel]));
            buffer.copy_to_channel(&samples, channel as i32)?;
        }
        let source = context.create_buffer_source()?;
        source.set_buffer(Some(&buffer));
        source.connect_with_audio_node(&context.destination())?;
        self.queued_until = start + frames;
        source.start_with_when(start as f64 / f64::from(rate))
    }

    fn mix(&mut self, frames: u64) -> Vec<[f32; 2]> {
        let mut mixed = vec![[0.0; 2]; frames as usize];
        if let Some(renderer) = &mut self.renderer {
            renderer.on_start_processing();
            renderer.process(mixed.as_flattened_mut(), 2);
        }
        mixed
    }

    fn frames_in(&self, time: Duration) -> u64 {
        (time.as_secs_f64() * f64::from(self.sample_rate)).round() as u64
    }
}

impl Drop for DeviceBackend {
    fn drop(&mut self) {
        self.context.get().into_iter().flatten().for_each(|context| _ = context.close());
    }
}

fn resume(context: &OnceCell<Option<AudioContext>>) {
    let warn = |_| log::warn!("the game is silent, because this browser has no Web Audio");
    if let Some(context) = context.get_or_init(|| AudioContext::new().map_err(warn).ok())
        && context.state() != AudioContextState::Running
    {
        let _ = context.resume();
    }
}

/// Older browsers don't tell.
fn has_had_gesture() -> bool {
    let get = |object: JsValue, key: &str| Reflect::get(&object, &key.into()).ok();
    let activation = web_sys::window().and_then(|it| get(it.navigator().into(), "userActivation"));
    activation.and_then(|it| get(it, "hasBeenActive")).is_some_and(|it| it.is_truthy())
}
