/// How the system shares the cores between the loader's workers and other threads. See
/// [`LoaderBuilder::thread_priority`](crate::LoaderBuilder::thread_priority). A browser has no such thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThreadPriority {
    /// That of the thread which builds the loader.
    Normal,
    /// A smaller share, but never none: nice 5 on Linux, and 5 steps under the default on macOS.
    /// Windows gives a lower thread next to no time beside a busy one, so there it is the same as `Normal`.
    Low,
    /// Only what is left over. On a busy machine a load then takes many times as long.
    Lowest,
}

#[cfg(not(target_family = "wasm"))]
impl ThreadPriority {
    /// Without privileges, Linux can't undo this, and threads that are started from here inherit it.
    pub(super) fn apply_to_this_thread(self) {
        // The crate maps 0 to 99 onto nice 19 to -20. On macOS it passes the value on, and 31 is the default.
        let low = if cfg!(target_vendor = "apple") { 26_u8 } else { 35 };
        let priority = match self {
            Self::Low if !cfg!(windows) => {
                low.try_into().map(thread_priority::ThreadPriority::Crossplatform).ok()
            }
            Self::Lowest => Some(thread_priority::ThreadPriority::Min),
            Self::Normal | Self::Low => None,
        };
        // Where the system refuses, loading still works, with less regard for the frame rate.
        let _ = priority.map(thread_priority::set_current_thread_priority);
    }
}
