//! The registry, instances and the stack.

use super::*;

const THREE: &str = "A = probe('A') probe('B') probe('C') M.loadScene('A')";

#[test]
fn names_and_ids_find_each_other() {
    let mut rig = LuaRig::new("M.registerScene(7, 'Cave', {}) M.registerScene(3, 'Lake', {})");
    assert_eq!(rig.eval("M.getSceneId('Cave'), M.getSceneName(3), M.sceneCount"), "7 Lake 2");
    assert_eq!(rig.eval("table.unpack(M.getSceneNames())"), "Cave Lake");
    assert_eq!(
        rig.eval("M.getSceneId('cave'), M.getSceneName(0) == '', M.getSceneName(-1) == ''"),
        "0 true true"
    );
    assert_eq!(
        rig.eval("select('#', M.registerScene(nil, 'Any', {})), M.getSceneId('Any')"),
        "0 1000000"
    );
}

#[test]
fn a_bad_registration_is_an_error() {
    let mut rig = LuaRig::new("M.registerScene(1, 'Cave', {})");
    for (arguments, message) in [
        ("1, 'Lake', {}", "scene `Cave` has id 1 already"),
        ("2, 'Cave', {}", "a scene `Cave` is registered already"),
        ("2, '', {}", "a scene's name can't be empty"),
        ("0, 'Lake', {}", "a scene's id is from 1 to 4294967295, not 0"),
        (
            "2, 'Lake', true",
            "bad argument #3 to `SceneManager.registerScene`: expected table, got boolean",
        ),
        ("2, 'Lake', {}, { layer = {} }", "did you mean `layers`?"),
    ] {
        assert_has(&rig.failure(&format!("M.registerScene({arguments})")), message);
    }
    assert_eq!(rig.eval("M.sceneCount"), "1");
}

#[test]
fn an_unknown_scene_is_logged_and_changes_nothing() {
    let mut rig = LuaRig::new("probe('Cave') M.loadScene('Cave')").started();
    let verbs = "loadScene pushScene replaceScene resetScene addChildScene removeChildScene setLoadingScene \
                 preloadScene cancelPreload";
    for verb in verbs.split(' ') {
        assert_eq!(rig.eval(&format!("M.{verb}('{verb}'), M.{verb}(9)")), "false false");
        assert_has(&take_warnings(), &format!("order.lua:1: there is no scene `{verb}`"));
    }
    assert_eq!(
        rig.eval("M.getScenePtr('Cvae'), M.getPreloadProgress(8), M.loading"),
        "nil 0.0 false"
    );
    assert_has(
        &take_warnings(),
        "no scene `Cvae`; did you mean `Cave`?\norder.lua:1: there is no scene with id 8",
    );
    assert_eq!((rig.names().as_str(), rig.printed().as_str()), ("Cave", ""));
    assert_has(&rig.failure("M:loadScene('Cave')"), "write a dot");
}

#[test]
fn each_instance_is_a_fresh_table_that_inherits() {
    let mut rig = LuaRig::new(THREE).started();
    rig.inside("A", "first = this; this.mark = 1");
    assert_eq!(
        rig.eval("M.getScenePtr('A') == first, M.getScenePtr(1) == first, M.getScenePtr('B')"),
        "true true nil"
    );
    assert_eq!(rig.eval("M.loadScene(1)"), "true");
    rig.finish_load();
    assert_eq!(
        rig.inside("A", "return this == first, this.mark, A.mark, this.init == A.init"),
        "false nil nil true"
    );
}

#[test]
fn hooks_come_in_the_order_of_the_stack() {
    let mut rig = LuaRig::new(THREE).started();
    for (call, hooks, names) in [
        ("pushScene('B')", "pause A, init B", "A B"),
        ("replaceScene('C')", "exit B, init C", "A C"),
        ("popScene()", "exit C, resume A", "A"),
        ("setPaused('A', true)", "pause A", "A"),
        ("resetScene('B')", "exit A, init B", "B"),
        ("popAllScenes()", "exit B", ""),
    ] {
        rig.eval(&format!("M.{call}"));
        assert_eq!(rig.printed(), hooks);
        assert_eq!(rig.eval("table.unpack(M.getSceneStack())"), names);
    }
}

