//! A game of scenes that write down what happens to them, on a disk with gates.

mod files;
mod probe;
#[cfg(target_os = "linux")]
pub mod process;
mod warnings;

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

pub use files::*;
pub use greenroom::glam::*;
pub use greenroom::testing::{Gated, Harness};
pub use greenroom::*;
pub use probe::*;
pub use warnings::take_warnings;

pub struct Rig {
    pub game: Harness,
    pub disk: Gated,
    pub journal: Shared<Journal>,
    pub reports: Shared<Vec<LoadReport>>,
}

pub type Shared<T> = Rc<RefCell<T>>;

impl Rig {
    pub fn new(scenes: impl IntoIterator<Item = Spec>) -> Self {
        Self::with(scenes, |game| game)
    }

    pub fn with(scenes: impl IntoIterator<Item = Spec>, set_up: impl FnOnce(Game) -> Game) -> Self {
        Self::reading(Gated::new(AnyFile), scenes, set_up)
    }

    pub fn reading(
        disk: Gated,
        scenes: impl IntoIterator<Item = Spec>,
        set_up: impl FnOnce(Game) -> Game,
    ) -> Self {
        thread_local!(static GPU: Gpu = Gpu::without_pixels());
        take_warnings();
        let (journal, reports) = (Shared::default(), Shared::<Vec<_>>::default());
        let ended = reports.clone();
        let game = Game::new(disk.clone())
            .loader(|loader| loader.threads(2))
            .service(Shared::<Journal>::clone(&journal))
            .on_load_end(move |report| ended.borrow_mut().push(report.clone()));
        let game = scenes.into_iter().fold(game, |game, spec| game.register(spec.def()));
        let game = Harness::on(set_up(game), GPU.with(Gpu::clone), 960, 540).unwrap();
        Self { game, disk, journal, reports }
    }

    /// Loads a first scene, and forgets what that wrote down.
    pub fn start(mut self, target: impl Into<Target>) -> Self {
        self.load(target);
        self.hooks();
        self.reports.borrow_mut().clear();
        self
    }

    /// The hooks since the last call, such as `"pause a, enter b"`.
    pub fn hooks(&self) -> String {
        std::mem::take(&mut self.journal.borrow_mut().hooks).join(", ")
    }

    /// Steps once, and gives the scenes that updated.
    pub fn updated(&mut self) -> String {
        self.journal.borrow_mut().updated.clear();
        self.step();
        self.journal.borrow().updated.join(" ")
    }

    /// Steps once, and gives the scenes that were drawn.
    pub fn drawn(&mut self) -> String {
        self.journal.borrow_mut().drawn.clear();
        self.step();
        self.journal.borrow().drawn.join(" ")
    }

    pub fn names(&self) -> String {
        self.scenes().names().join(" ")
    }

    /// Has `act` run once, in the next such hook: `"enter a"`, or `"update"` for any scene's.
    pub fn at<R: 'static>(
        &self,
        hook: &str,
        act: impl FnOnce(&mut Probe, &mut Context<Probe>) -> R + 'static,
    ) -> Shared<Option<R>> {
        let result = Shared::default();
        let slot = Shared::clone(&result);
        let order = Box::new(move |probe: &mut Probe, cx: &mut Context<Probe>| {
            _ = slot.replace(Some(act(probe, cx)))
        });
        self.journal.borrow_mut().orders.push((hook.into(), order));
        result
    }

    /// Steps once, and runs `act` in that update of `scene`.
    #[track_caller]
    pub fn inside<R: 'static>(
        &mut self,
        scene: &str,
        act: impl FnOnce(&mut Probe, &mut Context<Probe>) -> R + 'static,
    ) -> R {
        let result = self.at(&format!("update {scene}"), act);
        self.step();
        result.take().expect("the scene was not updated")
    }

    #[track_caller]
    pub fn probe<R>(&self, scene: &str, read: impl FnOnce(&mut Probe) -> R) -> R {
        self.scenes().visit(scene, read).expect("the scene is not live")
    }

    #[track_caller]
    pub fn status(&self) -> LoadStatus {
        self.scenes().load_status().expect("nothing is loading")
    }

    #[track_caller]
    pub fn run_to(&mut self, phase: Phase) {
        self.run_until(|game| game.scenes().load_status().expect("the load ended").phase == phase);
    }

    #[track_caller]
    pub fn last_report(&self) -> LoadReport {
        self.reports.borrow().last().expect("no load has ended").clone()
    }

    /// How many assets anybody claims, once the workers have freed the rest.
    pub fn claimed(&self) -> usize {
        self.settle();
        self.loader().stats().assets
    }
}

impl Deref for Rig {
    type Target = Harness;

    fn deref(&self) -> &Harness {
        &self.game
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Harness {
        &mut self.game
    }
}

/// A ticket's answer as text: `"true"`, `"false"`, `"pending"` or the error.
pub fn answer(ticket: &Ticket) -> String {
    ticket.result().map_or("pending".into(), |result| {
        result.map_or_else(|e| e.to_string(), |ok| ok.to_string())
    })
}

/// A scene that only draws.
pub struct Painter(pub Box<dyn FnMut(&mut Canvas)>);

impl Scene for Painter {
    fn draw(&mut self, canvas: &mut Canvas) {
        self.0(canvas);
    }
}

pub fn painter(draw: impl FnMut(&mut Canvas) + 'static) -> Painter {
    Painter(Box::new(draw))
}

/// Loads an asset from outside any scene.
#[track_caller]
pub fn fetch<T: Load>(game: &mut Harness, path: &str, options: T::Options) -> Asset<T> {
    let handle = game.loader().load_with::<T>(path, options);
    game.run_until(|_| !matches!(handle.get(), LoadState::Loading(_)));
    handle.wait().unwrap()
}
