use greenroom_loader::testing::Gated;
use greenroom_loader::{Bytes, Handle, Memory};

use super::*;
use crate::gpu::Gpu;
use crate::runtime::{Error, Game, Runtime};
use crate::scene::{Context, Scene, Transition};

/// Asks for the file `late` when it enters.
struct Level(Option<Handle<Bytes>>);

impl Scene for Level {
    fn enter(&mut self, cx: &mut Context<Self>) {
        self.0 = Some(cx.load("late"));
    }
}

struct Menu;

impl Scene for Menu {}

struct Fixture {
    runtime: Runtime,
    disk: Gated,
}

impl Fixture {
    /// A game in its menu, whose two files wait to be opened.
    fn new() -> Self {
        let disk = Gated::new(Memory::new().with("listed", "1").with("late", "2"));
        ["listed", "late"].into_iter().for_each(|path| disk.close(path));
        let game = Game::new(disk.clone()).loader(|loader| loader.threads(0));
        #[cfg(feature = "audio")]
        let game = game.audio_output(crate::audio::AudioOutput::Silent);
        let game = game.scene("level", |need| {
            need.load::<Bytes>("listed");
            need.build(|_| Ok(Level(None)))
        });
        let format = wgpu::TextureFormat::Rgba8UnormSrgb;
        let runtime = Runtime::new(game, Gpu::without_pixels(), format).unwrap();
        let mut fixture = Self { runtime, disk };
        fixture.runtime.scenes().push(Menu);
        fixture.run().unwrap();
        fixture
    }

    /// Runs enough frames for the load to get as far as it can.
    fn run(&mut self) -> Result<&LoadController, Error> {
        for _ in 0..5 {
            self.runtime.loader().settle();
            self.runtime.update(self.runtime.step_length())?;
        }
        Ok(&self.runtime.load)
    }

    fn open(&mut self, path: &str) -> &LoadController {
        self.disk.open(path);
        self.run().unwrap()
    }
}

#[test]
fn the_stack_is_frozen_then_unsettled_and_then_follows_the_holds() {
    let mut game = Fixture::new();
    game.runtime.scenes().behind(crate::scene::Screen::None).load("level");
    let holds = (game.runtime.scenes().hold("still"), game.runtime.scenes().hold_running("fade"));
    assert!(matches!(game.run().unwrap().old_stack, OldStack::Frozen));
    assert!(matches!(game.open("listed").old_stack, OldStack::Unsettled));
    assert!(matches!(game.open("late").old_stack, OldStack::Frozen));

    drop(holds.0);
    let load = game.run().unwrap();
    assert_eq!((load.is_stack_frozen(), load.phase()), (false, Some(Phase::Holding)));
    drop(holds.1);
    assert!(!game.run().unwrap().is_active());
}

#[test]
fn a_backdrop_outlasts_a_superseded_load_and_goes_at_the_swap() {
    let mut game = Fixture::new();
    game.runtime.scenes().releasing_first().load("level");
    assert!(game.run().unwrap().backdrop().is_some());
    game.runtime.scenes().releasing_first().load("level");
    assert!(game.run().unwrap().backdrop().is_some());
    game.runtime.scenes().load("level");
    assert!(!game.runtime.scenes().cancel_load());
    assert!(game.run().unwrap().backdrop().is_some());
    assert!(game.open("listed").backdrop().is_none());
}

#[test]
fn a_load_that_supersedes_a_settling_one_cannot_be_cancelled() {
    let mut game = Fixture::new();
    game.runtime.scenes().load("level");
    assert_eq!(game.open("listed").phase(), Some(Phase::Settling));
    game.runtime.scenes().load(Menu);
    assert!(!game.runtime.scenes().cancel_load());
}

#[test]
fn an_abandoned_load_is_fatal_only_after_a_release() {
    for releases in [false, true] {
        let mut game = Fixture::new();
        game.disk.fail("listed");
        let scenes = game.runtime.scenes();
        if releases { scenes.releasing_first() } else { scenes }.load("level");
        assert_eq!(game.run().is_err(), releases);
        let load = game.run().unwrap();
        assert!(matches!(load.old_stack, OldStack::Running) && !load.is_active());
        assert_eq!(game.runtime.scenes().depth(), usize::from(!releases));
    }
}

#[test]
fn a_load_takes_over_the_transition_of_a_change_that_it_supersedes() {
    let mut game = Fixture::new();
    game.runtime.scenes().with(Transition::fade().seconds(60.0)).pop();
    game.run().unwrap();
    assert!(!game.runtime.system.transition.is_closing_for(TransitionOwner::Load));

    game.runtime.scenes().load("level");
    assert_eq!(game.run().unwrap().phase(), Some(Phase::Covering));
    assert!(game.runtime.system.transition.is_closing_for(TransitionOwner::Load));
    assert!(game.runtime.scenes().cancel_load());
    game.run().unwrap();
    assert!(!game.runtime.system.transition.is_closing());
}
