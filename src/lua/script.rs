//! The [`Scene`] that stands for a Lua one, and passes its hooks on.

use std::rc::Rc;

use mlua::Result;

use super::Args;
use super::api::{report_to_lua, with_canvas};
use super::assets::SceneAssets;
use super::definition::Definition;
use super::files::MAIN;
use super::host::Host;
use super::instance::Instance;
use crate::{Canvas, Context, LoadReport, Need, Recipe, Scene, SceneError};

pub struct Script {
    instance: Rc<Instance>,
    /// It waits here while the scene can't run, since a loading screen may hold until it hears.
    report: Option<LoadReport>,
    /// For a loading screen, the last load that it was told of.
    load: Option<u64>,
}

impl Script {
    pub fn recipe(
        need: &mut Need,
        host: &Rc<Host>,
        definition: &Rc<Definition>,
        args: Option<&Args>,
    ) -> Recipe<Self> {
        // A scene whose list fails is built all the same. It lists again when it enters, and fails then, so
        // that a screen gives way, and saving the script carries on from there.
        let listing = definition.list(host, args).inspect_err(|error| match host.game() {
            Some(game) if !definition.may_be_screen(host) => game.fail(error),
            _ => host.outcome.add_error(error, false),
        });
        let listed = listing.ok().map(|listing| listing.request(need));
        let (host, definition, args, revision) =
            (host.clone(), definition.clone(), args.cloned(), host.revision());
        need.build(move |got| {
            let assets =
                SceneAssets::new(&definition.name, listed.map(|it| (it.take(got), revision)));
            Ok(Self::new(Instance::new(host, definition, args, assets)?))
        })
    }

    /// The owner of what scripts start outside any scene. It has no hooks.
    pub fn of_game(host: &Rc<Host>) -> Result<Self> {
        let (definition, assets) =
            (Definition::empty(host.lua(), MAIN)?, SceneAssets::new(MAIN, None));
        Ok(Self::new(Instance::new(host.clone(), definition, None, assets)?))
    }

    fn new(instance: Rc<Instance>) -> Self {
        Self { instance, report: None, load: None }
    }

    /// A screen stays up when one load supersedes another, so `init` doesn't tell it of each.
    fn announce_load(&mut self, cx: &Context<Self>) {
        if cx.is_loading_screen()
            && let Some(status) = cx.scenes().load_status()
            && self.load != Some(status.id)
            && self.instance.prepare()
        {
            self.load = Some(status.id);
            self.instance.hook("onLoadStarted", ());
        }
    }

    fn deliver_report(&mut self) {
        let instance = &self.instance;
        if let Some(report) = self.report.take_if(|_| instance.prepare()) {
            instance.call_hook("onSceneLoaded", |hook| {
                hook.call((&instance.table, report_to_lua(instance.host.lua(), &report)?))
            });
        }
    }
}

impl Scene for Script {
    fn enter(&mut self, cx: &mut Context<Self>) {
        self.report = None;
        self.instance.enter(cx);
        self.announce_load(cx);
    }

    fn exit(&mut self, _: &mut Context<Self>) {
        self.instance.exit();
    }

    fn pause(&mut self, _: &mut Context<Self>) {
        self.instance.hook("onPause", ());
    }

    fn resume(&mut self, _: &mut Context<Self>) {
        self.instance.hook("onResume", ());
    }

    fn update(&mut self, cx: &mut Context<Self>) {
        self.announce_load(cx);
        self.deliver_report();
        if self.instance.prepare_to_step() {
            self.instance.hook("onUpdate", cx.dt());
        }
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let instance = &self.instance;
        if instance.prepare() {
            instance.call_hook("onDraw", |hook| {
                with_canvas(instance.host.lua(), canvas, |canvas| {
                    hook.call((&instance.table, canvas))
                })
            });
        }
    }

    fn scene_loaded(&mut self, cx: &mut Context<Self>, report: &LoadReport) {
        self.announce_load(cx);
        self.report = Some(report.clone());
        self.deliver_report();
    }

    fn load_abandoned(&mut self, _: &mut Context<Self>, error: &SceneError) {
        self.instance.hook("onLoadAbandoned", error.to_string());
    }

    fn pauses_below(&self) -> bool {
        self.instance.definition.pauses_below(self.instance.is_child())
    }

    fn shows_below(&self) -> bool {
        self.instance.definition.shows_below(self.instance.is_child())
    }

    fn starts_paused(&self) -> bool {
        self.instance.definition.starts_paused()
    }
}
