//! Writes the queued entries, a step at a time. A worker takes a step whenever nothing is loading, and
//! a flush takes them all on its own thread.

use std::future::poll_fn;
use std::io::{self, BufWriter};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Wake, Waker};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::queue::{Queue, QueuedEntry};
use super::segment::{Label, SegmentWriter, size_alone};
use super::spool::{Spool, Spooled};
use super::{Packer, Store};
use crate::engine::{Engine, Task};
use crate::{Batch, Priority};

/// A segment is evicted whole, so it is kept to a small part of the cache.
const SEGMENTS_IN_FULL_CACHE: u64 = 16;
const LARGEST_SEGMENT: u64 = 64 << 20;
/// After about this much, the worker looks whether a load has begun.
const STEP_BYTES: u64 = 2 << 20;

#[derive(Default)]
pub(super) struct Writer {
    queue: Mutex<Queue>,
    spool: Spool,
    /// Present from the first step until the queue is empty.
    session: Mutex<Option<WriteSession>>,
    /// Whether the engine has been asked for a step, so that each hit needn't ask again.
    is_scheduled: AtomicBool,
}

struct WriteSession {
    segment: Option<SegmentWriter<BufWriter<NamedTempFile>>>,
    /// Past this, a level that is larger than the cache would only evict itself.
    room: u64,
    /// An entry that is being decoded again.
    remake: Option<(Batch, RemadeEntry)>,
}

type RemadeEntry = BoxFuture<'static, Option<(Label, Packer)>>;

/// Asks for the next step when a remade entry is there.
struct StepWaker(Weak<Engine>);

impl Wake for StepWaker {
    fn wake(self: Arc<Self>) {
        if let Some(engine) = self.0.upgrade() {
            engine.request_cache_write();
        }
    }
}

impl Store {
    pub(super) fn enqueue(&self, engine: &Arc<Engine>, entry: QueuedEntry) {
        if size_alone(entry.length) <= self.folder().max_bytes {
            self.writer().queue.lock().push(entry);
        }
        self.schedule_write(engine);
    }

    /// Keeps `bytes` for an entry of `length`. `None` where that would not be queued, or they can't be kept.
    pub(super) fn spool(
        &self,
        task: &Task,
        label: Label,
        length: u64,
        bytes: &[u8],
    ) -> Option<Spooled> {
        let (Writer { queue, spool, .. }, folder) = (self.writer(), self.folder());
        if size_alone(length) > folder.max_bytes || !queue.lock().takes(label) {
            return None;
        }
        match task.blocking(|| spool.put(folder.path(), folder.max_bytes, bytes)) {
            Err(error) if error.kind() != io::ErrorKind::FileTooLarge => {
                self.give_up_writing(error)
            }
            result => return result.ok(),
        }
        None
    }

    fn give_up_writing(&self, error: io::Error) {
        let mut queue = self.writer().queue.lock();
        if queue.is_open() {
            log::warn!("the cache in {} can't be written: {error}", self.folder().path().display());
            queue.close(Some(error));
        }
    }

    /// Also after a hit, since the writer saves what was learned about costs.
    pub(super) fn schedule_write(&self, engine: &Arc<Engine>) {
        let is_scheduled = &self.writer().is_scheduled;
        if !is_scheduled.load(SeqCst) && !is_scheduled.swap(true, SeqCst) {
            engine.request_cache_write();
        }
    }

    /// Takes one step, on a worker.
    pub fn write_some(&self, engine: &Arc<Engine>) {
        let waker = Waker::from(Arc::new(StepWaker(Arc::downgrade(engine))));
        if self.step(engine, &waker, Priority::Idle) == Poll::Ready(false) {
            engine.request_cache_write();
        }
    }

    pub async fn flush(&self, engine: &Arc<Engine>) -> io::Result<()> {
        // That priority is past the memory budget, which could hold a remade entry back for ever.
        while !poll_fn(|cx| self.step(engine, cx.waker(), Priority::Normal)).await {}
        self.writer().queue.lock().result()
    }

    /// A session keeps the engine, which keeps the store. One that is in use ends after its step.
    pub fn close(&self) {
        self.writer().queue.lock().close(None);
        drop(self.writer().session.try_lock().and_then(|mut session| session.take()));
    }

