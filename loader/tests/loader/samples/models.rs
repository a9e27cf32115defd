use serde_json::{Value, json};

/// The unit square's corners as a strip, and then the indices of its two triangles.
pub fn square_buffer() -> Vec<u8> {
    let corners = [0.0_f32, 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0.];
    corners.iter().flat_map(|value| value.to_le_bytes()).chain([0, 1, 2, 2, 1, 3]).collect()
}

pub fn square() -> Value {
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

pub fn textured(image: Value) -> Value {
    let mut model = square();
    model["meshes"][0]["primitives"][0]["material"] = json!(0);
    model["materials"] = json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]);
    model["textures"] = json!([{"source": 0}]);
    model["images"] = json!([image]);
    model
}

pub fn glb_with(model: &Value, binary: &[u8]) -> Vec<u8> {
    let json = model.to_string().into_bytes();
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let total = length(28 + json.len() + binary.len());
    let head: [&[u8]; 5] = [b"glTF", &length(2), &total, &length(json.len()), b"JSON"];
    [&head.concat()[..], &json, &length(binary.len()), b"BIN\0", binary].concat()
}

pub fn glb(model: &Value) -> Vec<u8> {
    glb_with(model, &square_buffer())
}

/// Appends `bytes` to the model's buffer, and gives the index of a view on them.
pub fn add_view(model: &mut Value, buffer: &mut Vec<u8>, bytes: &[u8]) -> usize {
    let views = model["bufferViews"].as_array_mut().unwrap();
    views.push(json!({"buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len()}));
    buffer.extend(bytes);
    views.len() - 1
}

/// A glTF file that accessors of floats can be added to.
pub struct Builder {
    pub json: Value,
    buffer: Vec<u8>,
}

impl Builder {
    pub fn square() -> Self {
        Self { json: square(), buffer: square_buffer() }
    }

    pub fn floats<const N: usize>(&mut self, values: &[[f32; N]]) -> usize {
        let bytes = bytemuck::cast_slice(values.as_flattened());
        let view = add_view(&mut self.json, &mut self.buffer, bytes);
        let shape = if N == 16 { "MAT4".into() } else { format!("VEC{N}") };
        let accessors = self.json["accessors"].as_array_mut().unwrap();
        accessors.push(json!({"bufferView": view, "componentType": 5126, "count": values.len(), "type": shape}));
        accessors.len() - 1
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn attribute<const N: usize>(&mut self, name: &str, values: &[[f32; N]]) {
        self.primitive()["attributes"][name] = self.floats(values).into();
    }

    pub fn glb(&self) -> Vec<u8> {
        glb_with(&self.json, &self.buffer)
    }
}

/// Three squares, as the instances of one node.
pub fn instanced() -> Builder {
    let mut model = Builder::square();
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let attributes = json!({
        "TRANSLATION": model.floats(&[[0.0; 3], [3.0, 0.0, 0.0], [0.0, 0.0, 5.0]]),
        "ROTATION": model.floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, -half, half], [0.0, 0.0, 0.0, 1.0]]),
        "SCALE": model.floats(&[[1.0; 3], [4.0, 1.0, 1.0], [1.0; 3]]),
    });
    model.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    model.json["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
    model
}

/// The square with a skin whose second joint is in no scene, a morph target and an animation.
pub fn rigged() -> Vec<u8> {
    let (mut model, mut buffer) = (square(), square_buffer());
    let mut accessor = |bytes: &[u8], component: u32, count: u32, shape: &str| {
        let view = add_view(&mut model, &mut buffer, bytes);
        let accessors = model["accessors"].as_array_mut().unwrap();
        let is_normalized = component == 5122;
        accessors.push(json!({"bufferView": view, "componentType": component, "count": count, "type": shape, "normalized": is_normalized}));
        accessors.len() - 1
    };
    let joints = accessor(&[0, 1, 0, 0].repeat(4), 5121, 4, "VEC4");
    let weights =
        accessor(bytemuck::cast_slice(&[0.25_f32, 0.75, 0.0, 0.0].repeat(4)), 5126, 4, "VEC4");
    let matrices = accessor(bytemuck::cast_slice(&[2.0_f32; 32]), 5126, 2, "MAT4");
    let times = accessor(bytemuck::cast_slice(&[0.0_f32, 1.5]), 5126, 2, "SCALAR");
    let turns =
        accessor(bytemuck::cast_slice(&[0, 0, 0, i16::MAX, i16::MAX, 0, 0, 0]), 5122, 2, "VEC4");

    model["nodes"] = json!([{"mesh": 0, "skin": 0, "children": [2]}, {"name": "tail", "mesh": 0}, {"name": "hip"}]);
    model["skins"] = json!([{"joints": [2, 1], "inverseBindMatrices": matrices}]);
    model["meshes"][0]["weights"] = json!([0.5]);
    let primitive = &mut model["meshes"][0]["primitives"][0];
    primitive["attributes"] = json!({"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights});
    primitive["targets"] = json!([{"POSITION": 0}]);
    model["animations"] = json!([{
        "name": "wag",
        "samplers": [{"input": times, "output": turns, "interpolation": "STEP"}, {"input": times, "output": times}],
        "channels": [
            {"sampler": 0, "target": {"node": 1, "path": "rotation"}},
            {"sampler": 1, "target": {"node": 0, "path": "weights"}}
        ]
    }]);
    glb_with(&model, &buffer)
}

pub fn draco_square() -> Vec<u8> {
    let (mut model, mut buffer) = (square(), Vec::new());
    let view = add_view(&mut model, &mut buffer, include_bytes!("../../fixtures/square.drc"));
    model["accessors"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|accessor| accessor["bufferView"] = Value::Null);
    let extension = json!({"bufferView": view, "attributes": {"POSITION": 0}});
    model["meshes"][0]["primitives"][0]["extensions"] =
        json!({"KHR_draco_mesh_compression": extension});
    model["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    glb_with(&model, &buffer)
}

#[cfg(feature = "meshopt")]
pub fn meshopt_square() -> Vec<u8> {
    let corners = [[0.0, 0., 0.], [1., 0., 0.], [0., 1., 0.], [1., 1., 0.]];
    let filtered = meshopt::encode_filter_exp(&corners, 15, meshopt::EncodeExpMode::Separate);
    let vertices = meshopt::encode_vertex_buffer(&filtered).unwrap();
    let indices = meshopt::encode_index_buffer(&[0, 1, 2, 2, 1, 3], 4).unwrap();
    let view = |packed: Value| json!({"buffer": 1, "byteLength": 48, "extensions": {"EXT_meshopt_compression": packed}});
    let mut model = square();
    model["bufferViews"] = json!([
        view(
            json!({"buffer": 0, "byteLength": vertices.len(), "byteStride": 12, "count": 4, "mode": "ATTRIBUTES", "filter": "EXPONENTIAL"})
        ),
        view(
            json!({"buffer": 0, "byteOffset": vertices.len(), "byteLength": indices.len(), "byteStride": 2, "count": 6, "mode": "TRIANGLES"})
        ),
    ]);
    model["accessors"][1]["componentType"] = json!(5123);
    let fallback = json!({"byteLength": 60, "uri": "not shipped.bin", "extensions": {"EXT_meshopt_compression": {"fallback": true}}});
    model["buffers"] = json!([{"byteLength": vertices.len() + indices.len()}, fallback]);
    model["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
    glb_with(&model, &[vertices, indices].concat())
}

pub const OBJ: &str = "mtllib a.mtl\nv 0 0 0\nv 1 0 0 1 0 0\nv 0 1 0\nv 1 1 0\nvt 0 0\nvt 1 1\nvn 0 0 1\n\
    o roof\nusemtl tile\nf 1/1/1 2/2/1 -1//1 3\n";
pub const MTL: &str =
    "newmtl tile\nKd 1 0 0\nd 0.5\nNs 250\nmap_Kd -s 2 2 1 -clamp on a.png\nbump -bm 1 a.png\n";
/// A U of area 7, with no normals.
pub const CONCAVE_OBJ: &str = "v 3 3 0\nv 2 3 0\nv 2 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 0\nv 0 0 0\nv 3 0 0\n\
    s 1\nf 1 2 3 4 5 6 7 8\n";
