//! The entries that wait to be written.

use std::collections::VecDeque;
use std::io;

use foldhash::HashSet;
use futures::future::BoxFuture;

use super::Packer;
use super::segment::Label;
use crate::Batch;
use crate::bytes::WeakBytes;

/// Asks, in that batch, for the file to be decoded again.
pub(super) type Remake =
    Box<dyn FnOnce(&Batch) -> BoxFuture<'static, Option<(Label, Packer)>> + Send>;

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
    entries: VecDeque<QueuedEntry>,
    /// Of those, and of the ones in a segment that is not finished yet.
    labels: HashSet<Label>,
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

impl Queue {
    pub fn push(&mut self, entry: QueuedEntry) {
        if self.takes(entry.label) {
            self.labels.insert(entry.label);
            self.entries.push_back(entry);
        }
    }

    pub fn takes(&self, label: Label) -> bool {
        self.is_open() && !self.labels.contains(&label)
    }

    pub fn pop(&mut self) -> Option<QueuedEntry> {
        self.entries.pop_front()
    }

    /// Call this once all that was taken is on disk. Returns whether nothing has come in since.
    pub fn note_written(&mut self) -> bool {
        if self.entries.is_empty() {
            self.labels = HashSet::default();
        }
        self.entries.is_empty()
    }

    pub fn is_open(&self) -> bool {
        self.failure.is_none() && !self.is_closed
    }

    pub fn close(&mut self, failure: Option<io::Error>) {
        self.entries = VecDeque::new();
        self.is_closed |= failure.is_none();
        self.failure = failure.or(self.failure.take());
    }

    pub fn result(&self) -> io::Result<()> {
        let copy = |error: &io::Error| io::Error::new(error.kind(), error.to_string());
        self.failure.as_ref().map(copy).map_or(Ok(()), Err)
    }
}
