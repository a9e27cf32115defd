//! An animated glTF character, drawn by the game's own pipeline. It walks round a built-in model, which
//! hides it as it passes behind.

mod pose;
mod skinning;

use greenroom::glam::{Mat4, Vec3, vec3};
use greenroom::loader::Mesh;
use greenroom::{Asset, Camera, Canvas, Color, Context, Game, Model, Need, Recipe, Scene};

use skinning::Skinning;

struct Yard {
    pillar: Asset<Model>,
    walker: Asset<Mesh>,
    skinning: Skinning,
    time: f32,
}

impl Yard {
    fn recipe(need: &mut Need) -> Recipe<Self> {
        // A `Model` is on the GPU at rest. A `Mesh` is in memory, with its skins and animations.
        let (pillar, walker) =
            (need.load("peak/beacon.glb"), need.load("examples/walker.glb").required());
        need.build(|got| {
            let walker = got.take(walker);
            let skinning = Skinning::new(got.gpu(), &walker);
            Ok(Yard { pillar: got.take(pillar), walker, skinning, time: 0.0 })
        })
    }
}

impl Scene for Yard {
    fn update(&mut self, cx: &mut Context<Self>) {
        self.time += cx.dt();
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        canvas.fill(Color::hex(0x15305c));
        canvas.set_camera(Camera::new(vec3(0.0, 3.0, 8.0), vec3(0.0, 1.3, 0.0)));
        canvas.model(&self.pillar, Mat4::IDENTITY);
        let place = Mat4::from_rotation_y(-0.6 * self.time) * Mat4::from_translation(Vec3::X * 2.4);
        let joints = pose::joints(&self.walker, self.time);
        canvas.custom_3d(|custom| self.skinning.draw(custom, place, &joints));
    }
}

fn main() -> Result<(), greenroom::Error> {
    Game::new("assets").scene("yard", Yard::recipe).run("yard")
}
