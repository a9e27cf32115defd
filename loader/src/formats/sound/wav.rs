//! Many programs write WAV headers that are slightly wrong, and that every player accepts.

use crate::formats::TRUNCATED;
use crate::{BoxError, Bytes};

/// A program that writes to a pipe can't go back to fill in the size, and states at least this.
const UNKNOWN_SIZE: usize = 0x7FFF_0000;

/// The file as it is if its header is right, or else a copy with the header that it should have.
pub(super) fn repair(file: Bytes) -> Result<Bytes, BoxError> {
    if !matches!(file[..], [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..]) {
        return Ok(file);
    }
    let (format, samples) = find_chunks(&file)?;
    let format = standard_format(format)?;
    let size = |bytes: usize| (bytes as u32).to_le_bytes();
    let riff_size = size(20 + format.len() + samples.len());
    let header: [&[u8]; 7] = [
        b"RIFF",
        &riff_size,
        b"WAVEfmt ",
        &size(format.len()),
        &format,
        b"data",
        &size(samples.len()),
    ];
    let header = header.concat();
    Ok(if file.starts_with(&header) { file.clone() } else { [&header, samples].concat().into() })
}

fn find_chunks(file: &[u8]) -> Result<(&[u8], &[u8]), BoxError> {
    let size_at = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let (mut format, mut samples, mut at) = (None, None, 12);
    loop {
        if let Some(both) = format.zip(samples) {
            return Ok(both);
        }
        let size =
            size_at(at + 4).ok_or("the file is truncated, or has no format or data chunk")?;
        let (name, rest) = (&file[at..at + 4], &file[at + 8..]);
        // A recorder that was never closed leaves both sizes as they were at the start.
        let was_never_closed =
            size == 0 && size_at(4).is_some_and(|riff| riff <= at || riff >= UNKNOWN_SIZE);
        let body = match name {
            b"data" if was_never_closed || (size >= UNKNOWN_SIZE && size > rest.len()) => rest,
            _ => rest.get(..size).ok_or(TRUNCATED)?,
        };
        match name {
            b"fmt " => format = Some(body),
            b"data" => samples = Some(body),
            _ => {}
        }
        at += 8 + body.len();
        // A chunk of odd size is followed by a zero, unless its writer forgot.
        at += usize::from(
            body.len() % 2 == 1 && file.get(at).is_none_or(|byte| !byte.is_ascii_graphic()),
        );
    }
}

/// The format chunk, at the length that its codec should have.
fn standard_format(stated: &[u8]) -> Result<Vec<u8>, BoxError> {
    const PCM: u16 = 1;
    const FLOAT: u16 = 3;
    const A_LAW: u16 = 6;
    const MU_LAW: u16 = 7;
    let common: &[u8; 16] =
        stated.first_chunk().ok_or("damaged sound: its format chunk is too short")?;
    let field = |at: usize| u16::from_le_bytes([common[at], common[at + 1]]);
    super::check_frame(field(2), field(14))?;
    Ok(match field(0) {
        PCM | FLOAT => common.to_vec(),
        A_LAW | MU_LAW => [&common[..], &[0, 0]].concat(),
        _ => stated[..stated.len() / 2 * 2].to_vec(),
    })
}
