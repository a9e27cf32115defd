const NO_ADAPTER_HINT: &str = if cfg!(target_family = "wasm") {
    "try another browser, or turn on this one's hardware acceleration"
} else {
    "for a software one on Debian or Ubuntu, install mesa-vulkan-drivers and libvulkan1"
};

/// Why there is no device to draw with, or why it can't make something.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// The system has no adapter that wgpu can use.
    #[error("no graphics adapter was found ({0}); {NO_ADAPTER_HINT}")]
    NoAdapter(String),
    /// Every adapter refused to open, or to compile the built-in shaders. It says why for each.
    #[error("the graphics device could not be opened: {0}")]
    NoDevice(String),
    /// The device is gone, with all that was on it. Only a new runtime on a new device can go on.
    #[error("the graphics device was lost: {0}")]
    Lost(String),
    /// A picture could not be copied from the device.
    #[error("the picture could not be read back: {0}")]
    Readback(String),
    /// Something didn't fit. The device still works.
    #[error("out of video memory")]
    OutOfMemory,
    /// wgpu or the driver refused a call. The device still works.
    #[error("{0}")]
    Refused(String),
}

impl GpuError {
    /// wgpu's own text is a tree of several lines.
    pub(super) fn refused(error: &wgpu::Error) -> Self {
        let text = error.to_string();
        let causes = text.split_once("Caused by:").map_or(&*text, |(_, causes)| causes);
        let lines = causes.lines().map(str::trim).filter(|line| !line.is_empty());
        Self::Refused(lines.collect::<Vec<_>>().join(": "))
    }
}
