use memchr::memmem;

use crate::BoxError;

/// Refuses an M4A whose table of timings counts more packets than symphonia can add up. Other files pass.
pub(super) fn check(file: &[u8]) -> Result<(), BoxError> {
    let word = |at: usize| Some(u32::from_be_bytes(*file.get(at..)?.first_chunk()?));
    let overflows = |name_at: usize| {
        let (size, entries) =
            (word(name_at.checked_sub(4)?)? as usize, word(name_at + 8)? as usize);
        // The name may also turn up among the samples, but not with sizes that fit.
        let table = file.get(name_at + 12..)?.get(..size.checked_sub(16)?)?;
        let counts = table.as_chunks::<4>().0.get(..entries.checked_mul(2)?)?.iter().step_by(2);
        let packets: u64 = counts.map(|count| u64::from(u32::from_be_bytes(*count))).sum();
        Some(packets >= 1 << 31)
    };
    let is_mp4 = file.get(4..8) == Some(b"ftyp");
    if is_mp4 && memmem::find_iter(file, b"stts").any(|at| overflows(at) == Some(true)) {
        return Err("damaged sound: its table of timings makes no sense".into());
    }
    Ok(())
}
