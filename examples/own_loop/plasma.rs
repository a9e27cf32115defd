//! A pipeline as an asset: it is compiled on a worker, and the loading screen waits for it.

use std::time::Duration;

use greenroom::loader::{Cost, FileInfo};
use greenroom::{Asset, BoxError, Canvas, Gpu, Load, LoadContext, Need, Recipe, Scene, wgpu};

const SHADER: &str = "
    @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1, 0, 1);
    }
    @fragment fn plasma(@builtin(position) at: vec4f) -> @location(0) vec4f {
        let wave = sin(at.x / 60) + sin(at.y / 45) + sin(length(at.xy) / 80);
        return vec4f(0.3 + 0.3 * sin(wave + vec3f(0, 2, 4)), 1);
    }";

struct Plasma(wgpu::RenderPipeline);

impl Load for Plasma {
    type Options = Option<wgpu::TextureFormat>;
    const HAS_FILE: bool = false;

    async fn load(cx: &LoadContext, format: &Self::Options) -> Result<Self, BoxError> {
        let (gpu, format) = (cx.service::<Gpu>()?, format.ok_or("it needs the target's format")?);
        // A driver reports no progress, and that must not count as a stall.
        cx.allow(Duration::from_secs(30));
        Ok(Self(gpu.create(cx, move |device| compile(device, format)).await?))
    }

    fn cost(_: &FileInfo, _: &Self::Options) -> Cost {
        Cost::decode(Duration::from_millis(50))
    }
}

fn compile(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            buffers: &[],
            compilation_options: Default::default(),
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            targets: &[Some(format.into())],
            compilation_options: Default::default(),
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

pub struct Level(Asset<Plasma>);

impl Level {
    pub fn recipe(need: &mut Need, format: wgpu::TextureFormat) -> Recipe<Self> {
        let plasma = need.load_with("plasma", Some(format));
        need.build(|got| Ok(Level(got.take(plasma))))
    }
}

impl Scene for Level {
    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.custom(|custom| {
            let target = wgpu::RenderPassColorAttachment {
                view: custom.target,
                ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
                resolve_target: None,
                depth_slice: None,
            };
            let descriptor = wgpu::RenderPassDescriptor {
                color_attachments: &[Some(target)],
                ..Default::default()
            };
            let mut pass = custom.encoder.begin_render_pass(&descriptor);
            pass.set_pipeline(&self.0.0);
            pass.draw(0..3, 0..1);
        });
    }
}
