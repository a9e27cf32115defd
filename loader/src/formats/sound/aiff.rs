use super::check_frame;
use crate::BoxError;

/// Refuses an AIFF header that would make symphonia panic. Other files pass.
pub(super) fn check(file: &[u8]) -> Result<(), BoxError> {
    let mut rest = file.strip_prefix(b"FORM").and_then(|rest| rest.get(8..)).unwrap_or_default();
    while let Some((&[name @ .., a, b, c, d], body)) = rest.split_first_chunk::<8>() {
        if let (b"COMM", Some(common)) = (&name, body.first_chunk::<8>()) {
            check_frame(
                u16::from_be_bytes([common[0], common[1]]),
                u16::from_be_bytes([common[6], common[7]]),
            )?;
        }
        let size = u32::from_be_bytes([a, b, c, d]) as usize;
        rest = body.get(size.saturating_add(size % 2)..).unwrap_or_default();
    }
    Ok(())
}
