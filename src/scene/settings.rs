/// How loads are shown and timed. Times are in seconds; a negative or NaN one counts as 0.
///
/// A load reads these when it is requested, except for the last two, which apply at once.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LoadSettings {
    /// What is drawn over the old stack.
    pub screen: Screen,
    /// Whether the screen also shows for a target that is ready. The default, `None`, is when needed
    /// for the built-in screen and always for your own.
    pub show: Option<Show>,
    /// How long the old stack goes on running after the request. Assets load meanwhile.
    /// The default is 0.
    pub delay: f32,
    /// The least time that a screen stays up, once it shows. The default is 0.
    pub min_time: f32,
    /// How long a load or a stack change may go with no advance at all before it stops waiting.
    /// The default is 5. Infinity waits for ever, as does 0.
    pub timeout: f32,
    /// Whether downloads wait for ever for a server that can't be reached, while the timeout stands still.
    /// The default is no. To give up, turn it off or cancel the load.
    pub waits_for_connection: bool,
}

/// A choice of loading screen. A scene's name converts to one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Screen {
    /// [`LoadingScreen`](crate::LoadingScreen).
    #[default]
    BuiltIn,
    /// A registered scene. If it fails to load, the built-in one stands in.
    Scene(String),
    /// The old stack just freezes.
    None,
}

/// When a loading screen shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Show {
    /// For every load.
    Always,
    /// Only where an asset has to be waited for. Other loads swap in on the next frame.
    WhenNeeded,
}

impl Default for LoadSettings {
    fn default() -> Self {
        Self {
            screen: Screen::BuiltIn,
            show: None,
            delay: 0.0,
            min_time: 0.0,
            timeout: 5.0,
            waits_for_connection: false,
        }
    }
}

impl From<&str> for Screen {
    fn from(name: &str) -> Self {
        Self::Scene(name.into())
    }
}

impl From<String> for Screen {
    fn from(name: String) -> Self {
        Self::Scene(name)
    }
}