#[test]
fn a_transition_puts_the_change_off_to_its_midpoint() {
    let mut rig = LuaRig::new(THREE).started();
    for effect in ["fade", "iris", "diamonds", "wipe"] {
        let before = rig.names();
        rig.eval(&format!(
            "M.pushScene('B', nil, {{ transition = {{ effect = '{effect}', seconds = 2 }} }})"
        ));
        rig.run(0.9);
        assert_eq!(
            (rig.eval("M.transitioning, M.changePending").as_str(), rig.names()),
            ("true true", before.clone())
        );
        rig.run(1.2);
        assert_eq!((rig.eval("M.transitioning").as_str(), rig.names()), ("false", before + " B"));
    }
    rig.eval("M.popScene({ transition = 'crossFade' })");
    assert_eq!((rig.eval("M.transitioning").as_str(), rig.scenes().depth()), ("true", 4));
    assert_has(&rig.failure("M.popScene({ transition = 'fdae' })"), "did you mean `fade`?");
}

#[test]
fn a_child_runs_beside_its_parent_and_keeps_its_state() {
    let mut rig = LuaRig::new(THREE).started();
    assert_eq!(
        rig.eval("M.addChildScene('B', { n = 4 }), M.addChildScene('B', { n = 4 })"),
        "true true"
    );
    assert_eq!((rig.names().as_str(), rig.printed().as_str()), ("A B", "init B"));
    assert_eq!(
        rig.inside("A", "M.getScenePtr('B').mark = 1; return M.getScenePtr('B').args.n"),
        "4"
    );
    assert_eq!(
        rig.eval("M.removeChildScene('B'), M.removeChildScene(2), M.removeChildScene('C')"),
        "true false false"
    );
    assert_eq!(
        rig.eval("M.getScenePtr('B'), M.addChildScene('C'), M.removeChildScene('C')"),
        "nil true true"
    );
    assert_eq!((rig.names().as_str(), rig.printed().as_str()), ("A", "exit B, init C, exit C"));
    rig.eval("M.addChildScene('B', { n = 4 })");
    assert_eq!(rig.inside("B", "return this.mark"), "1");
}

#[test]
fn options_give_layers_flags_and_lasting_scenes() {
    let mut rig = LuaRig::new(
        "probe('A', nil, { layers = { 'Hud' }, ready = { 'Menu' }, lasting = true })
         probe('B', nil, { layers = { 'Hud' }, startsPaused = true })
         probe('Hud') probe('Menu', { 'a.png' }, { pausesBelow = true }) M.loadScene('A')",
    )
    .started();
    assert_eq!((rig.names().as_str(), rig.claimed()), ("A Hud", 1));
    rig.inside("A", "this.mark = 1; hud = M.getScenePtr('Hud'); M.addChildScene('Menu')");
    assert_eq!(rig.printed(), "pause Hud, pause A, init Menu");
    rig.load("B");
    assert_eq!(rig.eval("M.getScenePtr('Hud') == hud, M.getScenePtr('B').steps"), "true 0");
    rig.load("A");
    assert_eq!(rig.inside("A", "return this.mark"), "1");
}

#[test]
fn a_detached_child_outlives_loads() {
    let mut rig = LuaRig::new(THREE).started();
    rig.eval("M.addChildScene('C', nil, { detached = true })");
    rig.load("B");
    assert_eq!(rig.inside("C", "return M.currentSceneName, M.removeChildScene('C')"), "B true");
    assert!(!rig.scenes().is_live("C"));
}

#[test]
fn clearing_forgets_the_scenes_and_lets_live_ones_go_on() {
    let mut rig = LuaRig::new(THREE).started();
    assert_eq!(rig.eval("M.setLoadingScene('C'), M.clearAll()"), "true");
    assert_eq!(
        rig.inside("A", "return M.sceneCount, M.getLoadingSceneId(), M.getScenePtr('A') == this"),
        "0 0 true"
    );
    assert_eq!(
        rig.eval("M.loadScene('B'), probe('B') ~= nil, M.loadScene('B')"),
        "false true true"
    );
    rig.finish_load();
    assert_eq!(rig.names(), "B");
}

