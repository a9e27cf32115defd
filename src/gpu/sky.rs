use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};
use greenroom_loader::{
    BoxError, Cost, FileInfo, Image, ImageOptions, Load, LoadContext, Services,
};

use super::Texture;
use super::texture::takes_blocks;

/// The widest panorama that is made of a cube.
const WIDEST: u32 = 8192;

/// What surrounds a 3D scene: a panorama of 360 by 180 degrees, or a DDS or KTX2 cube.
#[derive(Debug)]
pub struct Sky(Texture);

impl Sky {
    /// It as a flat panorama, with -z in the middle.
    pub fn texture(&self) -> &Texture {
        &self.0
    }
}

impl Load for Sky {
    type Options = ();
    const COST_NEEDS_HEAD: bool = true;

    async fn load(cx: &LoadContext, _: &()) -> Result<Self, BoxError> {
        cx.expect_upload();
        let options = ImageOptions::new().as_baked(takes_blocks(cx.service()?));
        let mut image = Image::load(cx, &options).await?;
        if image.is_cube() {
            image = cx.transform_image(image, |cube, _| unwrap_cube(&cube)).await?;
        }
        Texture::upload_at_quality(cx, image).await.map(Self)
    }

    fn cost(file: &FileInfo, _: &()) -> Cost {
        Texture::cost(file, &ImageOptions::new())
    }

    fn size(&self) -> u64 {
        Load::size(&self.0)
    }

    fn placeholder(services: &Services) -> Option<Self> {
        Texture::placeholder(services).map(Self)
    }

    fn adopt(&self, newer: &mut Self) -> bool {
        self.0.adopt(&mut newer.0)
    }

    fn share(&self) -> Option<Self> {
        self.0.share().map(Self)
    }
}

fn unwrap_cube(cube: &Image) -> Result<Image, BoxError> {
    let faces: Vec<_> = cube.levels().filter(|level| level.level == 0).take(6).collect();
    let (side, pixel_bytes) = (cube.width(), cube.format().row_bytes(1));
    let width = (4 * side).min(WIDEST);
    let turn = |index: u32, count: u32, whole: f32| {
        Vec2::from_angle((index as f32 + 0.5) / count as f32 * whole)
    };
    let columns: Vec<_> = (0..width).map(|x| turn(x, width, TAU)).collect();
    let mut bytes = Vec::with_capacity(cube.format().row_bytes(width) * width as usize / 2);
    for down in (0..width / 2).map(|y| turn(y, width / 2, PI)) {
        for around in &columns {
            // Cubes are left-handed, so the face that is ahead is +z.
            let (face, point) = hit(vec3(-around.y * down.y, down.x, -around.x * down.y));
            let [x, y] = ((point + 1.0) / 2.0 * side as f32)
                .to_array()
                .map(|at| (at as usize).min(side as usize - 1));
            bytes.extend(
                &faces[face].pixels[(y * side as usize + x) * pixel_bytes..][..pixel_bytes],
            );
        }
    }
    Image::from_bytes(
        width,
        width / 2,
        cube.format(),
        bytes,
        ImageOptions::new().srgb(cube.is_srgb()),
    )
}

/// The face that `ray` points at, and where on it, from -1 to 1.
fn hit(ray: Vec3) -> (usize, Vec2) {
    let axis = ray.abs().max_position();
    let sign = ray[axis].signum();
    let point = match axis {
        0 => vec2(-sign * ray.z, -ray.y),
        1 => vec2(ray.x, sign * ray.z),
        _ => vec2(sign * ray.x, -ray.y),
    };
    (2 * axis + usize::from(sign < 0.0), point / ray[axis].abs())
}
