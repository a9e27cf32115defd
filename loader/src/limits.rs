use crate::BoxError;

/// Sizes past which an asset is refused, before anything is allocated for it. A failed allocation
/// would abort the process, so a header is never taken at its word.
///
/// Set them with [`LoaderBuilder::limits`](crate::LoaderBuilder::limits).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// The size of a file. The default is 2 GiB.
    pub file_bytes: u64,
    /// A picture's width or height. The default is 32,768.
    pub dimension: u32,
    /// What one asset decodes to. The default is 2 GiB.
    pub decoded_bytes: u64,
    /// The length of a [`Sound`](crate::Sound). The default is 2 hours. [`Music`](crate::Music)
    /// has no limit.
    pub sound_seconds: u64,
    /// The vertices of a model. The default is 50 million.
    pub vertices: u64,
    /// How deep a model's nodes lie in one another. The default is 1,024.
    pub nesting: usize,
    /// The longest chain of assets that each need the next. The default is 256.
    pub dependency_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 2 << 30,
            dimension: 32_768,
            decoded_bytes: 2 << 30,
            sound_seconds: 2 * 3600,
            vertices: 50_000_000,
            nesting: 1024,
            dependency_depth: 256,
        }
    }
}

impl Limits {
    /// For an asset type of your own: refuses `bytes` over [`decoded_bytes`](Self::decoded_bytes).
    pub fn check_decoded(&self, bytes: u64) -> Result<(), BoxError> {
        check(bytes, "decoded bytes", self.decoded_bytes, "decoded_bytes")
    }

    pub(crate) fn check_file(&self, bytes: u64) -> Result<(), BoxError> {
        check(bytes, "bytes in the file", self.file_bytes, "file_bytes")
    }

    pub(crate) fn check_dimension(&self, pixels: u32) -> Result<(), BoxError> {
        check(pixels.into(), "pixels a side", self.dimension.into(), "dimension")
    }

    pub(crate) fn check_seconds(&self, seconds: u64) -> Result<(), BoxError> {
        check(seconds, "seconds of sound", self.sound_seconds, "sound_seconds")
    }

    pub(crate) fn check_vertices(&self, vertices: u64) -> Result<(), BoxError> {
        check(vertices, "vertices", self.vertices, "vertices")
    }

    pub(crate) fn check_nesting(&self, depth: usize) -> Result<(), BoxError> {
        check(depth as u64, "levels of nodes", self.nesting as u64, "nesting")
    }

    pub(crate) fn check_dependency_depth(&self, depth: usize) -> Result<(), BoxError> {
        check(
            depth as u64,
            "levels of dependencies",
            self.dependency_depth as u64,
            "dependency_depth",
        )
    }
}

fn check(amount: u64, what: &str, most: u64, setting: &str) -> Result<(), BoxError> {
    if amount <= most {
        return Ok(());
    }
    Err(format!("{amount} {what} is over the limit of {most} (`Limits::{setting}`)").into())
}
