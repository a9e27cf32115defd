//! The data that a glTF file points to: its own binary chunk, data URIs and other files.

use data_url::DataUrl;
use gltf::json::buffer::View;
use gltf::json::{Buffer, Index, Root};
use percent_encoding::percent_decode_str;

use super::{MESHOPT_EXTENSIONS, item};
use crate::cache::{Companion, InputStamp};
use crate::{Asset, BoxError, Bytes, LoadContext};

pub(super) enum Location {
    Inside(Bytes),
    /// A path relative to the model.
    File(String),
}

impl Location {
    pub async fn of_uri(cx: &LoadContext, uri: &str) -> Result<Self, BoxError> {
        let Ok(data) = DataUrl::process(uri) else { return Ok(Self::File(path_of(uri))) };
        let decoded = cx.compute_built_in(|_| data.decode_to_vec().map(|(bytes, _)| bytes)).await;
        Ok(Self::Inside(decoded.map_err(|_| "damaged glTF: a data URI is not base64")?.into()))
    }
}

fn path_of(uri: &str) -> String {
    // Some exporters leave a literal % unencoded, and then decoding gives no text.
    percent_decode_str(uri).decode_utf8().as_deref().unwrap_or(uri).to_owned()
}

/// `None` for a data URI.
pub(super) fn file_of(uri: &str) -> Option<String> {
    DataUrl::process(uri).is_err().then(|| path_of(uri))
}

/// Whether it has the same data as another, uncompressed. Such a buffer is often not shipped.
pub(super) fn is_spare(buffer: &Buffer) -> bool {
    let all = buffer.extensions.iter();
    let own = all.flat_map(|all| MESHOPT_EXTENSIONS.map(|name| all.others.get(name)));
    cfg!(feature = "meshopt") && own.flatten().any(|meshopt| meshopt["fallback"] == true)
}

pub(super) struct Buffers {
    contents: Vec<Bytes>,
    /// Held so that models which share a file, and load together, read it once.
    _files: Vec<Asset<Companion>>,
}

impl Buffers {
    pub async fn load(
        cx: &LoadContext,
        root: &Root,
        mut binary_chunk: Option<Bytes>,
    ) -> Result<(Self, Vec<InputStamp>), BoxError> {
        let mut contents = vec![Bytes::default(); root.buffers.len()];
        let mut handles = Vec::new();
        for (index, buffer) in root.buffers.iter().enumerate() {
            if is_spare(buffer) {
                continue;
            }
            let location = match &buffer.uri {
                Some(uri) => Location::of_uri(cx, uri).await?,
                None => Location::Inside(binary_chunk.take().unwrap_or_default()),
            };
            match location {
                Location::Inside(bytes) => contents[index] = bytes,
                Location::File(path) => handles.push((index, cx.load::<Companion>(&path), path)),
            }
        }
        let (mut files, mut stamps) = (Vec::new(), Vec::new());
        for (index, handle, path) in handles {
            let file = handle.await?;
            if (file.bytes.len() as u64) < root.buffers[index].byte_length.0 {
                return Err(format!("its buffer {} is truncated", file.path()).into());
            }
            contents[index] = file.bytes.clone();
            stamps.push(file.stamp(&path));
            files.push(file);
        }
        Ok((Self { contents, _files: files }, stamps))
    }

    /// A view's bytes as they are stored, and its stride if it has one.
    pub fn view(
        &self,
        root: &Root,
        index: Index<View>,
    ) -> Result<(Bytes, Option<usize>), BoxError> {
        let view = item(&root.buffer_views, index, "buffer view")?;
        let bytes = self.slice(
            view.buffer.value(),
            view.byte_offset.map_or(0, |offset| offset.0),
            view.byte_length.0,
        );
        let outside =
            || format!("damaged glTF: buffer view {} is outside its buffer", index.value());
        let stride = view.byte_stride.map(|stride| stride.0).filter(|stride| *stride > 0);
        Ok((bytes.ok_or_else(outside)?, stride))
    }

    pub fn slice(&self, buffer: usize, offset: u64, length: u64) -> Option<Bytes> {
        let end = usize::try_from(offset.checked_add(length)?).ok()?;
        self.contents.get(buffer)?.slice(offset as usize..end)
    }
}
