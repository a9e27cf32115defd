//! The scenes that scripts have registered.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use mlua::{Error, Lua, Result, Table, Value};

use super::assets::Listing;
use super::binding::{Call, place_of_call};
use super::host::Host;
use super::options::fields;
use super::script::Script;
use super::typos::typos_in;
use super::{Args, ScriptError};
use crate::{SceneDef, SceneId, Screen, Ticket};

const OPTIONS: [&str; 6] =
    ["layers", "ready", "lasting", "pausesBelow", "showsBelow", "startsPaused"];

#[derive(Default)]
pub struct Definitions(RefCell<BTreeMap<String, Rc<Definition>>>);

/// It stays the same when a saved script registers its scene again, so live instances follow.
pub struct Definition {
    pub name: String,
    /// Of its instances.
    metatable: Table,
    registration: RefCell<Registration>,
    /// The scripts' requests for it, oldest first, and whether each is for a child.
    requests: RefCell<Vec<(Ticket, bool)>>,
    is_screen: Cell<bool>,
}

struct Registration {
    table: Table,
    stack: StackOptions,
    flags: Flags,
    /// Such as `main.lua:12: `.
    place: String,
    revision: u64,
}

/// The options that are part of a [`SceneDef`].
#[derive(Clone, Default, PartialEq)]
struct StackOptions {
    layers: Vec<String>,
    ready: Vec<String>,
    is_lasting: bool,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    pauses_below: Option<bool>,
    shows_below: Option<bool>,
    starts_paused: bool,
}

impl Definitions {
    pub fn get(&self, name: &str) -> Option<Rc<Definition>> {
        self.0.borrow().get(name).cloned()
    }

    pub fn all(&self) -> Vec<Rc<Definition>> {
        self.0.borrow().values().cloned().collect()
    }

    pub fn clear(&self) {
        self.0.take();
    }

    /// A name or id that is taken is an error, unless a script took it before the last save.
    pub fn register(
        &self,
        call: &Call,
        id: Option<SceneId>,
        name: String,
        table: Table,
        options: Option<Table>,
    ) -> Result<()> {
        let (registry, registration) = (call.registry(), Registration::new(call, table, options)?);
        let outdated = |name: &str| {
            self.get(name).filter(|old| old.registration.borrow().revision < call.host.revision())
        };
        let earlier = outdated(&name).filter(|_| registry.contains(&name));
        let rival = id.and_then(|id| Some((id, registry.name_of(id)?))).filter(|it| it.1 != name);
        match &rival {
            Some((id, rival)) if outdated(rival).is_none() => {
                return Err(Error::runtime(format!("scene `{rival}` has id {id} already")));
            }
            Some((id, rival)) => call.warn(&format!("scene `{name}` takes id {id} from `{rival}`")),
            None => {}
        }
        let stack = registration.stack.clone();
        let is_unchanged = earlier.as_ref().is_some_and(|earlier| {
            earlier.registration.borrow().stack == stack
                && (id.is_none() || id == registry.id_of(&name))
        });
        let replaces = earlier.is_some() || !registry.contains(&name) && rival.is_some();
        let definition = earlier.map_or_else(|| Definition::empty(call.lua, &name), Ok)?;
        if !is_unchanged {
            let scene = definition.scene_def(call.host, id, stack);
            let registered =
                if replaces { registry.replace(scene) } else { registry.register(scene) };
            registered.map_err(Error::runtime)?;
        }
        definition.metatable.raw_set("__index", &registration.table)?;
        // So `getmetatable` gives the scene's table, as class libraries expect, and can't add a `__gc`.
        definition.metatable.raw_set("__metatable", &registration.table)?;
        definition.registration.replace(registration);
        self.0.borrow_mut().insert(name, definition);
        Ok(())
    }
}

impl Registration {
    fn new(call: &Call, table: Table, options: Option<Table>) -> Result<Self> {
        let [layers, ready, lasting, pauses_below, shows_below, starts_paused] =
            fields(call.lua, options, OPTIONS)?;
        let stack = StackOptions {
            layers: layers.get()?.unwrap_or_default(),
            ready: ready.get()?.unwrap_or_default(),
            is_lasting: lasting.or_false()?,
        };
        let flags = Flags {
            pauses_below: pauses_below.flag()?,
            shows_below: shows_below.flag()?,
            starts_paused: starts_paused.or_false()?,
        };
        Ok(Self {
            table,
            stack,
            flags,
            place: place_of_call(call.lua),
            revision: call.host.revision(),
        })
    }
}

