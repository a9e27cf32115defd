//! What both loads and stack changes act on: the scenes, their preloads and their picture.

use std::rc::Rc;
use std::time::Duration;

use super::drawing::Frame;
use super::game::{Observers, Options};
use super::preloads::Preloads;
use super::store::{Claims, FlagCheck, SceneStore};
use super::transition::{ActiveTransition, TransitionOwner};
use crate::draw::{Canvas, Picture, Renderer};
use crate::gpu::GpuError;
use crate::input::Event;
use crate::scene::{Instance, SharedState};
use crate::stack::{Band, Conditions, Remove};
use crate::time::Stepper;

/// The public fields are parts that keep their own state private. What involves several of them is a
/// method here.
pub(super) struct SceneSystem {
    pub store: SceneStore,
    pub transition: ActiveTransition,
    pub preloads: Preloads,
    stepper: Stepper,
    renderer: Renderer,
    pauses_when_unfocused: bool,
}

impl SceneSystem {
    pub fn new(
        shared: &Rc<SharedState>,
        observers: Observers,
        options: &Options,
        stepper: Stepper,
        renderer: Renderer,
    ) -> Self {
        Self {
            store: SceneStore::new(shared.clone(), observers),
            transition: ActiveTransition::new(shared.clone()),
            preloads: Preloads::new(shared.clone()),
            stepper,
            renderer,
            pauses_when_unfocused: options.pauses_when_unfocused,
        }
    }

    pub fn shared(&self) -> &Rc<SharedState> {
        self.store.shared()
    }

    /// See [`SceneStore::edit`].
    pub fn edit(&mut self, band: Band, remove: Remove, add: Vec<Rc<Instance>>, fresh: usize) {
        let departed = self.store.edit(band, remove, add, fresh);
        self.preloads.note_departures(departed);
    }

    pub fn remove_all(&mut self, band: Band) {
        self.edit(band, Remove::All, Vec::new(), 0);
    }

    pub fn run_hooks(&mut self, frozen_by_load: bool, check: FlagCheck) {
        let unfocused = self.is_paused_for_focus();
        self.store.run_hooks(Conditions { frozen_by_load, unfocused }, check);
    }

    pub fn is_paused_for_focus(&self) -> bool {
        self.pauses_when_unfocused && !self.shared().input.borrow().has_focus
    }

    /// How many steps a frame of this length gets.
    pub fn steps_for(&mut self, elapsed: Duration) -> u32 {
        self.stepper.advance(elapsed)
    }

    pub fn deliver_events(&self) {
        let events = self.shared().input.borrow_mut().begin_step();
        let take_refusal = || self.shared().window.borrow_mut().take_close_refusal();
        for event in &events {
            // One from before this request doesn't count.
            take_refusal();
            self.deliver(event);
            if *event == Event::CloseRequested && !take_refusal() {
                self.shared().view.wants_quit.set(true);
            }
        }
    }

    /// To every live scene, topmost first.
    pub fn deliver(&self, event: &Event) {
        let view = &self.shared().view;
        let statuses = view.stack.borrow().statuses();
        let scenes = statuses.iter().rev().filter_map(|status| view.instance(status.id));
        scenes.for_each(|scene| scene.inner.event(event));
    }

    /// Updates the scenes that run, and then follows their exits and regions.
    pub fn step(&mut self, stack_stands_still: bool) {
        self.store.for_each(|status, scene| {
            let stands_still = stack_stands_still && status.band == Band::Stack;
            if status.runs && !stands_still { scene.step() } else { scene.skip_step() }
        });
        self.store.for_each(|status, scene| {
            if let Some(exits) = scene.take_exit_changes() {
                self.preloads.set_exits(&self.store, status.id, exits);
            }
            scene.follow_viewpoints();
        });
    }

    /// Singles out the assets and preloads of the scenes that have departed so far, for
    /// [`release`](Self::release).
    pub fn mark_for_release(&mut self) -> Claims {
        self.preloads.mark_overdue();
        self.store.take_departed_claims()
    }

    pub fn release(&mut self, claims: Claims) {
        drop(claims);
        self.preloads.release_overdue();
    }

    /// The renderer, and what it is to draw. A `backdrop` stands in for the stack.
    pub fn frame<'a>(&'a mut self, backdrop: Option<&'a Picture>) -> (&'a mut Renderer, Frame<'a>) {
        let frame = Frame::new(&self.store, &self.transition, backdrop, self.stepper.blend());
        (&mut self.renderer, frame)
    }

    pub fn capture(
        &mut self,
        backdrop: Option<&Picture>,
        draw: impl FnOnce(&Frame, &mut Canvas),
    ) -> Result<Picture, GpuError> {
        let shared = self.shared().clone();
        let (size, scale) = (shared.input.borrow().size, shared.input.borrow().scale);
        let (renderer, frame) = self.frame(backdrop);
        renderer.capture(size, scale, &shared.services, |canvas| draw(&frame, canvas))
    }

    /// Call this before `owner` changes the stack, in case its transition dissolves the old picture.
    pub fn capture_for_cross_fade(&mut self, owner: TransitionOwner, backdrop: Option<&Picture>) {
        // With no room for the picture, the change is a cut.
        if self.transition.wants_picture(owner)
            && let Ok(picture) = self.capture(backdrop, |frame, canvas| frame.draw_stack(canvas))
        {
            self.transition.set_picture(picture);
        }
    }
}
