//! A skinned figure with a walk cycle, and the tiles of the Tiled map. Both are for the examples.

use glam::{Mat4, Quat, Vec3, vec3};
use serde_json::{Value, json};

use crate::File;
use crate::mesh::{Part, document, pack};
use crate::sheet::{Sheet, flat};

/// The hips, the chest and the legs. The last three are children of the first.
const JOINTS: [Vec3; 4] =
    [vec3(0.0, 0.7, 0.0), vec3(0.0, 1.1, 0.0), vec3(-0.16, 0.7, 0.0), vec3(0.16, 0.7, 0.0)];
const FLOAT: u32 = 5126;
const SHORT: u32 = 5123;

pub fn all() -> Vec<File> {
    vec![("examples/walker.glb", walker()), ("examples/tiles.png", tiles())]
}

fn walker() -> Vec<u8> {
    let (cloak, face, boot) = (0xff8466ff, 0xffe3c2ff, 0x4a4668ff);
    let body = [
        (0.0, 0.6, cloak),
        (0.42, 0.6, cloak),
        (0.34, 0.9, cloak),
        (0.27, 1.15, cloak),
        (0.14, 1.35, cloak),
        (0.14, 1.35, face),
        (0.25, 1.5, face),
        (0.23, 1.68, face),
        (0.3, 1.68, cloak),
        (0.0, 2.15, cloak),
    ];
    let leg = [(0.0, 0.0, boot), (0.13, 0.0, boot), (0.09, 0.2, boot), (0.11, 0.7, boot)];
    let legs = [-0.16, 0.16].map(|x| Mat4::from_translation(Vec3::X * x));
    let part = Part::new(json!({})).lathe(10, &body, Mat4::IDENTITY);
    let body_vertices = part.positions().count();
    let part = part.lathe(6, &leg, legs[0]).lathe(6, &leg, legs[1]);

    let bind = |(index, at): (usize, Vec3)| match index < body_vertices {
        true => ([0_u16, 1, 0, 0], ((at.y - 0.7) / 0.6).clamp(0.0, 1.0)),
        false => ([2 + u16::from(at.x > 0.0), 0, 0, 0], 0.0),
    };
    let (joints, shares): (Vec<_>, Vec<_>) = part.positions().enumerate().map(bind).unzip();
    let weights = Vec::from_iter(shares.iter().map(|share| [1.0 - share, *share, 0.0, 0.0]));

    let (mut model, mut binary) = document(&[part], None);
    let mut add = |bytes: &[u8], component: u32, kind: &str, count: usize| {
        let view = json!({ "buffer": 0, "byteOffset": binary.len(), "byteLength": bytes.len() });
        binary.extend(bytes);
        let view = push(&mut model["bufferViews"], view);
        let accessor =
            json!({ "bufferView": view, "componentType": component, "type": kind, "count": count });
        push(&mut model["accessors"], accessor)
    };
    let attributes = [
        ("JOINTS_0", add(bytemuck::cast_slice(&joints), SHORT, "VEC4", joints.len())),
        ("WEIGHTS_0", add(bytemuck::cast_slice(&weights), FLOAT, "VEC4", weights.len())),
    ];
    let inverse_binds = JOINTS.map(|at| Mat4::from_translation(-at));
    let inverse_binds = add(bytemuck::cast_slice(&inverse_binds), FLOAT, "MAT4", 4);
    let times = add(bytemuck::cast_slice(&[0.0_f32, 0.4, 0.8]), FLOAT, "SCALAR", 3);
    let samplers = [Vec3::Z * 0.2, Vec3::X * 0.6, Vec3::X * -0.6].map(|swing| {
        let turns = [swing, -swing, swing].map(Quat::from_scaled_axis);
        json!({ "input": times, "output": add(bytemuck::cast_slice(&turns), FLOAT, "VEC4", 3) })
    });

    for (name, accessor) in attributes {
        model["meshes"][0]["primitives"][0]["attributes"][name] = json!(accessor);
    }
    let child = |joint: usize| json!({ "translation": (JOINTS[joint] - JOINTS[0]).to_array() });
    let hips = json!({ "translation": JOINTS[0].to_array(), "children": [2, 3, 4] });
    model["nodes"] = json!([{ "mesh": 0, "skin": 0 }, hips, child(1), child(2), child(3)]);
    model["scenes"][0]["nodes"] = json!([0, 1]);
    model["skins"] = json!([{ "joints": [1, 2, 3, 4], "inverseBindMatrices": inverse_binds }]);
    let channels = [0, 1, 2]
        .map(|it| json!({ "sampler": it, "target": { "node": it + 2, "path": "rotation" } }));
    model["animations"] = json!([{ "name": "walk", "samplers": samplers, "channels": channels }]);
    (model["accessors"][times]["min"], model["accessors"][times]["max"]) =
        (json!([0.0]), json!([0.8]));
    model["buffers"][0]["byteLength"] = json!(binary.len());
    pack(&model, &binary)
}

/// Gives its index.
fn push(list: &mut Value, item: Value) -> usize {
    let list = list.as_array_mut().expect("the document has that list");
    list.push(item);
    list.len() - 1
}

/// Water, sand, grass and a tree.
fn tiles() -> Vec<u8> {
    let mut sheet = Sheet::new(128.0, 0.0, 32.0, 1.0);
    for (x, rgb) in [(0.0, 0x2f87a0), (32.0, 0xe8d5a0), (64.0, 0x5aa46a), (96.0, 0x5aa46a)] {
        sheet.rect(x, 0.0, 32.0, 32.0, &flat(rgb));
    }
    sheet.pill(14.0, 12.0, 5.0, 1.0, &flat(0x6cb8c8));
    sheet.rect(110.0, 22.0, 4.0, 7.0, &flat(0x3a2a38));
    sheet.polygon([(112.0, 2.0), (122.0, 24.0), (102.0, 24.0)], &flat(0x24543f));
    sheet.png(0)
}
