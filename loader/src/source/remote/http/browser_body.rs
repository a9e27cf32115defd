//! The bytes of a browser's response. They are taken in slices, since a chunk may have megabytes.

use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, ReadableStreamDefaultReader, ReadableStreamReadResult, Response};

use crate::Bytes;
use crate::browser::SLICE_BYTES;

/// Up to this length a body is awaited whole, which costs a fraction of a stream. On a slow line, more would
/// take so long that it counted as silence.
const LONGEST_WHOLE: u64 = 4 << 10;

/// Dropping it ends the request.
pub(super) struct Body {
    abort: AbortController,
    source: Source,
    /// What has come, and has not been taken.
    chunk: Option<Uint8Array>,
}

enum Source {
    Unanswered,
    Whole(Response),
    Stream(ReadableStreamDefaultReader),
    Ended,
}

impl Body {
    pub fn new() -> Result<Self, JsValue> {
        Ok(Self { abort: AbortController::new()?, source: Source::Unanswered, chunk: None })
    }

    pub fn signal(&self) -> web_sys::AbortSignal {
        self.abort.signal()
    }

    /// `length` is that of the decoded bytes, where it is known.
    pub fn begin(&mut self, response: Response, length: Option<u64>) {
        self.source = match length {
            Some(0) => Source::Ended,
            Some(..=LONGEST_WHOLE) => Source::Whole(response),
            _ => (response.body())
                .map_or(Source::Ended, |body| Source::Stream(body.get_reader().unchecked_into())),
        };
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>, JsValue> {
        let chunk = match (self.chunk.take(), &self.source) {
            (Some(chunk), _) => chunk,
            (_, Source::Whole(response)) => {
                let whole = JsFuture::from(response.array_buffer()?).await?;
                self.source = Source::Ended;
                Uint8Array::new(&whole)
            }
            (_, Source::Stream(reader)) => {
                let read: ReadableStreamReadResult =
                    JsFuture::from(reader.read()).await?.unchecked_into();
                if read.get_done() == Some(true) {
                    self.source = Source::Ended;
                    return Ok(None);
                }
                read.get_value().unchecked_into()
            }
            _ => return Ok(None),
        };
        let (length, most) = (chunk.length(), SLICE_BYTES as u32);
        self.chunk = (length > most).then(|| chunk.subarray(most, length));
        Ok(Some(if length > most { chunk.subarray(0, most) } else { chunk }.to_vec().into()))
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        if !matches!(self.source, Source::Ended) {
            self.abort.abort();
        }
    }
}
