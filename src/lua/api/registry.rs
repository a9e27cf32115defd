//! `SceneManager`: registering scenes, and finding them.

use mlua::{Error, FromLua, Result, Table, Value};

use super::targets::SceneRef;
use crate::lua::binding::{Call, Namespace};
use crate::{SceneId, Screen};

pub fn install(manager: &mut Namespace) -> Result<()> {
    manager.function("registerScene", register)?;
    manager.query("getSceneId", |call, name: String| Ok(id_of(call, &name)))?;
    manager.query("getSceneName", |call, id: i64| {
        let name = id.try_into().ok().and_then(|id| call.registry().name_of(SceneId(id)));
        Ok(name.unwrap_or_default())
    })?;
    manager.query("getSceneNames", |call, ()| Ok(call.registry().names()))?;
    manager.query("getScenePtr", |call, scene| Ok(live_table(call, scene)))?;
    manager.query("isCoveredByLoading", |call, scene: Value| {
        let table = match scene {
            Value::Nil => None,
            Value::Table(table) => Some(table),
            other => live_table(call, SceneRef::from_lua(other, call.lua)?),
        };
        let instance = call.host.find_instance(|instance| Some(&instance.table) == table.as_ref());
        Ok(instance.and_then(|instance| instance.with_context(|cx| cx.is_covered())) == Some(true))
    })?;
    manager.function("clearAll", |call, ()| {
        if call.host.admit_request()? {
            call.registry().clear();
            call.host.definitions.clear();
            call.scenes().change_load_settings(|settings| {
                if let Screen::Scene(_) = settings.screen {
                    settings.screen = Screen::BuiltIn;
                }
            });
        }
        Ok(())
    })?;
    manager.property("sceneCount", |call| call.registry().len())?;
    manager.property("currentSceneName", |call| call.scenes().current().unwrap_or_default())?;
    manager.property("currentSceneId", |call| {
        call.scenes().current().map_or(0, |name| id_of(call, &name))
    })
}

/// 0 for an unknown scene.
pub fn id_of(call: &Call, name: &str) -> u32 {
    call.registry().id_of(name).map_or(0, |id| id.0)
}

fn register(
    call: &Call,
    (id, name, table, options): (Option<i64>, String, Table, Option<Table>),
) -> Result<()> {
    let valid = |id: i64| {
        let valid = u32::try_from(id).ok().filter(|id| *id > 0).map(SceneId);
        valid.ok_or_else(|| {
            Error::runtime(format!("a scene's id is from 1 to {}, not {id}", u32::MAX))
        })
    };
    call.host.definitions.register(call, id.map(valid).transpose()?, name, table, options)
}

/// As in Rust, a layer is live already while its main scene enters.
fn live_table(call: &Call, scene: SceneRef) -> Option<Table> {
    let name = scene.resolve_live(call).filter(|name| call.scenes().is_live(name))?;
    let find = |has_entered| {
        call.host.find_instance(|it| it.definition.name == name && it.has_entered() == has_entered)
    };
    find(true).or_else(|| find(false)).map(|instance| instance.table.clone())
}
