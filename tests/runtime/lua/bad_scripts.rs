//! Errors, typos, and what scripts can't do.

use std::time::Duration;

use super::*;

/// The error that ends a headless game.
#[track_caller]
fn error_with(scripts: Scripts, files: Memory) -> String {
    let play = |mut rig: LuaRig| (0..60).try_for_each(|_| rig.try_step());
    let played = LuaRig::with(files, scripts.headless(true), |game| game).and_then(play);
    played.expect_err("the game went on").to_string()
}

#[track_caller]
fn error_of(main: &str) -> String {
    error_with(Scripts::new(), files(main))
}

#[test]
fn an_error_anywhere_names_its_file_and_line_with_a_traceback() {
    let scene = |part: &str| format!("local A = probe('A') probe('B') {part} M.loadScene('A')");
    let inside = |hook: &str, more: &str| scene(&format!("function A:{hook}() act() end {more}"));
    let places = [
        "act()".into(),
        inside("init", ""),
        inside("onUpdate", ""),
        inside("onDraw", ""),
        inside("onSceneLoaded", ""),
        inside("assets", ""),
        "probe('A', function() act() end) M.preloadScene('A')".into(),
        inside("onExit", "Task.after(0.2, M.popScene)"),
        inside("onPause", "Task.after(0.2, M.pushScene, 'B')"),
        scene("Task.spawn(function() Task.wait() act() end)"),
        scene("Task.spawn(function() Task.waitUntil(function() act() end) end)"),
        scene("Tween.to({}, 0, {}, { onComplete = function() act() end })"),
        scene(
            "Regions.new({ radius = 1, assets = function() act() end }):add(1, { 0, 0 }) M.setPlayerPosition(0, 0)",
        ),
    ];
    for fault in
        ["return nil + 1", "error({})", "M.loadScene()", "setmetatable(1, {})", "Input.held('?')"]
    {
        for place in &places {
            let library = format!("\nfunction act()\n    {fault}\nend");
            let error = error_with(
                Scripts::new(),
                files(&format!("require('lib.x')\n{place}")).with("lib/x.lua", library),
            );
            let (message, traceback) = error.split_once("\nstack traceback:").expect(&error);
            assert_has(message, "lib/x.lua:3: ");
            assert_has(traceback, "main.lua:2:");
            assert!(!error.contains("[greenroom]") && !message.contains('\n'), "{error}");
        }
    }
}

#[test]
fn a_script_that_does_not_compile_is_named() {
    assert!(error_of("\nif then").starts_with("main.lua:2: unexpected symbol"));
    assert!(
        error_with(Scripts::new(), files("require('x')").with("x.lua", "\n\nend"))
            .starts_with("x.lua:3: ")
    );
    let none = Memory::new().with("Main.lua", "");
    assert_eq!(
        error_with(Scripts::new(), none),
        "there is no main.lua at the root of the game's files; did you mean `Main.lua`?"
    );
}

#[test]
fn a_bad_list_of_assets_names_the_scene_and_the_entry() {
    for (assets, message) in [
        (
            "{ map = { pth = 'a.png' } }",
            "main.lua:2: scene `A`: assets[\"map\"]: unknown key `pth`",
        ),
        ("{ map = { path = 'a.png', requierd = true } }", "did you mean `required`?"),
        ("{ map = { path = 'a.png', type = 'textrue' } }", "did you mean `texture`?"),
        ("{ map = { path = 'a.png', srgb = 'no' } }", "`srgb`: expected true or false, got string"),
        ("{ map = { srgb = false } }", "the key `path` is missing"),
        ("{ map = { 'a.png', 7 } }", "assets[\"map\"][2]: expected a path"),
        ("{ map = '*.jpg' }", "it matches no file"),
    ] {
        assert_has(
            &error_of(&format!(
                "\nM.registerScene(1, 'A', {{ assets = {assets} }}) M.loadScene('A')"
            )),
            message,
        );
    }
}

#[test]
fn misspelt_hooks_and_keys_get_suggestions() {
    let hooks = [
        ("onUpdte", "onUpdate"),
        ("update", "onUpdate"),
        ("on_draw", "onDraw"),
        ("onEnter", "init"),
        ("asset", "assets"),
    ];
    for (typed, meant) in hooks {
        LuaRig::new(&format!("local A = {{}} M.registerScene(1, 'A', A) function A:{typed}() end"));
        assert_eq!(
            take_warnings(),
            format!("main.lua:1: scene `A` has `{typed}`; did you mean `{meant}`?")
        );
    }
    let own = "{ assets = { map = 'a.png' }, exit = {}, draw = print, onDraw = function() end, jump = print }";
    let mut rig =
        LuaRig::new(&format!("M.registerScene(1, 'A', {own}) M.loadScene('A')")).started();
    assert_eq!(
        (rig.eval("M.getScenePtr('A').assets.boss, M.other").as_str(), take_warnings().as_str()),
        ("nil nil", "")
    );
    assert_eq!(rig.eval("M.getScenePtr('A').assets.mpa"), "nil");
    assert_eq!(take_warnings(), "order.lua:1: the assets have no `mpa`; did you mean `map`?");
    assert_eq!(
        rig.failure("M.loadScen('A')"),
        "SceneManager has no `loadScen`; did you mean `loadScene`?"
    );
}

