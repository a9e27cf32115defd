//! Replaces the pictures inside a glTF or GLB file.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use data_url::DataUrl;
use greenroom_loader::{BoxError, Bytes};
use serde_json::Value;

const MIME_TYPE: &str = "image/ktx2";
const GLB_HEADER: usize = 12;
const CHUNK_HEADER: usize = 8;

/// A file that the loader has accepted.
pub struct ModelFile {
    json: Value,
    is_glb: bool,
    /// Those that lie inside the file, by their index.
    buffers: HashMap<usize, Bytes>,
}

impl ModelFile {
    pub fn parse(file: &Bytes) -> Result<Self, BoxError> {
        let chunk = |at: usize| {
            let length = u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize;
            file.slice(at + CHUNK_HEADER..(at + CHUNK_HEADER).checked_add(length)?)
        };
        let is_glb = file.starts_with(b"glTF");
        let text = if is_glb { chunk(GLB_HEADER).ok_or("it is truncated")? } else { file.clone() };
        let mut binary = chunk(GLB_HEADER + CHUNK_HEADER + text.len()).filter(|_| is_glb);
        let json: Value = serde_json::from_str(text.text().trim_end_matches('\0'))?;
        let inside = items(&json["buffers"]).enumerate().filter_map(|(index, buffer)| {
            let is_fallback = extensions(buffer).any(|extension| extension["fallback"] == true);
            let bytes = match buffer["uri"].as_str() {
                Some(uri) => from_uri(uri),
                None => binary.take_if(|_| !is_fallback),
            };
            Some((index, bytes?))
        });
        Ok(Self { buffers: inside.collect(), json, is_glb })
    }

    /// `None` where its bytes are in another file, or serve something else too.
    pub fn picture(&self, number: usize) -> Option<Bytes> {
        let image = &self.json["images"][number];
        if let Some(uri) = image["uri"].as_str() {
            return from_uri(uri);
        }
        let (buffer, range) = self.place_of(image)?;
        let overlaps = |place: &(usize, Range<usize>)| {
            place.0 == buffer && place.1.start < range.end && range.start < place.1.end
        };
        let views =
            items(&self.json["bufferViews"]).flat_map(|view| extensions(view).chain([view]));
        let images = items(&self.json["images"]).filter_map(|image| self.place_of(image));
        let users = views.filter_map(place).chain(images).filter(overlaps).count();
        // It is counted as a view, and as an image.
        self.buffers.get(&buffer)?.slice(range).filter(|_| users == 2)
    }

    /// The whole file, with new bytes for some of the pictures that [`picture`](Self::picture) gives.
    pub fn with_pictures(
        mut self,
        pictures: BTreeMap<usize, Vec<u8>>,
    ) -> Result<Vec<u8>, BoxError> {
        let mut in_buffers = BTreeMap::<_, Vec<_>>::new();
        for (number, bytes) in pictures {
            let image = &mut self.json["images"][number];
            image["mimeType"] = MIME_TYPE.into();
            if image["uri"].is_string() {
                image["uri"] = to_uri(MIME_TYPE, &bytes);
            } else if let Some((buffer, range)) = self.place_of(&self.json["images"][number]) {
                in_buffers.entry(buffer).or_default().push((range, bytes));
            }
        }
        in_buffers.into_iter().for_each(|(buffer, parts)| self.splice(buffer, parts));

        let text = serde_json::to_vec(&self.json)?;
        if !self.is_glb {
            return Ok(text);
        }
        let has_no_uri = |index: &usize| !self.json["buffers"][*index]["uri"].is_string();
        let binary = self.buffers.iter().find(|(index, _)| has_no_uri(index));
        let word = |number: usize| u32::try_from(number).map(u32::to_le_bytes);
        let mut file = b"glTF\x02\0\0\0\0\0\0\0".to_vec();
        let chunks =
            [Some((b"JSON", &text[..], b' ')), binary.map(|(_, bytes)| (b"BIN\0", &bytes[..], 0))];
        for (kind, bytes, padding) in chunks.into_iter().flatten() {
            file.extend([word(bytes.len().next_multiple_of(4))?, *kind].as_flattened());
            file.extend(bytes);
            file.resize(file.len().next_multiple_of(4), padding);
        }
        let length = word(file.len())?;
        file[8..GLB_HEADER].copy_from_slice(&length);
        Ok(file)
    }

    /// Replaces ranges of a buffer, and moves what lies behind them.
    fn splice(&mut self, buffer: usize, mut parts: Vec<(Range<usize>, Vec<u8>)>) {
        parts.sort_by_key(|(range, _)| range.start);
        let (old, mut new) = (&self.buffers[&buffer], Vec::new());
        // From where each kept stretch began, to where it begins now.
        let (mut moves, mut copied) = (BTreeMap::from([(0, 0)]), 0);
        for (range, bytes) in &parts {
            new.extend(&old[copied..range.start]);
            new.extend(bytes);
            // Accessors have to keep their alignment.
            new.resize(new.len() + range.end.wrapping_sub(new.len()) % 4, 0);
            copied = range.end;
            moves.insert(copied, new.len());
        }
        new.extend(&old[copied..]);

        let shift = |view: &mut Value| {
            let Some((_, range)) = place(view).filter(|place| place.0 == buffer) else { return };
            if let Some((from, to)) = moves.range(..=range.start).next_back() {
                view["byteOffset"] = (range.start - from + to).into();
            }
            if let Some((_, bytes)) = parts.iter().find(|part| part.0 == range) {
                view["byteLength"] = bytes.len().into();
            }
        };
        for view in self.json["bufferViews"].as_array_mut().into_iter().flatten() {
            shift(view);
            // meshopt's compressed data has a place of its own.
            let extensions = view.get_mut("extensions").and_then(Value::as_object_mut);
            extensions.into_iter().flat_map(|all| all.values_mut()).for_each(shift);
        }
        let own = &mut self.json["buffers"][buffer];
        own["byteLength"] = new.len().into();
        if own["uri"].is_string() {
            own["uri"] = to_uri("application/octet-stream", &new);
        }
        self.buffers.insert(buffer, new.into());
    }

    fn place_of(&self, image: &Value) -> Option<(usize, Range<usize>)> {
        place(&self.json["bufferViews"][number(&image["bufferView"])?])
    }
}

/// A view's buffer, and its bytes in that.
fn place(view: &Value) -> Option<(usize, Range<usize>)> {
    let start = number(&view["byteOffset"]).unwrap_or(0);
    Some((number(&view["buffer"])?, start..start.checked_add(number(&view["byteLength"])?)?))
}

/// Some exporters write `4.0` for `4`.
fn number(value: &Value) -> Option<usize> {
    value.as_f64().map(|number| number as usize)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn extensions(object: &Value) -> impl Iterator<Item = &Value> {
    object["extensions"].as_object().into_iter().flat_map(|all| all.values())
}

fn from_uri(uri: &str) -> Option<Bytes> {
    Some(DataUrl::process(uri).ok()?.decode_to_vec().ok()?.0.into())
}

fn to_uri(mime_type: &str, bytes: &[u8]) -> Value {
    format!("data:{mime_type};base64,{}", BASE64_STANDARD.encode(bytes)).into()
}
