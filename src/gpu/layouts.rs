//! Textures and samplers are bound apart, so a worker can make a texture's bind group once,
//! whatever it is later sampled with.

pub(crate) struct Layouts {
    pub texture: wgpu::BindGroupLayout,
    pub sampler: wgpu::BindGroupLayout,
}

impl Layouts {
    pub const SAMPLER: wgpu::BindingType =
        wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

    pub fn new(device: &wgpu::Device) -> Self {
        let texture = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        Self { texture: Self::of(device, [texture]), sampler: Self::of(device, [Self::SAMPLER]) }
    }

    /// Its bindings are numbered from 0.
    pub fn of<const N: usize>(
        device: &wgpu::Device,
        types: [wgpu::BindingType; N],
    ) -> wgpu::BindGroupLayout {
        let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
        let entry =
            |(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries = &Vec::from_iter((0..).zip(types).map(entry));
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
    }

    pub fn bind<const N: usize>(
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        resources: [wgpu::BindingResource; N],
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries = &Vec::from_iter((0..).zip(resources).map(entry));
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }
}
