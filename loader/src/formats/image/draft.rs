//! A picture while it is being written.

use std::sync::Arc;

use super::{Image, Layout, PixelFormat, mips};
use crate::formats::buffer_pool::BufferPool;
use crate::formats::storage::Storage;
use crate::{BoxError, Job};

/// Mips are made in bands of about this many bytes, with a report after each.
const MIP_BAND_BYTES: usize = 1 << 20;

pub(super) struct Draft {
    layout: Layout,
    /// The levels, and after them any room that the decoder asked for.
    pub bytes: Storage,
}

/// What a decoder wants of its [`Draft`].
#[derive(Clone, Copy, Default)]
pub(super) struct Room {
    /// The least size in all.
    pub bytes: usize,
    /// Whether it brings in the pages as it goes. For a large picture that is a good part of the time,
    /// and so has to show in its progress.
    pub is_lazy: bool,
}

impl Draft {
    pub fn new(layout: Layout) -> Self {
        Self::with_room(layout, Room::default(), None)
    }

    /// With a `pool`, it is not zeroed.
    pub fn with_room(layout: Layout, room: Room, pool: Option<&Arc<BufferPool>>) -> Self {
        let length = room.bytes.max(layout.byte_count() as usize);
        let fresh = if room.is_lazy { Storage::lazy } else { Storage::zeroed };
        let bytes =
            pool.map_or_else(|| fresh(length), |pool| Storage::from_pool(pool, length, fresh));
        Self { layout, bytes }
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

    pub fn fill_mips(&mut self, job: &Job) -> Result<(), BoxError> {
        let levels = || self.layout.parts().filter(|(_, level)| *level > 0);
        let total: usize =
            levels().map(|(layer, level)| self.layout.range(layer, level).len()).sum();
        let mut done = 0;
        for (layer, level) in levels() {
            let (from, to) = (self.layout.range(layer, level - 1), self.layout.range(layer, level));
            let (width, height) = self.layout.size_at(level - 1);
            let (from_row, to_row) =
                (from.len() / height as usize, to.len() / (height as usize / 2).max(1));
            let rows = MIP_BAND_BYTES.div_ceil(to_row);
            for (band, start) in to.clone().step_by(rows * to_row).enumerate() {
                let out = start..to.end.min(start + rows * to_row);
                // A report is a call to the loader, which most levels are too small to be worth.
                if to.len() > MIP_BAND_BYTES {
                    job.report(done as f32 / total as f32)?;
                    self.bytes.bring_in(out.clone());
                }
                done += out.len();
                let layout = Layout {
                    width,
                    height: height.min(2 * (out.len() / to_row) as u32),
                    ..self.layout
                };
                let (larger, smaller) = self.bytes.split_at_mut(out.start);
                let larger = &larger[from.start + 2 * band * rows * from_row..from.end];
                mips::halve(&layout, 0, larger, &mut smaller[..out.len()]);
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Image {
        let bytes = self.bytes.into_bytes(self.layout.byte_count() as usize);
        Image { layout: self.layout, bytes }
    }
}
