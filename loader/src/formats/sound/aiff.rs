use symphonia::core::errors::Error;

use super::{check_frame, unsupported};
use crate::BoxError;

/// Refuses an AIFF header that would make symphonia panic. Other files pass.
pub(super) fn check(file: &[u8]) -> Result<(), BoxError> {
    common_chunks(file).filter_map(<[u8]>::first_chunk::<8>).try_for_each(|common| {
        check_frame(
            u16::from_be_bytes([common[0], common[1]]),
            u16::from_be_bytes([common[6], common[7]]),
        )
    })
}

/// Names the compression of an AIFF-C that symphonia has refused for it.
pub(super) fn explain_compression(file: &[u8], error: &Error) -> Option<BoxError> {
    let name = common_chunks(file).next()?.get(18..22)?.escape_ascii();
    matches!(error, Error::Unsupported(what) if what.contains("compression"))
        .then(|| unsupported(format!("AIFF-C with {name} compression")))
}

/// Each with all that follows it.
fn common_chunks(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = file.strip_prefix(b"FORM").and_then(|rest| rest.get(8..)).unwrap_or_default();
    let chunks = std::iter::from_fn(move || {
        let (&[name @ .., a, b, c, d], body) = rest.split_first_chunk::<8>()?;
        let size = u32::from_be_bytes([a, b, c, d]) as usize;
        rest = body.get(size.saturating_add(size % 2)..).unwrap_or_default();
        Some((name, body))
    });
    chunks.filter(|(name, _)| name == b"COMM").map(|(_, body)| body)
}
