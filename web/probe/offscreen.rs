//! Plays the demo through on WebGPU, as a host with its own loop and no canvas. Its screenshots go to
//! `window.shots`, as data URLs by name.

use std::cell::RefCell;

use futures::channel::oneshot;
use greenroom::loader::Throttle;
use greenroom::{BoxError, Event, Gpu, Runtime, wgpu};
use js_sys::{Object, Reflect};
use serde_json::json;
use wasm_bindgen::{Clamped, JsCast, JsValue};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData, console};
use web_time::Instant;

use crate::demo::auto::Player;
use crate::demo::{VIEW, game};
use crate::load_json::load_json;
use crate::log;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

pub async fn play_demo() {
    match play().await {
        Ok(()) => console::log_1(&"demo finished".into()),
        Err(error) => console::error_1(&error.to_string().into()),
    }
}

async fn play() -> Result<(), BoxError> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::BROWSER_WEBGPU,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let (gpu, adapter) = Gpu::request(&instance, None).await?;
    log(json!({ "backend": format!("{:?}", adapter.get_info().backend) }));
    let source = crate::parameter("source").unwrap_or("assets".into());
    let game = game(source, Throttle::new(None)).on_load_end(|report| log(load_json(report)));
    let mut runtime = Runtime::new(game, gpu.clone(), FORMAT)?;
    runtime.handle_event(Event::Resized(VIEW.as_uvec2()));
    runtime.scenes().load("title");

    let (target, shots) = (gpu.offscreen_target(VIEW.as_uvec2(), FORMAT), Object::new());
    Reflect::set(&js_sys::global(), &"shots".into(), &shots).map_err(thrown)?;
    let (mut player, wanted, mut last_frame) = (Player::new(), RefCell::new(None), Instant::now());
    while !runtime.wants_quit() {
        player.frame(&mut runtime, |_, name| Ok(_ = wanted.replace(Some(name.to_owned()))))?;
        // The target still has the frame that the player has seen.
        if let Some(name) = wanted.take() {
            let url = data_url(&read_back(&gpu, target.texture()).await?).map_err(thrown)?;
            Reflect::set(&shots, &name.into(), &url.into()).map_err(thrown)?;
        }
        let previous = std::mem::replace(&mut last_frame, Instant::now());
        runtime.update(last_frame - previous)?;
        runtime.render_to(&target);
        let (sender, drawn) = oneshot::channel();
        gpu.queue().on_submitted_work_done(move || _ = sender.send(()));
        drawn.await?;
    }
    Ok(())
}

/// Its rows need no padding, since the view is 960 pixels wide.
async fn read_back(gpu: &Gpu, texture: &wgpu::Texture) -> Result<Vec<u8>, BoxError> {
    let buffer = &gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(4 * texture.width() * texture.height()),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let bytes_per_row = Some(4 * texture.width());
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
    encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
    gpu.queue().submit([encoder.finish()]);
    let (sender, mapped) = oneshot::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
    mapped.await??;
    Ok(buffer.get_mapped_range(..).map_err(|error| error.to_string())?.to_vec())
}

fn data_url(pixels: &[u8]) -> Result<String, JsValue> {
    let document = web_sys::window().and_then(|window| window.document()).ok_or("no page")?;
    let canvas: HtmlCanvasElement = document.create_element("canvas")?.unchecked_into();
    let picture = ImageData::new_with_u8_clamped_array(Clamped(pixels), VIEW.x as u32)?;
    canvas.set_width(picture.width());
    canvas.set_height(picture.height());
    let context = canvas.get_context("2d")?.ok_or("no context")?;
    context.unchecked_into::<CanvasRenderingContext2d>().put_image_data(&picture, 0.0, 0.0)?;
    canvas.to_data_url()
}

fn thrown(error: JsValue) -> BoxError {
    format!("{error:?}").into()
}
