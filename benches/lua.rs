//! What a Lua scene costs the main thread in a frame, beside the same scene in Rust.
//!
//!     cargo bench --features lua --bench lua
//!
//! A frame is an update and the recording of its drawing, on a device that draws nothing.

use std::io::Cursor;
use std::time::{Duration, Instant};

use greenroom::glam::{uvec2, vec2};
use greenroom::loader::Memory;
use greenroom::lua::Scripts;
use greenroom::{
    Asset, AudioOutput, BoxError, Canvas, Game, Gpu, Rect, Runtime, Scene, Texture, wgpu,
};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const SPRITES: usize = 5000;
const TIME_PER_CASE: Duration = Duration::from_secs(2);

/// Each has a name, and what `onUpdate` and `onDraw` do for each of the things.
const CASES: [(&str, &str, &str); 8] = [
    ("sprites", "", "canvas:sprite(pictures[1], it.x, it.y)"),
    ("  moving", "it.x = (it.x + it.speed * dt) % 960", "canvas:sprite(pictures[1], it.x, it.y)"),
    ("  of 4 textures in turn", "", "canvas:sprite(pictures[i % 4 + 1], it.x, it.y)"),
    ("  with 1 option", "", "canvas:sprite(pictures[1], it.x, it.y, { scale = 2 })"),
    (
        "  with 3 options",
        "",
        "canvas:sprite(pictures[1], it.x, it.y, { anchor = 'center', rotation = it.speed, tint = '#ffd98a' })",
    ),
    ("  from a sheet", "", "canvas:sprite(pictures[1], it.x, it.y, { source = { 0, 0, 8, 8 } })"),
    ("  the same, prepared", "", "canvas:sprite(parts[i % 4 + 1], it.x, it.y)"),
    ("rectangles", "", "canvas:rect(it.x, it.y, 8, 8, 0xffd98a)"),
];

struct InRust(Asset<Texture>, usize);

impl Scene for InRust {
    fn draw(&mut self, canvas: &mut Canvas) {
        for index in 0..self.1 {
            let min = vec2((index % 960) as f32, (index % 540) as f32);
            canvas.sprite(&self.0, Rect { min, size: self.0.size() });
        }
    }
}

fn main() -> Result<(), BoxError> {
    println!("{:<26} {:>10} {:>10} {:>10}", "", "median", "p99", "update");
    measure("idle, in Rust", in_rust(0)?)?;
    measure("idle, with empty hooks", in_lua(0, "", "")?)?;
    measure("sprites, in Rust", in_rust(SPRITES)?)?;
    CASES
        .into_iter()
        .try_for_each(|(name, update, draw)| measure(name, in_lua(SPRITES, update, draw)?))
}

fn pictures() -> Result<Memory, BoxError> {
    let mut png = Cursor::new(Vec::new());
    image::RgbaImage::new(16, 16).write_to(&mut png, image::ImageFormat::Png)?;
    Ok((1..=4)
        .fold(Memory::new(), |files, n| files.with(format!("{n}.png"), png.get_ref().clone())))
}

fn in_rust(count: usize) -> Result<Game, BoxError> {
    Ok(Game::new(pictures()?).scene("A", move |need| {
        let picture = need.load("1.png");
        need.build(move |got| Ok(InRust(got.take(picture), count)))
    }))
}

fn in_lua(count: usize, update: &str, draw: &str) -> Result<Game, BoxError> {
    let each = |body: &str| {
        if body.is_empty() {
            String::new()
        } else {
            format!("for i, it in ipairs(things) do {body} end")
        }
    };
    let (update, draw) = (each(update), each(draw));
    let main = format!(
        "local A, things = {{ assets = {{ '1.png', '2.png', '3.png', '4.png' }} }}, {{}}
         for i = 1, {count} do things[i] = {{ x = i % 960, y = i % 540, speed = i % 7 }} end
         function A:init()
             self.parts = {{}}
             for i = 1, 4 do self.parts[i] = Assets.sprite(self.assets[1], {{ source = {{ i, 0, 8, 8 }} }}) end
         end
         function A:onUpdate(dt) {update} end
         function A:onDraw(canvas) local pictures, parts = self.assets, self.parts {draw} end
         SceneManager.registerScene(1, 'A', A)"
    );
    Ok(Game::new(pictures()?.with("main.lua", main)).scripts(Scripts::new().headless(true)))
}

fn measure(name: &str, game: Game) -> Result<(), BoxError> {
    let gpu = Gpu::without_pixels();
    let target = gpu.offscreen_target(uvec2(960, 540), FORMAT);
    let mut game = Runtime::new(game.audio_output(AudioOutput::Silent), gpu.clone(), FORMAT)?;
    let step = game.step_length();
    game.scenes().load("A");
    while game.scenes().is_loading() {
        game.loader().settle();
        game.update(step)?;
    }
    let (start, mut frames, mut updates) = (Instant::now(), Vec::new(), Vec::new());
    while start.elapsed() < TIME_PER_CASE {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let began = Instant::now();
        game.update(step)?;
        updates.push(began.elapsed());
        game.render(&mut encoder, &target);
        frames.push(began.elapsed());
        gpu.queue().submit([encoder.finish()]);
    }
    frames.sort();
    updates.sort();
    let [median, p99] = [50, 99].map(|percent| frames[frames.len() * percent / 100]);
    println!("{name:<26} {median:>10.1?} {p99:>10.1?} {:>10.1?}", updates[updates.len() / 2]);
    Ok(())
}
