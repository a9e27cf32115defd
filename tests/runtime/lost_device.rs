//! A device that is destroyed at the worst moment. `faults` has a driver that resets.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use futures::executor::block_on;
use greenroom::loader::Memory;
use serde_json::json;

use crate::support::*;

/// Destroys the device when it has counted down to zero, and writes down what the game hears.
#[derive(Clone)]
struct Countdown(Shared<(u32, Vec<&'static str>)>);

impl Countdown {
    fn tick(&self, gpu: &Gpu) {
        let left = &mut self.0.borrow_mut().0;
        if *left == 1 {
            gpu.device().destroy();
        }
        *left = left.saturating_sub(1);
    }
}

struct Level {
    model: Asset<Model>,
    picture: Asset<Texture>,
    countdown: Countdown,
}

impl Scene for Level {
    fn update(&mut self, cx: &mut Context<Self>) {
        self.countdown.tick(cx.gpu());
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        let left = self.countdown.0.borrow().0;
        canvas.sprite(&self.picture, Rect::of_size(canvas.size()));
        canvas.model(&self.model, Mat4::IDENTITY);
        canvas.custom(|pass| self.countdown.tick(pass.gpu));
        canvas.model(&self.model, Mat4::IDENTITY);
        canvas.text("A new glyph", Vec2::ZERO, TextStyle::new(10.0 + left as f32));
    }

    fn event(&mut self, _: &mut Context<Self>, event: &Event) {
        if *event == Event::DeviceLost {
            self.countdown.0.borrow_mut().1.push("lost");
        }
    }

    fn exit(&mut self, _: &mut Context<Self>) {
        self.countdown.0.borrow_mut().1.push("exit");
    }
}

fn game(countdown: Countdown) -> Game {
    let (gltf, buffer) = square(json!({}), None);
    let picture = png(600, 600, |_, _| [9; 4]);
    let files = Memory::new().with("a.gltf", gltf).with("square.bin", buffer);
    let files = files.with("first.png", picture.clone()).with("second.png", picture);
    let tight = std::time::Duration::from_micros(100);
    ["first", "second"].into_iter().fold(
        Game::new(files).upload_budget(tight, tight),
        |game, name| {
            let countdown = countdown.clone();
            game.scene(name, move |need| {
                let (model, picture) = (need.load("a.gltf"), need.load(format!("{name}.png")));
                let countdown = countdown.clone();
                need.build(|got| {
                    Ok(Level { model: got.take(model), picture: got.take(picture), countdown })
                })
            })
        },
    )
}

#[test]
fn a_loss_at_any_point_of_a_load_is_an_error_that_the_scenes_hear_of_first() {
    for ticks in 1..=20 {
        let countdown = Countdown(Shared::default());
        let mut game = Harness::new(game(countdown.clone())).unwrap();
        game.load("first");
        game.scenes().with(Transition::cross_fade()).load("second");
        countdown.0.borrow_mut().0 = ticks;
        let error = (0..100).find_map(|_| {
            countdown.tick(game.gpu());
            game.try_step().err()
        });
        assert!(matches!(error, Some(Error::Gpu(GpuError::Lost(_)))), "{ticks}: {error:?}");
        assert!(matches!(game.try_step(), Err(Error::Gpu(GpuError::Lost(_)))));
        assert!(matches!(game.screenshot(), Err(GpuError::Lost(_))));
        drop(game);
        let heard = &countdown.0.borrow().1;
        assert!(
            heard.ends_with(&["lost", "exit"])
                && heard.iter().filter(|it| **it == "lost").count() == 1,
            "{heard:?}"
        );
    }
}

#[test]
fn a_loss_between_update_and_render_draws_nothing() {
    let mut game = Harness::new(game(Countdown(Shared::default()))).unwrap();
    game.load("first");
    let target = game.gpu().offscreen_target(UVec2::ONE, wgpu::TextureFormat::Rgba8UnormSrgb);
    game.gpu().device().destroy();
    game.render_to(&target);
    assert!(matches!(game.try_step(), Err(Error::Gpu(GpuError::Lost(_)))));
}

#[test]
fn a_game_cannot_start_on_a_lost_device() {
    let (device, queue) = wgpu::Device::noop(&Default::default());
    device.destroy();
    let result = Harness::on(Game::new(Memory::new()), Gpu::new(device, queue), 8, 8);
    assert!(matches!(result, Err(Error::Gpu(GpuError::Lost(_)))));
}

#[test]
fn a_host_keeps_its_own_lost_callback_whenever_it_sets_it() {
    for is_set_first in [true, false] {
        let (device, queue) = wgpu::Device::noop(&Default::default());
        let calls = Arc::new(AtomicU32::new(0));
        let set_callback = || {
            let calls = calls.clone();
            device.set_device_lost_callback(move |_, _| _ = calls.fetch_add(1, Relaxed));
        };
        is_set_first.then(set_callback);
        let mut game =
            Harness::on(Game::new(Memory::new()), Gpu::new(device.clone(), queue), 8, 8).unwrap();
        (!is_set_first).then(set_callback);
        game.step();
        device.destroy();
        assert!(matches!(game.try_step(), Err(Error::Gpu(GpuError::Lost(_)))));
        // wgpu tells of a `destroy` at the next poll, and of a real loss at once.
        device.poll(wgpu::PollType::Poll).unwrap();
        assert_eq!(calls.load(Relaxed), 1);
    }
}

#[test]
fn an_asset_of_the_games_own_fails_where_its_buffer_does_not_fit() {
    #[derive(Debug)]
    struct Terrain;
    impl Load for Terrain {
        type Options = ();

        async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
            let (size, usage) = (1 << 60, wgpu::BufferUsages::VERTEX);
            let huge =
                wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
            cx.service::<Gpu>()?.create(cx, move |device| device.create_buffer(&huge)).await?;
            Ok(Self)
        }
    }
    let required_limits = wgpu::Limits { max_buffer_size: 1 << 60, ..Default::default() };
    let mut wanted = wgpu::InstanceDescriptor::new_without_display_handle();
    // One of the default flags caps buffers at 4 GiB.
    (wanted.backends, wanted.flags) = (wgpu::Backends::NOOP, wgpu::InstanceFlags::empty());
    wanted.backend_options.noop.enable = true;
    wanted.backend_options.noop.limits = Some(required_limits.clone());
    let adapter = block_on(wgpu::Instance::new(wanted).request_adapter(&Default::default()));
    let wanted = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = block_on(adapter.unwrap().request_device(&wanted)).unwrap();
    let mut game = Harness::on(Game::new(AnyFile), Gpu::new(device, queue), 8, 8).unwrap();
    let handle = game.loader().load::<Terrain>("hills");
    game.step();
    let error = handle.wait().unwrap_err().to_string();
    assert!(error.starts_with("hills: out of video memory"), "{error}");
    game.step();
}

#[test]
fn an_upload_that_waits_for_room_fails_when_the_device_is_lost() {
    let gpu = Gpu::without_pixels();
    let files = Memory::new().with("big.png", png(2048, 1024, |_, _| [9; 4]));
    let loader = gpu.serve(loader::Loader::builder(files)).build();
    let handle = loader.load::<Texture>("big.png");
    let pump =
        || (loader.settle(), loader.pump(std::time::Duration::from_micros(100)), loader.settle());
    pump();
    gpu.device().destroy();
    (0..20).for_each(|_| _ = pump());
    assert!(
        matches!(handle.get(), LoadState::Failed(error) if error.to_string().contains("was lost")),
        "{:?}",
        handle.get()
    );
}
