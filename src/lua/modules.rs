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
    /// The tables that they returned before they were saved.
    retired: RefCell<BTreeMap<String, Vec<Table>>>,
    /// The scripts that are running, outermost first.
    running: RefCell<Vec<String>>,
    /// Those among `values` that have changed since.
    outdated: RefCell<BTreeSet<String>>,
}

impl Modules {
    pub fn new(files: Asset<ScriptFiles>) -> Self {
        let (values, retired, running, outdated) = Default::default();
        Self { files: files.into(), values, retired, running, outdated }
    }

    #[cfg(feature = "tools")]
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

    /// Runs a script. The tables that it gave earlier then forward to the new one, so that whoever holds
    /// them follows.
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
        let value = match result? {
            // An editor may empty the file before it writes it.
            Value::Nil => earlier.clone().unwrap_or(Value::Boolean(true)),
            value => value,
        };
        self.values.borrow_mut().insert(path.into(), value.clone());
        if let (Some(Value::Table(old)), Value::Table(new)) = (earlier, &value) {
            self.retire(lua, path, old, new)?;
        }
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

    fn retire(&self, lua: &Lua, path: &str, old: Table, new: &Table) -> Result<()> {
        // It may be the same table again, or another module's.
        if self.values.borrow().values().any(|value| value.as_table() == Some(&old)) {
            return Ok(());
        }
        let mut retired = self.retired.borrow_mut();
        let tables = retired.entry(path.into()).or_default();
        tables.push(old);
        tables.retain(|table| table != new);
        tables.iter().try_for_each(|old| forward(lua, old, new))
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

/// Empties `old`, and has it stand for `new`.
fn forward(lua: &Lua, old: &Table, new: &Table) -> Result<()> {
    old.clear()?;
    // Lua doesn't inherit metamethods, and `old` may be the class of objects.
    for (key, value) in new.pairs::<Value, Value>().collect::<Result<Vec<_>>>()? {
        if key.as_string().is_some_and(|name| name.as_bytes().starts_with(b"__")) {
            old.raw_set(key, value)?;
        }
    }
    let metatable = lua.create_table_from([("__index", new), ("__newindex", new)])?;
    let (counted, listed, next) =
        (new.clone(), new.clone(), lua.globals().raw_get::<Value>("next")?);
    metatable.raw_set("__len", lua.create_function(move |_, ()| counted.len())?)?;
    metatable.raw_set(
        "__pairs",
        lua.create_function(move |_, ()| Ok((next.clone(), listed.clone())))?,
    )?;
    if let Some(own) = new.metatable() {
        metatable.raw_set("__call", own.raw_get::<Value>("__call")?)?;
    }
    old.set_metatable(Some(metatable))
}
