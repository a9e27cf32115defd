use greenroom_loader::*;
use serde_json::{Value, json};

use crate::support::*;

/// The unit square's corners as a strip, and then the indices of its two triangles.
fn square_buffer() -> Vec<u8> {
    let corners = [0.0_f32, 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0.];
    corners.iter().flat_map(|value| value.to_le_bytes()).chain([0, 1, 2, 2, 1, 3]).collect()
}

fn square() -> Value {
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5121, "count": 6, "type": "SCALAR"}
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 48},
            {"buffer": 0, "byteOffset": 48, "byteLength": 6}
        ],
        "buffers": [{"byteLength": 54}]
    })
}

fn textured(image: Value) -> Value {
    let mut model = square();
    model["meshes"][0]["primitives"][0]["material"] = json!(0);
    model["materials"] = json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
    model["textures"] = json!([{"source": 0}]);
    model["images"] = json!([image]);
    model
}

fn glb_with(model: &Value, binary: &[u8]) -> Vec<u8> {
    let json = model.to_string().into_bytes();
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let total = length(28 + json.len() + binary.len());
    let head: [&[u8]; 5] = [b"glTF", &length(2), &total, &length(json.len()), b"JSON"];
    [&head.concat()[..], &json, &length(binary.len()), b"BIN\0", binary].concat()
}

fn glb(model: &Value) -> Vec<u8> {
    glb_with(model, &square_buffer())
}

fn base_colour(mesh: &Mesh) -> &Asset<Image> {
    &mesh.materials()[0].texture(TextureRole::BaseColor).unwrap().image
}

#[test]
fn nodes_place_a_shared_mesh_in_world_space() {
    let mut model = square();
    model["nodes"] = json!([
        {"name": "root", "mesh": 0, "scale": [2, 2, 2], "children": [1]},
        {"mesh": 0, "translation": [0, 0, 3]},
        {"name": "in no scene", "mesh": 0, "translation": [99, 0, 0]}
    ]);
    let mesh = load_bytes::<Mesh>("a.glb", &glb(&model)).unwrap();
    assert_eq!((mesh.triangles(), mesh.primitives().len()), (4, 1));
    assert_eq!(mesh.bounds(), Some([[0.0; 3], [2.0, 2.0, 6.0]]));
    assert_eq!((mesh.nodes()[0].name.as_str(), mesh.nodes()[1].parent), ("root", Some(0)));
    assert_eq!(mesh.primitives()[0].normals(), [[0.0, 0.0, 1.0]; 4]);
}

#[test]
fn strips_and_fans_become_triangles_and_lines_are_left_out() {
    for (mode, indices) in [(5, &[0, 1, 2, 1, 3, 2][..]), (6, &[1, 2, 0, 2, 3, 0]), (1, &[])] {
        let mut model = square();
        model["meshes"][0]["primitives"][0] = json!({"attributes": {"POSITION": 0}, "mode": mode});
        let mesh = load_bytes::<Mesh>("a.glb", &glb(&model)).unwrap();
        assert_eq!(mesh.primitives().first().map_or(&[][..], Primitive::indices), indices);
    }
}

#[test]
fn integer_and_sparse_accessors_are_read() {
    let mut model = square();
    model["accessors"][0] = json!({
        "componentType": 5121, "count": 4, "type": "VEC3",
        "sparse": {
            "count": 1,
            "indices": {"bufferView": 1, "byteOffset": 1, "componentType": 5121},
            "values": {"bufferView": 1, "byteOffset": 3}
        }
    });
    let mesh = load_bytes::<Mesh>("a.glb", &glb(&model)).unwrap();
    assert_eq!(mesh.primitives()[0].positions(), [[0.; 3], [2., 1., 3.], [0.; 3], [0.; 3]]);
}

#[test]
fn models_share_an_external_texture() {
    let rig = Rig::new(2, &[]);
    let mut model = textured(json!({"uri": "../maps/red%20brick.png"}));
    rig.files.insert("models/a.glb", glb(&model));
    model["buffers"][0]["uri"] = json!("b.bin");
    rig.files.insert("models/b.gltf", format!("\u{feff}{model}"));
    rig.files.insert("models/b.bin", square_buffer());
    rig.files.insert("maps/red brick.png", png(4, 4, [255, 0, 0, 255]));

    let handles = ["models/a.glb", "models/b.gltf"].map(|path| rig.loader.load::<Mesh>(path));
    let [a, b] = handles.map(|handle| handle.wait().unwrap());
    assert_eq!(base_colour(&a), base_colour(&b));
    assert_eq!(base_colour(&a).levels().count(), 3);
    assert_eq!(rig.disk.reads_of("maps/red brick.png"), 1);
}

#[test]
fn an_embedded_picture_is_a_dependency() {
    let picture = png(2, 2, [0, 255, 0, 255]);
    let mut model = textured(json!({"bufferView": 2}));
    let view = json!({"buffer": 0, "byteOffset": 54, "byteLength": picture.len()});
    model["bufferViews"].as_array_mut().unwrap().push(view);
    let file = glb_with(&model, &[square_buffer(), picture].concat());
    let mesh = load_bytes::<Mesh>("a.glb", &file).unwrap();
    assert_eq!(base_colour(&mesh).path().as_str(), "a.glb#image0");
    assert_eq!(base_colour(&mesh).pixels()[..4], [0, 255, 0, 255]);
}

#[test]
fn a_missing_texture_does_not_cost_its_model_but_a_missing_buffer_does() {
    let mut model = textured(json!({"uri": "gone.png"}));
    let mesh = load_bytes::<Mesh>("a.glb", &glb(&model)).unwrap();
    assert_eq!(**base_colour(&mesh), Image::checker());

    model["buffers"][0]["uri"] = json!("gone.bin");
    let error = load_bytes::<Mesh>("a.gltf", model.to_string().as_bytes()).unwrap_err();
    assert!(error.to_string().starts_with("a.gltf: needs gone.bin: file not found"), "{error}");
}

#[test]
fn what_a_file_gets_wrong_is_named() {
    let cases = [
        ("/nodes/0", json!({"children": [0]}), "its own ancestor"),
        ("/nodes/0/mesh", json!(7), "mesh 7 doesn't exist"),
        ("/accessors/0/count", json!(5), "accessor 0: it is outside its view"),
        ("/accessors/0/count", json!(3), "index 3 is past the 3 vertices"),
        ("/accessors/0/count", json!(u64::MAX), "over the limit"),
        ("/bufferViews/0", json!({"buffer": 0, "byteLength": 48, "byteStride": 4}), "stride"),
        ("/bufferViews/1/byteOffset", json!(u64::MAX), "outside its buffer"),
        ("/asset/version", json!("1.0"), "glTF 1.0"),
    ];
    for (pointer, value, says) in cases {
        let mut model = square();
        *model.pointer_mut(pointer).unwrap() = value;
        assert_refused::<Mesh>("a.glb", &glb(&model), says);
    }
    let mut model = square();
    model["extensionsRequired"] = json!(["ACME_warp"]);
    assert_refused::<Mesh>("a.glb", &glb(&model), "ACME_warp");
}

#[test]
fn truncated_and_damaged_models_never_panic() {
    let file = glb(&textured(json!({"uri": "a.png"})));
    for length in 4..file.len() {
        assert_refused::<Mesh>("a.glb", &file[..length], "truncated");
    }
    assert_damage_never_panics::<Mesh>("a.glb", &file);
}
