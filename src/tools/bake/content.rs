//! Guesses from a picture's pixels what sort it is.

use glam::Vec3;
use greenroom_loader::Image;

const TILE: usize = 16;
/// Neighbours that differ by more than this in some channel have an edge between them.
const EDGE: u8 = 12;
/// Smooth art has a new colour for nearly every edge, and pixel art uses few again and again.
const EDGES_PER_COLOR: usize = 5;

/// Whether most of the tiles that have edges have many for their number of colours. That holds for sheets
/// with any number of colours in all, and for art that has been enlarged.
pub fn is_pixel_art(image: &Image) -> bool {
    let rows = Vec::from_iter(image.pixels().as_chunks::<4>().0.chunks(image.width() as usize));
    let (mut with_edges, mut like_pixel_art, mut colors) = (0, 0, Vec::new());
    for (rows, left) in rows
        .chunks(TILE)
        .flat_map(|rows| (0..image.width() as usize).step_by(TILE).map(move |left| (rows, left)))
    {
        let right = (left + TILE).min(image.width() as usize);
        let at = |x: usize, y: usize| visible(rows[y][x]);
        let (mut edges, mut steps) = ([0; 2], 0);
        for (x, y) in (0..rows.len()).flat_map(|y| (left..right).map(move |x| (x, y))) {
            let before = [at(x.saturating_sub(1).max(left), y), at(x, y.saturating_sub(1))];
            for (edges, before) in edges.iter_mut().zip(before) {
                let step = (0..4).map(|c| before[c].abs_diff(at(x, y)[c])).max().unwrap_or(0);
                *edges += usize::from(step > EDGE);
                steps += usize::from(step > 0);
            }
        }
        // A straight line through a tile is the same in any style.
        if edges.contains(&0) {
            continue;
        }
        colors.clear();
        colors.extend(rows.iter().flat_map(|row| &row[left..right]).map(|pixel| visible(*pixel)));
        colors.sort_unstable_by_key(|color| u32::from_ne_bytes(*color));
        colors.dedup();
        let edges = edges[0] + edges[1];
        with_edges += 1;
        like_pixel_art += usize::from(edges >= EDGES_PER_COLOR * colors.len() && 2 * edges > steps);
    }
    2 * like_pixel_art > with_edges
}

/// Premultiplied, so that the faint rim of a glow is no edge.
fn visible([r, g, b, a]: [u8; 4]) -> [u8; 4] {
    [r, g, b, 255].map(|value| (u16::from(value) * u16::from(a) / 255) as u8)
}

/// Whether nearly all pixels are vectors of length 1, which on the whole point straight out.
pub fn is_normal_map(image: &Image) -> bool {
    let pixels = image.pixels().as_chunks::<4>().0;
    let (mut sum, mut units) = (Vec3::ZERO, 0);
    // A prime, so that the samples don't fall in columns.
    let samples = pixels.iter().step_by(61);
    let count = samples.len();
    for &[r, g, b, _] in samples {
        let normal = Vec3::from([r, g, b].map(f32::from)) / 127.5 - 1.0;
        units += usize::from((normal.length() - 1.0).abs() < 0.15);
        sum += normal;
    }
    10 * units >= 9 * count && sum.normalize_or_zero().z > 0.98
}
