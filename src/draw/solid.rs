//! Recorded 3D drawing, and its pass.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Vec2, Vec4};
use greenroom_loader::{TextureUse, Wrap};

use super::camera::{Camera, Light};
use super::flat::{frame_buffer, set_clip};
use super::instance::Instance;
use super::layer::{Layer, PassOrder};
use super::pipelines::{Pipelines, Sampling, Surface};
use crate::gpu::{Gpu, GpuError, ModelData, Texture, TextureData, drawn_pictures};
use crate::rect::Rect;

/// `solid.wgsl` explains the fields. Its 256 bytes suit any device's uniform alignment.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ViewUniform {
    pub to_clip: Mat4,
    to_direction: Mat4,
    lighting: [Vec4; 8],
}

/// A camera and a light on a part of the target.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct View {
    pub camera: Camera,
    pub light: Light,
    pub area: Rect,
    pub clip: Rect,
}

pub(super) struct Placed {
    pub model: Arc<ModelData>,
    pub transform: Mat4,
    pub tint: Vec4,
    view: usize,
}

#[derive(Default)]
pub(super) struct SolidList {
    views: Vec<View>,
    models: Vec<Placed>,
    skies: Vec<(usize, Arc<TextureData>)>,
    /// Where a pass has been encoded already: how many of the models it had. Their see-through parts
    /// wait for the last pass.
    encoded: Option<usize>,
}

struct Draw<'a> {
    view: usize,
    surface: Surface,
    distance: f32,
    subject: Subject<'a>,
    instance: Instance,
}

#[derive(Clone, Copy)]
enum Subject<'a> {
    Part(&'a ModelData, usize),
    Sky(&'a TextureData),
}

impl View {
    /// The whole target is the viewport, so an area may reach beyond it.
    pub fn uniform(&self, target: Vec2) -> ViewUniform {
        let middle = (self.area.center() / target * 2.0 - 1.0) * Vec2::new(1.0, -1.0);
        let into_area = Mat4::from_translation(middle.extend(0.0))
            * Mat4::from_scale((self.area.size / target).extend(1.0));
        let projection = into_area * self.camera.projection(self.area.size);
        let turn = Mat4::from_mat3(Mat3::from_mat4(self.camera.view()));
        let mut lighting = [self.camera.eye.extend(1.0); 8];
        lighting[1..6].copy_from_slice(&self.light.uniform());
        ViewUniform {
            to_clip: projection * self.camera.view(),
            to_direction: (projection * turn).inverse(),
            lighting,
        }
    }
}

impl SolidList {
    pub fn is_empty(&self) -> bool {
        self.views.is_empty()
    }

    /// Whether `view` can share a depth buffer with what is recorded.
    pub fn has_room_for(&self, view: &View) -> bool {
        self.views.last() == Some(view)
            || self.views.iter().all(|other| {
                (other.camera, other.area) == (view.camera, view.area)
                    || other.clip.intersection(view.clip).is_empty()
            })
    }

    pub fn add_model(&mut self, view: View, model: Arc<ModelData>, transform: Mat4) -> &mut Placed {
        let view = self.index_of(view);
        self.models.push_mut(Placed { model, transform, tint: Vec4::ONE, view })
    }

    pub fn add_sky(&mut self, view: View, sky: Arc<TextureData>) {
        let view = self.index_of(view);
        self.skies.push((view, sky));
    }

    pub fn clear(&mut self) {
        self.views.clear();
        self.models.clear();
        self.skies.clear();
        self.encoded = None;
    }

    /// Counts `view` in, for drawing that is not recorded here.
    pub fn add_view(&mut self, view: View) {
        self.index_of(view);
    }

    /// The part of the layer that it may touch.
    pub fn bounds(&self) -> Rect {
        let corners = self.views.iter().map(|view| (view.clip.min, view.clip.max()));
        let (min, max) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        Rect { min, size: max - min }
    }

    /// Draws into `layer` what no earlier pass has, and gives the pass for more to be added.
    pub fn encode(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        white: &TextureData,
        encoder: &mut wgpu::CommandEncoder,
        layer: &Layer,
        is_last: bool,
    ) -> Result<wgpu::RenderPass<'static>, GpuError> {
        let encoded = self.encoded.replace(self.models.len());
        let mut pass = layer.begin(encoder, PassOrder { is_first: encoded.is_none(), is_last });
        let draws = self.sorted_draws(encoded.unwrap_or(0), is_last);
        let instances: Vec<_> = draws.iter().map(|draw| draw.instance).collect();
        if !instances.is_empty() {
            let instances = frame_buffer(gpu, &instances, wgpu::BufferUsages::VERTEX)?;
            pass.set_vertex_buffer(1, instances.slice(..));
        }
        let target = layer.picture.size().as_vec2();
        let views: Vec<_> = self.views.iter().map(|view| view.uniform(target)).collect();
        let views = frame_buffer(gpu, &views, wgpu::BufferUsages::UNIFORM)?;

        let (mut end, mut bindings) = (0, HashMap::new());
        for run in draws.chunk_by(|a, b| a.batch() == b.batch()) {
            let (&Draw { view, surface, subject, .. }, start) = (&run[0], end);
            end += run.len() as u32;
            set_clip(&mut pass, self.views[view].clip);
            let binding = match bindings.entry(subject.samplings()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let bind = |device: &_| pipelines.bind_views(device, &views, *new.key());
                    let binding = gpu.try_create(bind)?;
                    new.insert(binding)
                }
            };
            pass.set_pipeline(pipelines.solid(surface, subject.has_extra_uvs()));
            pass.set_bind_group(0, &*binding, &[(view * size_of::<ViewUniform>()) as u32]);
            subject.draw(&mut pass, white, start..end);
        }
        self.skies.clear();
        Ok(pass)
    }

    fn index_of(&mut self, view: View) -> usize {
        if self.views.last() != Some(&view) {
            self.views.push(view);
        }
        self.views.len() - 1
    }

    /// Equal parts come together to be drawn in one call, and see-through ones go back to front.
    fn sorted_draws(&self, encoded: usize, is_last: bool) -> Vec<Draw<'_>> {
        let mut draws = Vec::new();
        let models = self.models.iter().enumerate().skip(if is_last { 0 } else { encoded });
        for (number, &Placed { ref model, transform, tint, view }) in models {
            let is_due =
                |surface| if surface == Surface::Blend { is_last } else { number >= encoded };
            for node in &model.nodes {
                let transform = transform * Mat4::from_cols_array_2d(&node.world);
                for index in node.primitives.clone() {
                    let part = &model.parts[index];
                    let material = &model.materials[part.material];
                    let from_eye =
                        transform.transform_point3(part.center) - self.views[view].camera.eye;
                    let subject = Subject::Part(model, index);
                    for (instance, surface) in
                        Instance::passes(transform, tint, material).filter(|(_, it)| is_due(*it))
                    {
                        let distance =
                            if surface == Surface::Blend { from_eye.length() } else { 0.0 };
                        draws.push(Draw { view, surface, distance, subject, instance });
                    }
                }
            }
        }
        draws.extend(self.skies.iter().map(|(view, sky)| Draw {
            view: *view,
            surface: Surface::Sky,
            distance: 0.0,
            subject: Subject::Sky(sky),
            instance: Instance::zeroed(),
        }));
        draws.sort_by(|a, b| {
            let by_distance = b.distance.total_cmp(&a.distance);
            a.surface.cmp(&b.surface).then(by_distance).then(a.batch().cmp(&b.batch()))
        });
        draws
    }
}

