//! Many programs write WAV headers that are slightly wrong, and that every player accepts.

use super::spliced::Spliced;
use super::{check_frame, mpeg, unsupported};
use crate::formats::TRUNCATED;
use crate::{BoxError, Bytes};

/// A program that writes to a pipe can't go back to fill in the size, and states at least this.
const UNKNOWN_SIZE: usize = 0x7FFF_0000;

const PCM: u16 = 1;
const ADPCM: u16 = 2;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const IMA_ADPCM: u16 = 0x11;
const MPEG: u16 = 0x50;
const MP3: u16 = 0x55;
/// Its real codec is further on, behind a mask of the channels' places.
const EXTENSIBLE: u16 = 0xFFFE;

pub(crate) fn is_wav(file: &[u8]) -> bool {
    matches!(file.first_chunk(), Some(b"RIFF" | b"RF64" | b"BW64"))
        && file.get(8..12) == Some(b"WAVE")
}

/// A WAV's samples behind the plainest header that fits them, or `None` for another format.
pub(super) fn repair(file: &Bytes) -> Result<Option<Spliced>, BoxError> {
    if !is_wav(file) {
        return Ok(None);
    }
    let (stated, samples) = find_chunks(file)?;
    let codec = match field(&stated, 0)? {
        EXTENSIBLE => field(&stated, 24)?,
        codec => codec,
    };
    if matches!(codec, MPEG | MP3) {
        return Ok(Some(mpeg::without_tag_checksum(&samples)));
    }
    let format = standard_format(codec, &stated)?;
    let size = |bytes: usize| {
        u32::try_from(bytes).map(u32::to_le_bytes).map_err(|_| unsupported("a WAV of over 4 GiB"))
    };
    let header: [&[u8]; 7] = [
        b"RIFF",
        &size(20 + format.len() + samples.len())?,
        b"WAVEfmt ",
        &size(format.len())?,
        &format,
        b"data",
        &size(samples.len())?,
    ];
    Ok(Some(Spliced::new(header.concat(), samples)))
}

fn find_chunks(file: &Bytes) -> Result<(Bytes, Bytes), BoxError> {
    let size_at = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let (mut format, mut samples, mut long_size, mut at) = (None, None, None, 12);
    loop {
        if let Some(both) = format.clone().zip(samples.clone()) {
            return Ok(both);
        }
        let size =
            size_at(at + 4).ok_or("the file is truncated, or has no format or data chunk")?;
        let (name, start) = (&file[at..at + 4], at + 8);
        let rest = file.len() - start;
        // A recorder that was never closed leaves both sizes as they were at the start.
        let was_never_closed =
            size == 0 && size_at(4).is_some_and(|riff| riff <= at || riff >= UNKNOWN_SIZE);
        let size = match (name, long_size) {
            (b"data", Some(long_size)) if size == u32::MAX as usize => long_size,
            (b"data", _) if was_never_closed || (size >= UNKNOWN_SIZE && size > rest) => rest,
            _ => size,
        };
        let body = file.slice(start..start.saturating_add(size)).ok_or(TRUNCATED)?;
        match name {
            b"fmt " => format = Some(body),
            b"data" => samples = Some(body),
            b"ds64" => long_size = long_data_size(&body),
            _ => {}
        }
        at = after_chunk(file, start, size);
    }
}

/// The body of an optional chunk, where the sizes lead to it.
pub(super) fn find_chunk<'a>(file: &'a [u8], name: &[u8; 4]) -> Option<&'a [u8]> {
    let mut at = 12;
    loop {
        let size = u32::from_le_bytes(*file.get(at + 4..)?.first_chunk()?) as usize;
        let body = file[at + 8..].get(..size)?;
        if file[at..].starts_with(name) {
            return Some(body);
        }
        at = after_chunk(file, at + 8, size);
    }
}

/// A chunk of odd size is followed by a zero, unless its writer forgot.
fn after_chunk(file: &[u8], start: usize, size: usize) -> usize {
    let end = start + size;
    end + usize::from(size % 2 == 1 && file.get(end).is_none_or(|byte| !byte.is_ascii_graphic()))
}

/// RF64 keeps its sizes in a chunk of their own. Written to a pipe, it has all bits equal there.
fn long_data_size(sizes: &[u8]) -> Option<usize> {
    let size = u64::from_le_bytes(*sizes.get(8..)?.first_chunk()?);
    (size != 0 && size != u64::MAX).then(|| usize::try_from(size).unwrap_or(usize::MAX))
}

fn field(format: &[u8], at: usize) -> Result<u16, BoxError> {
    let bytes = format.get(at..).and_then(<[u8]>::first_chunk);
    Ok(u16::from_le_bytes(*bytes.ok_or("damaged sound: its format chunk is too short")?))
}

/// The format chunk as its codec should have it. The channels' places and the count of bits in use
/// are left out: they change no sample, and are often wrong.
fn standard_format(codec: u16, stated: &[u8]) -> Result<Vec<u8>, BoxError> {
    let whole_bytes = field(stated, 14)?.saturating_add(7) & !7;
    check_frame(field(stated, 2)?, whole_bytes)?;
    // Programs disagree on where in such a slot the sample lies.
    if codec == PCM
        && whole_bytes == 24
        && u32::from(field(stated, 12)?) == 4 * u32::from(field(stated, 2)?)
    {
        return Err(unsupported("WAV with samples of 24 bits in slots of 32"));
    }
    let common = [&codec.to_le_bytes(), &stated[2..14], &whole_bytes.to_le_bytes()].concat();
    Ok(match codec {
        PCM | FLOAT => common,
        A_LAW | MU_LAW => [&common[..], &[0, 0]].concat(),
        ADPCM | IMA_ADPCM if field(stated, 0)? == EXTENSIBLE => {
            let own = stated.get(40..stated.len() / 2 * 2).unwrap_or_default();
            [&common[..14], &stated[14..16], &(own.len() as u16).to_le_bytes(), own].concat()
        }
        ADPCM | IMA_ADPCM => stated[..stated.len() / 2 * 2].to_vec(),
        _ => return Err(unsupported(format!("WAV with codec {codec:#06x}"))),
    })
}
