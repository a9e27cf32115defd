//! Decode buffers that pictures on their way to a GPU use in turn. Fresh pages cost about as much as
//! decoding a flat picture into them.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Weak};

use memmap2::MmapMut;
use parking_lot::Mutex;

/// The most that lies unused.
const MOST_FREE_BYTES: usize = 96 << 20;
/// A buffer serves no picture that is this many times smaller, since memory limits count only the picture.
const MOST_WASTE: usize = 2;

/// It lives only while some asset that uses it is loading.
#[derive(Default)]
pub(crate) struct BufferPool {
    /// Oldest first.
    free: Mutex<Vec<MmapMut>>,
}

/// Dropping it gives it back.
pub(crate) struct Pooled {
    memory: Option<MmapMut>,
    pool: Weak<BufferPool>,
}

impl BufferPool {
    /// One of `length` bytes or more, with what its last user left in it.
    pub fn take(self: &Arc<Self>, length: usize) -> Option<Pooled> {
        let mut free = self.free.lock();
        let fits = |index: &usize| (length..MOST_WASTE * length).contains(&free[*index].len());
        // The newest is the likeliest to be in the processor's cache.
        let best = (0..free.len()).rev().filter(fits).min_by_key(|index| free[*index].len())?;
        Some(self.adopt(free.remove(best)))
    }

    pub fn adopt(self: &Arc<Self>, memory: MmapMut) -> Pooled {
        Pooled { memory: Some(memory), pool: Arc::downgrade(self) }
    }

    /// Gives those that have to make way, to be freed outside the lock.
    fn put(&self, memory: MmapMut) -> Vec<MmapMut> {
        let mut free = self.free.lock();
        free.push(memory);
        let mut bytes = 0;
        let last_over = free.iter().rposition(|memory| {
            bytes += memory.len();
            bytes > MOST_FREE_BYTES
        });
        free.drain(..last_over.map_or(0, |index| index + 1)).collect()
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        if let Some((memory, pool)) = self.memory.take().zip(self.pool.upgrade()) {
            drop(pool.put(memory));
        }
    }
}

impl Deref for Pooled {
    type Target = MmapMut;

    fn deref(&self) -> &MmapMut {
        self.memory.as_ref().expect("only dropping takes it")
    }
}

impl DerefMut for Pooled {
    fn deref_mut(&mut self) -> &mut MmapMut {
        self.memory.as_mut().expect("only dropping takes it")
    }
}

impl AsRef<[u8]> for Pooled {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

#[cfg(test)]
mod test {
    use super::*;

    fn give(pool: &Arc<BufferPool>, length: usize) {
        drop(pool.adopt(MmapMut::map_anon(length).unwrap()));
    }

    #[test]
    fn it_lends_the_smallest_that_fits_without_much_waste() {
        let pool = Arc::<BufferPool>::default();
        [290, 200, 100, 4000].into_iter().for_each(|length| give(&pool, length));
        let taken = [150, 150, 150, 5000].map(|length| pool.take(length));
        let lengths = taken.each_ref().map(|it| Some(it.as_ref()?.len()));
        assert_eq!(lengths, [Some(200), Some(290), None, None]);
        drop(taken);
        assert_eq!(pool.take(150).unwrap().len(), 200);
    }

    #[test]
    fn the_oldest_go_past_its_limit() {
        let (pool, third) = (Arc::<BufferPool>::default(), MOST_FREE_BYTES / 3);
        (0..4).for_each(|less| give(&pool, third - less));
        let lengths = Vec::from_iter(pool.free.lock().iter().map(|memory| third - memory.len()));
        assert_eq!(lengths, [1, 2, 3]);
    }
}
