//! A game with its own winit loop, device and pipeline. It builds with `--no-default-features`.

mod plasma;

use std::sync::Arc;
use std::time::Instant;

use greenroom::glam::uvec2;
use greenroom::{BoxError, Event, Game, Gpu, GpuError, Runtime, WindowRequest, wgpu};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Fullscreen, Window, WindowId};

struct Running {
    runtime: Runtime,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    window: Arc<Window>,
    last_frame: Instant,
}

impl Running {
    fn new(event_loop: &ActiveEventLoop) -> Result<Self, BoxError> {
        let window = Arc::new(event_loop.create_window(Window::default_attributes())?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(display),
        );
        let surface = instance.create_surface(window.clone())?;
        let wanted = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = futures::executor::block_on(instance.request_adapter(&wanted))?;
        let (device, queue) =
            futures::executor::block_on(adapter.request_device(&Default::default()))?;
        let size = window.inner_size();
        let config = surface.get_default_config(&adapter, size.width.max(1), size.height.max(1));
        let config = config.ok_or("the adapter can't draw to the window")?;

        let format = config.format;
        let game =
            Game::new("assets").scene("level", move |need| plasma::Level::recipe(need, format));
        let mut runtime = Runtime::new(game, Gpu::new(device, queue), format)?;
        runtime.handle_event(Event::Resized(uvec2(size.width, size.height)));
        runtime.scenes().load("level");
        Ok(Self {
            runtime,
            surface,
            config,
            is_configured: false,
            window,
            last_frame: Instant::now(),
        })
    }

    fn frame(&mut self) -> Result<(), BoxError> {
        let previous = std::mem::replace(&mut self.last_frame, Instant::now());
        self.runtime.update(self.last_frame - previous)?;
        for request in self.runtime.take_window_requests() {
            match request {
                WindowRequest::Title(title) => self.window.set_title(&title),
                WindowRequest::Fullscreen(is_on) => {
                    self.window.set_fullscreen(is_on.then_some(Fullscreen::Borderless(None)));
                }
                _ => {}
            }
        }
        // A surface or device that fails is tried again in the next frame, where `update` reports a loss.
        self.is_configured = self.draw().unwrap_or(false);
        Ok(())
    }

    /// Returns whether the surface is still good.
    fn draw(&mut self) -> Result<bool, GpuError> {
        let gpu = self.runtime.gpu().clone();
        if !self.is_configured {
            gpu.try_create(|device| self.surface.configure(device, &self.config))?;
        }
        let next = gpu.try_create(|_| self.surface.get_current_texture())?;
        let wgpu::CurrentSurfaceTexture::Success(frame) = next else { return Ok(false) };
        let view = gpu.try_create(|_| frame.texture.create_view(&Default::default()))?;
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        self.runtime.render(&mut encoder, &view);
        gpu.queue().submit([encoder.finish()]);
        gpu.try_create(|_| gpu.queue().present(frame))?;
        Ok(true)
    }

    fn resize(&mut self, width: u32, height: u32) {
        (self.config.width, self.config.height) = (width.max(1), height.max(1));
        self.is_configured = false;
        self.runtime.handle_event(Event::Resized(uvec2(width, height)));
    }
}

struct Host(Result<Option<Running>, BoxError>);

impl ApplicationHandler for Host {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.0 = Running::new(event_loop).map(Some);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Ok(Some(running)) = &mut self.0 else { return };
        match event {
            WindowEvent::Resized(size) => return running.resize(size.width, size.height),
            // The scenes answer in a frame, which a minimized window would not get.
            WindowEvent::CloseRequested => running.runtime.handle_event(Event::CloseRequested),
            WindowEvent::RedrawRequested => {}
            _ => return,
        }
        match running.frame() {
            Ok(()) if running.runtime.wants_quit() => event_loop.exit(),
            Ok(()) => {}
            Err(error) => self.0 = Err(error),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        match &self.0 {
            Ok(running) => running.iter().for_each(|running| running.window.request_redraw()),
            Err(_) => event_loop.exit(),
        }
    }
}

fn main() -> Result<(), BoxError> {
    let mut host = Host(Ok(None));
    EventLoop::new()?.run_app(&mut host)?;
    host.0.map(drop)
}
