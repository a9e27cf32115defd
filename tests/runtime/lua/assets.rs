//! Listing assets, and their ownership.

use super::*;

fn showing(assets: &str) -> LuaRig {
    let files =
        files(&format!("probe('A', {assets}) probe('B') collectgarbage('stop') M.loadScene('A')"))
            .with("notes.txt", "Keep out")
            .with("mono.ttf", epaint_default_fonts::HACK_REGULAR.to_vec())
            .with("level.toml", r#"assets = ["*.png", { path = "hum.wav", type = "music" }]"#);
    let (gltf, buffer) = square(serde_json::json!({}), None);
    LuaRig::of(files.with("square.gltf", gltf).with("square.bin", buffer)).started()
}

#[test]
fn the_extension_or_the_entry_gives_the_type() {
    let mut rig = showing(
        "{ 'a.png', 'hum.wav', 'square.gltf', 'mono.ttf', 'notes.txt', 'level.toml',
           { path = 'hum.wav', type = 'music' }, { path = 'b.png', type = 'image', srgb = false, mips = false },
           { path = 'square.gltf', type = 'mesh' }, { path = 'level.toml', type = 'bytes' } }",
    );
    let types = "local t = {} for i, it in ipairs(this.assets) do t[i] = it.type end return table.unpack(t)";
    assert_eq!(
        rig.inside("A", types),
        "texture sound model font bytes manifest music image mesh bytes"
    );
    let fields = "local a = this.assets return a[1].width, a[1].height, a[1], a[2].duration, a[5].text, a[8].width";
    assert_eq!(rig.inside("A", fields), "4 2 a.png 0.5 Keep out 4");
}

#[test]
fn lists_globs_and_manifests_give_their_members() {
    let mut rig = showing(
        "{ list = { 'c.png', { path = 'a.png' } }, glob = '*.png', level = 'level.toml', path = 'b.png',
           none = { path = '*.jpg', allow_empty = true } }",
    );
    let read =
        "local a = this.assets return a.list[1], a.list[2], a.path, #a.none, table.unpack(a.glob)";
    assert_eq!(rig.inside("A", read), "c.png a.png b.png 0 a.png b.png c.png");
    let read = "level = this.assets.level
        return level:get('hum.wav').type, #level:all('texture'), level:get('a.png') == level:all('texture')[1]";
    assert_eq!(rig.inside("A", read), "music 3 true");
    assert_has(
        &rig.failure("level:get('d.png')"),
        "level.toml does not list d.png; did you mean a.png?",
    );
    assert_has(&rig.failure("level.get('a.png')"), "write a colon");
}

#[test]
fn a_function_lists_by_the_arguments_and_may_do_nothing_else() {
    let mut rig = LuaRig::new(
        "local A = probe('A') A.folder = './'
         function A:assets(args) print(M.sceneCount, failure(M.loadScene, 'A')) return { map = self.folder .. args } end
         M.loadScene('A', 'b.png')",
    );
    rig.finish_load();
    assert_has(&rig.printed(), "1\tan `assets` function may only list assets");
    assert_eq!(rig.inside("A", "return this.assets.map.path"), "b.png");
}

#[test]
fn assets_go_when_their_scene_exits_whatever_lua_keeps() {
    let mut rig = showing("{ map = 'a.png', level = 'level.toml', glob = '*.wav' }");
    rig.inside(
        "A",
        "kept = this; member = this.assets.level:get('b.png'); request = Assets.load('notes.txt')",
    );
    assert_eq!(rig.claimed(), 8);
    rig.load("B");
    assert_eq!(rig.claimed(), 0);
    assert_eq!(
        rig.failure("return kept.assets.map.width"),
        "a.png was freed when scene `A` exited"
    );
    assert_has(&rig.failure("return member.width"), "b.png was freed");
    assert_has(&rig.failure("Audio.play(kept.assets.glob[1])"), "hum.wav was freed");
    assert_has(&rig.failure("return request.done"), "its scene has exited");
}