impl Draw<'_> {
    fn batch(&self) -> (Surface, usize, usize, usize) {
        let (address, part) = match self.subject {
            Subject::Part(model, part) => (std::ptr::from_ref(model).addr(), part),
            Subject::Sky(sky) => (std::ptr::from_ref(sky).addr(), 0),
        };
        (self.surface, self.view, address, part)
    }
}

impl<'a> Subject<'a> {
    fn pictures(self) -> [Option<&'a TextureUse<Texture>>; 3] {
        match self {
            Self::Part(model, index) => {
                drawn_pictures(&model.materials[model.parts[index].material])
            }
            Self::Sky(_) => [None; 3],
        }
    }

    fn samplings(self) -> [Sampling; 3] {
        let default = match self {
            Self::Part(..) => Sampling::PIXELATED,
            Self::Sky(_) => Sampling { wrap: [Wrap::Repeat, Wrap::Clamp], pixelated: false },
        };
        self.pictures().map(|used| {
            used.map_or(default, |used| Sampling { wrap: used.wrap, pixelated: used.pixelated })
        })
    }

    fn has_extra_uvs(self) -> bool {
        matches!(self, Self::Part(model, _) if model.extra_uvs.is_some())
    }

    fn draw(
        self,
        pass: &mut wgpu::RenderPass,
        white: &TextureData,
        instances: std::ops::Range<u32>,
    ) {
        for (group, used) in (1..).zip(self.pictures()) {
            let data = used.map(|used| used.image.data());
            pass.set_bind_group(group, &data.as_deref().unwrap_or(white).binding, &[]);
        }
        match self {
            Self::Sky(sky) => {
                pass.set_bind_group(1, &sky.binding, &[]);
                pass.draw(0..3, 0..1);
            }
            Self::Part(model, index) if model.parts[index].indices.is_empty() => {}
            Self::Part(model, index) => {
                pass.set_vertex_buffer(0, model.vertices.slice(..));
                if let Some(extra_uvs) = &model.extra_uvs {
                    pass.set_vertex_buffer(2, extra_uvs.slice(..));
                }
                pass.set_index_buffer(model.indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(model.parts[index].indices.clone(), 0, instances);
            }
        }
    }
}
