//! Every pipeline and sampler. All are made at the start, so none is compiled during play.

use std::collections::HashMap;

use greenroom_loader::Wrap;

use super::flat::Quad;
use super::instance::Instance;
use super::layer::CustomPass3d;
use super::solid::ViewUniform;
use crate::gpu::{ExtraUvs, Gpu, Layouts, Model};

/// 3D is drawn into a layer of this format, which is then laid over the target.
pub(super) const LAYER_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub(super) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

const EXTRA_UVS_LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
    array_stride: size_of::<ExtraUvs>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![11 => Float32x4],
};

/// In the order of drawing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Surface {
    Opaque,
    /// Also whatever else the fast path leaves out: back faces, mirroring and glow maps.
    Cutout,
    Sky,
    Blend,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sampling {
    pub wrap: [Wrap; 2],
    pub pixelated: bool,
}

pub(super) struct Pipelines {
    pub shape: wgpu::RenderPipeline,
    pub sprite: wgpu::RenderPipeline,
    solid: [wgpu::RenderPipeline; 4],
    /// For a model that has [`ExtraUvs`].
    cutout_with_uvs: wgpu::RenderPipeline,
    blend_with_uvs: wgpu::RenderPipeline,
    samplers: HashMap<Sampling, (wgpu::Sampler, wgpu::BindGroup)>,
    view_layout: wgpu::BindGroupLayout,
    pub samples: u32,
    pub encodes_srgb: bool,
}

impl Surface {
    pub const ALL: [Self; 4] = [Self::Opaque, Self::Cutout, Self::Sky, Self::Blend];
}

impl Sampling {
    pub const SMOOTH: Self = Self { wrap: [Wrap::Clamp; 2], pixelated: false };
    pub const PIXELATED: Self = Self { wrap: [Wrap::Clamp; 2], pixelated: true };
}

impl Pipelines {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat, antialias: bool) -> Self {
        use wgpu::TextureFormat::{Rg11b10Ufloat, Rgba16Float, Rgba32Float};
        let (device, layouts) = (gpu.device(), gpu.layouts());
        let encodes_srgb = !format.has_srgb_suffix()
            && !matches!(format, Rgba16Float | Rgba32Float | Rg11b10Ufloat);
        let samples = if antialias { 4 } else { 1 };
        let view_layout = view_layout(device);

        let module = device.create_shader_module(wgpu::include_wgsl!("flat.wgsl"));
        let flat = |name, groups: &[_]| {
            flat_pipeline(device, &module, name, &layout(device, groups), format, encodes_srgb)
        };
        let shape = flat("shape", &[]);
        let sprite = flat("sprite", &[&layouts.texture, &layouts.sampler]);

        let module = device.create_shader_module(wgpu::include_wgsl!("solid.wgsl"));
        let groups = [&view_layout, &layouts.texture, &layouts.texture, &layouts.texture];
        let layout = layout(device, &groups);
        let solid = |surface, has_extra_uvs| {
            solid_pipeline(device, &module, surface, has_extra_uvs, &layout, samples)
        };
        Self {
            shape,
            sprite,
            solid: Surface::ALL.map(|surface| solid(surface, false)),
            cutout_with_uvs: solid(Surface::Cutout, true),
            blend_with_uvs: solid(Surface::Blend, true),
            samplers: samplers(gpu),
            view_layout,
            samples,
            encodes_srgb,
        }
    }

    pub fn solid(&self, surface: Surface, has_extra_uvs: bool) -> &wgpu::RenderPipeline {
        match surface {
            Surface::Cutout if has_extra_uvs => &self.cutout_with_uvs,
            Surface::Blend if has_extra_uvs => &self.blend_with_uvs,
            _ => &self.solid[surface as usize],
        }
    }

    pub fn sampler(&self, sampling: Sampling) -> &wgpu::BindGroup {
        &self.samplers[&sampling].1
    }

    /// `views` holds a frame's [`ViewUniform`]s. Call this inside [`Gpu::try_create`].
    pub fn bind_views(
        &self,
        device: &wgpu::Device,
        views: &wgpu::Buffer,
        samplings: [Sampling; 3],
    ) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(size_of::<ViewUniform>() as u64);
        let view =
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: views, offset: 0, size });
        let [base, emissive, opacity] =
            samplings.map(|it| wgpu::BindingResource::Sampler(&self.samplers[&it].0));
        Layouts::bind(device, &self.view_layout, [view, base, emissive, opacity])
    }
}

