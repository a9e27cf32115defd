//! `lua/greenroom.lua` has to name what the binding has, no more and no less.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

const DEFINITIONS: &str = include_str!("../../../lua/greenroom.lua");
const NAMESPACES: [&str; 8] =
    ["Assets", "Audio", "Engine", "Input", "Regions", "SceneManager", "Task", "Tween"];

/// For each type, a chunk that fails with a list of its names. `it` has a key that none has.
const LISTED_BY_ERROR: &[(&str, &str)] = &[
    ("Anchor", "canvas:text('', 0, 0, { anchor = '?' })"),
    ("Asset", "return a.map.nonsense"),
    ("AssetEntry", "Assets.load(it)"),
    ("AssetType", "Assets.load({ type = '?' })"),
    ("CameraOptions", "canvas:setCamera({ 0, 0 }, { 0, 0 }, it)"),
    ("Canvas", "return canvas.nonsense"),
    ("ChangeOptions", "M.pushScene('A', nil, it)"),
    ("ChildOptions", "M.addChildScene('A', nil, it)"),
    ("Easing", "Tween.to({}, 0, {}, { easing = '?' })"),
    ("Effect", "M.popScene({ transition = '?' })"),
    ("Exit", "M.addExit(it)"),
    ("GridOptions", "Regions.grid(it)"),
    ("HoldOptions", "M.holdLoading(it)"),
    ("LightOptions", "canvas:setLight(it)"),
    ("LoadOptions", "M.loadScene('A', nil, it)"),
    ("ModelOptions", "canvas:model(a.model, 0, 0, 0, it)"),
    ("Plane", "Regions.grid({ plane = '?' })"),
    ("PlayOptions", "Audio.play(a.hum, it)"),
    ("PreloadOptions", "M.preloadScene('A', nil, it)"),
    ("RegionOptions", "Regions.new(it)"),
    ("RegionSet", "return Regions.new({ radius = 1, assets = print }).nonsense"),
    ("Request", "return Assets.load('a.png').nonsense"),
    ("SceneOptions", "M.registerScene(5, 'B', {}, it)"),
    ("ShapeOptions", "canvas:rect(0, 0, 0, 0, nil, it)"),
    ("SpriteOptions", "canvas:sprite(a.map, 0, 0, it)"),
    ("TextOptions", "canvas:text('', 0, 0, it)"),
    ("Transition", "M.popScene({ transition = it })"),
    ("TweenOptions", "Tween.to({}, 0, {}, it)"),
    ("Voice", "return Audio.play(a.hum).nonsense"),
    ("Work", "return Task.spawn(function() end).nonsense"),
];
/// For each type, an expression whose keys are its names.
const LISTED_BY_KEYS: [(&str, &str); 4] = [
    ("LoadReport", "report"),
    ("LoadStatus", "status"),
    ("Region", "rooms:get(1)"),
    ("RegionEvent", "failedRegion()"),
];

type Names = BTreeMap<String, BTreeSet<String>>;

/// Each class's fields and functions, and each alias's strings.
fn declared() -> Names {
    let (mut names, mut current) = (Names::new(), "");
    for line in DEFINITIONS.lines() {
        let words = Vec::from_iter(line.split([' ', '(', '.', ':', '?']));
        let mut add = |owner: &str, name: &str| {
            _ = names.entry(owner.into()).or_default().insert(name.into())
        };
        match words[..] {
            ["---@class", name, ..] => current = name,
            ["---@field", name, ..] => add(current, name),
            ["function", owner, name, ..] => add(owner, name),
            ["---@alias", name, ..] | ["---|", name] => {
                current = if words[0] == "---|" { current } else { name };
                line.split('"').skip(1).step_by(2).for_each(|choice| add(current, choice));
            }
            _ => {}
        }
    }
    names
}

fn keys(rig: &mut LuaRig, table: &str) -> BTreeSet<String> {
    let chunk = format!(
        "local keys = {{}} for key in pairs({table}) do keys[#keys + 1] = key end return table.unpack(keys)"
    );
    rig.inside("game", &chunk).split(' ').map(String::from).collect()
}

#[test]
fn the_definitions_agree_with_the_binding() {
    let main = "
        local A = probe('A', { map = 'a.png', hum = 'hum.wav', model = 'lost.glb' })
        function A:init()
            rooms = Regions.new({ radius = 5, assets = function(key) return { key == 1 and 'a.png' or 'lost.txt' } end })
            rooms:add(1, { 0, 0 }) rooms:add(2, { 1, 0 }) M.setPlayerPosition(0, 0) Regions.waitFor(5)
        end
        function failedRegion() for _, it in ipairs(rooms:takeEvents()) do if it.error then return it end end end
        function A:onSceneLoaded(it) report, status = it, M.getLoadStatus() end
        function A:onDraw(canvas) message = attempt and failure(attempt, canvas, self.assets, { nonsense = 1 }) end
        M.loadScene('A')";
    let (mut rig, mut bound) = (LuaRig::new(main).started(), Names::new());
    for (name, table) in NAMESPACES.map(|name| (name, name)).into_iter().chain(LISTED_BY_KEYS) {
        bound.insert(name.into(), keys(&mut rig, table));
    }
    for (name, chunk) in LISTED_BY_ERROR {
        rig.inside("game", &format!("function attempt(canvas, a, it) {chunk} end"));
        let message = rig.eval("message");
        let (list, _) =
            message.split_once("known here: ").and_then(|it| it.1.split_once(')')).expect(&message);
        bound.insert((*name).into(), list.split(", ").map(String::from).collect());
    }
    let mut declared = declared();
    declared.remove("Scene");
    assert_eq!(Vec::from_iter(declared.keys()), Vec::from_iter(bound.keys()));
    declared.iter().for_each(|(name, names)| assert_eq!(names, &bound[name], "{name}"));

    let is_namespace = |name: &String| name.len() > 1 && name.starts_with(char::is_uppercase);
    assert_eq!(Vec::from_iter(keys(&mut rig, "_G").into_iter().filter(is_namespace)), NAMESPACES);
}

#[test]
fn the_declared_hooks_are_those_that_a_scene_is_asked_for() {
    let mut rig = LuaRig::new(
        "asked = {}
         M.registerScene(1, 'A', setmetatable({}, { __index = function(_, key) asked[key] = true end }))
         probe('B', { 'lost.txt' }) M.setLoadingScene('A') M.loadScene('A')",
    )
    .started();
    for change in
        ["M.setPaused('A', true)", "M.setPaused('A', false)", "M.loadScene('B')", "M.popScene()"]
    {
        rig.eval(change);
        rig.finish_load();
    }
    assert_eq!(keys(&mut rig, "asked"), declared()["Scene"]);
}

#[test]
fn the_manuals_first_game_shows_its_screen_and_its_cave() {
    let manual = include_str!("../../../docs/lua.md");
    let main = manual.split("```lua").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let mut rig = LuaRig::of(files(main).with("cave.png", png(2, 2, |_, _| [0; 4])));
    rig.run(0.5);
    assert!(rig.scenes().is_live("Loading"));
    rig.finish_load();
    assert_eq!((rig.names().as_str(), take_warnings().as_str()), ("Cave", ""));
}
