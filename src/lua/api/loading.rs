//! `SceneManager`: the loading screen, its holds, and what it is told.

use mlua::{Lua, Result, Table};

use super::registry::id_of;
use super::targets::SceneRef;
use super::widen;
use crate::lua::binding::{Call, Namespace};
use crate::lua::options::fields;
use crate::{LoadReport, LoadSettings, LoadStatus, Phase, Screen};

pub fn install(manager: &mut Namespace) -> Result<()> {
    manager.function("setLoadingScene", |call, scene: Option<SceneRef>| {
        let screen = scene.map_or(Some(Screen::BuiltIn), |scene| screen_of(call, scene));
        let set = |screen| call.scenes().change_load_settings(|settings| settings.screen = screen);
        Ok(screen.map(set).is_some())
    })?;
    manager.query("getLoadingSceneId", |call, ()| match call.scenes().load_settings().screen {
        Screen::Scene(name) => Ok(id_of(call, &name)),
        _ => Ok(0),
    })?;
    manager.function("holdLoading", hold)?;
    manager.function("releaseLoading", |call, ()| Ok(release(call)))?;
    manager.query("getLoadStatus", |call, ()| {
        call.scenes().load_status().map(|status| status_to_lua(call.lua, &status)).transpose()
    })?;
    manager.property("loading", |call| call.scenes().is_loading())?;
    manager.property("loadPending", |call| call.scenes().is_load_pending())?;
    manager.property("loadingProgress", |call| match call.scenes().load_status() {
        Some(status) => status.progress,
        None => call.scenes().current().is_some().into(),
    })?;
    manager.setting(
        "loadingWaitsForConnection",
        |call| call.scenes().load_settings().waits_for_connection,
        |call, waits| call.scenes().change_load_settings(|it| it.waits_for_connection = waits),
    )?;

    type Seconds = fn(&mut LoadSettings) -> &mut f32;
    let settings: [(_, Seconds); 3] = [
        ("loadingDelay", |settings| &mut settings.delay),
        ("loadingTimeout", |settings| &mut settings.timeout),
        ("loadingMinTime", |settings| &mut settings.min_time),
    ];
    settings.into_iter().try_for_each(|(name, seconds)| {
        manager.setting(
            name,
            move |call| widen(*seconds(&mut call.scenes().load_settings())),
            move |call, new| {
                call.scenes().change_load_settings(|it| *seconds(it) = new.max(0.0) as f32)
            },
        )
    })
}

/// `""` and 0 are no screen.
pub fn screen_of(call: &Call, scene: SceneRef) -> Option<Screen> {
    match scene {
        SceneRef::Id(0) => Some(Screen::None),
        SceneRef::Name(name) if name.is_empty() => Some(Screen::None),
        scene => {
            let name = scene.resolve(call)?;
            call.host.definitions.get(&name).inspect(|definition| definition.note_use_as_screen());
            Some(Screen::Scene(name))
        }
    }
}

fn hold(call: &Call, options: Option<Table>) -> Result<bool> {
    let [running] = fields(call.lua, options, ["running"])?;
    let (scenes, label, lets_run) =
        (call.scenes(), &call.scene.definition.name, running.or_false()?);
    let load =
        scenes.load_status().map(|load| load.id).filter(|load| call.host.allows_holds(*load));
    if !call.host.admit_request()? {
        return Ok(false);
    }
    let hold = if lets_run { scenes.hold_running(label) } else { scenes.hold(label) };
    Ok(load.zip(hold).map(|(load, hold)| call.scene.add_hold(load, hold)).is_some())
}

/// A scene with no hold of its own releases another script's.
fn release(call: &Call) -> bool {
    call.scenes().load_status().is_some_and(|load| {
        call.scene.release_hold(load.id)
            || call.host.find_instance(|it| it.release_hold(load.id)).is_some()
    })
}

fn status_to_lua(lua: &Lua, status: &LoadStatus) -> Result<Table> {
    let phase = match status.phase {
        Phase::Covering => "covering",
        Phase::Loading => "loading",
        Phase::Settling => "settling",
        Phase::Holding => "holding",
    };
    let table = lua.create_table()?;
    table.raw_set("scene", &*status.scene)?;
    table.raw_set("phase", phase)?;
    table.raw_set("progress", status.progress)?;
    table.raw_set("eased", status.eased)?;
    table.raw_set("seconds", status.elapsed.as_secs_f64())?;
    table.raw_set("secondsLeft", status.assets.time_left.map(|left| left.as_secs_f64()))?;
    table.raw_set("assets", status.assets.total)?;
    table.raw_set("finished", status.assets.finished)?;
    table.raw_set("bytesRead", status.assets.bytes_read)?;
    table.raw_set("bytesTotal", status.assets.bytes_total)?;
    table.raw_set("bytesDownloaded", status.assets.bytes_downloaded)?;
    table.raw_set("bytesToDownload", status.assets.bytes_to_download)?;
    table.raw_set("downloadSpeed", status.assets.download_speed.unwrap_or(0.0))?;
    table.raw_set("waitsForConnection", status.assets.waits_for_connection)?;
    Ok(table)
}

/// With the keys of the command line's JSON.
pub fn report_to_lua(lua: &Lua, report: &LoadReport) -> Result<Table> {
    let failed = report.failures.iter().map(|error| {
        lua.create_table_from([("path", error.path()), ("error", &error.to_string())])
    });
    let table = lua.create_table()?;
    table.raw_set("scene", &*report.scene)?;
    table.raw_set("kind", report.kind.name())?;
    table.raw_set("outcome", report.outcome.name())?;
    table.raw_set("assets", report.assets.total)?;
    table.raw_set("seconds", report.time.as_secs_f64())?;
    table.raw_set("frames", report.frames)?;
    table.raw_set("preloaded", report.preloaded)?;
    table.raw_set("failed", failed.collect::<Result<Vec<_>>>()?)?;
    Ok(table)
}
