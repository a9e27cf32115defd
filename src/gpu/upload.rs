//! Cuts pictures and buffers into slices, and sends them through the staging pool. A browser has no thread
//! to fill those buffers, so there the frame thread writes each slice to the queue.

use std::ops::Range;
use std::time::Duration;

use greenroom_loader::{BoxError, Image, ImageLevel, LoadContext, PixelFormat};

use super::staging::{Buffer, Lease};
use super::{Gpu, GpuError};

/// Offsets of texture copies are multiples of this, which spares Direct3D a second copy.
const PLACEMENT: usize = 512;
/// In a browser, so much is written in one job.
const BROWSER_SLICE: usize = 512 << 10;
/// What a byte costs on its way to the device, for the progress bar.
const NANOS_PER_BYTE: f64 = 0.7;

pub(super) fn upload_time(bytes: u64) -> Duration {
    Duration::from_nanos((bytes as f64 * NANOS_PER_BYTE) as u64)
}

/// Rows of pixels or of blocks from one level of one layer, and where they lie in a staging buffer.
#[derive(Clone)]
struct RowRange {
    /// An index into the image's levels.
    part: usize,
    layer: u32,
    level: u32,
    width: u32,
    format: PixelFormat,
    rows: Range<u32>,
    offset: usize,
}

impl RowRange {
    fn row_bytes(&self) -> usize {
        self.format.row_bytes(self.width)
    }

    fn stride(&self) -> usize {
        self.row_bytes().next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize)
    }

    fn end(&self) -> usize {
        self.offset + self.rows.len() * self.stride()
    }

    fn fill(&self, level: &ImageLevel, staging: &mut wgpu::BufferViewMut) {
        let rows = self.bytes(level).chunks(self.row_bytes());
        for (row, start) in rows.zip((self.offset..).step_by(self.stride())) {
            staging.slice(start..start + row.len()).copy_from_slice(row);
        }
    }

    fn bytes<'a>(&self, level: &ImageLevel<'a>) -> &'a [u8] {
        let [start, end] =
            [self.rows.start, self.rows.end].map(|row| row as usize * self.row_bytes());
        &level.pixels[start..end]
    }

    fn destination<'a>(
        &self,
        texture: &'a wgpu::Texture,
    ) -> (wgpu::TexelCopyTextureInfo<'a>, wgpu::Extent3d) {
        let side = self.format.block_side();
        let origin = wgpu::Origin3d { x: 0, y: self.rows.start * side, z: self.layer };
        let place =
            wgpu::TexelCopyTextureInfo { mip_level: self.level, origin, ..texture.as_image_copy() };
        let (width, height) = (self.width.next_multiple_of(side), self.rows.len() as u32 * side);
        (place, wgpu::Extent3d { width, height, depth_or_array_layers: 1 })
    }

    fn write(&self, queue: &wgpu::Queue, bytes: &[u8], to: &wgpu::Texture) {
        let bytes_per_row = Some(self.row_bytes() as u32);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        let (place, extent) = self.destination(to);
        queue.write_texture(place, bytes, layout, extent);
    }

    fn copy(&self, encoder: &mut wgpu::CommandEncoder, from: &wgpu::Buffer, to: &wgpu::Texture) {
        let layout = wgpu::TexelCopyBufferLayout {
            offset: self.offset as u64,
            bytes_per_row: Some(self.stride() as u32),
            rows_per_image: None,
        };
        let (place, extent) = self.destination(to);
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo { buffer: from, layout },
            place,
            extent,
        );
    }
}

/// The ranges from `next`, a level and a row, that fit `capacity`. There is at least one row.
fn next_ranges(
    levels: &[ImageLevel],
    format: PixelFormat,
    next: &mut (usize, u32),
    capacity: usize,
) -> Vec<RowRange> {
    let mut ranges: Vec<RowRange> = Vec::new();
    while let Some(&ImageLevel { layer, level, width, height, .. }) = levels.get(next.0) {
        let offset = ranges.last().map_or(0, |range| range.end().next_multiple_of(PLACEMENT));
        let mut range =
            RowRange { part: next.0, layer, level, width, format, rows: next.1..next.1, offset };
        let (fitting, all_rows) = (
            capacity.saturating_sub(offset) / range.stride(),
            height.div_ceil(format.block_side()),
        );
        range.rows.end = all_rows.min(next.1 + (fitting as u32).max(ranges.is_empty().into()));
        if range.rows.is_empty() {
            break;
        }
        *next = if range.rows.end == all_rows { (next.0 + 1, 0) } else { (next.0, range.rows.end) };
        ranges.push(range);
    }
    ranges
}

