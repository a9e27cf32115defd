//! The 3D level's models. All of them are turned on a lathe.

use glam::{Mat4, Quat, Vec3, vec3};
use serde_json::json;

use crate::File;
use crate::mesh::{Part, Ring, glb};

const HERE: Mat4 = Mat4::IDENTITY;
const STONE: u32 = 0xb9b4c4ff;
const DARK: u32 = 0x241a30ff;

pub fn all() -> Vec<File> {
    vec![
        ("peak/island.glb", glb(&island(), Some("meadow.png"))),
        ("peak/pine.glb", glb(&[pine(), shadow(1.3)], None)),
        ("peak/rock.glb", glb(&[rock(), shadow(0.85)], None)),
        ("peak/beacon.glb", glb(&[beacon(), shadow(1.9)], None)),
        ("peak/flame.glb", glb(&[flame()], None)),
        ("peak/gate.glb", glb(&gate(), None)),
        ("peak/hero.glb", glb(&hero(), None)),
        (
            "peak/spark.glb",
            glb(&[glowing().lathe(4, &gem(0.2, 0.32, 0xffc95eff, 0xfff6dcff), HERE)], None),
        ),
    ]
}

fn matte() -> Part {
    Part::new(json!({ "pbrMetallicRoughness": { "metallicFactor": 0.0 } }))
}

fn glowing() -> Part {
    Part::new(json!({ "extensions": { "KHR_materials_unlit": {} } }))
}

fn veiled() -> Part {
    Part::new(json!({ "alphaMode": "BLEND", "extensions": { "KHR_materials_unlit": {} } }))
}

fn at(x: f32, y: f32, z: f32) -> Mat4 {
    Mat4::from_translation(vec3(x, y, z))
}

fn ball(radius: f32, rgba: u32) -> Vec<Ring> {
    let angles = (0..=6).map(|i| i as f32 / 6.0 * std::f32::consts::PI);
    angles.map(|angle| (radius * angle.sin().max(0.0), -radius * angle.cos(), rgba)).collect()
}

fn gem(radius: f32, height: f32, below: u32, above: u32) -> [Ring; 3] {
    [(0.0, -height, below), (radius, 0.0, below), (0.0, height, above)]
}

fn shadow(radius: f32) -> Part {
    veiled().lathe(
        12,
        &[(radius, 0.02, 0x1c2a4000), (radius * 0.6, 0.02, 0x1c2a4070), (0.0, 0.02, 0x1c2a4080)],
        HERE,
    )
}

fn island() -> [Part; 2] {
    let meadow = Part::new(
        json!({ "pbrMetallicRoughness": { "metallicFactor": 0.0, "baseColorTexture": { "index": 0 } } }),
    );
    let cliff = [
        (0.0, -11.0, 0x9a86b4ff),
        (5.5, -6.0, 0x8a76a0ff),
        (8.6, -2.2, 0x8c7488ff),
        (9.5, -0.5, 0x94786cff),
    ];
    let turf = [
        (9.5, -0.5, 0xb8c8b8ff),
        (9.9, -0.35, 0xd8e0d0ff),
        (9.6, 0.0, 0xffffffff),
        (0.0, 0.0, 0xffffffff),
    ];
    [meadow.lathe(15, &turf, HERE), matte().lathe(15, &cliff, HERE)]
}

fn pine() -> Part {
    let trunk = matte().lathe(5, &[(0.16, 0.0, 0x7a5648ff), (0.12, 0.7, 0x7a5648ff)], HERE);
    [(0.95, 0.5), (0.75, 1.15), (0.52, 1.8)].into_iter().fold(trunk, |tree, (radius, y)| {
        let tier = [(0.0, y, 0x24584eff), (radius, y, 0x2f7a62ff), (0.0, y + 1.2, 0x6cc08cff)];
        tree.lathe(7, &tier, Mat4::from_rotation_y(y))
    })
}

