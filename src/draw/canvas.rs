use std::any::Any;
use std::cell::Ref;
use std::sync::Arc;

use glam::{Mat4, UVec2, Vec2, Vec3, vec2};

use super::flat::{Paint, Quad};
use super::marks::{ModelMark, ShapeMark, SpriteMark, faded};
use super::pipelines::Sampling;
use super::renderer::size_of_view;
use super::solid::View;
use super::{Camera, CustomPass3d, Light, Picture, Renderer, TextStyle};
use crate::color::Color;
use crate::gpu::{Gpu, Model, ModelData, Sky, Texture, TextureData};
use crate::rect::Rect;
use crate::services::Services;

/// What a scene draws on. Later calls cover earlier ones, except that models drawn one after
/// another hide each other by depth.
///
/// Units are logical pixels from the top left, until [`fit`](Self::fit) changes them. Each scene
/// starts with the default settings.
pub struct Canvas<'a> {
    renderer: &'a mut Renderer,
    encoder: &'a mut wgpu::CommandEncoder,
    target: &'a wgpu::TextureView,
    services: &'a Services,
    whole: Rect,
    window_scale: f32,
    pen: Pen,
}

/// The settings. Rectangles are in physical pixels.
struct Pen {
    /// Where (0, 0) to `size` lies.
    frame: Rect,
    size: Vec2,
    /// What `set_area` chose, and the whole pixels of that which can be drawn on.
    area: Rect,
    clip: Rect,
    center: Option<Vec2>,
    opacity: f32,
    camera: Camera,
    light: Light,
    blend: f32,
}

/// What [`Canvas::custom`] draws with.
#[non_exhaustive]
pub struct CustomPass<'a> {
    /// The device and the queue.
    pub gpu: &'a Gpu,
    /// Begin your passes on this.
    pub encoder: &'a mut wgpu::CommandEncoder,
    /// What is drawn so far: the host's target, or an offscreen one. Load it; don't clear it.
    pub target: &'a wgpu::TextureView,
    /// The target's format, which is the same in every frame.
    pub format: wgpu::TextureFormat,
    /// The target's size, in physical pixels.
    pub size: UVec2,
}

impl Pen {
    fn new(whole: Rect, window_scale: f32, blend: f32) -> Self {
        Self {
            frame: whole,
            size: whole.size / window_scale,
            area: whole,
            clip: whole,
            center: None,
            opacity: 1.0,
            camera: Camera::default(),
            light: Light::new(),
            blend,
        }
    }

    fn scale(&self) -> f32 {
        self.frame.size.x / self.size.x
    }

    fn origin(&self) -> Vec2 {
        self.center.map_or(self.frame.min, |center| self.frame.center() - center * self.scale())
    }

    fn to_pixels(&self, rect: Rect) -> Rect {
        Rect { min: self.origin() + rect.min * self.scale(), size: rect.size * self.scale() }
    }
}

impl<'a> Canvas<'a> {
    pub(super) fn new(
        renderer: &'a mut Renderer,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &'a wgpu::TextureView,
        window_scale: f32,
        services: &'a Services,
    ) -> Self {
        let whole = Rect::of_size(size_of_view(target).as_vec2());
        let pen = Pen::new(whole, window_scale, 1.0);
        Self { renderer, encoder, target, services, whole, window_scale, pen }
    }

    /// The width and height, in the canvas's units.
    pub fn size(&self) -> Vec2 {
        self.pen.size
    }

    /// How far the present lies between the scene's last update and its next, from 0 to 1. For
    /// smooth motion, draw at `previous.lerp(present, blend)`. It is 1 while the scene stands still.
    pub fn blend(&self) -> f32 {
        self.pen.blend
    }

