//! What the loader takes from a browser.
//!
//! | File | Job |
//! |---|---|
//! | `time` | Sleeping, and letting the browser draw |
//! | `offload` | An asset's side of a job in a web worker |
//! | `pool`, `worker` | Which job goes to which worker, and the messages to and from one |
//! | `inside`, `worker.js` | The worker's side |

mod inside;
mod offload;
mod pool;
mod time;
mod worker;

pub(crate) use inside::report as report_from_worker;
pub(crate) use offload::Offloaded;
pub(crate) use pool::WebWorkers;
#[cfg(feature = "http")]
pub(crate) use time::TimeSlice;
pub(crate) use time::{TaskQueue, sleep};

/// So much is copied or inflated on the frame thread before it looks at its budget again.
pub(crate) const SLICE_BYTES: usize = 256 << 10;

/// The text of what JavaScript has thrown.
pub(crate) fn describe(error: &wasm_bindgen::JsValue) -> String {
    js_sys::Object::from(error.clone()).to_string().into()
}