impl Definition {
    /// Of a scene with no hooks or assets.
    pub fn empty(lua: &Lua, name: &str) -> Result<Rc<Self>> {
        let (stack, flags, place, revision) = Default::default();
        let registration =
            Registration { table: lua.create_table()?, stack, flags, place, revision };
        Ok(Rc::new(Self {
            name: name.into(),
            metatable: lua.create_table()?,
            registration: registration.into(),
            requests: RefCell::default(),
            is_screen: false.into(),
        }))
    }

    /// A fresh table that inherits from the scene's.
    pub fn new_table(&self, lua: &Lua) -> Result<Table> {
        let table = lua.create_table()?;
        table.set_metatable(Some(self.metatable.clone())).map(|()| table)
    }

    pub fn note_request(&self, ticket: &Ticket, is_child: bool) {
        let mut requests = self.requests.borrow_mut();
        let answered = requests.iter().take_while(|(ticket, _)| ticket.result().is_some()).count();
        requests.drain(..answered);
        requests.push((ticket.clone(), is_child));
    }

    /// Changes are applied in order, so the one in hand is the first without an answer.
    pub fn is_entering_as_child(&self) -> bool {
        self.requests
            .borrow()
            .iter()
            .find(|(ticket, _)| ticket.result().is_none())
            .is_some_and(|it| it.1)
    }

    pub fn note_use_as_screen(&self) {
        self.is_screen.set(true);
    }

    /// Whether a script has ever chosen it as a loading screen, or it is the game's now.
    pub fn may_be_screen(&self, host: &Host) -> bool {
        let chosen =
            host.game().and_then(|game| game.with_context(|cx| cx.scenes().load_settings().screen));
        self.is_screen.get() || chosen == Some(Screen::Scene(self.name.clone()))
    }

    /// By default a child neither pauses nor hides those below.
    pub fn pauses_below(&self, is_child: bool) -> bool {
        self.registration.borrow().flags.pauses_below.unwrap_or(!is_child)
    }

    pub fn shows_below(&self, is_child: bool) -> bool {
        self.registration.borrow().flags.shows_below.unwrap_or(is_child)
    }

    pub fn starts_paused(&self) -> bool {
        self.registration.borrow().flags.starts_paused
    }

    pub fn list(
        &self,
        host: &Host,
        args: Option<&Args>,
    ) -> std::result::Result<Listing, ScriptError> {
        let listing = host.run(None, |lua| Listing::parse(lua, self.evaluate_assets(args)?));
        listing.map_err(|error| self.error(&error))
    }

    /// Whether its `assets` is a function of the arguments, and fails without any.
    #[cfg(feature = "tools")]
    pub fn needs_args(&self, host: &Host) -> bool {
        let takes_args =
            |assets: mlua::Function| assets.info().num_params > 0 || assets.info().is_vararg;
        let table = self.registration.borrow().table.clone();
        host.run(None, |_| table.get("assets")).is_ok_and(takes_args)
            && host.run(None, |_| self.evaluate_assets(None)).is_err()
    }

    /// Where Lua knows no place for `error`, it gets that of the registration.
    pub fn error(&self, error: &Error) -> ScriptError {
        ScriptError::new(error, || {
            format!("{}scene `{}`", self.registration.borrow().place, self.name)
        })
    }

    pub fn warn_of_typos(&self, host: &Host) {
        let Registration { table, place, .. } = &*self.registration.borrow();
        for typo in typos_in(table) {
            host.warn(format!("{place}scene `{}` has {typo}", self.name));
        }
    }

    fn evaluate_assets(&self, args: Option<&Args>) -> Result<Value> {
        let table = self.registration.borrow().table.clone();
        match table.get("assets")? {
            // It was written with a colon, like the hooks.
            Value::Function(list) if list.info().num_params == 2 => list.call((table, args)),
            Value::Function(list) => list.call(args),
            listed => Ok(listed),
        }
    }

    fn scene_def(
        self: &Rc<Self>,
        host: &Rc<Host>,
        id: Option<SceneId>,
        stack: StackOptions,
    ) -> SceneDef {
        let (host, definition) = (host.clone(), self.clone());
        let mut scene =
            SceneDef::with_optional_args(&self.name, move |need, args: Option<&Args>| {
                Script::recipe(need, &host, &definition, args)
            });
        scene = stack.layers.into_iter().fold(scene, SceneDef::layer);
        scene = stack.ready.into_iter().fold(scene, SceneDef::ready);
        scene = id.into_iter().fold(scene, SceneDef::id);
        if stack.is_lasting { scene.lasting() } else { scene }
    }
}
