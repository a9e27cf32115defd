//! `require`, and running a saved script again.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use mlua::chunk::ChunkMode;
use mlua::{Error, Function, Lua, Result, Table, Value};

use super::files::{MAIN, ScriptFiles};
use super::suggest::did_you_mean;
use crate::Asset;
use crate::loader::AssetPath;

const LIBRARIES: [&str; 6] = ["coroutine", "math", "os", "string", "table", "utf8"];

pub struct Modules {
    files: RefCell<Asset<ScriptFiles>>,
    /// What each script returned that has run to its end, by path.
    values: RefCell<BTreeMap<String, Value>>,
    /// The scripts that are running, outermost first.
    running: RefCell<Vec<String>>,
    /// Those among `values` that have changed since.
    outdated: RefCell<BTreeSet<String>>,
}

impl Modules {
    pub fn new(files: Asset<ScriptFiles>) -> Self {
        let (values, running, outdated) = Default::default();
        Self { files: files.into(), values, running, outdated }
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.borrow().paths().map(String::from).collect()
    }

    pub fn require(&self, lua: &Lua, name: &str) -> Result<Value> {
        let path = match self.find(name) {
            Err(_) if LIBRARIES.contains(&name) => return lua.globals().raw_get(name),
            found => found?,
        };
        let known = self.values.borrow().get(&path).cloned();
        known.map_or_else(|| self.run(lua, name, &path), Ok)
    }

    pub fn has_run(&self, path: &str) -> bool {
        self.values.borrow().contains_key(path)
    }

    /// Takes in saved scripts, and returns whether there were any.
    pub fn refresh(&self) -> bool {
        let mut files = self.files.borrow_mut();
        let older = files.clone();
        if !files.refresh() {
            return false;
        }
        let changed = files.changed_since(&older);
        let has_to_run = |path: &&String| self.has_run(path) && files.get(path).is_some();
        self.outdated.borrow_mut().retain(|path| files.get(path).is_some());
        self.outdated.borrow_mut().extend(changed.iter().filter(has_to_run).cloned());
        !changed.is_empty()
    }

    /// The scripts that have to [run](Self::run), with the main one last.
    pub fn due(&self) -> Vec<String> {
        let outdated = self.outdated.borrow();
        let main = (outdated.contains(MAIN) || !self.has_run(MAIN)).then(|| MAIN.to_owned());
        outdated.iter().filter(|path| *path != MAIN).cloned().chain(main).collect()
    }

    /// Runs a script. If it gave a table before and gives one now, the earlier table takes on the new
    /// one's contents, so that everybody who holds it sees them.
    pub fn run(&self, lua: &Lua, name: &str, path: &str) -> Result<Value> {
        if self.running.borrow().iter().any(|running| running == path) {
            let chain = self.running.borrow().join(" -> ");
            return Err(Error::runtime(format!("scripts require each other: {chain} -> {path}")));
        }
        let chunk = self.compile(lua, path)?;
        self.running.borrow_mut().push(path.into());
        let result = chunk.call((name, path));
        self.running.borrow_mut().pop();
        let earlier = self.values.borrow().get(path).cloned();
        let value = match (earlier, result?) {
            (Some(Value::Table(old)), Value::Table(new)) => {
                adopt(lua, old, &new).map(Value::Table)?
            }
            // An editor may empty the file before it writes it.
            (Some(earlier), Value::Nil) => earlier,
            (None, Value::Nil) => Value::Boolean(true),
            (_, value) => value,
        };
        self.values.borrow_mut().insert(path.into(), value.clone());
        self.outdated.borrow_mut().remove(path);
        Ok(value)
    }

    pub fn compile(&self, lua: &Lua, path: &str) -> Result<Function> {
        let files = self.files.borrow().clone();
        let text = files.get(path).ok_or_else(|| Error::runtime("there is no such file"))?;
        let text = text.as_ref().map_err(|cause| Error::runtime(format!("{path}:1: {cause}")))?;
        if text.starts_with('\x1b') {
            return Err(Error::runtime(format!(
                "{path}:1: this is bytecode, and only text is run"
            )));
        }
        if let Some(line) = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER))
        {
            log::warn!("{path}:{}: this is not UTF-8 text; save the file as UTF-8", line + 1);
        }
        // As `lua` does, it skips a first line such as `#!/usr/bin/lua`.
        let start = if text.starts_with('#') { text.find('\n').unwrap_or(text.len()) } else { 0 };
        let chunk = lua.load(&text[start..]).set_name(format!("@{path}")).set_mode(ChunkMode::Text);
        chunk.into_function().map_err(|error| match error {
            Error::SyntaxError { message, .. } if message.contains("near '<\\") => {
                Error::runtime(format!(
                    "{message}; look for a curly quote, a no-break space or an accented letter"
                ))
            }
            other => other,
        })
    }

    fn find(&self, name: &str) -> Result<String> {
        let files = self.files.borrow();
        let stem = name.trim_start_matches("./").replace('.', "/");
        let paths = [format!("{stem}.lua"), format!("{stem}/init.lua")];
        let mut normal =
            paths.iter().flat_map(|path| AssetPath::new(path)).map(|it| it.to_string());
        normal.find(|path| files.get(path).is_some()).ok_or_else(|| {
            let names = Vec::from_iter(files.paths().map(module_name));
            let hint = did_you_mean(&module_name(name), names.iter().map(String::as_str));
            Error::runtime(format!("module `{name}` not found: there is no {}{hint}", paths[0]))
        })
    }
}

/// What `require` calls the script at `path`.
pub fn module_name(path: &str) -> String {
    path.trim_end_matches(".lua").trim_end_matches("/init").replace('/', ".")
}

/// Moves `new`'s contents to `old`. The new functions still refer to `new`, so that then forwards to `old`.
fn adopt(lua: &Lua, old: Table, new: &Table) -> Result<Table> {
    if old == *new {
        return Ok(old);
    }
    let entries = |table: &Table| table.pairs::<Value, Value>().collect::<Result<Vec<_>>>();
    for (key, _) in entries(&old)?.into_iter().filter(|(_, value)| value.is_function()) {
        old.raw_set(key, Value::Nil)?;
    }
    (new.raw_len() + 1..=old.raw_len()).try_for_each(|index| old.raw_set(index, Value::Nil))?;
    for (key, value) in entries(new)? {
        // Lua doesn't inherit metamethods, and `new` may be a class.
        if !key.as_string().is_some_and(|name| name.as_bytes().starts_with(b"__")) {
            new.raw_set(&key, Value::Nil)?;
        }
        old.raw_set(key, value)?;
    }
    let forward = lua.create_table_from([("__index", &old), ("__newindex", &old)])?;
    let (counted, listed) = (old.clone(), old.clone());
    forward.raw_set("__len", lua.create_function(move |_, ()| counted.len())?)?;
    let next: Value = lua.globals().raw_get("next")?;
    forward.raw_set(
        "__pairs",
        lua.create_function(move |_, ()| Ok((next.clone(), listed.clone())))?,
    )?;
    if let Some(metatable) = new.metatable() {
        forward.raw_set("__call", metatable.raw_get::<Value>("__call")?)?;
    }
    old.set_metatable(new.metatable())?;
    new.set_metatable(Some(forward))?;
    Ok(old)
}
