//! `EXT_meshopt_compression`, and its `KHR` twin. The C++ decoder aborts at arguments that it doesn't
//! expect, so each is checked first.

use bytemuck::{cast_slice, cast_slice_mut};
use serde_json::Value;

use super::accessor::Reader;
use crate::{BoxError, Bytes};

/// A vertex of `N` four-byte words. The decoder takes its stride from the type.
#[derive(Clone)]
struct Words<const N: usize>([u32; N]);

impl<const N: usize> Default for Words<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

/// A compressed view's bytes, and their stride.
pub(super) fn decode(reader: &Reader, view: &Value) -> Result<(Bytes, usize), BoxError> {
    let number = |key: &str| view[key].as_u64().and_then(|number| usize::try_from(number).ok());
    let fields =
        number("buffer").zip(number("byteLength")).zip(number("count").zip(number("byteStride")));
    let ((buffer, length), (count, stride)) =
        fields.ok_or("damaged glTF: a meshopt view is incomplete")?;
    let encoded =
        reader.buffers.slice(buffer, number("byteOffset").unwrap_or(0) as u64, length as u64);
    let encoded = encoded.ok_or("damaged glTF: a meshopt view is outside its buffer")?;
    reader.spend(count as u64, stride)?;

    let damaged = |error: meshopt::Error| format!("damaged meshopt data: {error}");
    let indices = match (view["mode"].as_str(), stride) {
        (Some("TRIANGLES"), 2 | 4) if count % 3 == 0 => {
            meshopt::decode_index_buffer::<u32>(&encoded, count)
        }
        (Some("INDICES"), 2 | 4) => meshopt::decode_index_sequence(&encoded, count),
        (Some("ATTRIBUTES"), 4..=256) if stride % 4 == 0 => {
            let mut words = vertices(&encoded, count, stride / 4).map_err(damaged)?;
            unfilter(&mut words, view["filter"].as_str().unwrap_or("NONE"), stride)?;
            return Ok((cast_slice(&words).to_vec().into(), stride));
        }
        _ => return Err("damaged glTF: a meshopt view's mode, stride and count don't agree".into()),
    };
    let bytes = indices
        .map_err(damaged)?
        .into_iter()
        .flat_map(|index| index.to_le_bytes().into_iter().take(stride));
    Ok((bytes.collect::<Vec<_>>().into(), stride))
}

fn vertices(encoded: &[u8], count: usize, words: usize) -> meshopt::Result<Vec<u32>> {
    fn decode<const N: usize>(encoded: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
        let vertices = meshopt::decode_vertex_buffer::<Words<N>>(encoded, count)?;
        Ok(vertices.into_iter().map(|vertex| vertex.0).collect::<Vec<_>>().into_flattened())
    }
    macro_rules! by_width {
        ($($words:literal)*) => { [$(decode::<$words>),*] };
    }
    let decoders = by_width!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    decoders[words - 1](encoded, count)
}

fn unfilter(words: &mut [u32], filter: &str, stride: usize) -> Result<(), BoxError> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
        _ => {
            return Err(format!(
                "damaged glTF: the meshopt filter {filter} doesn't take a stride of {stride}"
            )
            .into());
        }
    }
    Ok(())
}
