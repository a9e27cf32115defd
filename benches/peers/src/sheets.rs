//! Large sprite sheets that are mostly empty or flat.

use anyhow::Result;
use fastrand::Rng;
use image::RgbaImage;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

/// Frames of an animation: outlined discs with smooth edges, flat or shaded, in a part of the cells.
/// Programs filter such sheets differently, and so does this.
pub fn sheet(rng: &mut Rng) -> Result<Vec<u8>> {
    let [width, height] = [(); 2].map(|()| [1024, 1536, 2048, 2048, 4096][rng.usize(..5)]);
    let (cell, filled, shading) = (64 << rng.u32(..3), 0.2 + 0.7 * rng.f32(), rng.u8(..3));
    let mut picture = RgbaImage::new(width, height);
    let cells = (0..height / cell).flat_map(|y| (0..width / cell).map(move |x| (x, y)));
    for (column, row) in cells.take((filled * (width * height / cell / cell) as f32) as usize) {
        let (colour, radius) =
            ([(); 3].map(|()| rng.f32()), (0.2 + 0.25 * rng.f32()) * cell as f32);
        let centre = cell as f32 / 2.0 + rng.f32();
        for (x, y) in (0..cell).flat_map(|y| (0..cell).map(move |x| (x, y))) {
            let depth = radius - (x as f32 - centre).hypot(y as f32 - centre);
            let light = (depth - 3.0).clamp(0.1, 1.0)
                * if shading == 0 { 1.0 - 0.5 * y as f32 / cell as f32 } else { 1.0 };
            if depth > 0.0 {
                let [r, g, b] = colour.map(|value| value * light);
                let pixel = [r, g, b, depth].map(|value| (value * 255.0) as u8);
                picture.put_pixel(column * cell + x, row * cell + y, pixel.into());
            }
        }
    }
    let filters =
        [FilterType::Adaptive, FilterType::Adaptive, FilterType::NoFilter, FilterType::Paeth];
    let (mut file, filter) = (Vec::new(), filters[rng.usize(..4)]);
    let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Default, filter);
    picture.write_with_encoder(encoder)?;
    Ok(file)
}
