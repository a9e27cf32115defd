//! Random loads, preloads, cancels, holds, failures, completion orders and stack changes, from the
//! host and from inside hooks. The probes themselves check that their hooks come in turn.

mod model;

use std::collections::{HashMap, HashSet};

use fastrand::Rng;

use crate::support::*;
use model::{Edit, Model};

const SEEDS: u64 = 200;
const FRAMES: u32 = 150;
const LEVELS: usize = 5;
/// These may hang, but never fail, so nothing has a reason to read them again.
const SOUND_FILES: [&str; 6] =
    ["one", "two", "big@50000", "model>one", "pack>model>one", "raw.map"];
const FLAKY_FILES: [&str; 3] = ["flaky", "model>flaky", "raw.flaky"];
const HOOKS: [&str; 7] = ["enter", "exit", "pause", "resume", "update", "loaded", "abandoned"];

/// What requests leave behind, wherever they are made.
#[derive(Default)]
struct Books {
    edits: Vec<(Edit, Ticket)>,
    others: Vec<Ticket>,
    holds: Vec<Hold>,
    handles: Vec<Handle<Blob>>,
    loads: usize,
    /// Rises whenever a preload may have ended and begun again unseen.
    preload_era: u64,
    /// Whether the stack may be gone without a ticket saying so.
    may_be_released: bool,
}

struct Trial {
    rig: Rig,
    target: wgpu::TextureView,
    levels: Vec<Spec>,
    map: Spec,
    books: Shared<Books>,
    model: Model,
    last_status: Option<LoadStatus>,
    /// For each claimant, the reads of each of its files when it was first seen.
    reads_at_claim: HashMap<String, Vec<(String, usize)>>,
}

fn request(random: &mut Rng, scenes: Scenes, books: &mut Books) {
    let level = random.usize(..LEVELS);
    let name = format!("level{level}");
    let scenes = match random.u8(..8) {
        0 => scenes.with(Transition::fade().seconds(random.f32() * 0.3)),
        1 => scenes.with(Transition::cross_fade().seconds(0.1)),
        _ => scenes,
    };
    let edit = match random.u8(..20) {
        0..=2 => (Edit::Push(level), scenes.push(name)),
        3 | 4 => (Edit::Pop, scenes.pop()),
        5 => (Edit::Replace(level), scenes.replace(name)),
        6 if random.bool() => (Edit::Reset(level), scenes.reset(name)),
        6 => (Edit::PopAll, scenes.pop_all()),
        7 => (Edit::AddMap, scenes.add_layer("map")),
        8 => (Edit::RemoveMap, scenes.remove_layer("map")),
        9 if random.bool() => (Edit::Attach, scenes.add_detached("debug")),
        9 => (Edit::Detach, scenes.remove_detached("debug")),
        10..=12 => {
            books.loads += 1;
            let releases = random.u8(..6) == 0;
            books.may_be_released |= releases;
            books.preload_era += u64::from(releases);
            let scenes = if releases { scenes.releasing_first() } else { scenes };
            let screen = random.choice([Screen::BuiltIn, Screen::None, "screen".into()]).unwrap();
            (Edit::Reset(level), scenes.behind(screen).load(name))
        }
        13 => {
            scenes.cancel_load();
            return;
        }
        14 => return books.others.push(scenes.preload(name)),
        15 => return books.others.push(scenes.preload_kept(name)),
        16 => {
            books.preload_era += 1;
            return books.others.push(scenes.cancel_preload(name));
        }
        17 => return books.holds.extend(scenes.hold("still")),
        18 => return books.holds.extend(scenes.hold_running("running")),
        _ => return books.holds.clear(),
    };
    books.edits.push(edit);
}

