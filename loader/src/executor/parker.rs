use std::cell::Cell;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Lets this thread sleep until it is woken.
pub(crate) struct Parker {
    waker: Waker,
    time_parked: Cell<Duration>,
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Parker {
    pub fn new() -> Self {
        Self { waker: Arc::new(Unpark(thread::current())).into(), time_parked: Cell::default() }
    }

    pub fn waker(&self) -> &Waker {
        &self.waker
    }

    pub fn park(&self, limit: Option<Duration>) {
        let began = Instant::now();
        limit.map_or_else(thread::park, thread::park_timeout);
        self.time_parked.update(|time| time + began.elapsed());
    }

    pub fn time_parked(&self) -> Duration {
        self.time_parked.get()
    }
}
