//! One poll of an asset's future, which runs without the lock.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures::future::BoxFuture;

use super::advance::Advance;
use super::progress::Weight;
use super::request::Loaded;
use super::task::PollReport;
use super::{NetworkError, Task};
use crate::{BoxError, Error, ErrorKind, LoadContext, Priority, Stage, trace};

/// An attempt is two futures, so that a queued asset holds none.
pub(super) enum Suspended {
    Weigh(BoxFuture<'static, Weight>),
    Load(BoxFuture<'static, Result<Loaded, BoxError>>),
}

/// A task that has been taken from the queue to be polled.
pub(super) struct Job {
    pub task: Arc<Task>,
    pub future: Option<Suspended>,
    pub priority: Priority,
    pub has_advance: bool,
}

pub(super) struct PollResult {
    pub task: Arc<Task>,
    pub polled: Polled,
    pub report: PollReport,
    pub took: Duration,
    pub advance: Option<Advance>,
}

pub(super) enum Polled {
    Waiting(Suspended),
    Weighed(Weight),
    Done(Result<Loaded, Failure>),
}

/// An error of asset code, sorted outside the lock.
pub(crate) struct Failure {
    pub kind: ErrorKind,
    pub cause: BoxError,
}

/// A panic in asset code, as an error.
#[derive(Debug, thiserror::Error)]
#[error("panicked: {0}")]
struct Panic(String);

impl Failure {
    pub fn new(kind: ErrorKind, cause: impl Into<BoxError>) -> Self {
        Self { kind, cause: cause.into() }
    }

    pub fn of_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::new(ErrorKind::Panicked, Panic(text.into()))
    }

    fn of_error(cause: BoxError, stage: Stage) -> Self {
        let reading = cause
            .downcast_ref::<io::Error>()
            .filter(|_| matches!(stage, Stage::Reading | Stage::Downloading));
        let network = reading.and_then(|error| error.get_ref()?.downcast_ref::<NetworkError>());
        let kind =
            match (cause.downcast_ref::<Error>().map(Error::kind), reading.map(io::Error::kind)) {
                (Some(ErrorKind::Cycle), _) => ErrorKind::Cycle,
                (Some(_), _) => ErrorKind::Dependency,
                (None, Some(io::ErrorKind::NotFound)) => ErrorKind::NotFound,
                (None, Some(_)) => network.map_or(ErrorKind::Read, |error| error.kind),
                (None, None) => ErrorKind::Invalid,
            };
        Self { kind, cause }
    }
}

impl Job {
    pub fn run(self) -> PollResult {
        let Self { task, future, priority, has_advance } = self;
        let began = task.engine.now();
        task.begin_poll(priority, has_advance);
        let polled = catch_unwind(AssertUnwindSafe(|| poll(&task, future)))
            .unwrap_or_else(|panic| Polled::Done(Err(Failure::of_panic(panic))));
        let took = task.engine.now().saturating_sub(began);
        if let Polled::Done(result) = &polled {
            trace::finished(&task, result.as_ref().map(|it| it.size).map_err(|it| &it.cause));
        }
        PollResult { report: task.end_poll(), advance: task.end_advance(), task, polled, took }
    }
}

fn poll(task: &Arc<Task>, future: Option<Suspended>) -> Polled {
    let mut suspended = future.unwrap_or_else(|| match task.file.get() {
        None => Suspended::Weigh(Box::pin(task.clone().weigh())),
        Some(_) => Suspended::Load(task.entry.request.clone().load(LoadContext::new(task.clone()))),
    });
    let waker = Waker::from(task.clone());
    let cx = &mut Context::from_waker(&waker);
    let polled = match &mut suspended {
        Suspended::Weigh(future) => {
            trace::weigh(task).in_scope(|| future.as_mut().poll(cx)).map(Polled::Weighed)
        }
        Suspended::Load(future) => future.as_mut().poll(cx).map(|result| {
            Polled::Done(result.map_err(|cause| Failure::of_error(cause, task.stage())))
        }),
    };
    match polled {
        Poll::Ready(polled) => polled,
        Poll::Pending => Polled::Waiting(suspended),
    }
}
