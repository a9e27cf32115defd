//! What can go wrong with a download, and whether trying again may help.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use crate::ErrorKind;
use crate::engine::NetworkError;

/// Its `cause` never has a query or a header's value in it.
#[derive(Debug, Clone)]
pub(super) struct Fault {
    pub kind: FaultKind,
    pub cause: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FaultKind {
    /// The connection can't be made, or has broken.
    Broken,
    Silent,
    /// The server has a problem, and may have said for how long.
    Busy(Option<Duration>),
    Missing,
    /// It is refused, or a web page has come in its place.
    MaybeMissing,
    /// The file differs in a newer pack.
    Updated,
    /// Any other. Trying again won't help.
    Final,
}

impl Fault {
    pub fn new(kind: FaultKind, cause: impl Display) -> Self {
        Self { kind, cause: cause.to_string() }
    }

    pub fn fatal(cause: impl Display) -> Self {
        Self::new(FaultKind::Final, cause)
    }

    pub fn page() -> Self {
        let hint = "as hosts do for a missing file, and networks that want a login";
        Self::new(
            FaultKind::MaybeMissing,
            format!("the server sent an HTML page in its place, {hint}"),
        )
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.kind, FaultKind::Broken | FaultKind::Silent | FaultKind::Busy(_))
    }

    /// For a pack, whose own absence must not look like that of one file.
    pub fn not_as_missing(self) -> Self {
        match self.kind {
            FaultKind::Missing | FaultKind::MaybeMissing => Self::fatal(self.cause),
            _ => self,
        }
    }

    /// The loader takes none of these for an error that is worth a retry of its own.
    pub fn at(&self, url: &dyn Display) -> io::Error {
        let message = format!("{url}: {}", self.cause);
        let typed = |kind, message| io::Error::other(NetworkError { kind, message });
        match self.kind {
            FaultKind::Missing | FaultKind::MaybeMissing => {
                io::Error::new(io::ErrorKind::NotFound, format!("file not found at {message}"))
            }
            FaultKind::Updated => typed(ErrorKind::UpdateAvailable, message),
            FaultKind::Final => io::Error::other(message),
            _ => typed(ErrorKind::Connection, message),
        }
    }
}

/// Of the store.
impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        // Somebody has deleted the file that was being written.
        let is_gone = error.kind() == io::ErrorKind::NotFound;
        Self::new(if is_gone { FaultKind::Broken } else { FaultKind::Final }, error)
    }
}
