//! `SceneManager`: preloads and exits.

use std::cell::RefCell;
use std::rc::Rc;

use mlua::{FromLua, Result, Table, Value};

use super::targets::{SceneRef, Targets, is_valid};
use crate::glam::vec3;
use crate::lua::Args;
use crate::lua::binding::{Call, Namespace};
use crate::lua::options::{Point, fields};
use crate::{Exit, Target, Ticket};

struct Preloads {
    targets: Rc<Targets>,
    /// The runtime takes these after the hook, but a script is told at once whether a preload is there.
    queued: RefCell<Vec<Queued>>,
}

struct Queued {
    meant: Meant,
    starts: bool,
    ticket: Ticket,
}

struct Meant {
    name: String,
    args: Option<Args>,
    target: Target,
}

pub fn install(manager: &mut Namespace, targets: &Rc<Targets>) -> Result<()> {
    let preloads = Rc::new(Preloads { targets: targets.clone(), queued: RefCell::default() });
    let [starter, asker, canceller] = std::array::repeat(preloads);
    manager.function("preloadScene", move |call, request| starter.start(call, request))?;
    manager.function("getPreloadProgress", move |call, (scene, args)| {
        let meant = asker.meant(call, scene, args)?;
        Ok(meant.and_then(|meant| asker.progress(call, &meant)).unwrap_or(0.0))
    })?;
    manager.function("cancelPreload", move |call, (scene, args)| {
        canceller.cancel(call, scene, args)
    })?;

    let targets = targets.clone();
    manager.function("addExit", move |call, exit| add_exit(call, &targets, exit))?;
    manager.function("clearExits", |call, ()| {
        call.clear_exits();
        Ok(())
    })?;
    manager.function("setPlayerPosition", |call, (x, y, z): (f32, f32, Option<f32>)| {
        call.set_player_position(vec3(x, y, z.unwrap_or(0.0)));
        Ok(())
    })
}

impl Preloads {
    fn start(
        &self,
        call: &Call,
        (scene, args, options): (SceneRef, Value, Option<Table>),
    ) -> Result<bool> {
        let [keep] = fields(call.lua, options, ["keep"])?;
        // Outside any scene there is none to end it.
        let is_kept = keep.or_false()? || call.is_outside_scenes();
        let Some(meant) = self.meant(call, scene, args)? else { return Ok(false) };
        if !call.host.admit_request()? {
            return Ok(true);
        }
        let scenes = call.scenes();
        let ticket = if is_kept {
            scenes.preload_kept(&meant.target)
        } else {
            scenes.preload(&meant.target)
        };
        let is_valid = is_valid(call, &ticket);
        if is_valid {
            self.queued().push(Queued { meant, starts: true, ticket });
        }
        Ok(is_valid)
    }

    fn cancel(&self, call: &Call, scene: SceneRef, args: Value) -> Result<bool> {
        let Some(meant) = self.meant(call, scene, args)? else { return Ok(false) };
        if self.progress(call, &meant).is_none() || !call.host.admit_request()? {
            return Ok(false);
        }
        let ticket = match meant.args {
            Some(_) => call.scenes().cancel_preload(&meant.target),
            None => call.scenes().cancel_preloads_of(&meant.name),
        };
        self.queued().push(Queued { meant, starts: false, ticket });
        Ok(true)
    }

    /// `None` where there is no such preload. Without arguments, it is that of the one that has got furthest.
    fn progress(&self, call: &Call, meant: &Meant) -> Option<f32> {
        let statuses = match meant.args {
            Some(_) => vec![call.scenes().preload_status(&meant.target)],
            None => call.scenes().preloads(),
        };
        let running = statuses.into_iter().filter(|status| status.scene == meant.name);
        let progress = running.map(|status| status.progress).reduce(f32::max);
        let decides = |queued: &&Queued| {
            let broader = if queued.starts { &meant.args } else { &queued.meant.args };
            queued.meant.name == meant.name
                && (broader.is_none() || queued.meant.args == meant.args)
        };
        match self.queued().iter().rfind(decides) {
            Some(queued) => queued.starts.then(|| progress.unwrap_or(0.0)),
            None => progress,
        }
    }

    fn meant(&self, call: &Call, scene: SceneRef, args: Value) -> Result<Option<Meant>> {
        let Some(name) = scene.resolve(call) else { return Ok(None) };
        let copy = Option::from_lua(args.clone(), call.lua)?;
        let target = match self.targets.get(call.lua, &name, args) {
            // A Rust scene's arguments can be left out too.
            Err(_) if copy.is_none() => name.as_str().into(),
            target => target?,
        };
        Ok(Some(Meant { name, args: copy, target }))
    }

    fn queued(&self) -> std::cell::RefMut<'_, Vec<Queued>> {
        let mut queued = self.queued.borrow_mut();
        // The runtime takes them all together.
        if queued.last().is_some_and(|last| last.ticket.result().is_some()) {
            queued.clear();
        }
        queued
    }
}

fn add_exit(call: &Call, targets: &Targets, exit: Table) -> Result<bool> {
    let [scene, args, at, radius, release_radius] =
        fields(call.lua, Some(exit), ["scene", "args", "at", "radius", "releaseRadius"])?;
    let (Point(at), radius, release_radius) =
        (at.require()?, radius.require()?, release_radius.get()?);
    let Some(name) = scene.require::<SceneRef>()?.resolve(call) else { return Ok(false) };
    let target = targets.get(call.lua, &name, args.get()?.unwrap_or_default())?;
    let exit = release_radius.into_iter().fold(Exit::new(at, radius, target), Exit::release_radius);
    Ok(!call.host.admit_request()? || is_valid(call, &call.add_exit(exit)))
}
