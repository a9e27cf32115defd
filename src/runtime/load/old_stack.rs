use crate::draw::Picture;

/// What loads have done to the stack beneath the screen. It outlasts a load that is superseded, and
/// the stack that such a load swapped in is the next one's old stack.
#[derive(Default)]
pub(super) enum OldStack {
    #[default]
    Running,
    /// Paused, and still drawn.
    Frozen,
    /// Its scenes have exited to make room. Its last frame is drawn instead, if it had scenes and
    /// the picture found room.
    Released { backdrop: Option<Picture> },
    /// It has entered, and is frozen while what it asked for on entering loads.
    Unsettled,
}

impl OldStack {
    pub fn is_frozen(&self) -> bool {
        !matches!(self, Self::Running)
    }

    pub fn is_released(&self) -> bool {
        matches!(self, Self::Released { .. })
    }

    /// Whether a cancelled load would leave the player with a stack that is gone or incomplete.
    pub fn is_provisional(&self) -> bool {
        matches!(self, Self::Released { .. } | Self::Unsettled)
    }

    pub fn backdrop(&self) -> Option<&Picture> {
        match self {
            Self::Released { backdrop } => backdrop.as_ref(),
            Self::Running | Self::Frozen | Self::Unsettled => None,
        }
    }
}
