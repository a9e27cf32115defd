//! Loads, their screen and holds, and preloads.

use super::*;

const GAME: &str = "
    probe('A') B = probe('B', { 'b.png' }) Screen = probe('Screen')
    probe('Room', function(args) return { args.name .. '.png' } end)
    M.loadScene('A')";
const STATE: &str = "M.loading, M.loadPending, M.currentSceneId, M.currentSceneName";

#[test]
fn the_properties_follow_a_load() {
    let mut rig = LuaRig::new(&format!("print({STATE}, M.loadingProgress) {GAME} print({STATE})"));
    assert_eq!(rig.printed(), "false\tfalse\t0\t\t0.0, true\ttrue\t0\t");
    rig.finish_load();
    rig.disk.close("b.png");
    rig.eval("M.loadScene('B'), M.holdLoading()");
    rig.run(0.5);
    assert_eq!(rig.eval(&format!("{STATE}, M.loadingProgress < 1")), "true true 1 A true");
    assert_eq!(
        rig.eval("M.getLoadStatus().scene, M.getLoadStatus().phase, M.getLoadStatus().assets"),
        "B loading 1"
    );
    rig.disk.open("b.png");
    rig.run(0.5);
    assert_eq!(
        rig.eval(&format!("{STATE}, M.loadingProgress, M.releaseLoading()")),
        "true false 2 B 1.0 true"
    );
    rig.finish_load();
    assert_eq!(rig.eval(&format!("{STATE}, M.getLoadStatus()")), "false false 2 B nil");
}

#[test]
fn only_the_settings_can_be_written() {
    let mut rig = LuaRig::new(GAME);
    for name in
        "loading loadPending loadingProgress currentSceneId currentSceneName sceneCount".split(' ')
    {
        assert_eq!(
            rig.failure(&format!("M.{name} = 1")),
            format!("SceneManager.{name} is read only")
        );
    }
    assert_eq!(rig.eval("M.loadingDelay, M.loadingTimeout"), "0.0 5.0");
    rig.inside("game", "M.loadingDelay, M.loadingTimeout, M.loadingMinTime = 0.1, math.huge, -1");
    assert_eq!(
        rig.eval("M.loadingDelay == 0.1, M.loadingTimeout, M.loadingMinTime"),
        "true inf 0.0"
    );
    assert_has(&rig.failure("M.loadingDelay = {}"), "expected number, got table");
    assert_has(&rig.failure("M.loadingDelai = 1"), "did you mean `loadingDelay`?");
}

#[test]
fn the_old_scene_runs_covered_through_the_delay() {
    let mut rig = LuaRig::new(GAME).started();
    let covered = "return M.isCoveredByLoading(this), Input.held('Space')";
    rig.press(Key::Space);
    assert_eq!(rig.inside("A", covered), "false true");
    rig.inside("A", "M.loadingDelay = 1; M.setLoadingScene('Screen'); M.loadScene('B')");
    rig.run(0.9);
    assert_eq!(rig.inside("A", covered), "true false");
    assert_eq!(rig.inside("Screen", covered), "false true");
    assert_eq!(
        rig.eval("M.isCoveredByLoading('A'), M.isCoveredByLoading({}), M.isCoveredByLoading()"),
        "true false false"
    );
    rig.run(0.2);
    assert_eq!(rig.names(), "B");
}

