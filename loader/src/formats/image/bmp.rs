//! What the `image` crate leaves out of a BMP.

/// A 32-bit file without masks has a spare byte in each pixel. Most programs put alpha there, and the
/// others zeros. `pixels` are the decoded ones, `width` to a row.
pub(super) fn read_alpha(file: &[u8], width: u32, pixels: &mut [u8]) -> Option<()> {
    let field = |at: usize| Some(i32::from_le_bytes(*file.get(at..)?.first_chunk()?));
    let (start, header_size, height) = (field(10)?, field(14)?, field(22)?);
    let (bits, compression) = (field(26)? >> 16, field(30)?);
    if header_size < 40 || bits != 32 {
        return None;
    }
    if compression == 0 {
        let row_bytes = 4 * width as usize;
        let mut rows: Vec<_> = pixels.chunks_mut(row_bytes).collect();
        if height > 0 {
            rows.reverse();
        }
        for (stored, row) in file.get(usize::try_from(start).ok()?..)?.chunks(row_bytes).zip(rows) {
            let pairs = stored.as_chunks::<4>().0.iter().zip(row.as_chunks_mut::<4>().0);
            pairs.for_each(|(stored, pixel)| pixel[3] = stored[3]);
        }
    }
    super::common::make_opaque_if_invisible(pixels);
    Some(())
}
