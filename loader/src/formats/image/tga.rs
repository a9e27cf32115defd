//! What a TGA says about its alpha, which programs fill in carelessly.

use std::borrow::Cow;

/// The header's byte whose low four bits count a pixel's bits of alpha.
const DESCRIPTOR: usize = 17;
/// In the optional extension area, the byte that says what alpha is.
const ALPHA_TYPE: usize = 494;
const PREMULTIPLIED: u8 = 4;

/// The `image` crate refuses a count of alpha bits that doesn't fit the pixel.
pub(super) fn with_right_alpha_bits(file: &[u8]) -> Cow<'_, [u8]> {
    let Some(header) = file.first_chunk::<18>() else { return file.into() };
    let (has_palette, is_grey) = (header[2] & 7 == 1, header[2] & 7 == 3);
    let stated = header[DESCRIPTOR] & 15;
    let right = match (if has_palette { header[7] } else { header[16] }, is_grey, stated) {
        (32, false, 0 | 8) | (16, false, 1) | (8, true, 8) => stated,
        (32, false, _) | (16, true, _) => 8,
        _ => 0,
    };
    let mut file = Cow::from(file);
    if right != stated {
        file.to_mut()[DESCRIPTOR] ^= stated ^ right;
    }
    file
}

pub(super) fn states_alpha(file: &[u8]) -> bool {
    file.get(DESCRIPTOR).is_some_and(|descriptor| descriptor & 15 > 0)
}

pub(super) fn is_premultiplied(file: &[u8]) -> bool {
    let alpha_type = || {
        let &[a, b, c, d, ..] = file.strip_suffix(b"TRUEVISION-XFILE.\0")?.last_chunk::<8>()?;
        let extension = Some(u32::from_le_bytes([a, b, c, d]) as usize).filter(|at| *at > 0)?;
        file.get(extension..)?.get(ALPHA_TYPE)
    };
    alpha_type() == Some(&PREMULTIPLIED)
}
