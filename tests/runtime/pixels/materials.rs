//! Models as glTF and MTL say that they look.

use greenroom::loader::Memory;
use serde_json::{Value, json};

use super::*;

const WHITE: [u8; 3] = [255; 3];
/// White at half opacity, over black.
const HALF: [u8; 3] = [188; 3];

/// The pictures have a left and a right half.
fn files() -> Memory {
    let halves = |left, right| png(64, 1, move |x, _| if x < 32 { left } else { right });
    Memory::new()
        .with("square.bin", square(json!({}), None).1)
        .with("clear-white.png", halves([255, 255, 255, 0], [255; 4]))
        .with("faint-strong.png", halves([255, 255, 255, 100], [255, 255, 255, 200]))
        .with("black-white.png", halves([0, 0, 0, 255], [255; 4]))
        .with("red-green.png", halves([255, 0, 0, 255], [0, 255, 0, 255]))
}

fn gltf(material: Value, picture: Option<&str>) -> Value {
    serde_json::from_str(&square(material, picture).0).unwrap()
}

/// What is seen of the left and the right half of the square `a`, in white light from all round.
fn halves(files: Memory, transform: Mat4, opacity: f32) -> [[u8; 3]; 2] {
    let mut game = start(files, |game| game);
    let model = fetch::<Model>(&mut game, "a", ());
    let shot = Shot::drawn(&mut game, move |canvas| {
        canvas.set_camera(Camera::new(Vec3::Z * 5.0, Vec3::ZERO));
        canvas
            .set_light(Light::new().sun(Vec3::Z, Color::BLACK).ambient(Color::WHITE, Color::WHITE));
        canvas.model(&model, transform).tint(Color::WHITE.alpha(opacity));
    });
    [shot.at(138, 90), shot.at(182, 90)]
}

#[track_caller]
fn assert_halves(model: &Value, transform: Mat4, opacity: f32, expected: [[u8; 3]; 2]) {
    let seen = halves(files().with("a", model.to_string()), transform, opacity);
    seen.into_iter().zip(expected).for_each(|(seen, expected)| assert_near(seen, expected, 2));
}

#[test]
fn only_a_double_sided_material_has_a_back() {
    let behind = Mat4::from_rotation_y(std::f32::consts::PI);
    for (mode, double_sided) in
        ["OPAQUE", "MASK", "BLEND"].into_iter().flat_map(|mode| [(mode, false), (mode, true)])
    {
        let model = gltf(json!({"alphaMode": mode, "doubleSided": double_sided}), None);
        for mirror in [Mat4::IDENTITY, Mat4::from_scale(vec3(-1.0, 1.0, 1.0))] {
            assert_halves(&model, mirror, 1.0, [WHITE; 2]);
            assert_halves(
                &model,
                behind * mirror,
                1.0,
                [if double_sided { WHITE } else { BLACK }; 2],
            );
        }
    }
    assert_halves(&gltf(json!({}), None), behind, 0.5, [BLACK; 2]);
}

#[test]
fn fading_keeps_a_materials_alpha_mode() {
    let cases = [
        ("OPAQUE", "clear-white.png", [HALF; 2]),
        ("MASK", "faint-strong.png", [BLACK, HALF]),
        ("BLEND", "faint-strong.png", [[122; 3], [168; 3]]),
    ];
    for (mode, picture, expected) in cases {
        assert_halves(
            &gltf(json!({"alphaMode": mode}), Some(picture)),
            Mat4::IDENTITY,
            0.5,
            expected,
        );
    }
}

#[test]
fn emission_has_its_own_coordinates_transform_and_wrapping() {
    let moved = |texture, offset| json!({"index": texture, "extensions": {"KHR_texture_transform": {"offset": [offset, 0]}}});
    let cases = [
        (json!({"index": 0}), [RED, GREEN]),
        (json!({"index": 0, "texCoord": 1}), [RED, RED]),
        (moved(0, 0.5), [GREEN, RED]),
        (moved(1, 1.0), [GREEN, GREEN]),
    ];
    for (emission, expected) in cases {
        let black = json!({"baseColorFactor": [0, 0, 0, 1]});
        let material = json!({"pbrMetallicRoughness": black, "emissiveFactor": [1, 1, 1], "emissiveTexture": emission});
        let mut model = gltf(material, Some("red-green.png"));
        model["samplers"] = json!([{"magFilter": 9728}, {"wrapS": 33071}]);
        model["textures"] = json!([{"source": 0, "sampler": 0}, {"source": 0, "sampler": 1}]);
        let zeros = json!({"componentType": 5126, "count": 6, "type": "VEC2"});
        model["accessors"].as_array_mut().unwrap().push(zeros);
        model["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_1"] = json!(2);
        assert_halves(&model, Mat4::IDENTITY, 1.0, expected);
    }
}

#[test]
fn map_d_cuts_an_obj_out_or_makes_it_partly_clear() {
    let obj = "mtllib a.mtl\nusemtl m\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nf 1/1 2/2 3/2 4/1";
    let cases = [
        ("map_Kd red-green.png\nmap_d black-white.png", [BLACK, GREEN]),
        ("map_Kd red-green.png\nmap_d -o 0.5 clear-white.png", [RED, BLACK]),
        ("map_Kd clear-white.png\nmap_d clear-white.png", [BLACK, WHITE]),
        ("Kd 0 0 1\nmap_d black-white.png", [BLACK, BLUE]),
        ("Kd 1 1 1\nmap_d faint-strong.png", [[168; 3], [229; 3]]),
    ];
    for (lines, expected) in cases {
        let files = files().with("a", obj).with("a.mtl", format!("newmtl m\n{lines}"));
        let seen = halves(files, Mat4::IDENTITY, 1.0);
        seen.into_iter().zip(expected).for_each(|(seen, expected)| assert_near(seen, expected, 1));
    }
}

#[test]
fn a_model_is_drawn_and_measured_at_rest() {
    // The morph target is the square itself, so this weight halves it, and the node moves it right.
    let mut model = gltf(json!({}), None);
    model["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
    model["nodes"][0] = json!({"mesh": 0, "weights": [-0.5], "translation": [0.25, 0, 0]});
    assert_halves(&model, Mat4::IDENTITY, 1.0, [BLACK, WHITE]);
    let mut game = start(files().with("a", model.to_string()), |game| game);
    let bounds = fetch::<Model>(&mut game, "a", ()).bounds();
    assert_eq!(bounds, [vec3(-0.25, -0.5, 0.0), vec3(0.75, 0.5, 0.0)]);
}
