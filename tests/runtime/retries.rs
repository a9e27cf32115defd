//! Any thread can retry a failed asset at any moment. These do it at the worst ones.

use std::sync::{Arc, Mutex};

use greenroom::loader::{Loader, Services};

use crate::support::*;

/// Lets a recipe reach the loader, as another thread could.
type LoaderSlot = Shared<Option<Loader>>;

/// Whether its optional asset had failed.
struct Level(bool);

impl Scene for Level {}

fn with_failing_file(set_up: impl FnOnce(Game) -> Game) -> Rig {
    let rig = Rig::with([scene("a")], |game| set_up(game.service(LoaderSlot::default())));
    rig.service::<LoaderSlot>().replace(Some(rig.loader().clone()));
    rig.disk.fail("flaky");
    rig.start("a")
}

/// A scene with an optional asset, whose builder calls `retry` before it takes that.
fn retrying_in_builder(retry: fn(&Loader)) -> Rig {
    with_failing_file(|game| {
        game.scene("level", move |need| {
            let flaky = need.load::<Bytes>("flaky").optional();
            need.build(move |got| {
                retry(got.service::<LoaderSlot>().borrow().as_ref().unwrap());
                Ok(Level(got.take(flaky).is_err()))
            })
        })
    })
}

fn has_failed(rig: &Rig) -> Option<bool> {
    rig.scenes().visit("level", |level: &mut Level| level.0)
}

#[test]
fn an_optional_asset_that_is_retried_while_its_scene_is_built_gives_its_error() {
    let retries: [fn(&Loader); 2] =
        [|loader| drop(loader.load::<Bytes>("flaky")), |loader| loader.reload(["flaky"])];
    for retry in retries {
        assert_eq!(has_failed(&retrying_in_builder(retry).start("level")), Some(true));

        let mut rig = retrying_in_builder(retry);
        rig.scenes().push("level");
        rig.run(0.1);
        assert_eq!(has_failed(&rig), Some(true));
    }
}

#[test]
fn a_layer_is_built_although_its_main_scenes_builder_retries_its_asset() {
    let main = SceneDef::new("main", |need| {
        need.build(|got| {
            drop(got.service::<LoaderSlot>().borrow().as_ref().unwrap().load::<Bytes>("flaky"));
            Ok(Level(false))
        })
    });
    let rig = with_failing_file(|game| {
        game.register(main.layer("level")).scene("level", |need| {
            let flaky = need.load::<Bytes>("flaky").optional();
            need.build(|got| Ok(Level(got.take(flaky).is_err())))
        })
    });
    assert_eq!(has_failed(&rig.start("main")), Some(true));
}

/// Its placeholder is made after the load has seen every asset finished, and retries another.
struct Meddler;

type SharedLoader = Arc<Mutex<Option<Loader>>>;

impl Load for Meddler {
    type Options = ();

    async fn load(_: &LoadContext, _: &()) -> Result<Self, BoxError> {
        Err("it always fails".into())
    }

    fn placeholder(services: &Services) -> Option<Self> {
        let loader = services.get::<SharedLoader>().unwrap().lock().unwrap().take();
        drop(loader.map(|loader| loader.load::<Bytes>("flaky")));
        Some(Self)
    }
}

#[test]
fn building_waits_for_an_asset_that_is_retried_just_after_it_finished() {
    for is_load in [true, false] {
        let slot = SharedLoader::default();
        let mut rig = with_failing_file(|game| {
            game.loader(|loader| loader.service(slot.clone())).scene("level", |need| {
                need.load::<Meddler>("meddler");
                let flaky = need.load::<Bytes>("flaky").optional();
                need.build(|got| Ok(Level(got.take(flaky).is_err())))
            })
        });
        *slot.lock().unwrap() = Some(rig.loader().clone());
        let scenes = rig.scenes().behind(Screen::None);
        let ticket = if is_load { scenes.load("level") } else { scenes.push("level") };
        rig.run_until(|_| ticket.result().is_some());
        assert_eq!((has_failed(&rig), rig.disk.reads_of("flaky")), (Some(true), 2));
    }
}

#[test]
fn an_asset_that_the_builder_makes_optional_gives_its_error_and_not_its_placeholder() {
    let rig = with_failing_file(|game| {
        game.scene("level", |need| {
            let flaky = need.load::<Blob>("flaky");
            need.build(|got| Ok(Level(got.take(flaky.optional()).is_err())))
        })
    });
    assert_eq!(has_failed(&rig.start("level")), Some(true));
}
