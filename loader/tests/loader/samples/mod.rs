//! Small files of every format.

mod models;
mod pictures;
mod sounds;

pub use models::*;
pub use pictures::*;
pub use sounds::*;
