//! Sizes past which a file is refused before anything is allocated for it. A failed allocation
//! aborts the process, so a header is never taken at its word.

use crate::BoxError;

pub(crate) struct Limit {
    what: &'static str,
    pub most: u64,
}

pub(crate) const FILE_BYTES: Limit = Limit { what: "bytes in the file", most: 2 << 30 };
pub(crate) const PIXELS: Limit = Limit { what: "pixels", most: 16_384 * 16_384 };
pub(crate) const SAMPLES: Limit = Limit { what: "samples", most: 1 << 29 };
pub(crate) const MESH_VALUES: Limit = Limit { what: "vertex values and indices", most: 1 << 28 };

impl Limit {
    pub fn check(&self, amount: u64) -> Result<(), BoxError> {
        if amount <= self.most {
            return Ok(());
        }
        Err(format!("{amount} {} is over the limit of {}", self.what, self.most).into())
    }
}
