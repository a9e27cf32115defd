use greenroom_loader::*;
use serde_json::json;

use crate::samples::*;
use crate::support::*;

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
fn every_mode_becomes_a_list_and_only_triangles_are_measured() {
    use Topology::*;
    let cases: [(Topology, &[u32]); 7] = [
        (Points, &[0, 1, 2, 3]),
        (Lines, &[0, 1, 2, 3]),
        (Lines, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (Lines, &[0, 1, 1, 2, 2, 3]),
        (Triangles, &[0, 1, 2]),
        (Triangles, &[0, 1, 2, 1, 3, 2]),
        (Triangles, &[1, 2, 0, 2, 3, 0]),
    ];
    for (mode, expected) in cases.into_iter().enumerate() {
        let mut model = square();
        model["meshes"][0]["primitives"][0] =
            json!({"attributes": {"POSITION": 0, "NORMAL": 0}, "mode": mode});
        let mesh = load_bytes::<Mesh>("a.glb", &glb(&model)).unwrap();
        assert_eq!((mesh.primitives()[0].topology(), mesh.primitives()[0].indices()), expected);
        assert_eq!((mesh.triangles() > 0, mesh.bounds().is_some()), (mode >= 4, mode >= 4));
    }
}

#[test]
fn skins_morph_targets_and_animations_are_kept() {
    let mesh = load_bytes::<Mesh>("a.glb", &rigged()).unwrap();
    let (node, primitive, skin) = (&mesh.nodes()[0], &mesh.primitives()[0], &mesh.skins()[0]);
    assert_eq!((node.skin, &node.morph_weights[..], mesh.triangles()), (Some(0), &[0.5][..], 2));
    let joints: Vec<_> =
        skin.joints.iter().map(|joint| mesh.nodes()[*joint].name.as_str()).collect();
    assert_eq!((joints, &skin.inverse_binds[..]), (vec!["hip", "tail"], &[[[2.0; 4]; 4]; 2][..]));
    assert_eq!(
        (primitive.joints()[3], primitive.weights()[3]),
        ([0, 1, 0, 0], [0.25, 0.75, 0.0, 0.0])
    );
    assert_eq!(primitive.morph_targets()[0].positions, primitive.positions());

    let [turn, morph] = &mesh.animations()[0].channels[..] else {
        panic!("{:?}", mesh.animations())
    };
    assert_eq!(
        (turn.node, turn.interpolation, &turn.times[..]),
        (skin.joints[1], Interpolation::Step, &[0.0, 1.5][..])
    );
    assert_eq!(
        turn.keyframes,
        Keyframes::Rotation(vec![[0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0]])
    );
    assert_eq!(morph.keyframes, Keyframes::MorphWeights(vec![0.0, 1.5]));
}

#[cfg(all(feature = "draco", feature = "meshopt"))]
#[test]
fn compressed_geometry_is_unpacked() {
    for file in [draco_square(), meshopt_square()] {
        let mesh = load_bytes::<Mesh>("a.glb", &file).unwrap();
        assert_eq!((mesh.triangles(), mesh.bounds()), (2, Some([[0.0; 3], [1.0, 1.0, 0.0]])));
        assert_eq!(mesh.primitives()[0].normals(), [[0.0, 0.0, 1.0]; 4]);
    }
}

#[cfg(feature = "basis")]
#[test]
fn pictures_of_extensions_are_loaded() {
    let rig = Rig::new(0, &[]);
    let mut model = textured(json!({"uri": "a.ktx2"}));
    model["textures"][0] = json!({"extensions": {"KHR_texture_basisu": {"source": 0}}});
    model["materials"][0]["extensions"] =
        json!({"KHR_materials_clearcoat": {"clearcoatNormalTexture": {"index": 0, "scale": 2}}});
    model["extensionsRequired"] = json!(["KHR_texture_basisu"]);
    rig.files.insert("a.glb", glb(&model));
    rig.files.insert("a.ktx2", uastc([9, 8, 7, 255]));
    let mesh = rig.loader.load::<Mesh>("a.glb").wait().unwrap();
    let coat = mesh.materials()[0].texture(TextureRole::Other).unwrap();
    assert_eq!(base_colour(&mesh).pixels()[..4], [9, 8, 7, 255]);
    assert_eq!(
        (coat.slot.as_str(), coat.strength, coat.image.is_srgb()),
        ("clearcoatNormalTexture", 2.0, false)
    );
}

#[test]
fn names_as_exporters_write_them_are_found_and_none_leaves_the_root() {
    for (uri, file) in [
        ("a%20b.bin", "m/a b.bin"),
        ("100%be.bin", "m/100%be.bin"),
        (r".\data\a.bin", "m/data/a.bin"),
    ] {
        let (rig, mut model) = (Rig::new(0, &[]), square());
        model["buffers"][0]["uri"] = json!(uri);
        rig.files.insert("m/a.gltf", model.to_string());
        rig.files.insert(file, square_buffer());
        assert_eq!(rig.loader.load::<Mesh>("m/a.gltf").wait().unwrap().triangles(), 2);
    }
    for uri in ["../a.bin", "%2E%2E/a.bin", "/a.bin", "file:///a.bin"] {
        let mut model = square();
        model["buffers"][0]["uri"] = json!(uri);
        let error = load_bytes::<Mesh>("a.gltf", model.to_string().as_bytes()).unwrap_err();
        assert_eq!(
            error.cause().downcast_ref::<Error>().unwrap().kind(),
            ErrorKind::BadPath,
            "{error}"
        );
    }
}

#[test]
fn a_file_with_what_the_format_allows_or_a_loader_can_do_without_is_the_same_model() {
    let channel = json!({"sampler": 0, "target": {"path": "pointer"}});
    let cases = [
        ("scenes", json!([{"nodes": [0]}, {"name": "spare"}])),
        ("scenes", json!([{"name": "spare"}, {"nodes": [0]}])),
        (
            "animations",
            json!([{"channels": [channel], "samplers": [{"input": 0, "output": 0}]}, {}]),
        ),
        ("extensionsRequired", json!(["KHR_animation_pointer"])),
        ("cameras", json!([{"type": "perspective", "perspective": {}}])),
        ("nodes", json!([{"mesh": 0.0, "scale": [1.0, 1.0, 1.0]}])),
        ("skins", json!(null)),
        ("asset", json!({"version": "2"})),
    ];
    let clean = load_bytes::<Mesh>("a.glb", &glb(&square())).unwrap();
    for (key, value) in cases {
        let mut model = square();
        model[key] = value;
        let mesh = load_bytes::<Mesh>(key, &glb(&model)).unwrap();
        assert_eq!((mesh.nodes(), mesh.primitives()), (clean.nodes(), clean.primitives()), "{key}");
        assert!(mesh.animations().iter().all(|animation| animation.channels.is_empty()));
    }
    let mut model = square();
    model["accessors"][1].as_object_mut().unwrap().remove("count");
    assert_refused::<Mesh>("a.glb", &glb(&model), "accessors[1]: missing field `count`");
}

#[test]
fn gltf_1_is_called_old_and_not_damaged() {
    let binary = [&b"glTF\x01\0\0\0"[..], &[0; 12]].concat();
    let stated = br#"{"asset": {"version": "1.0"}, "accessors": {}}"#;
    for file in [&binary[..], stated, br#"{"meshes": {}}"#] {
        assert_refused::<Mesh>("a", file, "it is glTF 1");
        assert_refused::<Mesh>("a", file, "export it again as glTF 2");
    }
}

#[test]
fn missing_normals_are_flat_and_the_files_vertices_keep_their_places() {
    let mut model = Builder::square();
    let folded = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]];
    model.attribute("POSITION", &folded);
    model.attribute("TEXCOORD_0", &folded.map(|[x, y, _]| [x, y]));
    model.attribute("TANGENT", &[[1.0; 4]; 4]);
    let mesh = load_bytes::<Mesh>("a.glb", &model.glb()).unwrap();
    let primitive = &mesh.primitives()[0];
    assert_eq!((&primitive.positions()[..4], primitive.positions().len()), (&folded[..], 6));
    assert_eq!(primitive.tangents().len(), 0);
    assert_flat(primitive);
    for (position, uv) in primitive.positions().iter().zip(primitive.uvs(0)) {
        assert_eq!(&position[..2], uv);
    }
}
