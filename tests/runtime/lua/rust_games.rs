//! Scenes in Rust and in Lua, in one game.

use greenroom::lua::Args;
use greenroom::tools::{Budget, Rehearsal};

use super::*;

const ROOM: SceneKey<u32> = SceneKey::new("room");

struct Room(u32);

impl Scene for Room {}

struct Score(i64);

fn mixed(main: &str) -> LuaRig {
    let scripts = Scripts::new().headless(true).scene_args(ROOM);
    let scripts = scripts.set_up(|lua| lua.globals().set("VERSION", 3)).function(
        "addScore",
        |cx, points: i64| {
            cx.service_mut::<Score>().0 += u8::try_from(points).map(i64::from)?;
            Ok((cx.name().to_owned(), cx.service::<Score>().0))
        },
    );
    let set_up = |game: Game| {
        game.service(Score(0))
            .bind("fire", [Key::X])
            .scene("hud", |need| need.build(|_| Ok(Room(0))))
            .scene_with(ROOM, |need, &number| need.build(move |_| Ok(Room(number))))
            .register(SceneDef::new("hall", |need| need.build(|_| Ok(Room(0)))).layer("Lake"))
    };
    LuaRig::with(
        files(&format!("Lake = probe('Lake', nil, {{ layers = {{ 'hud' }} }}) {main}")),
        scripts,
        set_up,
    )
    .unwrap()
}

#[test]
fn either_loads_the_other_with_arguments() {
    let mut rig = mixed("M.registerScene(1, 'Cave', {})");
    rig.load(
        Target::from("Lake")
            .with_args(Args::from_iter([("door", Args::from(2)), ("by", "boat".into())])),
    );
    assert_eq!(
        (rig.names().as_str(), rig.inside("Lake", "return this.args.door, this.args.by").as_str()),
        ("Lake hud", "2 boat")
    );
    assert_eq!(
        rig.eval("M.sceneCount, M.getSceneId('hud'), M.getScenePtr('hud'), M.loadScene('hud', {})"),
        "5 1000000 nil false"
    );
    assert_eq!(
        rig.eval("M.preloadScene('room', 7), M.cancelPreload('room'), M.loadScene('room', 7)"),
        "true true true"
    );
    rig.finish_load();
    assert_eq!(rig.scenes().visit(ROOM, |room: &mut Room| room.0), Some(7));
    assert_has(&rig.failure("M.loadScene('room', {})"), "expected integer, got table");
    rig.load("hall");
    assert_eq!(rig.names(), "hall Lake hud");
}

#[test]
fn scripts_get_the_games_functions_and_actions() {
    let mut rig = mixed("M.loadScene('Lake')").started();
    rig.press(Key::X);
    assert_eq!(
        rig.inside("Lake", "return VERSION, Input.pressed('fire'), addScore(5)"),
        "3 true Lake 5"
    );
    assert_has(&rig.failure("addScore(-1)"), "out of range");
    assert_eq!(rig.service::<Score>().0, 5);
}

#[test]
fn the_last_hooks_run_and_lua_is_freed_with_the_game() {
    let rig = mixed(
        "function Lake:onExit() print(M.sceneCount) Task.spawn(print) end M.loadScene('Lake')",
    )
    .started();
    let LuaRig { game, printed, .. } = rig;
    drop(game);
    assert_eq!((printed.take(), std::rc::Rc::strong_count(&printed)), (vec!["4".to_owned()], 1));
}

#[test]
fn a_check_compiles_everything_and_rehearses_what_needs_no_arguments() {
    let main = "
        M.registerScene(1, 'Good', { assets = { 'a.png' }, init = function(_, args) print(args.door) end })
        M.registerScene(2, 'Default', { assets = function(name) return { name or 'lost.png' } end })
        M.registerScene(3, 'Room', { assets = function(args) return { args.name } end })
        M.registerScene(4, 'Broken', { assets = function() return { nil .. '.png' } end })
        M.loadScene('Room', { name = 'b.png' }) Engine.quit(twice(2))";
    let scripts = Scripts::new().function("twice", |_, number: u8| Ok(2 * number));
    let game = Game::new(
        Memory::new()
            .with("main.lua", format!("local M = SceneManager {main}"))
            .with("a.png", png(1, 1, |_, _| [0; 4]))
            .with("unused.lua", "\nif"),
    );
    let check = scripts.check(game, Budget::default()).unwrap();
    let errors = Vec::from_iter(
        check.errors.iter().map(|error| error.message().split(": ").next().unwrap()),
    );
    assert_eq!(
        (errors, check.errors[0].file()),
        (vec!["unused.lua:2", "main.lua:5"], "unused.lua")
    );
    let reports =
        Vec::from_iter(check.reports.iter().map(|report| (report.name.as_str(), report.passed())));
    assert_eq!((reports, check.passed()), (vec![("Default", false), ("Good", true)], false));
    assert_eq!(check.skipped, ["Room"]);
}

#[test]
fn a_rehearsal_of_the_game_runs_init_and_reports_its_error() {
    let main = "SceneManager.registerScene(1, 'A', { init = function() error('bad') end })";
    let game =
        Game::new(Memory::new().with("main.lua", main)).scripts(Scripts::new().headless(true));
    assert_has(&Rehearsal::of_game(game).unwrap().scene("A").to_string(), "main.lua:1: bad");
}

#[test]
#[should_panic = "the game's own bug"]
fn a_script_cannot_catch_a_panic() {
    let scripts = Scripts::new()
        .function("bug", |_, ()| -> Result<(), BoxError> { panic!("the game's own bug") });
    let _ =
        LuaRig::with(files("pcall(pcall, xpcall, coroutine.wrap(bug), print)"), scripts, |game| {
            game
        });
}
