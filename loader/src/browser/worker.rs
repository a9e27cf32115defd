//! One web worker, and its messages.

use std::rc::Rc;
use std::time::Duration;

use gloo_events::EventListener;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, BlobPropertyBag, MessageEvent, Url};

/// Dropping it ends the worker, in the middle of a job too.
pub(super) struct WebWorker {
    raw: web_sys::Worker,
    script_url: String,
    _listeners: [EventListener; 3],
}

/// All but the first two are about its oldest job, and have the time since the last one.
pub(super) enum Message {
    Started,
    /// It can't start, or has stopped working.
    Broken,
    Report(Duration, f32),
    Done(Duration, Uint8Array),
    Crashed(String),
}

impl WebWorker {
    pub fn start(receive: impl Fn(Message) + 'static) -> Result<Self, JsValue> {
        // A blob needs no file on the server.
        let (text, kind) = (Array::of1(&include_str!("worker.js").into()), BlobPropertyBag::new());
        kind.set_type("text/javascript");
        let script = Blob::new_with_str_sequence_and_options(&text, &kind)?;
        let script_url = Url::create_object_url_with_blob(&script)?;
        let (raw, receive) = (web_sys::Worker::new(&script_url)?, Rc::new(receive));
        let _listeners = ["message", "messageerror", "error"].map(|name| {
            let receive = receive.clone();
            EventListener::new(&raw, name, move |event| {
                receive(event.dyn_ref().and_then(parse).unwrap_or(Message::Broken));
            })
        });
        let worker = Self { raw, script_url, _listeners };
        worker.raw.post_message(&wasm_bindgen::module())?;
        Ok(worker)
    }

    /// The bytes move there, and `request` is empty afterwards.
    pub fn send(&self, request: &Uint8Array) -> Result<(), JsValue> {
        self.raw.post_message_with_transfer(request, &Array::of1(&request.buffer()))
    }
}

impl Drop for WebWorker {
    fn drop(&mut self) {
        self.raw.terminate();
        let _ = Url::revoke_object_url(&self.script_url);
    }
}

fn parse(event: &MessageEvent) -> Option<Message> {
    let parts: Array = event.data().dyn_into().ok()?;
    let took = || Duration::try_from_secs_f64(parts.get(1).as_f64()? / 1000.0).ok();
    Some(match &*parts.get(0).as_string()? {
        "started" => Message::Started,
        "report" => Message::Report(took()?, parts.get(2).as_f64()? as f32),
        "done" => Message::Done(took()?, parts.get(2).unchecked_into()),
        "crashed" => Message::Crashed(parts.get(2).as_string()?),
        _ => return None,
    })
}
