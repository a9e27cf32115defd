//! The window and its surface.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::uvec2;
use wgpu::CurrentSurfaceTexture;
use winit::event_loop::ActiveEventLoop;
use winit::window::{Window, WindowAttributes};

use crate::{Error, Event, Game, Gpu, Runtime};

pub(super) struct GameWindow {
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    needs_configuring: bool,
    redraw_requested: Option<Instant>,
    pub is_occluded: bool,
    gpu: Gpu,
    instance: wgpu::Instance,
    window: Arc<Window>,
}

fn failed(error: impl ToString) -> Error {
    Error::Window(error.to_string())
}

impl GameWindow {
    pub fn open(attributes: WindowAttributes, event_loop: &ActiveEventLoop) -> Result<Self, Error> {
        let window = Arc::new(event_loop.create_window(attributes).map_err(failed)?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(display),
        );
        let surface = instance.create_surface(window.clone()).map_err(failed)?;
        let (gpu, adapter) = Gpu::open(&instance, Some(&surface))?;

        let no_config = || failed("the graphics adapter can't draw to it");
        let mut config = surface.get_default_config(&adapter, 1, 1).ok_or_else(no_config)?;
        let formats = surface.get_capabilities(&adapter).formats;
        config.format =
            formats.into_iter().find(|format| format.has_srgb_suffix()).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let (needs_configuring, redraw_requested, is_occluded) = (true, None, false);
        Ok(Self {
            surface,
            config,
            needs_configuring,
            redraw_requested,
            is_occluded,
            gpu,
            instance,
            window,
        })
    }

    pub fn start(&self, game: Game) -> Result<Runtime, Error> {
        let mut runtime = Runtime::new(game, self.gpu.clone(), self.config.format)?;
        let size = self.window.inner_size();
        runtime.handle_event(Event::Resized(uvec2(size.width, size.height)));
        runtime.handle_event(Event::ScaleChanged(self.window.scale_factor() as f32));
        Ok(runtime)
    }

    pub fn is_hidden(&self) -> bool {
        let size = self.window.inner_size();
        self.is_occluded
            || size.width == 0
            || size.height == 0
            || self.window.is_minimized() == Some(true)
    }

    /// Returns how long the request has gone unanswered.
    pub fn request_redraw(&mut self) -> Duration {
        self.window.request_redraw();
        self.redraw_requested.get_or_insert_with(Instant::now).elapsed()
    }

    /// A frame that the surface can't take now is skipped.
    pub fn draw(&mut self, runtime: &mut Runtime) -> Result<(), Error> {
        self.redraw_requested = None;
        let Some(frame) = self.next_texture()? else { return Ok(()) };
        runtime.render_to(&frame.texture.create_view(&Default::default()));
        self.window.pre_present_notify();
        self.gpu.queue().present(frame);
        Ok(())
    }

    fn next_texture(&mut self) -> Result<Option<wgpu::SurfaceTexture>, Error> {
        let most = self.gpu.device().limits().max_texture_dimension_2d;
        let size = self.window.inner_size();
        let size = (size.width.min(most), size.height.min(most));
        if size.0 == 0 || size.1 == 0 {
            return Ok(None);
        }
        if std::mem::take(&mut self.needs_configuring)
            || size != (self.config.width, self.config.height)
        {
            (self.config.width, self.config.height) = size;
            self.surface.configure(self.gpu.device(), &self.config);
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) => return Ok(Some(frame)),
            CurrentSurfaceTexture::Suboptimal(frame) => {
                self.needs_configuring = true;
                return Ok(Some(frame));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated => self.needs_configuring = true,
            CurrentSurfaceTexture::Lost => {
                self.surface = self.instance.create_surface(self.window.clone()).map_err(failed)?;
                self.needs_configuring = true;
            }
            CurrentSurfaceTexture::Validation => {
                return Err(failed("its surface can't be drawn to"));
            }
        }
        Ok(None)
    }
}
