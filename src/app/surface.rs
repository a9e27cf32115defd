//! The window's surface. It fails when a monitor is unplugged or a session locks, and is tried again.

use std::sync::Arc;
use std::time::Duration;

use web_time::Instant;
use wgpu::{CurrentSurfaceTexture, PresentMode};
use winit::window::Window;

use crate::{Error, Gpu, GpuError, Runtime};

/// A surface that has never shown a frame is given up after this long.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Surface {
    /// `None` after a failure, until a new one is made.
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    needs_configuring: bool,
    failing_since: Option<Instant>,
    has_presented: bool,
    gpu: Gpu,
    instance: wgpu::Instance,
    window: Arc<Window>,
}

/// A device, and a surface that it can draw to.
pub(super) struct Graphics {
    pub instance: wgpu::Instance,
    pub surface: wgpu::Surface<'static>,
    pub adapter: wgpu::Adapter,
    pub gpu: Gpu,
}

enum Failure {
    Device(GpuError),
    Surface(String),
}

impl From<GpuError> for Failure {
    fn from(error: GpuError) -> Self {
        Self::Device(error)
    }
}

impl Surface {
    #[cfg(not(target_family = "wasm"))]
    pub fn open(
        window: Arc<Window>,
        event_loop: &winit::event_loop::ActiveEventLoop,
    ) -> Result<Self, Error> {
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(display),
        );
        let surface = instance.create_surface(window.clone());
        let surface = surface.map_err(|error| Error::Window(error.to_string()))?;
        let (gpu, adapter) = Gpu::open(&instance, Some(&surface))?;
        Self::new(window, Graphics { instance, surface, adapter, gpu })
    }

    pub fn new(window: Arc<Window>, graphics: Graphics) -> Result<Self, Error> {
        let Graphics { instance, surface, adapter, gpu } = graphics;
        let no_config = || Error::Window("the graphics adapter can't draw to it".into());
        let mut config = surface.get_default_config(&adapter, 1, 1).ok_or_else(no_config)?;
        let formats = surface.get_capabilities(&adapter).formats;
        config.format =
            formats.into_iter().find(|format| format.has_srgb_suffix()).unwrap_or(config.format);
        // A WebGPU canvas is sRGB only through a view.
        if adapter.get_info().backend == wgpu::Backend::BrowserWebGpu {
            config.view_formats.push(config.format.add_srgb_suffix());
        }
        config.present_mode = PresentMode::AutoVsync;
        Ok(Self {
            surface: Some(surface),
            config,
            needs_configuring: true,
            failing_since: None,
            has_presented: false,
            gpu,
            instance,
            window,
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.config.view_formats.first().copied().unwrap_or(self.config.format)
    }

    pub fn set_vsync(&mut self, vsync: bool) {
        let mode = if vsync { PresentMode::AutoVsync } else { PresentMode::AutoNoVsync };
        self.needs_configuring |= std::mem::replace(&mut self.config.present_mode, mode) != mode;
    }

    /// Returns whether it drew. A frame that the surface can't take now is skipped.
    pub fn draw(&mut self, runtime: &mut Runtime) -> Result<bool, Error> {
        let cause = match self.try_draw(runtime) {
            Ok(has_drawn) => return Ok(has_drawn),
            // The next update tells the scenes.
            Err(Failure::Device(GpuError::Lost(_))) => return Ok(false),
            Err(Failure::Device(error)) => error.to_string(),
            Err(Failure::Surface(cause)) => cause,
        };
        self.surface = None;
        let since = self.failing_since.get_or_insert_with(|| {
            log::warn!("the window can't be drawn to for now: {cause}");
            Instant::now()
        });
        if !self.has_presented && since.elapsed() > PATIENCE {
            return Err(Error::Window(format!("it can't be drawn to: {cause}")));
        }
        Ok(false)
    }

    fn try_draw(&mut self, runtime: &mut Runtime) -> Result<bool, Failure> {
        let began = Instant::now();
        let Some(frame) = self.next_texture()? else { return Ok(false) };
        let waited = began.elapsed();
        let view =
            wgpu::TextureViewDescriptor { format: Some(self.format()), ..Default::default() };
        let view = self.gpu.try_create(|_| frame.texture.create_view(&view))?;
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        runtime.render(&mut encoder, &view);
        self.gpu.queue().submit([encoder.finish()]);

        self.window.pre_present_notify();
        let began = Instant::now();
        self.gpu.try_create(|_| self.gpu.queue().present(frame))?;
        runtime.note_display_wait(waited + began.elapsed());
        // Uploads that were submitted with the frame would keep it from the display.
        #[cfg(not(target_family = "wasm"))]
        runtime.rest(Duration::ZERO);
        self.has_presented = true;
        if self.failing_since.take().is_some() {
            log::info!("the window is drawn again");
        }
        Ok(true)
    }

    fn next_texture(&mut self) -> Result<Option<wgpu::SurfaceTexture>, Failure> {
        let most = self.gpu.device().limits().max_texture_dimension_2d;
        let size = self.window.inner_size();
        let size = (size.width.min(most), size.height.min(most));
        if size.0 == 0 || size.1 == 0 {
            return Ok(None);
        }
        let surface = match &mut self.surface {
            Some(surface) => surface,
            none => {
                self.needs_configuring = true;
                let surface = self.instance.create_surface(self.window.clone());
                none.insert(surface.map_err(|error| Failure::Surface(error.to_string()))?)
            }
        };
        if std::mem::take(&mut self.needs_configuring)
            || size != (self.config.width, self.config.height)
        {
            (self.config.width, self.config.height) = size;
            self.gpu.try_create(|device| surface.configure(device, &self.config))?;
        }
        match self.gpu.try_create(|_| surface.get_current_texture())? {
            CurrentSurfaceTexture::Success(frame) => return Ok(Some(frame)),
            CurrentSurfaceTexture::Suboptimal(frame) => {
                self.needs_configuring = true;
                return Ok(Some(frame));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated => self.needs_configuring = true,
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                return Err(Failure::Surface("its surface was lost".into()));
            }
        }
        Ok(None)
    }
}