#[test]
fn an_asset_can_be_asked_for_during_play_and_released() {
    let mut rig = showing("nil");
    rig.disk.close("a.png");
    rig.inside("A", "Task.spawn(function() request = Assets.load('a.png') Task.waitFor(request) print(request.asset.width) end)");
    rig.run(0.5);
    assert_eq!(rig.eval("request.done, request.asset"), "false nil");
    rig.disk.open("a.png");
    assert_eq!((rig.claimed(), rig.printed().as_str()), (1, "4"));
    rig.inside("A", "Assets.load('a.png'):release(); lost = Assets.load('lost.png'); text = Assets.load('lost.txt')");
    assert_eq!(rig.claimed(), 2);
    assert_has(&rig.eval("lost.asset.placeholder, text.asset, text.error"), "true nil lost.txt: ");
}

#[test]
fn a_load_waits_for_what_init_asks_for() {
    let mut rig =
        LuaRig::new("probe('A').init = function(self) self.late = Assets.load('a.png') end");
    rig.disk.close("a.png");
    rig.scenes().load("A");
    rig.run(1.0);
    assert_eq!(rig.eval("M.getLoadStatus().phase"), "settling");
    rig.disk.open("a.png");
    rig.finish_load();
    assert_eq!(rig.inside("A", "return this.late.done"), "true");
}

#[test]
fn a_grid_streams_around_the_player() {
    let mut rig = showing("nil");
    rig.inside(
        "A",
        "tiles = Regions.grid({ cellSize = { 10, 10 }, radius = 4, lookAhead = 0, first = { 0, 0 }, last = { 2, 0 },
             assets = function(cell) return { map = ({ 'a', 'b', 'c' })[cell.x + 1] .. '.png' } end })
         M.setPlayerPosition(5, 5)",
    );
    assert_eq!(rig.claimed(), 1);
    rig.inside("A", "first = tiles:ready()[1]");
    assert_eq!(
        rig.eval(
            "first.key.x, first.assets.map, tiles:state({ 1, 0 }), tiles:takeEvents()[1].kind"
        ),
        "0 a.png outOfRange ready"
    );
    rig.disk.close("c.png");
    assert_eq!(
        rig.inside(
            "A",
            "M.setPlayerPosition(25, 5) Regions.waitFor(1) return M.loading, Regions.areReady(1)"
        ),
        "true false"
    );
    rig.disk.open("c.png");
    rig.finish_load();
    assert_eq!(
        rig.eval("tiles:get({ x = 2, y = 0 }).assets.map, tiles:takeEvents()[1].kind"),
        "c.png left"
    );
    assert_eq!(
        rig.failure("return first.assets.map.width"),
        "a.png was freed when its region was let go"
    );
    rig.load("B");
    assert_eq!(rig.claimed(), 0);
    assert_has(&rig.failure("tiles:ready()"), "freed when their scene exited");
}

#[test]
fn regions_can_be_added_and_fail() {
    let mut rig = showing("nil");
    rig.inside(
        "A",
        "rooms = Regions.new({ radius = 5, assets = function(name) return { { path = name .. '.png', required = true } } end })
         rooms:add('a', { 0, 0 }) rooms:add('lost', { -9, -9, -9 }, { 9, 9, 9 }) rooms:add('b', { 50, 0 })
         M.setPlayerPosition(0, 0, 1)",
    );
    rig.run(0.2);
    assert_eq!(rig.eval("rooms:state('a'), rooms:state('lost'), rooms:get('b'), rooms:remove('a'), #rooms:ready()"), "ready failed nil true 0");
    assert_has(&rig.eval("rooms:takeEvents()[1].error"), "lost.png");
    assert_eq!(rig.failure("rooms:add('b', { 0, 0 })"), "there is a region \"b\" already");
}
