use greenroom_loader::*;

use crate::samples::*;
use crate::support::*;

const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn load(files: &[(&str, &str)]) -> (Asset<Mesh>, Vec<Error>) {
    let rig = Rig::new(0, files);
    ["a.png", "lib/maps/old wall.png"]
        .iter()
        .for_each(|path| rig.files.insert(path, png(1, 1, [9; 4])));
    let batch = rig.loader.batch(Priority::Normal);
    (batch.load::<Mesh>("a.obj").wait().unwrap(), batch.failures())
}

#[test]
fn faces_objects_and_materials_are_read() {
    let (mesh, _) = load(&[("a.obj", OBJ), ("a.mtl", MTL)]);
    let (primitive, material) = (&mesh.primitives()[0], &mesh.materials()[0]);
    assert_eq!(
        (mesh.nodes()[0].name.as_str(), primitive.indices()),
        ("roof", &[0, 1, 2, 0, 2, 3][..])
    );
    assert_eq!(primitive.positions()[2], [1.0, 1.0, 0.0]);
    assert_eq!(primitive.uvs(0), [[0.0, 1.0], [1.0, 0.0], [0.0; 2], [0.0; 2]]);
    assert_eq!(primitive.colors()[..2], [[1.0; 4], [1.0, 0.0, 0.0, 1.0]]);
    assert_eq!(primitive.normals(), [[0.0, 0.0, 1.0]; 4]);

    assert_eq!(
        (material.name.as_str(), material.alpha, material.roughness),
        ("tile", AlphaMode::Blend, 0.5)
    );
    let [colour, bump] =
        [TextureRole::BaseColor, TextureRole::Normal].map(|role| material.texture(role).unwrap());
    assert_eq!((colour.uv_transform[0], colour.wrap[0]), ([2.0, 0.0], Wrap::Clamp));
    assert_eq!(
        (colour.image.is_srgb(), bump.image.is_srgb(), bump.image.width()),
        (true, false, 1)
    );
}

#[test]
fn a_file_as_any_editor_saves_it_is_the_same_model() {
    let utf16: Vec<_> =
        format!("\u{feff}{TRIANGLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        format!("\u{feff}{TRIANGLE}").into_bytes(),
        utf16,
        [b"# caf\xE9 C:\\\n", TRIANGLE.as_bytes()].concat(),
        TRIANGLE.replace('\n', "\r\n").into(),
        TRIANGLE.replace('\n', "\r").into(),
        TRIANGLE.replace(' ', "\t ").trim().into(),
        TRIANGLE
            .replace("f 1 2", "f -3 \\\n -2")
            .replace('\n', " # note\n")
            .replace("\\ # note", "\\")
            .into(),
    ];
    let clean = load_bytes::<Mesh>("a.obj", TRIANGLE.as_bytes()).unwrap();
    for (index, file) in variants.iter().enumerate() {
        assert_eq!(
            load_bytes::<Mesh>("a.obj", file).unwrap().primitives(),
            clean.primitives(),
            "variant {index}"
        );
    }
}

#[test]
fn a_missing_library_leaves_a_plain_material() {
    let (mesh, failures) = load(&[("a.obj", OBJ)]);
    assert_eq!((mesh.triangles(), mesh.materials()[0].textures.len(), failures.len()), (2, 0, 0));
}

#[test]
fn names_may_have_spaces_and_maps_lie_beside_their_library() {
    let library =
        "newmtl old wall\nKd 0.5\nmap_Kd -o 0 0 0 -blendu off -mm 0 1 maps\\old wall.png\n";
    for line in ["lib/two words.mtl", "other.mtl lib/one.mtl"] {
        let model = format!("mtllib {line}\nusemtl old wall\n{TRIANGLE}");
        let (mesh, _) =
            load(&[("a.obj", &model), ("lib/two words.mtl", library), ("lib/one.mtl", library)]);
        let image = &mesh.materials()[0].textures[0].image;
        assert_eq!(
            (image.path().as_str(), image.is_placeholder()),
            ("lib/maps/old wall.png", false)
        );
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let cases = [
        ("f 1 2 3", "f 1 2 4", "line 4: index 4 is not among the 3"),
        ("f 1 2 3", "f 0 1 2", "line 4: index 0"),
        ("v 1 0 0", "v 1,5 0 0", "line 2: \"1,5\" is not a number"),
        ("v 1 0 0", "v 1 0", "line 2: it has 2 of 3 numbers"),
        ("f 1 2 3", "", "no faces"),
    ];
    for (right, wrong, says) in cases {
        assert_refused::<Mesh>("a.obj", TRIANGLE.replace(right, wrong).as_bytes(), says);
    }
}
