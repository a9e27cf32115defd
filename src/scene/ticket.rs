use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::Shared;

use super::SceneError;

type Answer = Result<bool, SceneError>;

/// Tells how a request went. Poll it with [`result`](Self::result), or `.await` it in a coroutine.
///
/// `Ok` says whether anything changed: popping an empty stack gives `Ok(false)`. A load's ticket
/// resolves at the swap. Every ticket resolves. Mistakes are also logged, so it is safe to drop one,
/// which cancels nothing.
#[derive(Clone)]
pub struct Ticket(Shared<oneshot::Receiver<Answer>>);

/// The runtime's end of a ticket. Dropping it answers "cancelled".
pub(crate) struct Promise(oneshot::Sender<Answer>);

impl Ticket {
    pub(crate) fn open() -> (Promise, Self) {
        let (sender, receiver) = oneshot::channel();
        (Promise(sender), Self(receiver.shared()))
    }

    pub(crate) fn answered(answer: Answer) -> Self {
        let (promise, ticket) = Self::open();
        promise.resolve(answer);
        ticket
    }

    /// The answer, once there is one.
    pub fn result(&self) -> Option<Result<bool, SceneError>> {
        self.clone().now_or_never()
    }
}

impl Promise {
    pub fn resolve(self, answer: Answer) {
        match &answer {
            Ok(_) | Err(SceneError::Superseded(_) | SceneError::Cancelled) => {}
            Err(error @ SceneError::Busy(_)) => log::debug!("a change was {error}"),
            Err(error) => log::error!("{error}"),
        }
        let _ = self.0.send(answer);
    }
}

impl Future for Ticket {
    type Output = Result<bool, SceneError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        // A finished `Shared` can't be polled again, but its clones can.
        if let Some(answer) = self.0.clone().now_or_never() {
            return Poll::Ready(answer.unwrap_or(Err(SceneError::Cancelled)));
        }
        self.0.poll_unpin(cx).map(|answer| answer.unwrap_or(Err(SceneError::Cancelled)))
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ticket").field(&self.result()).finish()
    }
}
