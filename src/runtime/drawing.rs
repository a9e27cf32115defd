//! What a frame shows, on the host's target or offscreen.

use greenroom_loader::Image;

use super::Runtime;
use super::store::SceneStore;
use super::transition::ActiveTransition;
use crate::draw::{Canvas, Picture, Renderer};
use crate::gpu::GpuError;
use crate::stack::Band;

impl Runtime {
    /// Records a frame over all of `target`, which has the format given to [`new`](Self::new).
    /// The host submits and presents it.
    pub fn render(&mut self, encoder: &mut wgpu::CommandEncoder, target: &wgpu::TextureView) {
        let scale = self.shared.input.borrow().scale;
        let (renderer, frame) = self.split_for_drawing();
        renderer.render(encoder, target, scale, &frame.store.shared.services, |canvas| {
            frame.draw(canvas)
        });
    }

    /// Like [`render`](Self::render), with an encoder of its own, which it submits.
    pub fn render_to(&mut self, target: &wgpu::TextureView) {
        let mut encoder = self.shared.gpu.device().create_command_encoder(&Default::default());
        self.render(&mut encoder, target);
        self.shared.gpu.queue().submit([encoder.finish()]);
    }

    /// Draws a frame offscreen, at the size of the last [`Resized`](crate::Event::Resized) event,
    /// and reads it back. It blocks until the device has caught up.
    pub fn screenshot(&mut self) -> Result<Image, GpuError> {
        self.capture(|frame, canvas| frame.draw(canvas)).read(&self.shared.gpu)
    }

    pub(super) fn capture_stack(&mut self) -> Picture {
        self.capture(|frame, canvas| frame.draw_stack(canvas))
    }

    pub(super) fn capture_for_cross_fade(&mut self) {
        if self.transition.wants_picture() {
            let picture = self.capture_stack();
            self.transition.set_picture(picture);
        }
    }

    fn capture(&mut self, draw: impl FnOnce(&Frame, &mut Canvas)) -> Picture {
        let (size, scale) = (self.shared.input.borrow().size, self.shared.input.borrow().scale);
        let (renderer, frame) = self.split_for_drawing();
        renderer.capture(size, scale, &frame.store.shared.services, |canvas| draw(&frame, canvas))
    }

    fn split_for_drawing(&mut self) -> (&mut Renderer, Frame<'_>) {
        let Self { renderer, store, transition, backdrop, stepper, .. } = self;
        (renderer, Frame { store, transition, backdrop: backdrop.as_ref(), blend: stepper.blend() })
    }
}

/// All that a frame shows.
struct Frame<'a> {
    store: &'a SceneStore,
    transition: &'a ActiveTransition,
    backdrop: Option<&'a Picture>,
    blend: f32,
}

impl Frame<'_> {
    fn draw(&self, canvas: &mut Canvas) {
        self.draw_stack(canvas);
        self.transition.draw(canvas);
        self.store.draw(Band::Loading, canvas, self.blend);
        self.store.draw(Band::Detached, canvas, self.blend);
    }

    fn draw_stack(&self, canvas: &mut Canvas) {
        match self.backdrop {
            Some(backdrop) => canvas.picture(backdrop, 1.0),
            None => self.store.draw(Band::Stack, canvas, self.blend),
        }
    }
}
