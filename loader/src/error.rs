use std::fmt;
use std::sync::Arc;

use crate::{AssetPath, Stage};

/// Any error. Asset code returns this, so `?` works on everything.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why an asset did not load. Its message names the asset, the cause, the stage and who asked.
#[derive(Clone)]
pub struct Error(Arc<Details>);

struct Details {
    path: AssetPath,
    stage: Stage,
    kind: ErrorKind,
    asked_by: Vec<String>,
    /// The line of a manifest.
    listed_at: Option<String>,
    cause: BoxError,
}

/// The sort of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The path is empty or absolute, or leaves the source's root.
    BadPath,
    /// The source has no such file.
    NotFound,
    /// The source could not read the file.
    Read,
    /// The file is damaged, too large or in an unknown format, or the asset's code refused it.
    Invalid,
    /// An asset that this one needs failed. That error is the [cause](Error::cause).
    Dependency,
    /// The asset needs itself, directly or through others.
    Cycle,
    /// [`Batch::give_up`](crate::Batch::give_up) stopped waiting. The asset may still arrive.
    Stalled,
    /// The asset's code panicked.
    Panicked,
    /// The loader was dropped first.
    Closed,
    /// A later [switch](crate::Loader::switch) has taken this one's place.
    Superseded,
    /// The server can't be reached, or has kept failing. It may work later.
    Connection,
    /// A new pack has been published in which this file differs. The game has to start again to use it.
    UpdateAvailable,
}

impl Error {
    pub(crate) fn new(
        path: AssetPath,
        stage: Stage,
        kind: ErrorKind,
        asked_by: Vec<String>,
        listed_at: Option<String>,
        cause: BoxError,
    ) -> Self {
        Self(Arc::new(Details { path, stage, kind, asked_by, listed_at, cause }))
    }

    /// The asset that failed.
    pub fn path(&self) -> &str {
        self.0.path.as_str()
    }

    /// How far it had got.
    pub fn stage(&self) -> Stage {
        self.0.stage
    }

    /// The sort of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Who asked, nearest first: the assets that need this one, then a batch's name or a place in
    /// the code.
    pub fn asked_by(&self) -> &[String] {
        &self.0.asked_by
    }

    /// The underlying error, which the message already includes.
    pub fn cause(&self) -> &(dyn std::error::Error + Send + Sync + 'static) {
        &*self.0.cause
    }

    fn write_path_and_cause(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.path())?;
        match self.0.cause.downcast_ref::<Self>() {
            Some(dependency) => {
                match &dependency.0.listed_at {
                    Some(place) => write!(f, "{place} needs ")?,
                    None => f.write_str("needs ")?,
                }
                dependency.write_path_and_cause(f)
            }
            None => write!(f, "{}", self.0.cause),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_path_and_cause(f)?;
        write!(f, " (while {}; asked for by {})", self.stage(), self.asked_by().join(", for "))
    }
}

// `unwrap` and `fn main() -> Result` print this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
