//! Finds misspelt hooks. They are only warned of, since a scene's own methods may have any name.

use std::collections::BTreeMap;

use mlua::{Table, Value};

use super::suggest::nearest;

/// The keys of a scene's table that mean something, each with the names that other engines use.
const HOOKS: [(&str, &[&str]); 10] = [
    ("assets", &[]),
    ("init", &["onInit", "onEnter", "enter", "onStart", "onLoad"]),
    ("onUpdate", &["update"]),
    ("onDraw", &["draw", "onRender"]),
    ("onExit", &["exit", "onLeave"]),
    ("onPause", &[]),
    ("onResume", &[]),
    ("onLoadStarted", &["loadStarted"]),
    ("onSceneLoaded", &["sceneLoaded", "onLoaded"]),
    ("onLoadAbandoned", &["loadAbandoned"]),
];
const MOST_BASE_CLASSES: usize = 8;

/// Each goes on from "the scene has".
pub fn typos_in(scene: &Table) -> Vec<String> {
    let base = |class: &Table| class.metatable()?.raw_get("__index").ok();
    let classes = std::iter::successors(Some(scene.clone()), base).take(MOST_BASE_CLASSES);
    let members =
        classes.flat_map(|class| Vec::from_iter(class.pairs::<String, Value>().flatten()));
    let members = BTreeMap::from_iter(members);
    let typo = |(key, value): (&String, &Value)| {
        if ["pausesBelow", "showsBelow"].contains(&key.as_str()) {
            return Some(format!("`{key}`, which belongs in the options of `registerScene`"));
        }
        let is_meant = |(hook, others): &&(&str, &[&str])| {
            (value.is_function() || *hook == "assets" && value.is_table())
                && (nearest(key, [*hook]).is_some() || others.contains(&key.as_str()))
                && !members.contains_key(*hook)
        };
        let (hook, _) = HOOKS.iter().find(is_meant)?;
        HOOKS
            .iter()
            .all(|(hook, _)| hook != key)
            .then(|| format!("`{key}`; did you mean `{hook}`?"))
    };
    members.iter().filter_map(typo).collect()
}