#[test]
fn arguments_are_copied_but_objects_are_not() {
    let mut rig = LuaRig::new(THREE).started();
    rig.inside(
        "A",
        "given = { door = 2, speed = 1.0, list = { 'x', false }, act = print, object = this }
         given.ring = { next = {} } given.ring.next.next = given.ring
         M.loadScene('B', given)
         given.door = 3",
    );
    rig.finish_load();
    let read = "local a = this.args; return a.door, a.speed, a.list[1], a.list[2], a.act == print, \
                a.object == given.object, a.ring == given.ring";
    assert_eq!(rig.inside("B", read), "2 1.0 x false true true true");
    rig.inside("B", "this.args.door = 9; M.restartScene()");
    rig.finish_load();
    assert_eq!(rig.inside("B", "return this.args.door"), "2");
    assert_has(
        &rig.failure("local t = {} for _ = 1, 60 do t = { t, t } end M.loadScene('A', t)"),
        "more than 16 MB",
    );
}

#[test]
fn quitting_keeps_the_first_status_and_ends_the_updates() {
    let mut rig = LuaRig::new("probe('A').onUpdate = function(_, dt) print(math.floor(dt * 600 + 0.5), nil) Engine.quit(3) Engine.quit(4) end
        M.loadScene('A')");
    rig.run(0.5);
    assert_eq!((rig.wants_quit(), rig.outcome.status()), (true, Some(3)));
    assert_eq!(rig.printed().matches("10\tnil").count(), 1);
}

#[test]
fn modules_run_once_and_are_found_as_lua_finds_them() {
    let files = files("").with("lib/a.lua", "print(...) return {}").with("lib/b/init.lua", "");
    let mut rig = LuaRig::of(files.with("x.lua", "require('y')").with("y.lua", "require('x')"));
    // Every script has been read.
    rig.disk.close("lib/a.lua");
    assert_eq!(
        rig.eval("require('lib.a') == require('lib/a'), require('lib.b'), require('math') == math"),
        "true true true"
    );
    assert_eq!(rig.printed(), "lib.a\tlib/a.lua");
    assert_has(&rig.failure("require('Lib.a')"), "there is no Lib/a.lua; did you mean `lib.a`?");
    assert_has(&rig.failure("require('lib.a.lua')"), "did you mean `lib.a`?");
    assert_has(&rig.failure("require('x')"), "x.lua -> y.lua -> x.lua");
}

#[test]
fn a_script_runs_however_it_was_saved() {
    let text = "-- é\nprint('é')\nerror('here')";
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let saved = [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace("--", "#!")];
    for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        let mut rig = LuaRig::of(files("").with("x.lua", bytes));
        assert_eq!(
            (rig.failure("require('x')").as_str(), rig.printed().as_str()),
            ("x.lua:3: here", "é")
        );
    }
    let mut rig = LuaRig::of(
        files("").with("x.lua", b"\nreturn 'caf\xe9'".to_vec()).with("y.lua", "print(“a”)"),
    );
    rig.eval("require('x')");
    assert_has(&take_warnings(), "x.lua:2: this is not UTF-8");
    assert_has(&rig.failure("require('y')"), "curly quote");
}

#[test]
fn one_scene_can_be_a_child_and_pushed() {
    let mut rig = LuaRig::new(THREE).started();
    rig.eval("M.addChildScene('B'), M.pushScene('B')");
    assert_eq!(rig.printed(), "init B, pause B, pause A, init B");
    rig.eval("M.popScene()");
    assert_eq!(rig.printed(), "exit B, resume A, resume B");
    rig.eval("M.pushScene('C')");
    rig.eval("M.popScene(), M.addChildScene('C')");
    assert_eq!(rig.inside("A", "return getmetatable(this) == A, #M.getSceneStack()"), "true 3");
}
