//! The game's own pipeline, which skins a mesh's first primitive on the GPU.

use greenroom::glam::Mat4;
use greenroom::loader::Mesh;
use greenroom::wgpu::util::{BufferInitDescriptor, DeviceExt};
use greenroom::wgpu::{self, BufferUsages};
use greenroom::{CustomPass3d, Gpu};

/// As in `skinning.wgsl`.
const MOST_JOINTS: usize = 64;
/// What `CustomPass3d::samples` is while the game has antialiasing.
const SAMPLES: u32 = 4;
const ATTRIBUTES: [wgpu::VertexAttribute; 5] = wgpu::vertex_attr_array![
    0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Uint16x4, 4 => Float32x4
];

pub struct Skinning {
    pipeline: wgpu::RenderPipeline,
    /// One for each attribute.
    vertices: [wgpu::Buffer; 5],
    indices: wgpu::Buffer,
}

impl Skinning {
    pub fn new(gpu: &Gpu, mesh: &Mesh) -> Self {
        let primitive = &mesh.primitives()[0];
        let vertices = [
            bytemuck::cast_slice(primitive.positions()),
            bytemuck::cast_slice(primitive.normals()),
            bytemuck::cast_slice(primitive.colors()),
            bytemuck::cast_slice(primitive.joints()),
            bytemuck::cast_slice(primitive.weights()),
        ];
        Self {
            pipeline: pipeline(gpu.device()),
            vertices: vertices.map(|bytes| buffer(gpu, bytes, BufferUsages::VERTEX)),
            indices: buffer(gpu, bytemuck::cast_slice(primitive.indices()), BufferUsages::INDEX),
        }
    }

    pub fn draw(&self, custom: CustomPass3d, place: Mat4, joints: &[Mat4]) {
        let CustomPass3d { gpu, pass, to_clip, .. } = custom;
        let mut matrices = [&[to_clip, place], joints].concat();
        matrices.resize(2 + MOST_JOINTS, Mat4::IDENTITY);
        let uniform = buffer(gpu, bytemuck::cast_slice(&matrices), BufferUsages::UNIFORM);
        let binding = gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: uniform.as_entire_binding() }],
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &binding, &[]);
        (0..).zip(&self.vertices).for_each(|(slot, it)| pass.set_vertex_buffer(slot, it.slice(..)));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..self.indices.size() as u32 / 4, 0, 0..1);
    }
}

fn buffer(gpu: &Gpu, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
    gpu.device().create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("skinning.wgsl"));
    let buffers = &ATTRIBUTES.map(|attribute| [wgpu::VertexAttribute { offset: 0, ..attribute }]);
    let buffers = &buffers.each_ref().map(|attributes| {
        let (array_stride, step_mode) = (attributes[0].format.size(), Default::default());
        Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
    });
    let compilation_options = wgpu::PipelineCompilationOptions::default();
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("skinning"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: compilation_options.clone(),
            buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options,
            targets: &[Some(CustomPass3d::FORMAT.into())],
        }),
        primitive: Default::default(),
        depth_stencil: Some(CustomPass3d::depth_stencil()),
        multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
        multiview_mask: None,
        cache: None,
    })
}
