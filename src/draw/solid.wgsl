// Models under one sun and a two-tone ambient light, and the sky behind them.

struct View {
    to_clip: mat4x4f,
    // From clip space to a direction from the eye.
    to_direction: mat4x4f,
    eye: vec4f,
    to_sun: vec4f,
    sun: vec4f,
    above: vec4f,
    below: vec4f,
    // Its colour, and its density.
    fog: vec4f,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var base_sampler: sampler;
@group(0) @binding(2) var emissive_sampler: sampler;
@group(0) @binding(3) var opacity_sampler: sampler;
@group(1) @binding(0) var base_picture: texture_2d<f32>;
@group(2) @binding(0) var emissive_picture: texture_2d<f32>;
@group(3) @binding(0) var opacity_picture: texture_2d<f32>;

const PI = 3.14159265;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
}

struct Instance {
    @location(4) row_x: vec4f,
    @location(5) row_y: vec4f,
    @location(6) row_z: vec4f,
    @location(7) color: vec4f,
    // The light given off, and the alpha below which the surface is cut away.
    @location(8) emissive: vec4f,
    // Metalness, roughness, whether it is unlit, and the `side` that is drawn or 0 for both.
    @location(9) surface: vec4f,
    // The tint's opacity, and whether the material's own alpha blends.
    @location(10) alpha: vec2f,
}

struct Fragment {
    @builtin(position) position: vec4f,
    @location(0) to_eye: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) @interpolate(flat, either) emissive: vec4f,
    @location(5) @interpolate(flat, either) surface: vec4f,
    @location(6) @interpolate(flat, either) alpha: vec2f,
    // In the pictures of emission and of opacity.
    @location(7) extra_uvs: vec4f,
}

@vertex
fn model_vertex(vertex: Vertex, instance: Instance) -> Fragment {
    return place(vertex, instance, vertex.uv.xyxy);
}

@vertex
fn model_vertex_with_uvs(vertex: Vertex, instance: Instance, @location(11) extra_uvs: vec4f) -> Fragment {
    return place(vertex, instance, extra_uvs);
}

fn place(vertex: Vertex, instance: Instance, extra_uvs: vec4f) -> Fragment {
    let local = vec4f(vertex.position, 1.0);
    let world = vec3f(dot(instance.row_x, local), dot(instance.row_y, local), dot(instance.row_z, local));
    // The cofactors turn normals correctly under any scale, without an inverse.
    let x = instance.row_x.xyz;
    let y = instance.row_y.xyz;
    let z = instance.row_z.xyz;
    let normal = vertex.normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    return Fragment(
        view.to_clip * vec4f(world, 1.0),
        view.eye.xyz - world,
        normalize(normal),
        vertex.uv,
        vertex.color * instance.color,
        instance.emissive,
        instance.surface,
        instance.alpha,
        extra_uvs,
    );
}

fn shade(in: Fragment, base: vec3f, glow: vec3f, side: f32) -> vec3f {
    let normal = normalize(in.normal) * side;
    let to_eye = normalize(in.to_eye);
    let sun = view.sun.rgb * max(dot(normal, view.to_sun.xyz), 0.0);
    let ambient = mix(view.below.rgb, view.above.rgb, normal.y * 0.5 + 0.5);

    let gloss = 1.0 - in.surface.y;
    let facing = max(dot(normal, normalize(view.to_sun.xyz + to_eye)), 0.001);
    let shine = pow(facing, 2.0 + 200.0 * gloss * gloss) * gloss * 2.0;
    let lit = base * (ambient + sun) + mix(vec3f(0.15), base, in.surface.x) * sun * shine + glow;

    let depth = length(in.to_eye) * view.fog.w;
    return mix(view.fog.rgb, mix(lit, base, in.surface.z), exp(-depth * depth));
}

fn base_color(in: Fragment) -> vec3f {
    return in.color.rgb * textureSample(base_picture, base_sampler, in.uv).rgb;
}

// The colour and the material's own alpha, for any surface that the fast path leaves out.
fn shade_or_discard(in: Fragment, is_front: bool) -> vec4f {
    // A mirroring transform turns both the winding and the cofactors round, so the two cancel.
    let side = select(-1.0, 1.0, is_front);
    let glow = in.emissive.rgb * textureSample(emissive_picture, emissive_sampler, in.extra_uvs.xy).rgb;
    let alpha = in.color.a * textureSample(opacity_picture, opacity_sampler, in.extra_uvs.zw).a;
    let color = shade(in, base_color(in), glow, side);
    if alpha < in.emissive.w || side * in.surface.w < 0.0 {
        discard;
    }
    return vec4f(color, alpha);
}

@fragment
fn opaque_fragment(in: Fragment) -> @location(0) vec4f {
    return vec4f(shade(in, base_color(in), in.emissive.rgb, 1.0), 1.0);
}

@fragment
fn cutout_fragment(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    return vec4f(shade_or_discard(in, is_front).rgb, 1.0);
}

@fragment
fn blend_fragment(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let color = shade_or_discard(in, is_front);
    return vec4f(color.rgb, in.alpha.x * mix(1.0, color.a, in.alpha.y));
}

struct SkyFragment {
    @builtin(position) position: vec4f,
    @location(0) direction: vec3f,
}

@vertex
fn sky_vertex(@builtin(vertex_index) index: u32) -> SkyFragment {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    let direction = (view.to_direction * vec4f(corner, 1.0, 1.0)).xyz;
    return SkyFragment(vec4f(corner, 0.0, 1.0), direction);
}

@fragment
fn sky_fragment(in: SkyFragment) -> @location(0) vec4f {
    let direction = normalize(in.direction);
    let around = atan2(direction.x, -direction.z) / (2.0 * PI) + 0.5;
    let down = acos(clamp(direction.y, -1.0, 1.0)) / PI;
    return vec4f(textureSampleLevel(base_picture, base_sampler, vec2f(around, down), 0.0).rgb, 1.0);
}
