//! Saved scripts, and errors that wait on screen for one.

use super::*;

const MAIN: &str =
    "require('rig') probe('B') M.registerScene(9, 'A', require('cave')) M.loadScene('A')";

fn cave(more: &str) -> String {
    format!(
        "local Cave = {{ assets = {{ map = 'a.png' }} }}
         function Cave:init() self.steps = 0 print('init') end
         function Cave:onUpdate() self.steps = self.steps + 1 end
         {more}
         return Cave"
    )
}

fn in_window(more: &str) -> LuaRig {
    let files = files("").with("main.lua", MAIN).with("cave.lua", cave(more));
    LuaRig::with(files, Scripts::new(), |game| game).unwrap().started()
}

fn steps(rig: &mut LuaRig) -> u32 {
    rig.eval("M.getScenePtr('A').steps").parse().unwrap()
}

fn error(rig: &LuaRig) -> String {
    rig.outcome.error().map_or(String::new(), |error| error.message().into())
}

#[test]
fn a_saved_scene_takes_effect_and_keeps_its_state() {
    let mut rig = in_window("function Cave:onDraw() drawn = true end");
    rig.run(1.0);
    for version in 2..4 {
        rig.save("cave.lua", "");
        rig.save(
            "cave.lua",
            &cave(&format!("Cave.version = {version} function Cave:ask() return Cave.version end")),
        );
        assert_eq!(
            rig.inside("game", "drawn = nil return M.getScenePtr('A'):ask()"),
            version.to_string()
        );
    }
    assert_eq!((rig.eval("drawn").as_str(), rig.printed().as_str()), ("nil", ""));
    assert!(steps(&mut rig) > 60);
}

