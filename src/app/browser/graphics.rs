//! Chooses between WebGPU and WebGL2.

use std::pin::pin;

use futures::channel::oneshot;
use futures::future::{Either, select};
use gloo_events::EventListener;
use gloo_timers::future::TimeoutFuture;
use wasm_bindgen::JsCast;
use web_sys::HtmlCanvasElement;
use wgpu::{Backends, CurrentSurfaceTexture};

use super::Graphics;
use crate::{BoxError, Error, Gpu, GpuError};

/// WebGPU that hasn't shown a frame by then is passed over.
const PATIENCE_MS: u32 = 5000;

pub(super) async fn open(canvas: &HtmlCanvasElement) -> Result<Graphics, Error> {
    // A canvas keeps the first kind of context that it is asked for, so the trial has one of its own.
    let trial = match select(pin!(try_webgpu(canvas)), TimeoutFuture::new(PATIENCE_MS)).await {
        Either::Left((result, _)) => result,
        Either::Right(_) => Err("it doesn't answer".into()),
    };
    let webgpu =
        trial.and_then(|it| Ok(Graphics { surface: surface_on(canvas, &it.instance)?, ..it }));
    match webgpu {
        Ok(graphics) => Ok(graphics),
        Err(cause) => open_with(Backends::GL, canvas).await.map_err(|error| {
            log::warn!("WebGPU: {cause}. WebGL2: {error}");
            GpuError::NoAdapter("neither WebGPU nor WebGL2 works in this browser".into()).into()
        }),
    }
}

/// wgpu doesn't notice when WebGL's context is lost.
pub(super) fn watch(canvas: &HtmlCanvasElement, gpu: &Gpu) -> EventListener {
    let gpu = gpu.clone();
    EventListener::new(canvas, "webglcontextlost", move |_| {
        gpu.note_loss("the browser has taken its context away; reload the page");
    })
}

/// Some browsers hand out a device, and lose it at its first frame.
async fn try_webgpu(like: &HtmlCanvasElement) -> Result<Graphics, BoxError> {
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Err("the browser has no adapter for it".into());
    }
    let canvas = like.clone_node().map_err(|_| "there is no canvas to try it on")?;
    let graphics = open_with(Backends::BROWSER_WEBGPU, canvas.unchecked_ref()).await?;
    let Graphics { surface, adapter, gpu, .. } = &graphics;
    let config = surface.get_default_config(adapter, 1, 1).ok_or("it can't draw to a canvas")?;
    surface.configure(gpu.device(), &config);
    let CurrentSurfaceTexture::Success(frame) = surface.get_current_texture() else {
        return Err("its canvas has no texture".into());
    };
    let (view, mut encoder) = (
        frame.texture.create_view(&Default::default()),
        gpu.device().create_command_encoder(&Default::default()),
    );
    let attachment = wgpu::RenderPassColorAttachment {
        view: &view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let pass =
        wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
    drop(encoder.begin_render_pass(&pass));
    gpu.queue().submit([encoder.finish()]);
    gpu.queue().present(frame);
    await_answer(gpu).await?;
    Ok(graphics)
}

/// Unlike `on_submitted_work_done`, mapping a buffer tells of a lost device, and logs no error.
async fn await_answer(gpu: &Gpu) -> Result<(), BoxError> {
    let buffer = gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    gpu.queue().write_buffer(&buffer, 0, &[0; 4]);
    let (sender, mapped) = oneshot::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
    mapped.await?.map_err(|_| "it loses its device at the first frame")?;
    // A loss is told in a task of its own.
    TimeoutFuture::new(0).await;
    Ok(gpu.check()?)
}

async fn open_with(backends: Backends, canvas: &HtmlCanvasElement) -> Result<Graphics, BoxError> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..descriptor });
    let surface = surface_on(canvas, &instance)?;
    let (gpu, adapter) = Gpu::request(&instance, Some(&surface)).await?;
    Ok(Graphics { instance, surface, adapter, gpu })
}

fn surface_on(
    canvas: &HtmlCanvasElement,
    instance: &wgpu::Instance,
) -> Result<wgpu::Surface<'static>, BoxError> {
    let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(canvas.clone()));
    surface.map_err(|error| error.to_string().into())
}
