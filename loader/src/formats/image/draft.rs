//! A picture while it is being written.

use super::{Image, Layout, PixelFormat, mips};
use crate::formats::storage::Storage;

pub(super) struct Draft {
    layout: Layout,
    /// The levels, and after them any room that the decoder asked for.
    pub bytes: Storage,
}

impl Draft {
    pub fn new(layout: Layout) -> Self {
        Self::with_room(layout, 0)
    }

    /// One of at least `bytes` in all.
    pub fn with_room(layout: Layout, bytes: usize) -> Self {
        Self { layout, bytes: Storage::zeroed(bytes.max(layout.byte_count() as usize)) }
    }

    /// One that starts with `first_level`.
    pub fn around(layout: Layout, mut first_level: Vec<u8>) -> Self {
        first_level.resize(layout.byte_count() as usize, 0);
        Self { layout, bytes: Storage::Heap(first_level) }
    }

    pub fn format(&self) -> PixelFormat {
        self.layout.format
    }

    pub fn level_mut(&mut self, layer: u32, level: u32) -> &mut [u8] {
        &mut self.bytes[self.layout.range(layer, level)]
    }

    pub fn fill_mips(&mut self) {
        for (layer, level) in self.layout.parts().filter(|(_, level)| *level > 0) {
            let (from, to) = (self.layout.range(layer, level - 1), self.layout.range(layer, level));
            let (larger, smaller) = self.bytes[from.start..to.end].split_at_mut(from.len());
            mips::halve(&self.layout, level - 1, larger, smaller);
        }
    }

    pub fn finish(self) -> Image {
        let bytes = self.bytes.into_bytes(self.layout.byte_count() as usize);
        Image { layout: self.layout, bytes }
    }
}