    /// Returns whether all is written.
    fn step(&self, engine: &Arc<Engine>, waker: &Waker, priority: Priority) -> Poll<bool> {
        let Writer { queue, session, is_scheduled, .. } = self.writer();
        let mut step = Poll::Ready(true);
        if queue.lock().is_open() {
            let mut session = session.lock();
            let new =
                || WriteSession { segment: None, room: self.folder().max_bytes, remake: None };
            let write = || session.get_or_insert_with(new).step(self, engine, waker, priority);
            match catch_unwind(AssertUnwindSafe(write))
                .unwrap_or_else(|_| Err(io::Error::other("the writer panicked")))
            {
                Ok(Poll::Ready(true)) => {
                    is_scheduled.store(false, SeqCst);
                    step = Poll::Ready(queue.lock().note_written());
                    session.take_if(|_| step == Poll::Ready(true));
                }
                Ok(unfinished) => step = unfinished,
                Err(error) => self.give_up_writing(error),
            }
        }
        if !queue.lock().is_open() {
            drop(session.lock().take());
            return Poll::Ready(true);
        }
        step
    }
}

impl WriteSession {
    /// Returns whether the queue was empty, and all that was taken from it is on disk.
    fn step(
        &mut self,
        store: &Store,
        engine: &Arc<Engine>,
        waker: &Waker,
        priority: Priority,
    ) -> io::Result<Poll<bool>> {
        let mut written = 0;
        while written < STEP_BYTES {
            let next = match &mut self.remake {
                Some((batch, remade)) => {
                    // A worker's step must not lower it again, while a flush waits for it.
                    if !priority.is_speculative() {
                        batch.set_priority(priority);
                    }
                    let Poll::Ready(remade) = remade.as_mut().poll(&mut Context::from_waker(waker))
                    else {
                        return Ok(Poll::Pending);
                    };
                    self.remake = None;
                    remade
                }
                None => {
                    let Some(queued) = store.writer().queue.lock().pop() else {
                        return self.finish(store, engine).map(|()| Poll::Ready(true));
                    };
                    self.take(queued, engine)
                }
            };
            if let Some((label, entry)) = next {
                written += entry.length();
                self.append(store, engine, label, &entry)?;
            }
        }
        Ok(Poll::Ready(false))
    }

    /// `None` where there is no room for it, or it has to be decoded again first.
    fn take(&mut self, queued: QueuedEntry, engine: &Arc<Engine>) -> Option<(Label, Packer)> {
        self.room = self.room.checked_sub(size_alone(queued.length))?;
        let label = queued.label;
        let remake = match queued.upgrade() {
            Ok(entry) => return Some((label, entry)),
            Err(remake) => remake,
        };
        let batch = Batch::new(engine.clone(), Priority::Idle);
        let remade = remake(&batch);
        self.remake = Some((batch, remade));
        None
    }

    fn append(
        &mut self,
        store: &Store,
        engine: &Arc<Engine>,
        label: Label,
        entry: &Packer,
    ) -> io::Result<()> {
        let largest = (store.folder().max_bytes / SEGMENTS_IN_FULL_CACHE).min(LARGEST_SEGMENT);
        if self.segment.as_ref().is_some_and(|segment| segment.size() + entry.length() > largest) {
            self.publish(store, engine)?;
        }
        let segment = match &mut self.segment {
            Some(segment) => segment,
            none => {
                let file =
                    BufWriter::with_capacity(STEP_BYTES as usize, store.folder().begin_file()?);
                none.insert(SegmentWriter::new(file))
            }
        };
        segment.append(label, entry)
    }

    fn publish(&mut self, store: &Store, engine: &Arc<Engine>) -> io::Result<()> {
        let Some(segment) = self.segment.take() else { return Ok(()) };
        let (file, records) = segment.finish()?;
        store.mark_open_segments(engine);
        let path = store.folder().publish(file.into_inner()?)?;
        store.add(engine, path, records);
        Ok(())
    }

    fn finish(&mut self, store: &Store, engine: &Arc<Engine>) -> io::Result<()> {
        self.publish(store, engine)?;
        // The cap may be lower than it was in an earlier run.
        store.folder().evict_down_to(store.folder().max_bytes);
        store.save_estimates(engine);
        Ok(())
    }
}

#[cfg(test)]
mod test {
    use std::pin::pin;

    use futures::FutureExt;

    use crate::{Cache, Image, Loader, Memory};

    #[test]
    fn a_workers_step_leaves_a_flush_its_way_past_the_memory_budget() {
        let one_pixel_tga = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 1, 2, 3];
        let folder = tempfile::tempdir().unwrap();
        let builder = Loader::builder(Memory::new().with("a.tga", one_pixel_tga.to_vec()));
        let loader = builder.threads(0).cache(Cache::in_folder(folder.path())).build();
        drop(loader.load::<Image>("a.tga").wait().unwrap());
        loader.settle();
        loader.set_memory_budget(Some(0));

        let (engine, store) = (loader.engine(), loader.engine().cache().unwrap());
        let mut flush = pin!(store.flush(engine));
        assert!(flush.as_mut().now_or_never().is_none());
        store.write_some(engine);
        loader.settle();
        assert!(matches!(flush.now_or_never(), Some(Ok(()))));
    }
}
