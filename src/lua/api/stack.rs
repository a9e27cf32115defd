//! `SceneManager`: loads and the other changes of the stack.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use mlua::{FromLua, Lua, Result, Table, Value};

use super::loading::screen_of;
use super::targets::{SceneRef, Targets, is_valid};
use crate::glam::Vec2;
use crate::lua::binding::{Call, Namespace};
use crate::lua::options::fields;
use crate::lua::suggest::choose;
use crate::{Scenes, Target, Ticket, Transition};

type Request = (SceneRef, Value, Option<Table>);
/// For each child, the last request about it, and whether that adds it. Changes are queued, but a script
/// is told at once whether a child is there.
type Children = RefCell<HashMap<String, (Ticket, bool)>>;

/// An effect's name, or a table with it.
struct LuaTransition(Transition);

pub fn install(manager: &mut Namespace, targets: &Rc<Targets>) -> Result<()> {
    type Options = for<'a> fn(&'a Call, Option<Table>) -> Result<Option<Scenes<'a>>>;
    type Verb = fn(&Scenes, Target) -> Ticket;
    let verbs: [(_, Options, Verb); 4] = [
        ("loadScene", for_load, |scenes, target| scenes.load(target)),
        ("pushScene", for_change, |scenes, target| scenes.push(target)),
        ("replaceScene", for_change, |scenes, target| scenes.replace(target)),
        ("resetScene", for_change, |scenes, target| scenes.reset(target)),
    ];
    for (name, read_options, verb) in verbs {
        let targets = targets.clone();
        manager.function(name, move |call, (scene, args, options): Request| {
            let scenes = read_options(call, options)?;
            let Some(name) = scene.resolve(call) else { return Ok(false) };
            let target = targets.get(call.lua, &name, args)?;
            Ok(scenes.is_none_or(|scenes| note_request(call, &name, &verb(&scenes, target), false)))
        })?;
    }
    manager.function("restartScene", |call, options| {
        Ok(for_load(call, options)?.is_none_or(|scenes| is_valid(call, &scenes.restart())))
    })?;
    manager.function("cancelLoad", |call, ()| {
        Ok(call.host.admit_request()? && call.scenes().cancel_load())
    })?;
    manager.function("popScene", |call, options| {
        for_change(call, options)?.inspect(|scenes| _ = is_valid(call, &scenes.pop()));
        Ok(())
    })?;
    manager.function("popAllScenes", |call, options| {
        for_change(call, options)?.inspect(|scenes| _ = is_valid(call, &scenes.pop_all()));
        Ok(())
    })?;
    manager.function("setPaused", |call, (scene, paused): (SceneRef, bool)| {
        Ok(scene.resolve_live(call).is_some_and(|name| call.scenes().set_paused(name, paused)))
    })?;
    manager.query("getSceneStack", |call, ()| Ok(call.scenes().names()))?;
    manager.property("changePending", |call| call.scenes().is_change_pending())?;
    manager.property("transitioning", |call| call.scenes().is_transitioning())?;

    let (targets, added) = (targets.clone(), Rc::<Children>::default());
    let removed = added.clone();
    manager.function("addChildScene", move |call, request| {
        add_child(call, &targets, &added, request)
    })?;
    manager.function("removeChildScene", move |call, request| remove_child(call, &removed, request))
}

fn add_child(
    call: &Call,
    targets: &Targets,
    children: &Children,
    request: Request,
) -> Result<bool> {
    let (scene, args, options) = request;
    let [transition, detached] = fields(call.lua, options, ["transition", "detached"])?;
    let (scenes, is_detached) = (scenes_with(call, transition.get()?)?, detached.or_false()?);
    let Some(name) = scene.resolve(call) else { return Ok(false) };
    let target = targets.get(call.lua, &name, args)?;
    let Some(scenes) = scenes else { return Ok(true) };
    let ticket = if is_detached { scenes.add_detached(target) } else { scenes.add_layer(target) };
    children.borrow_mut().insert(name.clone(), (ticket.clone(), true));
    Ok(note_request(call, &name, &ticket, true))
}

fn remove_child(
    call: &Call,
    children: &Children,
    (scene, options): (SceneRef, Option<Table>),
) -> Result<bool> {
    let (Some(scenes), Some(name)) = (for_change(call, options)?, scene.resolve_live(call)) else {
        return Ok(false);
    };
    let queued = children.borrow().get(&name).filter(|it| it.0.result().is_none()).map(|it| it.1);
    if !queued.unwrap_or_else(|| scenes.is_live(&name)) {
        return Ok(false);
    }
    // Of one that is only queued, the place is unknown. The removal that finds nothing does no harm.
    let (is_stacked, mut tickets) = (scenes.names().contains(&name), Vec::new());
    if is_stacked || queued.is_some() {
        tickets.push(scenes.remove_layer(&name));
    }
    if !is_stacked {
        tickets.push(scenes.remove_detached(&name));
    }
    let accepted =
        tickets.into_iter().find(|ticket| is_valid(call, ticket) && ticket.result().is_none());
    Ok(accepted.map(|ticket| children.borrow_mut().insert(name, (ticket, false))).is_some())
}

/// Returns whether it was valid.
fn note_request(call: &Call, name: &str, ticket: &Ticket, is_child: bool) -> bool {
    call.host.definitions.get(name).inspect(|definition| definition.note_request(ticket, is_child));
    is_valid(call, ticket)
}

/// Gives nothing where the request is to be skipped.
fn scenes_with<'a>(
    call: &'a Call,
    transition: Option<LuaTransition>,
) -> Result<Option<Scenes<'a>>> {
    let scenes = transition.into_iter().fold(call.scenes(), |scenes, it| scenes.with(it.0));
    Ok(call.host.admit_request()?.then_some(scenes))
}

fn for_change<'a>(call: &'a Call, options: Option<Table>) -> Result<Option<Scenes<'a>>> {
    let [transition] = fields(call.lua, options, ["transition"])?;
    scenes_with(call, transition.get()?)
}

fn for_load<'a>(call: &'a Call, options: Option<Table>) -> Result<Option<Scenes<'a>>> {
    let [transition, screen, release_first] =
        fields(call.lua, options, ["transition", "screen", "releaseFirst"])?;
    let screen = screen.get()?.and_then(|screen| screen_of(call, screen));
    let releases_first = release_first.or_false()?;
    Ok(scenes_with(call, transition.get()?)?.map(|scenes| {
        let scenes = screen.into_iter().fold(scenes, Scenes::behind);
        if releases_first { scenes.releasing_first() } else { scenes }
    }))
}

impl FromLua for LuaTransition {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        type Effect = fn(Vec2) -> Transition;
        const EFFECTS: [(&str, Effect); 5] = [
            ("fade", |_| Transition::fade()),
            ("iris", Transition::iris),
            ("diamonds", |_| Transition::diamonds()),
            ("wipe", |_| Transition::wipe()),
            ("crossFade", |_| Transition::cross_fade()),
        ];
        let table = match value {
            Value::Table(table) => table,
            name => lua.create_table_from([("effect", name)])?,
        };
        let [effect, seconds, color, center] =
            fields(lua, Some(table), ["effect", "seconds", "color", "center"])?;
        let center = center.point()?.map_or(Vec2::splat(0.5), |center| center.truncate());
        let transition = choose("effect", &effect.require::<String>()?, &EFFECTS)?(center);
        let transition = seconds.get()?.into_iter().fold(transition, Transition::seconds);
        Ok(Self(color.color()?.into_iter().fold(transition, Transition::color)))
    }
}