impl Trial {
    fn new(random: &mut Rng) -> Self {
        let mut spec = |name: String| {
            let files = random.choose_multiple(SOUND_FILES.into_iter().chain(FLAKY_FILES), 3);
            let mut spec =
                scene(&format!("{name}: {}", files.join(" "))).flags(random.bool(), random.bool());
            if random.u8(..5) == 0 {
                spec.needs.push("!flaky".into());
            }
            if name.starts_with("level") && random.bool() {
                spec.layers.push("hud");
            }
            Spec { is_unbuildable: random.u8(..20) == 0, ..spec }
        };
        let levels: Vec<_> = (0..LEVELS).map(|level| spec(format!("level{level}"))).collect();
        let (map, screen) = (spec("map".into()), spec("screen".into()));
        let others = [map.clone(), screen, scene("hud: two"), scene("debug: one"), scene("empty")];
        let (threads, delay, min_time) =
            (random.usize(..3), random.f32() - 0.9, random.f32() - 0.8);
        let rig = Rig::with(levels.iter().cloned().chain(others), |game| {
            game.loader(|loader| loader.threads(threads))
                .load_settings(|s| (s.timeout, s.delay, s.min_time) = (0.2, delay, min_time))
        });
        let (books, model, last_status, reads_at_claim) = Default::default();
        let target = rig.gpu().offscreen_target(UVec2::ONE, wgpu::TextureFormat::Rgba8UnormSrgb);
        Self { rig, target, levels, map, books, model, last_status, reads_at_claim }
    }

    fn meddle(&mut self, random: &mut Rng) {
        let file =
            random.choice(SOUND_FILES.into_iter().chain(FLAKY_FILES).collect::<Vec<_>>()).unwrap();
        match random.u8(..24) {
            0..=3 => request(random, self.rig.scenes(), &mut self.books.borrow_mut()),
            4 | 5 => {
                let (books, hook, mut random) =
                    (self.books.clone(), random.choice(HOOKS).unwrap(), random.fork());
                self.rig.at(hook, move |_, cx| {
                    request(&mut random, cx.scenes(), &mut books.borrow_mut())
                });
            }
            // As a `Blob`, a raw file would be another asset, with a read of its own.
            6 if !file.starts_with("raw") => {
                let books = self.books.clone();
                self.rig.at("enter", move |_, cx| books.borrow_mut().handles.push(cx.load(file)));
            }
            7..=9 => self.rig.disk.close(file),
            10..=15 => self.rig.disk.open(file),
            16 => self.rig.disk.fail(random.choice(FLAKY_FILES).unwrap()),
            17 => self.rig.disk.trickle(file, 1),
            18 => self.books.borrow_mut().handles.clear(),
            _ => {}
        }
    }

    fn frame(&mut self) {
        let was_calm = !self.rig.scenes().is_loading() && !self.rig.scenes().is_transitioning();
        let journal = self.rig.journal.clone();
        let orders = std::mem::take(&mut journal.borrow_mut().orders);
        let built = std::mem::take(&mut journal.borrow_mut().built);
        journal.replace(Journal { orders, built, ..Journal::default() });
        let phase_before = self.rig.scenes().load_status().map(|status| (status.id, status.phase));
        let result = self.rig.try_step();
        self.follow_tickets(result.is_err());

        // A step may also have drawn offscreen, for a cross-fade or a backdrop.
        journal.borrow_mut().drawn.clear();
        self.rig.game.render_to(&self.target);
        let (journal, scenes) = (journal.borrow(), self.rig.scenes());
        let in_stack = |names: &[String]| {
            names.iter().filter(|name| *name != "screen").cloned().collect::<Vec<_>>()
        };
        if !journal.hooks.is_empty() {
            println!("  {}", journal.hooks.join(", "));
        }
        let phase = scenes.load_status().map(|status| (status.id, status.phase));
        if !self.books.borrow().may_be_released {
            assert_eq!(scenes.names(), self.model.names());
            assert_eq!(
                in_stack(&journal.drawn),
                [self.model.visible(), self.model.detached()].concat()
            );
        }
        if journal.hooks.is_empty() && was_calm && phase.is_none() && !scenes.is_transitioning() {
            assert_eq!(journal.updated, [self.model.running(), self.model.detached()].concat());
        }
        if journal.hooks.is_empty()
            && phase == phase_before
            && matches!(phase, Some((_, Phase::Loading | Phase::Settling)))
        {
            assert_eq!(in_stack(&journal.updated), self.model.detached());
        }
        self.check_progress();
        self.check_reads();
    }

