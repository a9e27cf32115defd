//! The entries that wait to be written, and the hiring of a writer for them.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Poll, Waker};

use foldhash::HashSet;
use futures::future::BoxFuture;

use super::segment::{Label, size_alone};
use super::writer::Writer;
use super::{Packer, Store};
use crate::bytes::WeakBytes;
use crate::engine::{Core, Extras, Owner, register};
use crate::{AssetPath, Handle, LoadContext, Priority};

pub(super) type Remake =
    Box<dyn FnOnce(&LoadContext) -> BoxFuture<'static, Option<(Label, Packer)>> + Send>;

/// It doesn't keep its arrays: a texture's pixels have to go as soon as they are uploaded.
pub(super) struct QueuedEntry {
    pub label: Label,
    pub length: u64,
    header: Vec<u8>,
    arrays: Vec<WeakBytes>,
    remake: Remake,
}

#[derive(Default)]
pub(super) struct Queue {
    wanted: VecDeque<QueuedEntry>,
    /// Of those, and of the ones in a segment that is not finished yet.
    labels: HashSet<Label>,
    writer: Option<Handle<Writer>>,
    /// Tells one writer from the next.
    shift: u64,
    flushers: Vec<Waker>,
    /// After a failure nothing more is written, since it could cost a decode each time.
    failure: Option<io::Error>,
    is_closed: bool,
}

impl QueuedEntry {
    pub fn new(label: Label, entry: Packer, remake: Remake) -> Self {
        let arrays = entry.arrays.iter().map(|array| array.downgrade()).collect();
        Self { label, length: entry.length(), header: entry.header, arrays, remake }
    }

    /// The entry, or else the way to decode it again.
    pub fn upgrade(self) -> Result<Packer, Remake> {
        let arrays = self.arrays.iter().map(WeakBytes::upgrade).collect::<Option<_>>();
        arrays.map(|arrays| Packer { header: self.header, arrays }).ok_or(self.remake)
    }
}

impl Store {
    pub(super) fn enqueue(&self, core: &Arc<Core>, wanted: QueuedEntry) {
        let mut queue = self.queue.lock();
        let may_write = queue.failure.is_none() && !queue.is_closed;
        if may_write
            && size_alone(wanted.length) <= self.folder.max_bytes
            && queue.labels.insert(wanted.label)
        {
            queue.wanted.push_back(wanted);
        }
        drop(queue);
        self.hire_writer(core);
    }

    /// Also after a hit, since the writer saves what was learned about costs.
    pub(super) fn hire_writer(&self, core: &Arc<Core>) {
        if self.needs_no_writer.load(Relaxed) {
            return;
        }
        let mut queue = self.queue.lock();
        if !self.needs_no_writer.swap(true, Relaxed) {
            queue.shift += 1;
            let (path, owner) =
                (AssetPath::label("the decoded cache"), Owner::Caller(Priority::Idle));
            let extras = Extras { runs_once: true, ..Extras::default() };
            queue.writer = Some(Handle::request(core, owner, Ok(path), queue.shift, extras));
        }
    }

    pub(super) fn next_wanted(&self) -> Option<QueuedEntry> {
        self.queue.lock().wanted.pop_front()
    }

    pub(super) fn is_being_flushed(&self) -> bool {
        !self.queue.lock().flushers.is_empty()
    }

    /// Lets the writer go, unless more has come in. It returns whether it has gone.
    pub(super) fn end_shift_if_done(&self) -> bool {
        let mut queue = self.queue.lock();
        let is_done = queue.wanted.is_empty();
        if is_done {
            queue.labels = HashSet::default();
            self.needs_no_writer.store(queue.failure.is_some() || queue.is_closed, Relaxed);
            let (writer, flushers) = (queue.writer.take(), std::mem::take(&mut queue.flushers));
            drop((queue, writer));
            flushers.into_iter().for_each(Waker::wake);
        }
        is_done
    }

    pub(super) fn give_up(&self, error: io::Error) {
        let mut queue = self.queue.lock();
        if !queue.is_closed {
            log::warn!("the cache in {} can't be written: {error}", self.folder.path().display());
        }
        (queue.failure, queue.wanted) = (Some(error), VecDeque::new());
        drop(queue);
        self.end_shift_if_done();
    }

    /// The writer's handle keeps the loader's core, which keeps the store.
    pub fn close(&self) {
        let mut queue = self.queue.lock();
        (queue.is_closed, queue.wanted) = (true, VecDeque::new());
        drop(queue);
        self.end_shift_if_done();
    }

    pub async fn flush(&self, core: &Arc<Core>) -> io::Result<()> {
        poll_fn(|cx| {
            let queue = &mut *self.queue.lock();
            let Some(writer) = &mut queue.writer else {
                let copy = |error: &io::Error| io::Error::new(error.kind(), error.to_string());
                return Poll::Ready(queue.failure.as_ref().map(copy).map_or(Ok(()), Err));
            };
            if queue.flushers.is_empty() {
                // That is past the memory budget, which could hold it back for ever.
                writer.set_priority(Priority::Normal);
                let state = &mut *core.lock();
                state.wakers.extend(state.idle_waiter.take());
            }
            register(&mut queue.flushers, cx.waker());
            Poll::Pending
        })
        .await
    }
}
