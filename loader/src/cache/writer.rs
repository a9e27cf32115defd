//! Writes the queued entries. It is an asset of the lowest priority, so anything else goes first.

use std::future::poll_fn;
use std::io::{self, BufWriter};
use std::panic::AssertUnwindSafe;
use std::task::Poll;

use futures::FutureExt;
use tempfile::NamedTempFile;

use super::segment::{Label, SegmentWriter, size_alone};
use super::{Packer, Store};
use crate::engine::Task;
use crate::{BoxError, Load, LoadContext};

/// A segment is evicted whole, so it is kept to a small part of the cache.
const SEGMENTS_IN_FULL_CACHE: u64 = 16;
const LARGEST_SEGMENT: u64 = 64 << 20;
/// A load that begins waits for about this much to be written.
const STEP_BYTES: u64 = 2 << 20;

pub(super) struct Writer;

struct WriteSession<'a> {
    store: &'a Store,
    task: &'a Task,
    segment: Option<SegmentWriter<BufWriter<NamedTempFile>>>,
    /// Past this, a level that is larger than the cache would only evict itself.
    room: u64,
}

impl Load for Writer {
    type Options = u64;
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, _: &u64) -> Result<Self, BoxError> {
        let store = cx.task().core.cache.as_ref().ok_or("there is no cache")?;
        let result = AssertUnwindSafe(write_all(cx, store)).catch_unwind().await;
        if let Err(error) = result.unwrap_or_else(|_| Err(io::Error::other("the writer panicked")))
        {
            store.give_up(error);
        }
        Ok(Self)
    }
}

async fn write_all(cx: &LoadContext, store: &Store) -> io::Result<()> {
    let task = &**cx.task();
    let mut shift = WriteSession { store, task, segment: None, room: store.folder.max_bytes };
    loop {
        until_idle(task, store).await;
        let step = shift.next_step(cx).await;
        if !step.is_empty() {
            let append = |(label, entry): &(Label, Packer)| shift.append(*label, entry);
            cx.compute(|_| task.blocking(|| step.iter().try_for_each(append))).await?;
            continue;
        }
        cx.compute(|_| task.blocking(|| shift.finish())).await?;
        if store.end_shift_if_done() {
            return Ok(());
        }
    }
}

async fn until_idle(task: &Task, store: &Store) {
    poll_fn(|cx| {
        let mut state = task.core.lock();
        // With no threads it would be a frame that waits for the disk.
        let has_threads = task.core.tokio.is_some();
        if has_threads && state.is_idle(1) {
            return Poll::Ready(());
        }
        state.idle_waiter = Some(cx.waker().clone());
        drop(state);
        if store.is_being_flushed() { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

impl WriteSession<'_> {
    async fn next_step(&mut self, cx: &LoadContext) -> Vec<(Label, Packer)> {
        let (mut step, mut bytes) = (Vec::new(), 0);
        while bytes < STEP_BYTES
            && let Some(wanted) = self.store.next_wanted()
        {
            let Some(room) = self.room.checked_sub(size_alone(wanted.length)) else { continue };
            (self.room, bytes) = (room, bytes + wanted.length);
            let label = wanted.label;
            match wanted.upgrade() {
                Ok(entry) => step.push((label, entry)),
                Err(remake) => step.extend(remake(cx).await),
            }
            bytes = if step.is_empty() { 0 } else { bytes };
        }
        step
    }

    fn append(&mut self, label: Label, entry: &Packer) -> io::Result<()> {
        let largest = (self.store.folder.max_bytes / SEGMENTS_IN_FULL_CACHE).min(LARGEST_SEGMENT);
        if self.segment.as_ref().is_some_and(|segment| segment.size() + entry.length() > largest) {
            self.publish()?;
        }
        let segment = match &mut self.segment {
            Some(segment) => segment,
            none => {
                let file =
                    BufWriter::with_capacity(STEP_BYTES as usize, self.store.folder.begin_file()?);
                none.insert(SegmentWriter::new(file))
            }
        };
        segment.append(label, entry)
    }

    fn publish(&mut self) -> io::Result<()> {
        let Some(segment) = self.segment.take() else { return Ok(()) };
        let (file, records) = segment.finish()?;
        self.store.mark_mapped_as_used(self.task);
        let path = self.store.folder.publish(file.into_inner()?)?;
        self.store.add(self.task, path, records);
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.publish()?;
        // The cap may be lower than it was in an earlier run.
        self.store.folder.evict_down_to(self.store.folder.max_bytes);
        let experience = self.task.core.lock().pace.experience();
        // A cache that is only read still works, and has nothing to warn of.
        let _ = self.store.folder.write_pace(&experience);
        Ok(())
    }
}
