//! The canvas. What Lua draws is held against the same calls in Rust.

use super::*;

const ASSETS: &str = "{ map = 'a.png', font = 'mono.ttf', model = 'square.gltf', sky = { path = 'sky.png', type = 'sky' } }";

fn drawing(body: &str, gpu: Gpu) -> LuaRig {
    let (gltf, buffer) = square(serde_json::json!({}), None);
    let main = format!(
        "probe('A', {ASSETS}).onDraw = function(self, canvas) local a = self.assets {body} end M.loadScene('A')"
    );
    let files = files(&main).with("square.gltf", gltf).with("square.bin", buffer);
    let files = files.with("mono.ttf", epaint_default_fonts::HACK_REGULAR.to_vec());
    let files = files.with("sky.png", png(16, 8, |x, y| [16 * x as u8, 32 * y as u8, 90, 255]));
    let mut rig = LuaRig::on(gpu, files, Scripts::new().headless(true), |game| game).unwrap();
    rig.finish_load();
    rig
}

#[track_caller]
fn assert_same(mut rig: LuaRig, draw: impl FnMut(&mut Canvas) + 'static) {
    let from_lua = rig.screenshot().unwrap();
    rig.load(painter(draw));
    let from_rust = rig.screenshot().unwrap();
    let colors = std::collections::HashSet::<_>::from_iter(from_rust.pixels().chunks(4));
    assert!(colors.len() > 20 && from_lua.pixels() == from_rust.pixels());
}

#[test]
fn shapes_sprites_and_text_are_drawn_as_in_rust() {
    let mut rig = drawing(
        "canvas:fill('#102030')
         canvas:rect(2, 2, 40, 20, 0xff8000, { rounded = 6, gradient = { 0, 1, 0 }, rotation = 0.1 })
         canvas:circle(60, 14, 10, '#ffffff80', { outline = 3, soft = 2 })
         canvas:line(80, 4, 120, 24, { r = 1, g = 0, b = 1 }, 3)
         canvas:sprite(a.map, 130, 4)
         canvas:sprite(a.map, 160, 20, { width = 20, scale = 2, anchor = 'center', mirrored = true, pixelated = true })
         local part = Assets.sprite(a.map, { source = { 1, 0, 2, 2 }, height = 16, tint = '#80ffff', rotation = 2 })
         canvas:sprite(part, 4, 30, { rotation = 0.5 })
         canvas:text('Cave', 30, 30)
         canvas:text('two lines', 140, 60, { size = 12, color = '#ffff00', anchor = 'right', font = a.font, wrap = 40 })
         canvas:fit(100, 50) canvas:setArea({ x = 0, y = 35, width = 30, height = 10 })
         canvas:centerOn(40, 25) canvas:setOpacity(0.5) canvas:rect(0, 0, 90, 90)",
        Gpu::headless().unwrap(),
    );
    let map = fetch::<Texture>(&mut rig, "a.png", Default::default());
    let font = fetch::<Font>(&mut rig, "mono.ttf", ());
    assert_same(rig, move |canvas| {
        canvas.fill(Color::hex(0x102030));
        let orange = canvas.rect(Rect::new(2.0, 2.0, 40.0, 20.0), Color::hex(0xff8000));
        orange.rounded(6.0).gradient(Color::hex(0x00ff00)).rotated(0.1);
        canvas
            .circle(vec2(60.0, 14.0), 10.0, Color::WHITE.alpha(128.0 / 255.0))
            .outline(3.0)
            .soft(2.0);
        canvas.line(vec2(80.0, 4.0), vec2(120.0, 24.0), 3.0, Color::hex(0xff00ff));
        canvas.sprite(&map, Rect::new(130.0, 4.0, 4.0, 2.0));
        canvas.sprite(&map, Rect::new(140.0, 10.0, 40.0, 20.0)).mirrored(true).pixelated();
        let part = canvas.sprite(&map, Rect::new(4.0, 30.0, 16.0, 16.0));
        part.source(Rect::new(1.0, 0.0, 2.0, 2.0)).tint(Color::hex(0x80ffff)).rotated(0.5);
        canvas.text("Cave", vec2(30.0, 30.0), TextStyle::new(24.0));
        let style = TextStyle::new(12.0).color(Color::hex(0xffff00)).anchor(Anchor::Right);
        canvas.text("two lines", vec2(140.0, 60.0), style.font(&font).wrap(40.0));
        canvas.fit(vec2(100.0, 50.0));
        canvas.set_area(Rect::new(0.0, 35.0, 30.0, 10.0));
        canvas.center_on(vec2(40.0, 25.0));
        canvas.set_opacity(0.5);
        canvas.rect(Rect::new(0.0, 0.0, 90.0, 90.0), Color::WHITE);
    });
}

