use std::fmt;
use std::sync::Arc;

use greenroom_loader::Error as AssetError;

use super::SceneId;

/// Why a scene could not be registered, or a change did not happen.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// No scene has this name.
    #[error("there is no scene `{name}`{}", suggest(nearest))]
    #[non_exhaustive]
    UnknownName {
        /// What was asked for.
        name: String,
        /// The registered name that is most like it.
        nearest: Option<String>,
    },
    /// No scene has this id.
    #[error("there is no scene with id {0}")]
    UnknownId(SceneId),
    /// The target's arguments are missing, or not of the type that the scene was registered with.
    #[error("scene `{scene}` takes arguments of type `{expected}`")]
    #[non_exhaustive]
    WrongArguments {
        /// Its name.
        scene: String,
        /// The type's name.
        expected: &'static str,
    },
    /// A name is empty, or only white space.
    #[error("a scene's name can't be empty")]
    EmptyName,
    /// A scene has this name already.
    #[error("a scene `{0}` is registered already")]
    DuplicateName(String),
    /// A scene has this id already.
    #[error("scene `{scene}` has id {id} already")]
    #[non_exhaustive]
    DuplicateId {
        /// The id.
        id: SceneId,
        /// The scene that has it.
        scene: String,
    },
    /// It was refused, because this scene is loading.
    #[error("refused, because `{0}` is loading")]
    Busy(String),
    /// A load of this scene came later, and took its place.
    #[error("superseded by a load of `{0}`")]
    Superseded(String),
    /// The load was cancelled, the timer's scene exited, or the runtime was dropped.
    #[error("cancelled")]
    Cancelled,
    /// No load has happened yet.
    #[error("there is no load to repeat")]
    NothingToRestart,
    /// An asset failed that is required, or whose type has no placeholder.
    #[error("scene `{scene}` can't do without {error}")]
    #[non_exhaustive]
    Asset {
        /// Its name.
        scene: String,
        /// What failed, and why.
        error: AssetError,
    },
    /// An asset that is in use failed with the new settings, so nothing has changed.
    #[error("the assets were not switched, because of {0}")]
    Switch(AssetError),
    /// The recipe's builder returned an error.
    #[error("scene `{scene}` could not be built: {cause}")]
    #[non_exhaustive]
    Build {
        /// Its name.
        scene: String,
        /// The builder's error.
        cause: Arc<dyn std::error::Error + Send + Sync>,
    },
    /// A live scene has [given up](crate::SceneContext::fail).
    #[error("scene `{scene}` failed: {cause}")]
    #[non_exhaustive]
    Failed {
        /// Its name.
        scene: String,
        /// What it gave as the reason.
        cause: Arc<dyn std::error::Error + Send + Sync>,
    },
}

fn suggest(nearest: &Option<String>) -> String {
    nearest.as_ref().map_or(String::new(), |name| format!("; did you mean `{name}`?"))
}

// `unwrap` and `fn main() -> Result` print this form, so it is the readable one.
impl fmt::Debug for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