#[test]
fn a_stall_ends_after_the_timeout_and_is_in_the_report() {
    let mut rig = LuaRig::new(&format!(
        "{GAME} M.loadingTimeout = 1
         function B:onSceneLoaded(it)
             print(it.scene, it.outcome, it.assets, it.seconds // 1, it.failed[1].path, self.assets[1].placeholder)
         end"
    ))
    .started();
    rig.disk.close("b.png");
    rig.load("B");
    assert_has(&rig.printed(), "B\ttimed_out\t1\t1.0\tb.png\ttrue");
}

#[test]
fn the_screen_can_be_chosen_and_turned_off() {
    let mut rig = LuaRig::new(GAME).started();
    for (choice, id, screen) in [
        ("'Screen'", 3, Screen::from("Screen")),
        ("''", 0, Screen::None),
        ("3", 3, "Screen".into()),
        ("0", 0, Screen::None),
        ("nil", 0, Screen::BuiltIn),
    ] {
        assert_eq!(
            rig.eval(&format!("M.setLoadingScene({choice}), M.getLoadingSceneId()")),
            format!("true {id}")
        );
        assert_eq!(rig.scenes().load_settings().screen, screen);
    }
    rig.disk.close("b.png");
    rig.eval("M.loadScene('B', nil, { screen = 'Screen', releaseFirst = true })");
    rig.run(0.1);
    assert_eq!(rig.printed(), "init Screen, pause A, exit A");
    assert_eq!(rig.eval("M.cancelLoad()"), "false");
}

#[test]
fn a_cancelled_or_abandoned_load_resumes_the_old_scene() {
    let mut rig = LuaRig::new(
        "probe('A').onLoadAbandoned = function(_, why) print(why) end
         probe('B', { { path = 'missing.png', required = true } }) M.loadScene('A')",
    )
    .started();
    rig.disk.close("missing.png");
    rig.eval("M.loadScene('B')");
    rig.run(0.2);
    assert_eq!(rig.eval("M.cancelLoad()"), "true");
    assert_eq!(rig.printed(), "pause A, resume A");
    rig.disk.open("missing.png");
    rig.eval("M.loadScene('B')");
    rig.finish_load();
    assert_has(&rig.printed(), "scene `B` can't do without missing.png");
}

#[test]
fn holds_are_counted_and_keep_the_new_scene_still_unless_told() {
    let mut rig =
        LuaRig::new(&format!("{GAME} Screen.onSceneLoaded = function() M.holdLoading() end"))
            .started();
    assert_eq!(rig.eval("M.holdLoading(), M.releaseLoading()"), "false false");
    rig.eval("M.setLoadingScene('Screen'), M.loadScene('B')");
    rig.run(1.0);
    assert_eq!(rig.scenes().holds(), ["Screen"]);
    assert_eq!(
        rig.inside(
            "Screen",
            "return M.getScenePtr('B').steps, M.releaseLoading(), M.releaseLoading(), \
        M.holdLoading({ running = true }), M.holdLoading({ running = true })"
        ),
        "0 true false true true"
    );
    // Another scene's hold.
    assert_eq!(rig.inside("B", "return M.releaseLoading()"), "true");
    rig.run(1.0);
    assert_eq!(rig.inside("Screen", "return M.releaseLoading()"), "true");
    assert_eq!(rig.finish_load(), 1);
}

#[test]
fn a_hold_ends_with_its_scene_or_its_load() {
    let mut rig = LuaRig::new(&format!("{GAME} collectgarbage('stop')")).started();
    assert_eq!(
        rig.inside("A", "kept = this; return M.loadScene('B'), M.holdLoading()"),
        "true true"
    );
    rig.finish_load();
    assert_eq!(
        rig.eval("M.loadScene('A'), M.holdLoading(), M.loadScene('B'), M.releaseLoading()"),
        "true true true false"
    );
    rig.finish_load();
}

#[test]
fn a_preload_is_told_by_its_arguments_or_else_any_is_meant() {
    let mut rig = LuaRig::new(GAME).started();
    rig.disk.close("b.png");
    let progress = "M.getPreloadProgress('Room', { name = 'a', n = 1.0 }), \
                    M.getPreloadProgress('Room', { name = 'b' }) < 1, M.getPreloadProgress(4)";
    assert_eq!(rig.eval(progress), "0.0 true 0.0");
    let both =
        "return M.preloadScene('Room', { n = 1, name = 'a' }), M.preloadScene(4, { name = 'b' })";
    assert_eq!(rig.inside("A", both), "true true");
    rig.run(0.2);
    assert_eq!(rig.eval(progress), "1.0 true 1.0");
    assert_eq!(
        rig.eval(
            "M.cancelPreload('Room', { name = 'b' }), M.cancelPreload('Room', { name = 'b' })"
        ),
        "true false"
    );
    assert_eq!((rig.scenes().preloads().len(), rig.printed().as_str()), (1, ""));
    rig.inside("A", both);
    assert_eq!(
        rig.eval("M.cancelPreload('Room'), M.cancelPreload('Room'), M.getPreloadProgress('Room')"),
        "true false 0.0"
    );
    assert_eq!(rig.eval("M.preloadScene('B'), M.cancelPreload('B')"), "true true");
    assert_eq!(rig.claimed(), 0);
}

#[test]
fn a_preload_ends_with_its_scene_unless_it_is_kept() {
    let mut rig =
        LuaRig::new(&format!("{GAME} function B:onSceneLoaded(it) print(it.preloaded) end"))
            .started();
    rig.inside(
        "A",
        "M.preloadScene('Room', { name = 'a' }) M.preloadScene('B', nil, { keep = true })",
    );
    assert_eq!(rig.claimed(), 2);
    rig.load("A");
    assert_eq!(rig.claimed(), 1);
    rig.load("B");
    assert_has(&rig.printed(), "true");
}

#[test]
fn an_exit_preloads_while_the_player_is_near() {
    let mut rig = LuaRig::new(GAME).started();
    let exit = "return M.addExit({ scene = 'Room', args = { name = 'a' }, at = { x = 100, y = 0 }, radius = 10, releaseRadius = 30 })";
    assert_eq!(rig.inside("A", exit), "true");
    for (x, claimed) in [(80, 0), (95, 1), (75, 1), (60, 0), (95, 1)] {
        rig.inside("A", &format!("M.setPlayerPosition({x}, 0)"));
        assert_eq!(rig.claimed(), claimed, "at {x}");
    }
    rig.inside("A", "M.clearExits()");
    assert_eq!(rig.claimed(), 0);
}

#[test]
fn a_screen_hears_of_a_load_that_supersedes_its_first() {
    let hook = "function Screen:onLoadStarted() print('for ' .. M.getLoadStatus().scene) end";
    let mut rig = LuaRig::new(&format!("{GAME} {hook}")).started();
    rig.disk.close("b.png");
    rig.eval("M.setLoadingScene('Screen'), M.loadScene('B')");
    rig.run(0.2);
    rig.load("A");
    assert_has(&rig.printed(), "init Screen, for B, pause A, exit A, init A, for A");
}
