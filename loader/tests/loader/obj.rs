use glam::{Quat, Vec3, vec3};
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
        ("f 1 2 3", "l 1 2 3", "lines, points or curves but no faces; convert"),
        ("v 1 0 0", "v nan 0 0", "line 4: the position of vertex 2 is not a number"),
        ("f 1 2 3", "vt 0,5 0\nf 1 2 3", "line 4: \"0,5\" is not a number"),
        ("f 1 2 3", "vn 0 0 1\nf 1//2 2 3", "line 5: index 2 is not among the 1"),
    ];
    for (right, wrong, says) in cases {
        assert_refused::<Mesh>("a.obj", TRIANGLE.replace(right, wrong).as_bytes(), says);
    }
}

#[test]
fn what_exporters_write_for_no_value_is_no_value() {
    let endings = [
        "vt nan -NAN(IND)\nvt inf 1.#QNAN0\nf 1/1 2/2 3/1",
        "vt 0 0\nvn 0 0 1\nf 1/0/0 2/1/1 3/0/1",
        "f 1/1/1 2/2/2 3/3/3",
        "vn 0 0 0\nv nan nan nan\nf 1//1 2//1 3//1",
    ];
    for ending in endings {
        let mesh = load(&[("a.obj", &TRIANGLE.replace("f 1 2 3", ending))]).0;
        let primitive = &mesh.primitives()[0];
        assert_eq!(primitive.normals(), [[0.0, 0.0, 1.0]; 3], "{ending}");
        assert!(primitive.uvs(0).as_flattened().iter().all(|value| value.is_finite()));
    }
}

#[test]
fn texture_coordinates_may_follow_their_faces() {
    let mesh = load(&[("a.obj", &TRIANGLE.replace("f 1 2 3", "f 1/2 2/1 3/1\nvt 0 1\nvt 1 0"))]).0;
    assert_eq!(mesh.primitives()[0].uvs(0), [[1.0; 2], [0.0; 2], [0.0; 2]]);
}

/// Of each triangle, along its normal.
fn areas(mesh: &Mesh) -> Vec<Vec3> {
    let primitive = &mesh.primitives()[0];
    let area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|at| Vec3::from(primitive.positions()[at as usize]));
        (b - a).cross(c - a) / 2.0
    };
    primitive.triangles().iter().map(area).collect()
}

fn one_face(points: &[Vec3]) -> String {
    let vertices = points.iter().map(|point| format!("v {} {} {}\n", point.x, point.y, point.z));
    let corners = (1..=points.len()).map(|index| format!(" {index}"));
    String::from_iter(vertices.chain(["f".into()]).chain(corners))
}

#[test]
fn a_concave_face_is_filled_exactly_in_any_plane_from_any_corner() {
    let areas_of_u = areas(&load(&[("a.obj", CONCAVE_OBJ)]).0);
    assert_eq!(areas_of_u.iter().map(|area| area.length()).sum::<f32>(), 7.0);

    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let turn = Quat::from_scaled_axis(Vec3::from([(); 3].map(|()| random.f32() * 6.0)));
        let count = random.usize(4..30);
        let angle = std::f32::consts::TAU / count as f32;
        let radii: Vec<_> = (0..count).map(|_| 0.1 + random.f32()).collect();
        let point =
            |i: usize| turn * Quat::from_rotation_z(angle * i as f32) * vec3(radii[i], 0.0, 0.0);
        let star = Vec::from_iter((0..count).map(point));
        let area: f32 =
            (0..count).map(|i| radii[i] * radii[(i + 1) % count] * angle.sin() / 2.0).sum();

        let areas = areas(&load_bytes::<Mesh>("a", one_face(&star).as_bytes()).unwrap());
        assert_eq!(areas.len(), count - 2, "seed {seed}");
        assert!(areas.iter().all(|area| area.dot(turn * Vec3::Z) > -1e-6), "seed {seed}");
        assert!(
            (areas.iter().map(|area| area.length()).sum::<f32>() - area).abs() < 1e-4,
            "seed {seed}"
        );
    }
}

#[test]
fn only_a_concave_face_has_a_limit_on_its_corners() {
    let saw = Vec::from_iter((0..20_000).map(|i| vec3(i as f32, (i % 2 * i) as f32 + 1.0, 0.0)));
    assert_refused::<Mesh>("a", one_face(&saw).as_bytes(), "20000 corners is over the limit");
    let on_circle =
        |i| Quat::from_rotation_z(i as f32 / 20_000.0 * std::f32::consts::TAU) * Vec3::X;
    let disc = Vec::from_iter((0..20_000).map(|i| (on_circle(i) * 1e6).round() / 1e6));
    assert_eq!(load_bytes::<Mesh>("a", one_face(&disc).as_bytes()).unwrap().triangles(), 19_998);
}

#[test]
fn only_faces_of_one_smoothing_group_share_their_normals() {
    // A roof whose ridge is the first two vertices.
    let roof = |left: &str, right: &str| {
        let points = "v 0 1 0\nv 0 1 1\nv -1 0 0\nv 1 0 0\nvt 0 0\nvt 1 1";
        load(&[("a.obj", &format!("{points}\n{left}\nf 1/1 3/1 2/1\n{right}\nf 1/2 2/2 4/2"))]).0
    };
    for (left, right) in [("", ""), ("s off", ""), ("s 0", ""), ("s 1", "s 2"), ("s 1", "s off")] {
        roof(left, right).primitives().iter().for_each(assert_flat);
    }
    for (left, right) in [("s 1", ""), ("s on", ""), ("s 7", "usemtl other")] {
        for primitive in roof(left, right).primitives() {
            for (position, normal) in primitive.positions().iter().zip(primitive.normals()) {
                assert_eq!(
                    position[1] == 1.0,
                    Vec3::Y.abs_diff_eq((*normal).into(), 1e-6),
                    "{left}"
                );
            }
        }
    }
}