#[test]
fn objects_and_holders_of_a_saved_module_follow_it() {
    let class = |word| {
        format!(
            "local Bat = {{ made = 0, '{word}' }} Bat.__index = Bat
             function Bat.new() Bat.made = Bat.made + 1 return setmetatable({{}}, Bat) end
             function Bat:say() return Bat[#Bat] end
             return Bat"
        )
    };
    let mut rig = LuaRig::of(
        files("Bat = require('bat') bats = { Bat.new() }").with("bat.lua", class("one")),
    );
    rig.save("bat.lua", &class("two"));
    rig.inside("game", "bats[2] = Bat.new()");
    assert_eq!(rig.eval("Bat.made, getmetatable(bats[2]) == require('bat')"), "1 true");
    rig.save("bat.lua", &class("three"));
    assert_eq!(rig.eval("bats[1]:say(), bats[2]:say(), Bat.new():say()"), "three three three");
}

#[test]
fn a_saved_main_registers_again_but_does_not_start_over() {
    let main = |id, word, more| {
        format!(
            "require('rig') M.registerScene({id}, 'A', {{ say = function(self) return '{word}', self.mark end }})
             {more} M.loadScene('A') Task.spawn(print, 'task')"
        )
    };
    let mut rig = LuaRig::of(files("").with("main.lua", main(1, "one", ""))).started();
    rig.inside("game", "M.getScenePtr('A').mark = 7");
    rig.files.insert("lake.lua", "return {}");
    rig.loader().reload(["lake.lua"]);
    rig.save("main.lua", &main(2, "two", "M.registerScene(1, 'Lake', require('lake'))"));
    assert_eq!(
        rig.eval("M.getSceneId('A'), M.getSceneName(1), M.loading, M.getScenePtr('A'):say()"),
        "2 Lake false two 7"
    );
    assert_eq!(rig.printed(), "");
}

#[test]
fn a_saved_list_of_assets_is_loaded_before_the_scene_goes_on() {
    let mut rig = in_window("");
    rig.inside("game", "kept = M.getScenePtr('A').assets.map");
    rig.disk.close("b.png");
    rig.save("cave.lua", &cave("Cave.assets = { new = 'b.png' } function Cave:onDraw() seen = self.assets.new.width end"));
    assert_eq!(steps(&mut rig), steps(&mut rig));
    rig.disk.open("b.png");
    rig.run(0.1);
    assert_eq!((rig.eval("seen, kept.width").as_str(), error(&rig).as_str()), ("4 4", ""));
}

#[test]
fn an_error_halts_the_scripts_until_one_is_saved() {
    let mut rig = in_window("");
    rig.run(1.0);
    let before = steps(&mut rig);
    rig.inside("game", "Task.after(0.3, print, 'timer') Tween.to({}, 0.3, {}, { onComplete = function() print('tween') end })");
    for (broken, message) in
        [("if", "cave.lua:5: "), ("function Cave:onDraw() error('bad') end", "cave.lua:4: bad")]
    {
        rig.save("cave.lua", &cave(broken));
        rig.save("other.lua", broken);
        rig.run(1.0);
        assert_has(&error(&rig), message);
    }
    assert_eq!(rig.printed(), "");
    rig.save("cave.lua", &cave(""));
    assert_eq!((error(&rig).as_str(), rig.printed().as_str()), ("", "timer, tween"));
    assert!((before..before + 40).contains(&steps(&mut rig)));
}

#[test]
fn what_failed_on_the_way_in_runs_again() {
    let broken_init =
        "function Cave:init() Task.after(0.5, print, 'stale') M.holdLoading() error('bad') end";
    for broken in ["error('bad')", "Cave.assets = function() error('bad') end", broken_init] {
        let mut rig = in_window(broken);
        assert_eq!(error(&rig), "cave.lua:4: bad");
        rig.save(
            "cave.lua",
            &cave("function Cave:onSceneLoaded() print(self.assets.map.width) end"),
        );
        rig.run(1.0);
        assert_eq!((rig.printed().as_str(), error(&rig).as_str()), ("init, 4", ""), "{broken}");
    }
}

#[test]
fn f5_starts_a_failed_scene_again() {
    let mut rig = in_window("function Cave:onDraw() assert(self.steps < 30) end");
    rig.run(1.0);
    assert_has(&error(&rig), "assertion failed");
    rig.tap(Key::F5);
    rig.run(0.3);
    assert_eq!((rig.printed().as_str(), error(&rig).as_str()), ("init", ""));
}

#[test]
fn an_error_shows_on_screen() {
    let files = files("").with("main.lua", MAIN).with("cave.lua", "error('bad')");
    let mut rig = LuaRig::on(Gpu::headless().unwrap(), files, Scripts::new(), |game| game).unwrap();
    let has_text =
        |rig: &mut LuaRig| rig.screenshot().unwrap().pixels().chunks(4).any(|pixel| pixel[1] > 150);
    rig.step();
    assert!(has_text(&mut rig));
    rig.save("cave.lua", &cave(""));
    rig.finish_load();
    assert!(!has_text(&mut rig));
}

#[test]
fn an_overlay_replaces_scripts_and_a_switch_takes_effect() {
    let files = files("words = require('words')").with("words.lua", "return { exit = 'Exit' }");
    let files = files.with("de/words.lua", "return { exit = 'Ausgang' }");
    let german =
        |game: Game| game.asset_settings(|it| it.overlays = vec![SourceOverlay::folder("de")]);
    let mut rig = LuaRig::with(files, Scripts::new().headless(true), german).unwrap();
    assert_eq!(rig.eval("words.exit"), "Ausgang");
    rig.scenes().switch_assets(|settings| settings.overlays.clear());
    rig.finish_load();
    assert_eq!(rig.eval("words.exit"), "Exit");
}

#[test]
fn a_save_leaves_other_modules_and_unchanged_assets_alone() {
    let files = files("probe('A', { 'a.png' }) M.loadScene('A') one = require('level')");
    let files = files
        .with("one.lua", "return { 1 }")
        .with("two.lua", "Task.spawn(print, 'two') return { 2 }");
    let mut rig = LuaRig::of(files.with("level.lua", "return require('one')")).started();
    rig.inside("A", "this.assets.mark = 7");
    rig.save("level.lua", "return require('two')");
    assert_eq!(rig.inside("A", "return one[1], require('level')[1], this.assets.mark"), "1 2 7");
    assert_eq!(rig.printed(), "two");
}
