use std::time::Duration;

use greenroom::loader::{Memory, Priority};

use super::*;

#[test]
fn textures_that_upload_behind_the_frames_have_every_row_and_none_of_each_others() {
    let shade = |index: u32, y: u32| [(index * 40) as u8, (y / 8) as u8, 77];
    let files = Memory::new();
    for index in 0..6 {
        let pixel = |_, y| [shade(index, y)[0], shade(index, y)[1], 77, 255];
        files.insert(format!("{index}.png"), png(1024 - index * 70, 720, pixel));
    }
    let tight = Duration::from_micros(100);
    let mut game = start(files, |game| game.upload_budget(tight, tight));
    let target = GPU.offscreen_target(uvec2(320, 180), wgpu::TextureFormat::Rgba8UnormSrgb);
    let batch = game.loader().batch(Priority::Background);
    let handles = [0, 1, 2, 3, 4, 5].map(|index| batch.load::<Texture>(format!("{index}.png")));
    for frame in 0.. {
        game.settle();
        game.update(Duration::ZERO).unwrap();
        // Either ends a frame.
        if frame % 2 == 0 {
            game.render_to(&target)
        } else {
            game.rest(Duration::ZERO)
        }
        GPU.wait_until_idle();
        assert!(frame < 2000, "{:?}", batch.progress());
        if batch.progress().is_done() {
            break;
        }
    }
    for (index, handle) in (0..).zip(handles) {
        let texture = handle.wait().unwrap();
        let shot = Shot::drawn(&mut game, move |canvas| {
            _ = canvas.sprite(&texture, Rect::new(0.0, 0.0, 320.0, 180.0))
        });
        for y in 0..180 {
            [0, 319].into_iter().for_each(|x| assert_near(shot.at(x, y), shade(index, 4 * y), 1));
        }
    }
}
