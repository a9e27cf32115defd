//! An asset's side of a job in a web worker. Large values are copied there and back in slices.

use std::future::pending;
use std::sync::Arc;

use js_sys::{Uint8Array, Uint32Array};

use super::inside::{Answer, Request};
use super::pool::Outcome;
use super::{SLICE_BYTES, WebWorkers};
use crate::cache::{Array, Packer, Stored, unpack};
use crate::engine::{Failure, Flag, Task};
use crate::offload::Work;
use crate::{BoxError, Bytes, Stage};

const GARBLED: &str = "a web worker's message is garbled";

pub(crate) enum Offloaded<I, O> {
    Done(O),
    /// There turn out to be no web workers.
    Refused(I),
}

impl WebWorkers {
    pub async fn run<I: Stored, O: Stored>(
        &self,
        task: &Arc<Task>,
        input: I,
        work: Work<I, O>,
    ) -> Result<Offloaded<I, O>, BoxError> {
        task.set_stage(Stage::Decoding);
        let request = copy_out(task, Request::pack(input, work, task.engine.config().limits)).await;
        match self.submit(task, request).await {
            Outcome::Done(answer) => {
                let answer: Answer<O> = unpack(&copy_in(task, &answer).await?).ok_or(GARBLED)?;
                task.set(Flag::Computed);
                Ok(Offloaded::Done(answer.0.ok_or(answer.1)?))
            }
            Outcome::Refused(request) => {
                let request = Request::unpack(&copy_in(task, &request).await?).ok_or(GARBLED)?;
                Ok(Offloaded::Refused(request.input))
            }
            Outcome::Crashed(cause) => {
                task.fail(Failure::of_panic(Box::new(cause)));
                pending().await
            }
        }
    }
}

async fn copy_out(task: &Task, value: Packer) -> Uint8Array {
    let (array, mut start) = (Uint8Array::new_with_length(value.length() as u32), 0);
    for slice in value.pieces().flat_map(|piece| piece.chunks(SLICE_BYTES)) {
        let end = start + slice.len();
        array.subarray(start as u32, end as u32).copy_from(slice);
        if std::mem::replace(&mut start, end) / SLICE_BYTES != end / SLICE_BYTES {
            task.give_way().await;
        }
    }
    array
}

/// A packed value is a whole number of words, and the arrays in it are aligned as those are.
async fn copy_in(task: &Task, array: &Uint8Array) -> Result<Bytes, BoxError> {
    let (mut words, all) = (Vec::new(), Uint32Array::new(&array.buffer()));
    words.try_reserve_exact(all.length() as usize).map_err(|_| "out of memory")?;
    for start in (0..all.length()).step_by(SLICE_BYTES / 4) {
        if start > 0 {
            task.give_way().await;
        }
        // Two copies are quicker than clearing the room for one, in a build for size.
        words.extend_from_slice(&all.subarray(start, start + SLICE_BYTES as u32 / 4).to_vec());
    }
    Ok(Array::from(words).into_bytes())
}
