//! What a frame shows, on the host's target or offscreen.

use super::Runtime;
use super::store::SceneStore;
use super::transition::ActiveTransition;
use crate::draw::{Canvas, Picture};
use crate::stack::Band;

impl Runtime {
    /// Records a frame over all of `target`, which has the format given to [`new`](Self::new).
    /// The host submits and presents it. On a lost device it records nothing, and the next
    /// [`update`](Self::update) says so.
    pub fn render(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView) {
        if self.shared.gpu.check().is_err() {
            return;
        }
        let scale = self.shared.input.borrow().scale;
        let (renderer, frame) = self.system.frame(self.load.backdrop());
        renderer.render(encoder, target, scale, &self.shared.services, |canvas| frame.draw(canvas));
    }

    /// Like [`render`](Self::render), with an encoder of its own, which it submits. A preload's
    /// uploads go with it, behind the drawing.
    pub fn render_to(&mut self, target: &wgpu::TextureView) {
        let mut encoder = self.shared.gpu.device().create_command_encoder(&Default::default());
        self.render(&mut encoder, target);
        self.end_frame(Some(encoder.finish()));
    }

    /// Draws a frame offscreen, at the size of the last [`Resized`](crate::Event::Resized) event,
    /// and reads it back. It blocks until the device has caught up.
    #[cfg(not(target_family = "wasm"))]
    pub fn screenshot(&mut self) -> Result<greenroom_loader::Image, crate::gpu::GpuError> {
        let picture = self.system.capture(self.load.backdrop(), |frame, canvas| frame.draw(canvas));
        picture?.read(&self.shared.gpu)
    }
}

/// All that a frame shows.
pub(super) struct Frame<'a> {
    store: &'a SceneStore,
    transition: &'a ActiveTransition,
    backdrop: Option<&'a Picture>,
    blend: f32,
}

impl<'a> Frame<'a> {
    pub fn new(
        store: &'a SceneStore,
        transition: &'a ActiveTransition,
        backdrop: Option<&'a Picture>,
        blend: f32,
    ) -> Self {
        Self { store, transition, backdrop, blend }
    }

    pub fn draw_stack(&self, canvas: &mut Canvas) {
        match self.backdrop {
            Some(backdrop) => canvas.picture(backdrop, 1.0),
            None => self.store.draw(Band::Stack, canvas, self.blend),
        }
    }

    fn draw(&self, canvas: &mut Canvas) {
        self.draw_stack(canvas);
        self.transition.draw(canvas);
        self.store.draw(Band::Loading, canvas, self.blend);
        self.store.draw(Band::Detached, canvas, self.blend);
    }
}
