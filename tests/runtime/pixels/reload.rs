use greenroom::loader::Memory;
use serde_json::json;

use super::*;

struct Level(Asset<Manifest>);

impl Scene for Level {
    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.sprite(&self.0.get::<Texture>("sign.png").unwrap(), Rect::new(0.0, 0.0, 20.0, 20.0));
        canvas.set_camera(Camera::new(Vec3::Z * 5.0, Vec3::ZERO));
        canvas.model(&self.0.get::<Model>("square.gltf").unwrap(), Mat4::IDENTITY);
    }
}

#[test]
fn a_manifest_puts_a_level_on_the_gpu_and_saved_files_show_in_it() {
    let flat = |side, [r, g, b]: [u8; 3]| png(side, side, |_, _| [r, g, b, 255]);
    let unlit = json!({ "extensions": { "KHR_materials_unlit": {} } });
    let (gltf, buffer) = square(unlit, Some("skin.png"));
    let files = Memory::new().with("square.gltf", gltf).with("square.bin", buffer.clone());
    files.insert("level.toml", "assets = ['sign.png', '*.gltf']");
    files.insert("skin.png", flat(2, RED));
    let mut game = start(files.clone(), |game| {
        game.scene("level", |need| {
            let level = need.load("level.toml");
            need.build(|got| Ok(Level(got.take(level))))
        })
    });
    game.load("level");
    let mut save = |path: &str, bytes: Vec<u8>| {
        files.insert(path, bytes);
        game.loader().reload([path]);
        game.run(0.3);
        let shot = Shot::of(&mut game);
        [shot.at(10, 10), shot.at(160, 90)]
    };
    assert_eq!(save("sign.png", flat(4, BLUE)), [BLUE, RED]);
    assert_eq!(save("skin.png", flat(8, GREEN)), [BLUE, GREEN]);
    assert_eq!(save("sign.png", b"\x89PNG".into()), [BLUE, GREEN]);
    assert_eq!(save("square.bin", vec![0; buffer.len()]), [BLUE, BLACK]);
}