    fn follow_tickets(&mut self, host_got_error: bool) {
        let mut books = self.books.borrow_mut();
        // The error means that there was no stack, or that it had been released.
        if host_got_error && books.may_be_released {
            self.model.apply(&Edit::PopAll, &self.levels, &self.map);
        }
        for (edit, ticket) in books.edits.extract_if(.., |(_, ticket)| ticket.result().is_some()) {
            println!("{edit:?} {ticket:?}");
            if let Some(Ok(changed)) = ticket.result() {
                assert_eq!(self.model.apply(&edit, &self.levels, &self.map), changed, "{edit:?}");
            }
        }
        books.may_be_released &= self.rig.scenes().is_load_pending();
    }

    fn check_progress(&mut self) {
        let status = self.rig.scenes().load_status();
        if let Some(now) = &status {
            assert_eq!(now.progress == 1.0, now.phase == Phase::Holding, "{now:?}");
            assert!((0.0..=now.progress).contains(&now.eased));
            if let Some(before) = self.last_status.as_ref().filter(|before| before.id == now.id) {
                assert!(
                    now.progress >= before.progress
                        && now.eased >= before.eased
                        && now.phase >= before.phase
                );
            }
        }
        self.last_status = status;
    }

    fn check_reads(&mut self) {
        let scenes = self.rig.scenes();
        let era = self.books.borrow().preload_era;
        let live = scenes
            .names()
            .into_iter()
            .map(|name| (format!("scene {}", self.rig.probe(&name, |p| p.serial)), name));
        let preloads = scenes
            .preloads()
            .into_iter()
            .map(|preload| (format!("{} {era}", preload.scene), preload.scene));
        let load = scenes
            .load_status()
            .filter(|_| scenes.is_load_pending())
            .map(|s| (format!("load {}", s.id), s.scene));
        let mut claimants = HashSet::new();
        for (claimant, scene) in live.chain(preloads).chain(load) {
            let needs = self
                .levels
                .iter()
                .filter(|level| level.name == scene)
                .flat_map(|level| &level.needs);
            let sound = needs.filter(|path| SOUND_FILES.contains(&path.as_str()));
            let at_claim = sound.map(|path| (path.clone(), self.rig.disk.reads_of(path))).collect();
            for (path, before) in self.reads_at_claim.entry(claimant.clone()).or_insert(at_claim) {
                assert!(
                    self.rig.disk.reads_of(path) <= *before + 1,
                    "{path} was read twice under {claimant}"
                );
            }
            claimants.insert(claimant);
        }
        self.reads_at_claim.retain(|claimant, _| claimants.contains(claimant));
    }

    /// The gates stay as they are: the timeout alone has to end everything.
    fn wind_down(mut self) -> Vec<LoadOutcome> {
        self.rig.journal.borrow_mut().orders.clear();
        self.books.borrow_mut().holds.clear();
        for frame in 0.. {
            assert!(frame < 1000, "it never ends: {:?}", self.rig.scenes().load_status());
            self.frame();
            let scenes = self.rig.scenes();
            if self.books.borrow().edits.is_empty()
                && !scenes.is_loading()
                && !scenes.is_transitioning()
            {
                break;
            }
        }
        let books = self.books.take();
        assert!(books.others.iter().all(|ticket| ticket.result().is_some()));
        let outcomes: Vec<_> =
            self.rig.reports.borrow().iter().map(|report| report.outcome).collect();
        assert_eq!(outcomes.len(), books.loads);
        drop(books);

        self.levels.iter().for_each(|level| _ = self.rig.scenes().cancel_preload(&level.name));
        self.rig.scenes().remove_detached("debug");
        let mut rig = self.rig.start("empty");
        rig.registry().clear();
        rig.run(0.1);
        rig.settle();
        assert_eq!(rig.loader().stats(), Default::default());
        outcomes
    }
}

#[test]
fn any_sequence_of_requests_keeps_the_promises() {
    let mut outcomes = Vec::new();
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let mut trial = Trial::new(&mut random);
        for _ in 0..FRAMES {
            trial.meddle(&mut random);
            trial.meddle(&mut random);
            trial.frame();
        }
        outcomes.extend(trial.wind_down());
    }
    use LoadOutcome::*;
    for outcome in [Loaded, TimedOut, Abandoned, Cancelled, Superseded] {
        assert!(
            outcomes.iter().filter(|other| **other == outcome).count() >= 20,
            "too few end as {outcome:?}"
        );
    }
}
