//! The tags with which composers mark the part of a track that repeats.

use std::ops::Range;

use symphonia::core::formats::FormatReader;

use super::wav;

/// In frames. Without an end, it runs to `u64::MAX`.
pub(super) fn read(
    file: &[u8],
    format: &mut dyn FormatReader,
    sample_rate: u32,
) -> Option<Range<u64>> {
    let points = if wav::is_wav(file) { of_sampler(file) } else { of_tags(format, sample_rate) };
    points.filter(|points| !points.is_empty())
}

/// The first loop of a WAV's `smpl` chunk, whose end is the last frame that is played.
fn of_sampler(file: &[u8]) -> Option<Range<u64>> {
    let chunk = wav::find_chunk(file, b"smpl")?;
    let field = |at: usize| Some(u64::from(u32::from_le_bytes(*chunk.get(at..)?.first_chunk()?)));
    field(28).filter(|loops| *loops > 0)?;
    Some(field(44)?..field(48)? + 1)
}

fn of_tags(format: &mut dyn FormatReader, sample_rate: u32) -> Option<Range<u64>> {
    let mut metadata = format.metadata();
    let revision = metadata.skip_to_latest()?;
    let of_tracks = revision.per_track.iter().flat_map(|track| &track.metadata.tags);
    let tags = Vec::from_iter(revision.media.tags.iter().chain(of_tracks));
    let find = |name: &str| {
        let is_named = |key: &str| key.replace(['_', '-', ' '], "").eq_ignore_ascii_case(name);
        let tag = tags.iter().find(|tag| is_named(&tag.raw.key))?;
        frames(tag.raw.value.to_string().trim(), sample_rate)
    };
    // Editors write a 0 where there is no end.
    let [length, end] = ["looplength", "loopend"].map(|name| find(name).filter(|it| *it > 0));
    let start = find("loopstart").or(length.or(end).map(|_| 0))?;
    Some(start..length.map(|length| start.saturating_add(length)).or(end).unwrap_or(u64::MAX))
}

/// A whole number counts frames. Anything else is a time, such as `12.5` or `1:02.5`.
fn frames(text: &str, sample_rate: u32) -> Option<u64> {
    text.parse().ok().or_else(|| {
        let add = |sum: f64, part: &str| Some(sum * 60.0 + part.parse::<f64>().ok()?);
        let seconds = text.split(':').try_fold(0.0, add).filter(|seconds| *seconds >= 0.0)?;
        Some((seconds * f64::from(sample_rate)).round() as u64)
    })
}
