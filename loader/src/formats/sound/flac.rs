/// Whether `frame` comes right after the headers of a FLAC file. If its timestamp is late all the same,
/// the file was cut out of a longer one, and nothing before it is lost.
pub(super) fn begins_with(file: &[u8], frame: &[u8]) -> bool {
    let frames = || {
        let mut rest = file.strip_prefix(b"fLaC")?;
        loop {
            let (&[kind, a, b, c], body) = rest.split_first_chunk()?;
            rest = body.get(u32::from_be_bytes([0, a, b, c]) as usize..)?;
            if kind & 0x80 != 0 {
                return Some(rest);
            }
        }
    };
    frames().is_some_and(|frames| frames.starts_with(frame))
}