impl Gpu {
    /// From asset code, copies every level and layer of `image` into `texture`, in slices
    /// paced by the frame's budget. The texture needs the same size and format, and `COPY_DST`;
    /// it may have fewer layers. It can be drawn as soon as the asset is ready.
    pub async fn upload_image(
        &self,
        cx: &LoadContext,
        image: &Image,
        texture: &wgpu::Texture,
    ) -> Result<(), BoxError> {
        let layers = texture.depth_or_array_layers();
        let levels: Vec<_> = image.levels().filter(|level| level.layer < layers).collect();
        let total: usize = levels.iter().map(|level| level.pixels.len()).sum();
        let (mut next, mut sent, mut last) = ((0, 0), 0, None);
        loop {
            let ranges = next_ranges(&levels, image.format(), &mut next, self.slice_size());
            let Some(size) = ranges.last().map(RowRange::end) else { break };
            sent += ranges.iter().map(|range| range.rows.len() * range.row_bytes()).sum::<usize>();
            let has_blocks = image.format().block_side() > 1;
            if cfg!(target_family = "wasm") || self.0.device.is_opengl && has_blocks {
                self.write_ranges(cx, image, ranges, sent as f32 / total as f32, texture).await?;
                continue;
            }
            let (to_copy, texture) = (ranges.clone(), texture.clone());
            let fill = |staging: &mut wgpu::BufferViewMut| {
                ranges.iter().for_each(|range| range.fill(&levels[range.part], staging));
            };
            let copy = move |encoder: &mut wgpu::CommandEncoder, from: &wgpu::Buffer| {
                to_copy.iter().for_each(|range| range.copy(encoder, from, &texture));
            };
            last = Some(self.send(cx, size, sent as f32 / total as f32, &fill, copy).await?);
        }
        futures::future::OptionFuture::from(last).await;
        Ok(())
    }

    /// Like [`upload_image`](Self::upload_image), for the start of a buffer. The length of `bytes`
    /// must be a multiple of 4.
    pub async fn upload_bytes(
        &self,
        cx: &LoadContext,
        bytes: &[u8],
        buffer: &wgpu::Buffer,
    ) -> Result<(), BoxError> {
        let (mut sent, mut last) = (0, None);
        while sent < bytes.len() {
            let start = sent;
            sent = bytes.len().min(start + self.slice_size());
            let (size, buffer) = (sent - start, buffer.clone());
            if cfg!(target_family = "wasm") {
                let slice = bytes[start..sent].to_vec();
                let write =
                    move |queue: &wgpu::Queue| queue.write_buffer(&buffer, start as u64, &slice);
                self.write_on_main(cx, sent as f32 / bytes.len() as f32, write).await?;
                continue;
            }
            let fill = |staging: &mut wgpu::BufferViewMut| {
                staging.slice(..size).copy_from_slice(&bytes[start..sent]);
            };
            let copy = move |encoder: &mut wgpu::CommandEncoder, from: &wgpu::Buffer| {
                encoder.copy_buffer_to_buffer(from, 0, &buffer, start as u64, size as u64);
            };
            last = Some(self.send(cx, size, sent as f32 / bytes.len() as f32, &fill, copy).await?);
        }
        futures::future::OptionFuture::from(last).await;
        Ok(())
    }

    /// A copy from a buffer needs padded rows, which OpenGL doesn't take for blocks. So there the main
    /// thread writes them, a slice at a time.
    async fn write_ranges(
        &self,
        cx: &LoadContext,
        image: &Image,
        ranges: Vec<RowRange>,
        fraction: f32,
        texture: &wgpu::Texture,
    ) -> Result<(), GpuError> {
        let (image, texture) = (image.clone(), texture.clone());
        let write = move |queue: &wgpu::Queue| {
            let levels = image.levels().skip(ranges[0].part);
            for (range, level) in ranges.iter().zip(levels) {
                range.write(queue, range.bytes(&level), &texture);
            }
        };
        self.write_on_main(cx, fraction, write).await
    }

    async fn write_on_main(
        &self,
        cx: &LoadContext,
        fraction: f32,
        write: impl Fn(&wgpu::Queue) + Send + 'static,
    ) -> Result<(), GpuError> {
        let device = self.0.device.clone();
        let written = cx.on_main(move |job| {
            let _ = job.report(fraction);
            let result = device.try_create(|_| {
                write(&device.queue);
                // OpenGL copies only now, and that has to count against the budget.
                if device.is_opengl {
                    device.queue.submit([]);
                }
            });
            // The worker frees what it holds.
            (result, write)
        });
        written.await.0
    }

    fn slice_size(&self) -> usize {
        if cfg!(target_family = "wasm") {
            BROWSER_SLICE
        } else {
            self.0.staging.slice_size() as usize
        }
    }

    /// Fills one staging buffer and queues its copy. The result completes when that is recorded;
    /// the next slice needn't wait for it.
    async fn send<Copy>(
        &self,
        cx: &LoadContext,
        size: usize,
        fraction: f32,
        fill: &(dyn Fn(&mut wgpu::BufferViewMut) + Sync),
        copy: Copy,
    ) -> Result<impl Future<Output = ()> + Send + use<Copy>, BoxError>
    where
        Copy: FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer) + Send + 'static,
    {
        let staging = self.0.staging.clone();
        let lease = staging.lease(size as u64, || cx.priority()).await;
        let buffer = self.staging_buffer(cx, &lease).await?;
        cx.compute(|_| staging.fill(&buffer, fill)).await?;
        Ok(cx.on_main(move |job| {
            if job.report(fraction).is_ok() {
                staging.record(buffer, lease, copy);
            }
        }))
    }

    async fn staging_buffer(&self, cx: &LoadContext, lease: &Lease) -> Result<Buffer, GpuError> {
        let staging = self.0.staging.clone();
        if let Some(recycled) = staging.recycled(lease) {
            return Ok(recycled);
        }
        let size = lease.buffer_size();
        self.create(cx, move |_| staging.new_buffer(size)).await
    }
}
