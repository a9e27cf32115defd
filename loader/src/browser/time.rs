use std::time::Duration;

use futures::channel::oneshot;
use gloo_events::EventListener;
use gloo_timers::future::TimeoutFuture;
use send_wrapper::SendWrapper;
use wasm_bindgen::JsValue;
use web_sys::MessageChannel;

/// `setTimeout` takes a longer delay for none.
const LONGEST_MS: u128 = i32::MAX as u128;

/// In a hidden tab, it may end a second late, or even a minute.
pub(crate) fn sleep(time: Duration) -> impl Future<Output = ()> + Send {
    SendWrapper::new(TimeoutFuture::new(time.as_micros().div_ceil(1000).min(LONGEST_MS) as u32))
}

/// Lets the browser draw and handle input. Unlike a timer, a message is never delayed on purpose.
pub(crate) struct TaskQueue(SendWrapper<MessageChannel>);

impl TaskQueue {
    pub fn new() -> Self {
        let channel = MessageChannel::new().expect("every browser has message channels");
        channel.port1().start();
        Self(SendWrapper::new(channel))
    }

    pub async fn next_task(&self) {
        let (sender, arrived) = oneshot::channel();
        let _listener = EventListener::once(&self.0.port1(), "message", |_| _ = sender.send(()));
        if self.0.port2().post_message(&JsValue::NULL).is_ok() {
            let _ = arrived.await;
        }
    }
}

/// For work on the frame thread that no pump's budget covers.
#[cfg(feature = "http")]
pub(crate) struct TimeSlice {
    tasks: TaskQueue,
    began: parking_lot::Mutex<web_time::Instant>,
}

#[cfg(feature = "http")]
impl TimeSlice {
    const LENGTH: Duration = Duration::from_millis(2);

    /// Goes on in a new task, once the slice is spent.
    pub async fn give_way(&self) {
        if self.began.lock().elapsed() >= Self::LENGTH {
            self.tasks.next_task().await;
            *self.began.lock() = web_time::Instant::now();
        }
    }
}

#[cfg(feature = "http")]
impl Default for TimeSlice {
    fn default() -> Self {
        Self { tasks: TaskQueue::new(), began: web_time::Instant::now().into() }
    }
}