/// A device may have only four bind groups, and a model's three pictures take one each. So their
/// samplers are bound with the view.
fn view_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let view = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: true,
        min_binding_size: wgpu::BufferSize::new(size_of::<ViewUniform>() as u64),
    };
    Layouts::of(device, [view, Layouts::SAMPLER, Layouts::SAMPLER, Layouts::SAMPLER])
}

fn layout(device: &wgpu::Device, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
    let bind_group_layouts = &groups.iter().copied().map(Some).collect::<Vec<_>>();
    let descriptor = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
    device.create_pipeline_layout(&descriptor)
}

fn flat_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    name: &str,
    layout: &wgpu::PipelineLayout,
    format: wgpu::TextureFormat,
    encodes_srgb: bool,
) -> wgpu::RenderPipeline {
    let constants = &[("encode_srgb", f64::from(encodes_srgb))];
    let options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
    let blend = Some(wgpu::BlendState::ALPHA_BLENDING);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(name),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(&format!("{name}_vertex")),
            compilation_options: options.clone(),
            buffers: &[Some(Quad::LAYOUT)],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(&format!("{name}_fragment")),
            compilation_options: options,
            targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn solid_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    surface: Surface,
    has_extra_uvs: bool,
    layout: &wgpu::PipelineLayout,
    samples: u32,
) -> wgpu::RenderPipeline {
    let fragment = match surface {
        Surface::Opaque => "opaque_fragment",
        Surface::Cutout => "cutout_fragment",
        Surface::Sky => "sky_fragment",
        Surface::Blend => "blend_fragment",
    };
    let buffers = [Model::VERTEX_LAYOUT, Instance::LAYOUT, EXTRA_UVS_LAYOUT].map(Some);
    let (vertex, buffers) = match surface {
        Surface::Sky => ("sky_vertex", &[][..]),
        _ if has_extra_uvs => ("model_vertex_with_uvs", &buffers[..]),
        _ => ("model_vertex", &buffers[..2]),
    };
    let blend = (surface == Surface::Blend).then_some(wgpu::BlendState::ALPHA_BLENDING);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(fragment),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: Default::default(),
            buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(fragment),
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState { blend, ..LAYER_FORMAT.into() })],
        }),
        primitive: wgpu::PrimitiveState {
            cull_mode: (surface == Surface::Opaque).then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            depth_write_enabled: Some(surface < Surface::Sky),
            ..CustomPass3d::depth_stencil()
        }),
        multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
        multiview_mask: None,
        cache: None,
    })
}

fn samplers(gpu: &Gpu) -> HashMap<Sampling, (wgpu::Sampler, wgpu::BindGroup)> {
    const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];
    let mode = |wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    };
    let bind = |sampling @ Sampling { wrap, pixelated }| {
        let filter = if pixelated { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
        let sampler = gpu.device().create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: mode(wrap[0]),
            address_mode_v: mode(wrap[1]),
            mag_filter: filter,
            min_filter: filter,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        let resource = wgpu::BindingResource::Sampler(&sampler);
        let binding = Layouts::bind(gpu.device(), &gpu.layouts().sampler, [resource]);
        (sampling, (sampler, binding))
    };
    let wraps = WRAPS.into_iter().flat_map(|across| WRAPS.map(|down| [across, down]));
    wraps
        .flat_map(|wrap| [false, true].map(|pixelated| Sampling { wrap, pixelated }))
        .map(bind)
        .collect()
}
