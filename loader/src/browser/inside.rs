//! What runs in a web worker: a second instance of the game's own module, whose `main` is never called.
//!
//! A job names its code by function pointers. Those are indices into a table that is the same in every
//! instance. Rust has no safe way back from a number to a function, and the alternative is one enum of all
//! built-in work, across both crates.

#![allow(unsafe_code)]

use wasm_bindgen::prelude::wasm_bindgen;

use crate::cache::{Array, Packer, Stored, stored_fields, unpack};
use crate::offload::Work;
use crate::{Bytes, Job, Limits};

// No page has these. `worker.js` finds them among the module's imports by name, and reads or writes
// this instance's memory.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = greenroomReadInput)]
    fn read_input(address: usize);
    #[wasm_bindgen(js_name = greenroomBeginOutput)]
    fn begin_output(length: usize);
    #[wasm_bindgen(js_name = greenroomWriteOutput)]
    fn write_output(address: usize, length: usize);
    #[wasm_bindgen(js_name = greenroomReport)]
    pub(crate) fn report(fraction: f32);
    #[wasm_bindgen(js_name = greenroomNotePanic)]
    fn note_panic(address: usize, length: usize);
}

/// What a worker is sent.
pub(super) struct Request<I> {
    header: Header,
    pub input: I,
}

struct Header {
    /// A [`Serve`], and the [`Work`] of the same types.
    serve: usize,
    work: usize,
    limits: Limits,
}

type Serve = fn(Bytes) -> Option<Packer>;

/// What it answers. The second is an error's text.
pub(super) type Answer<O> = (Option<O>, String);

stored_fields!(Header { serve, work, limits });
stored_fields!(Limits {
    file_bytes,
    dimension,
    decoded_bytes,
    sound_seconds,
    vertices,
    nesting,
    dependency_depth
});

impl<I: Stored> Request<I> {
    pub fn pack<O: Stored>(input: I, work: Work<I, O>, limits: Limits) -> Packer {
        let serve: Serve = serve::<I, O>;
        Packer::of(&(Header { serve: serve as usize, work: work as usize, limits }, input))
    }

    pub fn unpack(bytes: &Bytes) -> Option<Self> {
        unpack(bytes).map(|(header, input)| Self { header, input })
    }
}

/// Only `worker.js` calls this, once for each job.
#[wasm_bindgen(js_name = greenroomWork, skip_typescript)]
pub fn work(length: usize) {
    std::panic::set_hook(Box::new(|panic| {
        let text = panic.payload_as_str().unwrap_or("no message");
        note_panic(text.as_ptr() as usize, text.len());
    }));
    // Words, so that the arrays in it are aligned.
    let mut words = vec![0_u32; length.div_ceil(4)];
    read_input(words.as_mut_ptr() as usize);
    let request = Array::from(words).into_bytes();
    let header: Header = unpack(&request).expect("a request begins with its header");
    // SAFETY: `Request::pack` made this number of a `Serve`, in another instance of this module.
    let serve = unsafe { std::mem::transmute::<usize, Serve>(header.serve) };
    let answer = serve(request).expect("a request has the types of its header");
    begin_output(answer.length() as usize);
    answer.pieces().for_each(|piece| write_output(piece.as_ptr() as usize, piece.len()));
}

fn serve<I: Stored, O: Stored>(request: Bytes) -> Option<Packer> {
    let Request { header, input } = Request::<I>::unpack(&request)?;
    drop(request);
    // SAFETY: `Request::pack` made this number of a `Work<I, O>`, with the types of this function.
    let work = unsafe { std::mem::transmute::<usize, Work<I, O>>(header.work) };
    let answer: Answer<O> = match work(input, &Job::in_web_worker(header.limits)) {
        Ok(output) => (Some(output), String::new()),
        Err(error) => (None, error.to_string()),
    };
    Some(Packer::of(&answer))
}