fn rock() -> Part {
    let tilt = Mat4::from_scale_rotation_translation(
        vec3(1.2, 1.0, 0.9),
        Quat::from_rotation_z(0.2),
        Vec3::ZERO,
    );
    matte().lathe(
        5,
        &[(0.42, -0.15, STONE), (0.5, 0.18, STONE), (0.28, 0.48, STONE), (0.0, 0.52, STONE)],
        tilt,
    )
}

fn beacon() -> Part {
    let (white, red, iron) = (0xf6efe4ff, 0xe0605aff, 0x4a4668ff);
    let plinth = [(1.25, 0.0, STONE), (1.2, 0.3, STONE), (0.85, 0.3, STONE)];
    let bowl = [
        (0.55, 2.7, iron),
        (0.95, 3.05, iron),
        (0.95, 3.2, iron),
        (0.8, 3.2, iron),
        (0.0, 3.0, DARK),
    ];
    let tower = matte().lathe(10, &plinth, HERE).lathe(10, &bowl, HERE);
    [white, red, white, red].into_iter().zip([0.0, 1.0, 2.0, 3.0]).fold(
        tower,
        |tower, (rgba, band)| {
            let ring = |band: f32| (0.85 - band * 0.075, 0.3 + band * 0.6, rgba);
            tower.lathe(10, &[ring(band), ring(band + 1.0)], HERE)
        },
    )
}

fn flame() -> Part {
    let tongue = [
        (0.0, 0.0, 0xfff6dcff),
        (0.6, 0.4, 0xffe08aff),
        (0.42, 0.95, 0xffb04eff),
        (0.0, 1.8, 0xff6a4eff),
    ];
    let small = |x: f32| {
        Mat4::from_scale_rotation_translation(
            Vec3::splat(0.6),
            Quat::from_rotation_z(-x),
            vec3(x, 0.1, 0.0),
        )
    };
    glowing().lathe(6, &tongue, HERE).lathe(5, &tongue, small(0.35)).lathe(5, &tongue, small(-0.35))
}

fn gate() -> [Part; 2] {
    let post = [(0.34, 0.0, STONE), (0.26, 1.1, STONE), (0.36, 1.15, STONE), (0.0, 1.4, STONE)];
    let pool = [
        (1.15, 0.03, 0x7fffd800),
        (0.95, 0.03, 0xb8ffe6ff),
        (0.8, 0.03, 0x3ac8b8d0),
        (0.0, 0.03, 0xd8ffe6e0),
    ];
    [
        matte().lathe(4, &post, at(-1.5, 0.0, 0.0)).lathe(4, &post, at(1.5, 0.0, 0.0)),
        veiled().lathe(24, &pool, HERE),
    ]
}

/// It faces +z.
fn hero() -> [Part; 3] {
    let (cloak, hem) = (0xff8466ff, 0xd1485aff);
    let hood_tip = at(0.0, 1.05, -0.1) * Mat4::from_rotation_x(-0.9);
    let body = matte()
        .lathe(9, &[(0.0, 0.06, DARK), (0.4, 0.06, hem), (0.17, 0.8, cloak)], HERE)
        .lathe(9, &ball(0.29, cloak), at(0.0, 0.95, 0.0))
        .lathe(7, &[(0.22, 0.0, cloak), (0.0, 0.5, cloak)], hood_tip)
        .lathe(9, &ball(0.2, DARK), at(0.0, 0.94, 0.13));
    let lights = glowing()
        .lathe(5, &ball(0.035, 0xfff6dcff), at(-0.07, 0.97, 0.31))
        .lathe(5, &ball(0.035, 0xfff6dcff), at(0.07, 0.97, 0.31))
        .lathe(4, &gem(0.13, 0.18, 0xffd98aff, 0xfff6dcff), at(0.44, 0.5, 0.2));
    [body, lights, shadow(0.55)]
}