    /// A game-wide service.
    ///
    /// # Panics
    /// As [`SceneContext::service`](crate::SceneContext::service) does.
    #[track_caller]
    pub fn service<T: Any>(&self) -> Ref<'a, T> {
        self.services.get()
    }

    /// Draws at a fixed virtual resolution from here on, as large as fits the window and in its
    /// middle. A size that isn't positive is ignored.
    pub fn fit(&mut self, size: Vec2) {
        if size.is_finite() && size.min_element() > 0.0 {
            (self.pen.frame, self.pen.size) = (self.whole.fit(size), size);
            self.set_area(None);
        }
    }

    /// Scrolls 2D drawing so that `point` is in the middle. `None` stops scrolling.
    pub fn center_on(&mut self, point: impl Into<Option<Vec2>>) {
        self.pen.center = point.into();
    }

    /// The point that is in the middle.
    pub fn center(&self) -> Vec2 {
        self.pen.center.unwrap_or(self.pen.size / 2.0)
    }

    /// Draws only inside `area`, which 3D then fills. `None` is the whole canvas.
    pub fn set_area(&mut self, area: impl Into<Option<Rect>>) {
        self.pen.area = area.into().map_or(self.pen.frame, |area| self.pen.to_pixels(area));
        let visible = self.pen.area.intersection(self.pen.frame);
        let [min, max] =
            [visible.min, visible.max()].map(|at| at.round().max(Vec2::ZERO).min(self.whole.size));
        self.pen.clip = Rect { min, size: max - min };
    }

    /// Multiplies the opacity of the shapes, sprites and text that follow.
    pub fn set_opacity(&mut self, opacity: f32) {
        self.pen.opacity = if opacity > 0.0 { opacity.min(1.0) } else { 0.0 };
    }

    /// Sets where the models and the sky that follow are seen from.
    pub fn set_camera(&mut self, camera: Camera) {
        self.pen.camera = camera;
    }

    /// Sets the light on the models that follow.
    pub fn set_light(&mut self, light: Light) {
        self.pen.light = light;
    }

    /// Paints the whole window, margins included. What is beneath shows through by the alpha.
    pub fn fill(&mut self, color: Color) {
        if color.a * self.pen.opacity >= 1.0 {
            self.renderer.clear(color.alpha(1.0));
        } else {
            self.shape(self.whole.inset(-1.0), self.whole, color);
        }
    }

    /// Draws a rectangle.
    pub fn rect(&mut self, rect: Rect, color: Color) -> ShapeMark<'_> {
        self.shape(self.pen.to_pixels(rect), self.pen.clip, color)
    }

    /// Draws a disc.
    pub fn circle(&mut self, center: Vec2, radius: f32, color: Color) -> ShapeMark<'_> {
        self.rect(Rect::around(center, Vec2::splat(2.0 * radius)), color).rounded(radius)
    }

    /// Draws a line with round ends.
    pub fn line(&mut self, from: Vec2, to: Vec2, width: f32, color: Color) -> ShapeMark<'_> {
        let level = Rect::around(from.midpoint(to), vec2(from.distance(to) + width, width));
        self.rect(level, color).rounded(width).rotated((to - from).to_angle())
    }

    /// Draws a texture, stretched over `rect`.
    pub fn sprite(&mut self, texture: &Texture, rect: Rect) -> SpriteMark<'_> {
        self.textured(texture.data(), self.pen.to_pixels(rect), self.pen.clip)
    }

    /// Draws text with its [anchor](TextStyle::anchor) at `position`, and returns where it lies.
    pub fn text(&mut self, text: &str, position: Vec2, style: TextStyle) -> Rect {
        self.renderer.flush_solid(self.encoder, self.target);
        let Renderer { gpu, fonts, atlas, flat, .. } = &mut *self.renderer;
        let shaped = fonts.shape(text, &style, self.pen.scale());
        let size = shaped.layout.size * shaped.magnification / self.pen.scale();
        let block = Rect { min: position - size * style.anchor.fraction(), size };
        // Glyphs are sharp only on whole pixels.
        let origin = self.pen.to_pixels(block).min.round();
        for &(key, pen) in &shaped.layout.glyphs {
            let Some(glyph) = atlas.glyph(gpu, shaped.face, shaped.system, key) else { continue };
            let min = origin + (pen.as_vec2() + glyph.offset) * shaped.magnification;
            let place = Rect { min, size: glyph.source.size * shaped.magnification };
            let texture = Some(atlas.texture.clone());
            let paint = Paint { texture, sampling: Sampling::SMOOTH, clip: self.pen.clip };
            let (quad, paint) = flat.push(Quad::sprite(place, self.whole), paint);
            let tint =
                if glyph.has_colors { Color::WHITE.alpha(style.color.a) } else { style.color };
            SpriteMark { quad, paint, opacity: self.pen.opacity }.source(glyph.source).tint(tint);
        }
        block
    }

    /// The size that [`text`](Self::text) would take.
    pub fn measure(&mut self, text: &str, style: TextStyle) -> Vec2 {
        let shaped = self.renderer.fonts.shape(text, &style, self.pen.scale());
        shaped.layout.size * shaped.magnification / self.pen.scale()
    }

    /// Draws a model with its base colour, emission and alpha, under the [light](Self::set_light).
    pub fn model(&mut self, model: &Model, transform: Mat4) -> ModelMark<'_> {
        self.model_data(model.data(), transform)
    }

    /// Draws a sky behind the models that are drawn next to this call.
    pub fn sky(&mut self, sky: &Sky) {
        self.sky_data(sky.texture().data());
    }

    /// Where the camera sees `point`, for 2D drawing; `None` where it is behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let Pen { camera, area, .. } = &self.pen;
        let clip = camera.projection(area.size) * camera.view() * point.extend(1.0);
        let pixels = area.center() + vec2(clip.x, -clip.y) / clip.w * area.size / 2.0;
        (clip.w > 0.0).then(|| (pixels - self.pen.origin()) / self.pen.scale())
    }

    /// Draws with your own pipelines, over all that came before. `draw` runs at once. Transitions
    /// and backdrops include what it draws.
    pub fn custom<R>(&mut self, draw: impl FnOnce(CustomPass) -> R) -> R {
        self.renderer.flush(self.encoder, self.target);
        let (Renderer { gpu, format, .. }, size) = (&*self.renderer, size_of_view(self.target));
        draw(CustomPass { gpu, encoder: self.encoder, target: self.target, format: *format, size })
    }

    /// Draws with your own pipelines among the models that are drawn next to this call, with their
    /// camera and depth buffer. So each hides the other, and see-through models show it.
    ///
    /// `draw` runs at once, unless the device has no memory for 3D.
    pub fn custom_3d<R>(&mut self, draw: impl FnOnce(CustomPass3d) -> R) -> Option<R> {
        let view = self.view();
        self.renderer.draw_custom_3d(self.encoder, self.target, view, draw)
    }

    /// Returns to the default settings, for the next scene.
    pub(crate) fn reset(&mut self, blend: f32) {
        self.renderer.flush_solid(self.encoder, self.target);
        self.pen = Pen::new(self.whole, self.window_scale, blend);
    }

    /// Stretches an earlier frame over the whole target.
    pub(crate) fn picture(&mut self, picture: &Picture, opacity: f32) {
        let is_encoded = self.renderer.pipelines.encodes_srgb;
        let mark = self.textured(picture.0.clone(), self.whole, self.whole);
        mark.tint(Color::WHITE.alpha(opacity)).quad.style[1] = is_encoded.into();
    }

    pub(super) fn model_data(&mut self, model: Arc<ModelData>, transform: Mat4) -> ModelMark<'_> {
        let view = self.view();
        ModelMark(self.renderer.solid.add_model(view, model, transform))
    }

    pub(super) fn sky_data(&mut self, sky: Arc<TextureData>) {
        let view = self.view();
        self.renderer.solid.add_sky(view, sky);
    }

    fn view(&mut self) -> View {
        let Pen { camera, light, area, clip, .. } = self.pen;
        let view = View { camera, light, area, clip };
        if !self.renderer.solid.has_room_for(&view) {
            self.renderer.flush_solid(self.encoder, self.target);
        }
        view
    }

    fn shape(&mut self, place: Rect, clip: Rect, color: Color) -> ShapeMark<'_> {
        self.renderer.flush_solid(self.encoder, self.target);
        let opacity = if place.is_empty() { 0.0 } else { self.pen.opacity };
        let color = faded(color, opacity);
        let quad =
            Quad { color, extra: color, style: [0.0, 0.0, 1.0], ..Quad::sprite(place, self.whole) };
        let paint = Paint { texture: None, sampling: Sampling::SMOOTH, clip };
        ShapeMark { quad: self.renderer.flat.push(quad, paint).0, scale: self.pen.scale(), opacity }
    }

    fn textured(&mut self, texture: Arc<TextureData>, place: Rect, clip: Rect) -> SpriteMark<'_> {
        self.renderer.flush_solid(self.encoder, self.target);
        let paint = Paint { texture: Some(texture), sampling: Sampling::SMOOTH, clip };
        let (quad, paint) = self.renderer.flat.push(Quad::sprite(place, self.whole), paint);
        SpriteMark { quad, paint, opacity: self.pen.opacity }.tint(Color::WHITE)
    }
}
