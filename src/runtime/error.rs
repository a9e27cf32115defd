use std::fmt;
use std::sync::Arc;

use crate::gpu::GpuError;
use crate::scene::SceneError;

/// What a game can't go on from.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene could not be registered, or has failed, or a load was abandoned with no old stack to resume.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// There is no device, or it was lost.
    #[error(transparent)]
    Gpu(#[from] GpuError),
    /// There is no display to open a window on.
    #[error("there is no display: {0}")]
    NoDisplay(String),
    /// The window system failed.
    #[error("the window failed: {0}")]
    Window(String),
    /// The error of [`Game::on_start`](crate::Game::on_start).
    #[error("{0}")]
    Start(Arc<dyn std::error::Error + Send + Sync>),
}

// `unwrap` and `fn main() -> Result` print this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
