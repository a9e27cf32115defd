use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::engine::{Failure, Step, Task};
use crate::{BoxError, Limits};

/// How a long job reports its progress and learns that nobody wants it any more.
///
/// [`LoadContext::compute`](crate::LoadContext::compute) and
/// [`on_main`](crate::LoadContext::on_main) hand one to their closures. `Job::default()` reports to
/// nobody and is never cancelled, for calling a decoder directly.
#[derive(Clone)]
pub struct Job {
    target: Option<Arc<Target>>,
    span: Range<f32>,
    /// Set in a web worker, which has no loader to ask.
    #[cfg(target_family = "wasm")]
    worker_limits: Option<Limits>,
}

struct Target {
    task: Arc<Task>,
    step: Step,
    /// The bits of the highest fraction reported, which order as the fractions do.
    highest: AtomicU32,
}

impl Job {
    pub(crate) fn new(task: Arc<Task>, step: Step) -> Self {
        Self { target: Some(Arc::new(Target { task, step, highest: 0.into() })), ..Self::default() }
    }

    #[cfg(target_family = "wasm")]
    pub(crate) fn in_web_worker(limits: Limits) -> Self {
        Self { worker_limits: Some(limits), ..Self::default() }
    }

    /// Says that `fraction` of the asset's decoding, or of its upload, is done. Any rise moves the
    /// bar and holds off a timeout. It is a call to the loader, so make it at most every 0.1 ms or so.
    ///
    /// # Errors
    /// Where the asset has been cancelled, so that `job.report(x)?` also stops the job.
    pub fn report(&self, fraction: f32) -> Result<(), BoxError> {
        #[cfg(target_family = "wasm")]
        if self.worker_limits.is_some() {
            crate::browser::report_from_worker(self.within_span(fraction));
        }
        let Some(target) = &self.target else { return Ok(()) };
        let fraction = self.within_span(fraction);
        if fraction > 0.0
            && target.highest.fetch_max(fraction.to_bits(), Relaxed) < fraction.to_bits()
        {
            target.task.report(target.step, fraction);
        }
        if self.is_cancelled() { Err("cancelled".into()) } else { Ok(()) }
    }

    /// Whether the result is no longer wanted.
    pub fn is_cancelled(&self) -> bool {
        self.target.as_ref().is_some_and(|target| target.task.is_cancelled())
    }

    /// The loader's limits, or the default ones.
    pub fn limits(&self) -> Limits {
        #[cfg(target_family = "wasm")]
        if let Some(limits) = self.worker_limits {
            return limits;
        }
        self.target
            .as_ref()
            .map_or_else(Limits::default, |target| target.task.engine.config().limits)
    }

    /// A job whose 0 to 1 is `span` of this one, to hand to a step of the work.
    #[must_use]
    pub fn part(&self, span: Range<f32>) -> Self {
        let span = self.within_span(span.start)..self.within_span(span.end);
        Self { span, ..self.clone() }
    }

    /// Whether it is enough of its load that the bar would be off without its reports.
    pub(crate) fn shows_in_bar(&self) -> bool {
        self.target.as_ref().is_none_or(|target| target.task.shows_in_bar())
    }

    /// Fails the asset for a panic in one of its main-thread jobs.
    pub(crate) fn fail_with(&self, panic: Box<dyn Any + Send>) {
        if let Some(target) = &self.target {
            target.task.fail(Failure::of_panic(panic));
        }
    }

    /// Runs a built-in decoder, whose silence is never a stall.
    pub(crate) fn built_in<R>(&self, decode: impl FnOnce() -> R) -> R {
        match &self.target {
            Some(target) => target.task.built_in(decode),
            None => decode(),
        }
    }

    fn within_span(&self, fraction: f32) -> f32 {
        self.span.start + fraction.clamp(0.0, 1.0) * (self.span.end - self.span.start)
    }
}

impl Default for Job {
    fn default() -> Self {
        Self {
            target: None,
            span: 0.0..1.0,
            #[cfg(target_family = "wasm")]
            worker_limits: None,
        }
    }
}