#[test]
fn scripts_reach_nothing_outside_the_game() {
    let lua = greenroom::lua::mlua::Lua::new();
    let bytecode = lua.load("return 1").into_function().unwrap().dump(false);
    let escaped = String::from_iter(bytecode.iter().map(|byte| format!("\\x{byte:02x}")));
    let mut rig = LuaRig::of(files("").with("compiled.lua", bytecode));
    let absent = "io debug package dofile loadfile string.dump ('').dump os.execute os.exit os.getenv os.remove \
                  os.rename os.tmpname os.setlocale require('os').execute load('return\\32io')()";
    for name in absent.split_whitespace() {
        assert_eq!(rig.eval(name), "nil", "{name}");
    }
    for name in ["io", "debug", "package", "../main"] {
        assert_has(&rig.failure(&format!("require('{name}')")), "not found");
    }
    assert_has(&rig.failure("require('compiled')"), "this is bytecode");
    assert_has(
        &rig.eval(&format!("load('{escaped}', 'x', 'b')")),
        "nil attempt to load a binary chunk",
    );
    assert_eq!(
        rig.eval("load('return x', 'x', 't', { x = 1 })(), type(os.time()), type(os.clock())"),
        "1 number number"
    );
    assert_has(&rig.failure("setmetatable({}, { __gc = print })"), "scripts can't have `__gc`");
}

#[test]
fn an_endless_loop_is_stopped_wherever_it_hides() {
    let closing = "local it <close> = setmetatable({}, { __close = spin })";
    for endless in [
        "spin()".into(),
        "while true do pcall(spin) end".into(),
        "return pcall(spin)".into(),
        "local function again() pcall(again) again() end while true do pcall(again) end".into(),
        "while true do xpcall(spin, spin) end".into(),
        "while true do coroutine.resume(coroutine.create(spin)) end".into(),
        "local co = coroutine.wrap(function() while true do coroutine.yield() end end) while true do co() end".into(),
        "local function fork() pcall(coroutine.wrap(fork)) pcall(coroutine.wrap(fork)) end fork()".into(),
        format!("{closing} spin()"),
        format!("coroutine.wrap(function() {closing} spin() end)()"),
        "local function nest() local meta = { __close = nest } local a <close> = setmetatable({}, meta) \
         local b <close> = setmetatable({}, meta) spin() end nest()".into(),
        "error(setmetatable({}, { __tostring = spin }))".into(),
        "table.sort({ 1, 2, 3 }, spin)".into(),
        "load(spin)".into(),
        "Tween.to(setmetatable({}, { __index = spin }), 1, { x = 1 })".into(),
    ] {
        for place in ["act()", "Task.spawn(act)", "probe('A').onDraw = act M.loadScene('A')"] {
            let main = format!("\nfunction spin() while true do end end function act() {endless} end {place}");
            let error = error_with(Scripts::new().time_limit(Duration::from_millis(40)), files(&main));
            assert_has(&error, "main.lua:2: stopped after running for 40ms");
        }
    }
}

#[test]
fn a_loop_that_floods_the_runtime_is_stopped() {
    let patient = || Scripts::new().time_limit(Duration::MAX);
    let requests = files("while true do Task.spawn(print) end");
    assert_has(&error_with(patient(), requests), "main.lua:1: stopped after 20000 ");
    let text = files(
        "probe('A').onDraw = function(_, it) it:text(('x'):rep(2e6), 0, 0) end M.loadScene('A')",
    );
    assert_has(&error_with(patient(), text), "main.lua:1: stopped after 1000000 ");
}

#[test]
fn memory_has_a_cap() {
    let main = "probe('A').init = function() kept = ('x'):rep(8e6) end M.loadScene('A')";
    let error = error_with(Scripts::new().memory_limit(4_000_000), files(main));
    assert_has(&error, "main.lua:1: the scripts have reached their memory limit");
    assert_eq!(LuaRig::new(main).started().eval("#kept"), "8000000");
}

#[test]
fn a_failing_loading_screen_gives_way_to_the_built_in_one() {
    for hook in ["assets", "init", "onUpdate", "onDraw", "onSceneLoaded", "onExit"] {
        let mut rig = LuaRig::new(&format!(
            "probe('A', {{ 'a.png' }})
             probe('Screen').{hook} = function() pcall(M.holdLoading) error('broken') end
             M.setLoadingScene('Screen')"
        ));
        rig.disk.close("a.png");
        rig.scenes().load("A");
        rig.run(0.2);
        assert_eq!(
            rig.scenes().is_live("LoadingScreen"),
            !["onSceneLoaded", "onExit"].contains(&hook),
            "{hook}"
        );
        rig.disk.open("a.png");
        rig.finish_load();
        rig.load("A");
        assert_eq!(rig.inside("A", "return 'runs'"), "runs");
        assert_eq!(rig.outcome.error().unwrap().message(), "main.lua:2: broken");
    }
}

#[test]
fn a_hold_that_a_failed_screen_would_have_released_ends() {
    for hook in ["init", "onSceneLoaded"] {
        let main = format!(
            "probe('A').init = function() M.holdLoading() end probe('S').{hook} = error M.setLoadingScene('S')"
        );
        let mut rig = LuaRig::new(&main);
        rig.load("A");
        assert!(rig.outcome.error().is_some());
    }
}
