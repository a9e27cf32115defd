//! A picture's way back from the device.

use std::sync::mpsc;

use greenroom_loader::{BoxError, Image, ImageOptions};

use super::Picture;
use crate::gpu::{Gpu, GpuError};

impl Picture {
    /// Copies it to main memory. This blocks until the device has caught up.
    pub fn read(&self, gpu: &Gpu) -> Result<Image, GpuError> {
        let read = self.try_read(gpu).map_err(|cause| GpuError::Readback(cause.to_string()));
        gpu.check().and(read)
    }

    fn try_read(&self, gpu: &Gpu) -> Result<Image, BoxError> {
        let (texture, size) = (self.0.view.texture(), self.0.size());
        let [red, blue] = match texture.format().remove_srgb_suffix() {
            wgpu::TextureFormat::Rgba8Unorm => [0, 2],
            wgpu::TextureFormat::Bgra8Unorm => [2, 0],
            other => return Err(format!("{other:?} doesn't have 8 bits to a colour").into()),
        };
        let stride = (size.x * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let descriptor = wgpu::BufferDescriptor {
            label: Some("screenshot"),
            size: u64::from(stride) * u64::from(size.y),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        };
        let buffer = &gpu.try_create(|device| device.create_buffer(&descriptor))?;
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        let (sender, mapped) = mpsc::channel();
        encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., move |result| {
            let _ = sender.send(result);
        });
        gpu.queue().submit([encoder.finish()]);
        gpu.wait_until_idle();
        gpu.check()?;
        mapped.recv()??;

        let bytes = buffer.get_mapped_range(..)?;
        let rows = bytes.chunks(stride as usize);
        let pixels = rows.flat_map(|row| &row.as_chunks::<4>().0[..size.x as usize]);
        let rgba = pixels.flat_map(|pixel| [pixel[red], pixel[1], pixel[blue], pixel[3]]).collect();
        Image::from_pixels(size.x, size.y, rgba, ImageOptions::new())
    }
}
