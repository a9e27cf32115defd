//! Spares a texture the clearing that wgpu does before the first copy to a part of a level.
//!
//! That writes the whole level in one submission, which the next frame has to wait for: 64 ms for a
//! texture of 4096² on a software adapter. wgpu has no safe way to leave it out.

#![allow(unsafe_code)]

use greenroom_loader::{BoxError, Image, LoadContext};

use super::{Gpu, TextureData};

/// Makes a texture of `image`, whose size and levels `descriptor` has.
pub(super) async fn create_and_fill(
    gpu: &Gpu,
    cx: &LoadContext,
    descriptor: wgpu::TextureDescriptor<'static>,
    image: &Image,
) -> Result<TextureData, BoxError> {
    let (path, owner) = (cx.path().clone(), gpu.clone());
    let data = gpu.create(cx, move |_| {
        let label = Some(path.as_str());
        TextureData::new(&owner, &wgpu::TextureDescriptor { label, ..descriptor })
    });
    let data = data.await?;
    // SAFETY: Nothing can read the texture before it is returned, and by then copies to all of it have been
    // queued. After a failure or a cancel it is dropped unread.
    unsafe { data.view.texture().mark_externally_initialized() };
    gpu.upload_image(cx, image, data.view.texture()).await?;
    Ok(data)
}
