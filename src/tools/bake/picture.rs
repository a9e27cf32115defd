//! Bakes one picture, or says why it is kept as it is.

use greenroom_loader::baking::bilinear;
use greenroom_loader::{BoxError, Image, ImageOptions, Job, PixelFormat};

use super::deviation::Alpha;
use super::summary::{BakedPicture, KeepReason};
use super::usage::Usage;
use super::{Deviation, bc7, content, ktx2};

/// Up to this many pixels, or with a shorter side, a picture is an icon, a palette or a gradient. Each of its
/// pixels counts, and it loads in no time.
const TINY_PIXELS: u64 = 64 * 64;
const SHORTEST_SIDE: u32 = 16;

/// Gives the new file, unless the original is kept.
pub fn bake(file: &[u8], usage: Usage) -> Result<(Option<Vec<u8>>, BakedPicture), BoxError> {
    let options = ImageOptions::new().blocks(true);
    let original = match Image::decode(file, options, &Job::default()) {
        Ok(original) => original,
        Err(error) => return Ok((None, BakedPicture::unreadable(error.to_string()))),
    };
    let bytes = |size: [u32; 2], format: PixelFormat| {
        let level =
            format.row_bytes(size[0]) as u64 * u64::from(size[1].div_ceil(format.block_side()));
        let has_mips = usage.has_mips() || original.mip_levels() > 1;
        level * u64::from(original.layers()) * if has_mips { 4 } else { 3 } / 3
    };
    let size = [original.width(), original.height()];
    let mut outcome = BakedPicture::of_bytes(bytes(size, original.format()));
    outcome.kept = reason_to_keep(file, &original, usage);
    if outcome.kept.is_some() {
        return Ok((None, outcome));
    }

    let is_srgb = usage.is_srgb().unwrap_or_else(|| !content::is_normal_map(&original));
    let fitted = in_whole_blocks(&original, options.srgb(is_srgb).mips(usage.may_need_mips()))?;
    let alpha = if is_srgb && !usage.ignores_alpha { Alpha::Opacity } else { Alpha::Other };
    let mut levels = Vec::new();
    // Most pictures that can't be resampled fail before anything is encoded.
    let mut deviation = deviation_of(&fitted, &original, alpha);
    if deviation.share_of_limit() <= 1.0 {
        levels.extend(fitted.levels().next().map(|level| bc7::encode(level, alpha)).transpose()?);
        let (width, height) = (fitted.width(), fitted.height());
        let blocks =
            Image::from_bytes(width, height, PixelFormat::Bc7, levels[0].clone(), options)?;
        deviation = deviation_of(&blocks.expanded(), &original, alpha);
    }
    outcome.deviation = Some(deviation);
    if deviation.share_of_limit() > 1.0 {
        let is_resampled = size != [fitted.width(), fitted.height()];
        outcome.kept = Some(if is_resampled { KeepReason::Size } else { KeepReason::Error });
        return Ok((None, outcome));
    }
    for level in fitted.levels().skip(1) {
        levels.push(bc7::encode(level, alpha)?);
    }
    outcome.video_bytes = bytes(size, PixelFormat::Bc7);
    Ok((Some(ktx2::write(size, is_srgb, &levels)?), outcome))
}

fn reason_to_keep(file: &[u8], image: &Image, usage: Usage) -> Option<KeepReason> {
    let (width, height) = (image.width(), image.height());
    let is_for_gpu = file.starts_with(b"DDS ") || file.starts_with(&::ktx2::MAGIC);
    if is_for_gpu || image.format() != PixelFormat::Rgba8 {
        Some(KeepReason::Format)
    } else if usage.kept.is_some() {
        usage.kept
    } else if u64::from(width) * u64::from(height) <= TINY_PIXELS
        || width.min(height) < SHORTEST_SIDE
    {
        Some(KeepReason::Tiny)
    } else {
        content::is_pixel_art(image).then_some(KeepReason::PixelArt)
    }
}

/// wgpu takes blocks only for sides that are multiples of 4. Padding would move the texture coordinates,
/// in the game's own pipelines too, so any other picture is stretched.
fn in_whole_blocks(image: &Image, options: ImageOptions) -> Result<Image, BoxError> {
    let [width, height] = [image.width(), image.height()].map(|side| side.next_multiple_of(4));
    Image::from_pixels(width, height, resampled(image, width, height), options)
}

fn resampled(image: &Image, width: u32, height: u32) -> Vec<u8> {
    if (width, height) == (image.width(), image.height()) {
        return image.pixels().to_vec();
    }
    let mut pixels = vec![0; width as usize * height as usize * 4];
    bilinear(image.pixels(), (image.width(), image.height()), &mut pixels, (width, height));
    pixels
}

/// When `baked` is drawn at the original's size, with smoothing or without.
fn deviation_of(baked: &Image, original: &Image, alpha: Alpha) -> Deviation {
    let [width, height] = [original.width(), original.height()].map(|side| side as usize);
    let [across, down] = [baked.width(), baked.height()].map(|side| side as usize);
    let pixels = baked.pixels().as_chunks::<4>().0;
    let nearest =
        |from: usize, to: usize| Vec::from_iter((0..to).map(|i| (2 * i + 1) * from / (2 * to)));
    let (columns, rows) = (nearest(across, width), nearest(down, height));
    let pixelated =
        Deviation::between(original, alpha, |x, y| pixels[rows[y] * across + columns[x]]);
    if (across, down) == (width, height) {
        return pixelated;
    }
    let smooth = resampled(baked, original.width(), original.height());
    let smooth = Deviation::between(original, alpha, |x, y| smooth.as_chunks().0[y * width + x]);
    // Blur shows sooner than the noise of blocks does.
    pixelated.max(smooth).doubled()
}
