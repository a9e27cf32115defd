//! The data that a glTF file points to: its own binary chunk, data URIs and other files.

use data_url::DataUrl;
use gltf::json::buffer::View;
use gltf::json::{Buffer, Index, Root};
use percent_encoding::percent_decode_str;

use super::{MESHOPT_EXTENSIONS, item};
use crate::cache::{Companion, InputStamp, stored_fields};
use crate::{Asset, BoxError, Bytes, LoadContext};

pub(super) enum Location {
    Inside(Bytes),
    /// A path relative to the model.
    File(String),
}

impl Location {
    pub fn of_uri(uri: &str) -> Result<Self, BoxError> {
        let Ok(data) = DataUrl::process(uri) else { return Ok(Self::File(path_of(uri))) };
        let decoded = data.decode_to_vec().map(|(bytes, _)| bytes);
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
fn is_spare(buffer: &Buffer) -> bool {
    let all = buffer.extensions.iter();
    let own = all.flat_map(|all| MESHOPT_EXTENSIONS.map(|name| all.others.get(name)));
    cfg!(all(feature = "meshopt", not(target_family = "wasm")))
        && own.flatten().any(|meshopt| meshopt["fallback"] == true)
}

/// A buffer that is a file of its own.
pub(super) struct BufferFile {
    /// Relative to the model.
    pub path: String,
    length: u64,
}
stored_fields!(BufferFile { path, length });

impl BufferFile {
    pub fn all_of(root: &Root) -> Vec<Self> {
        let of = |buffer: &Buffer| {
            Some(Self { path: file_of(buffer.uri.as_ref()?)?, length: buffer.byte_length.0 })
        };
        root.buffers.iter().filter(|buffer| !is_spare(buffer)).filter_map(of).collect()
    }

    /// Keep them until the model is made, so that models which share a file, and load together, read it once.
    pub async fn load_all(
        cx: &LoadContext,
        files: &[Self],
    ) -> Result<(Vec<Asset<Companion>>, Vec<InputStamp>), BoxError> {
        let handles = Vec::from_iter(files.iter().map(|file| cx.load::<Companion>(&file.path)));
        let (mut loaded, mut stamps) = (Vec::new(), Vec::new());
        for (Self { path, length }, handle) in files.iter().zip(handles) {
            let file = loaded.push_mut(handle.await?);
            if (file.bytes.len() as u64) < *length {
                return Err(format!("its buffer {} is truncated", file.path()).into());
            }
            stamps.push(file.stamp(path));
        }
        Ok((loaded, stamps))
    }
}

pub(super) struct Buffers {
    contents: Vec<Bytes>,
}

impl Buffers {
    /// `files` are the contents of the [`BufferFile`]s.
    pub fn new(
        root: &Root,
        mut binary_chunk: Option<Bytes>,
        files: Vec<Bytes>,
    ) -> Result<Self, BoxError> {
        let mut files = files.into_iter();
        let content = |buffer: &Buffer| match &buffer.uri {
            _ if is_spare(buffer) => Ok(Bytes::default()),
            Some(uri) => Location::of_uri(uri).map(|location| match location {
                Location::Inside(bytes) => bytes,
                Location::File(_) => files.next().unwrap_or_default(),
            }),
            None => Ok(binary_chunk.take().unwrap_or_default()),
        };
        Ok(Self { contents: root.buffers.iter().map(content).collect::<Result<_, _>>()? })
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
