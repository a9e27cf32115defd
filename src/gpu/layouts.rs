//! Textures and samplers are bound apart, so a worker can make a texture's bind group once,
//! whatever it is later sampled with.

pub(crate) struct Layouts {
    pub texture: wgpu::BindGroupLayout,
    pub sampler: wgpu::BindGroupLayout,
}

impl Layouts {
    pub fn new(device: &wgpu::Device) -> Self {
        let texture = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        Self { texture: Self::of_one(device, texture), sampler: Self::of_one(device, sampler) }
    }

    fn of_one(device: &wgpu::Device, ty: wgpu::BindingType) -> wgpu::BindGroupLayout {
        let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &[wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty, count: None }],
        })
    }

    pub fn bind_one(
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        resource: wgpu::BindingResource,
    ) -> wgpu::BindGroup {
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }
}
