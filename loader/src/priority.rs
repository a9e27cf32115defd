/// How soon an asset is wanted.
///
/// An asset takes the highest priority among those who claim it, and passes it to its
/// dependencies. It decides the order of reading, decoding and uploading, and can change while the
/// asset waits. A job that is running is not interrupted, but a more urgent one doesn't wait for it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Priority {
    /// Keeps what is loaded already, and starts nothing.
    Parked,
    /// May be wanted one day. Obeys the [memory budget](crate::Loader::set_memory_budget).
    Idle,
    /// Will be wanted soon. Obeys the [memory budget](crate::Loader::set_memory_budget).
    Background,
    /// Wanted now.
    #[default]
    Normal,
    /// The player is waiting.
    High,
    /// Ahead of everything, as a loading screen's own assets are.
    Urgent,
}

impl Priority {
    pub(crate) const ALL: [Self; 6] =
        [Self::Parked, Self::Idle, Self::Background, Self::Normal, Self::High, Self::Urgent];
    pub(crate) const LEVELS: usize = Self::ALL.len();

    /// Whether this is work that nobody waits for yet.
    pub(crate) fn is_speculative(self) -> bool {
        self <= Self::Background
    }
}