#[test]
fn models_are_drawn_as_in_rust() {
    let mut rig = drawing(
        "canvas:setCamera({ 1, 1, 6 }, { 0, 0, 0 }, { fieldOfView = 1, near = 1 })
         canvas:setLight({ toSun = { 0, 0, 1 }, sun = 0xffff00, above = 0x202020, below = 0x000080, fog = 0x008000, fogDistance = 30 })
         canvas:sky(a.sky)
         canvas:model(a.model, 1, 0, -1, { scale = 2, yaw = 0.3, pitch = 0.2, roll = 0.1, tint = '#ff8080' })",
        Gpu::headless().unwrap(),
    );
    let (model, sky) =
        (fetch::<Model>(&mut rig, "square.gltf", ()), fetch::<Sky>(&mut rig, "sky.png", ()));
    assert_same(rig, move |canvas| {
        canvas
            .set_camera(Camera::new(vec3(1.0, 1.0, 6.0), Vec3::ZERO).field_of_view(1.0).near(1.0));
        let light = Light::new().sun(Vec3::Z, Color::hex(0xffff00)).fog(Color::hex(0x008000), 30.0);
        canvas.set_light(light.ambient(Color::hex(0x202020), Color::hex(0x000080)));
        canvas.sky(&sky);
        let turn = Quat::from_euler(EulerRot::YXZ, 0.3, 0.2, 0.1);
        let place =
            Mat4::from_scale_rotation_translation(Vec3::splat(2.0), turn, vec3(1.0, 0.0, -1.0));
        canvas.model(&model, place).tint(Color::hex(0xff8080));
    });
}

#[test]
fn the_canvas_answers_after_the_calls_before() {
    let body = "local whole = canvas.width
        canvas:fit(50, 25) canvas:setCamera({ 0, 0, 5 }, { 0, 0, 0 })
        seen = { whole, canvas.width, canvas.height, select(2, canvas:measure('x', { size = 8 })),
                 canvas.blend <= 1, canvas:project(0, 0, 9) == nil, canvas:project(0, 0, 0) }";
    let mut rig = drawing(body, Gpu::without_pixels());
    assert_eq!(rig.eval("table.unpack(seen)"), "200.0 50.0 25.0 10.0 true true 25.0 12.5");
}

#[test]
fn a_kept_canvas_is_an_error() {
    let mut rig = drawing(
        "later = kept and failure(kept.fill, kept, 0) kept = canvas",
        Gpu::without_pixels(),
    );
    let message = "a canvas can only be used in the `onDraw` that was given it";
    assert_eq!([rig.failure("kept:rect(0, 0, 1, 1)"), rig.eval("later")], [message; 2]);
}

#[test]
fn a_wrong_call_says_what_to_write() {
    for (call, message) in [
        ("canvas:sprite(a.mpa, 0, 0)", "expected one of the scene's assets, or a sprite, got nil"),
        ("canvas:sprite(a.font, 0, 0)", "mono.ttf is of type \"font\", not \"texture\""),
        ("canvas:sprite(a.map, 0)", "bad argument #3 to `Canvas.sprite`: expected number, got nil"),
        ("canvas.rect(0, 0, 1, 1)", "write a colon"),
        (
            "while true do canvas:sky(a.sky) canvas:text('x', 0, 0) end",
            "500 changes between 2D and 3D",
        ),
        ("canvas:spirte()", "did you mean `sprite`?"),
        ("canvas:text('', 0, 0, { colour = 0 })", "did you mean `color`?"),
        ("canvas:text('', 0, 0, { anchor = 'centre' })", "did you mean `center`?"),
        ("canvas:fill({ 255, 128, 0 })", "from 0 to 1"),
        ("canvas:setLight({ fog = 0 })", "the key `fogDistance` is missing"),
    ] {
        let mut rig =
            drawing(&format!("message = failure(function() {call} end)"), Gpu::without_pixels());
        assert_has(&rig.eval("message"), message);
    }
}

#[test]
fn what_a_failing_hook_has_drawn_is_dropped() {
    let body = "for _ = 1, 1000 do canvas:rect(0, 0, 9, 9) end canvas:model(a.model, 0, 0, 0)
        frames = frames and frames - 1 assert(canvas.width > 0 and frames ~= 0)";
    let mut rig = drawing(body, Gpu::headless().unwrap());
    let is_black =
        |rig: &mut LuaRig| rig.screenshot().unwrap().pixels().chunks(4).all(|it| it[..3] == [0; 3]);
    rig.inside("game", "frames = 3");
    assert_eq!([is_black(&mut rig), is_black(&mut rig)], [false, true]);
}
