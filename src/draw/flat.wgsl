// Rectangles in physical pixels: rounded shapes, and sprites or glyphs.

// Whether the target stores sRGB values without converting to them itself.
override encode_srgb: bool;

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(0) var picture_sampler: sampler;

struct Quad {
    // The middle, and half the size.
    @location(0) place: vec4f,
    // The cosine and sine of its rotation, and the size of the target.
    @location(1) turn: vec4f,
    @location(2) color: vec4f,
    // A sprite's top left and bottom right texture coordinates, or a shape's colour at the bottom.
    @location(3) extra: vec4f,
    // A shape's corner radius, outline and softness. A sprite's first two say whether its texture
    // is premultiplied, and whether it holds sRGB values that sampling doesn't convert.
    @location(4) style: vec3f,
}

struct Fragment {
    @builtin(position) position: vec4f,
    @location(0) color: vec4f,
    // From the middle of a shape, or in a sprite's texture.
    @location(1) point: vec2f,
    @location(2) @interpolate(flat, either) half_size: vec2f,
    @location(3) @interpolate(flat, either) style: vec3f,
}

fn corner_of(index: u32) -> vec2f {
    return vec2f(f32(index & 1u), f32(index >> 1u));
}

fn to_clip(quad: Quad, local: vec2f) -> vec4f {
    let turned = local.x * quad.turn.xy + local.y * vec2f(-quad.turn.y, quad.turn.x);
    let unit = (quad.place.xy + turned) / quad.turn.zw;
    return vec4f(unit.x * 2.0 - 1.0, 1.0 - unit.y * 2.0, 0.0, 1.0);
}

fn to_target(color: vec4f) -> vec4f {
    if !encode_srgb {
        return color;
    }
    let curve = 1.055 * pow(color.rgb, vec3f(1.0 / 2.4)) - 0.055;
    return vec4f(select(curve, color.rgb * 12.92, color.rgb <= vec3f(0.0031308)), color.a);
}

@vertex
fn shape_vertex(@builtin(vertex_index) index: u32, quad: Quad) -> Fragment {
    let local = (corner_of(index) * 2.0 - 1.0) * (quad.place.zw + quad.style.z * 0.5);
    let color = mix(quad.color, quad.extra, corner_of(index).y);
    return Fragment(to_clip(quad, local), color, local, quad.place.zw, quad.style);
}

@fragment
fn shape_fragment(in: Fragment) -> @location(0) vec4f {
    let radius = min(in.style.x, min(in.half_size.x, in.half_size.y));
    let beyond = abs(in.point) - in.half_size + radius;
    var outside = length(max(beyond, vec2f(0.0))) + min(max(beyond.x, beyond.y), 0.0) - radius;
    if in.style.y > 0.0 {
        outside = max(outside, -outside - in.style.y);
    }
    let coverage = smoothstep(0.0, 1.0, 0.5 - outside / in.style.z);
    return to_target(vec4f(in.color.rgb, in.color.a * coverage));
}

@vertex
fn sprite_vertex(@builtin(vertex_index) index: u32, quad: Quad) -> Fragment {
    let local = (corner_of(index) * 2.0 - 1.0) * quad.place.zw;
    let uv = mix(quad.extra.xy, quad.extra.zw, corner_of(index));
    return Fragment(to_clip(quad, local), quad.color, uv, quad.place.zw, quad.style);
}

@fragment
fn sprite_fragment(in: Fragment) -> @location(0) vec4f {
    let texel = textureSample(picture, picture_sampler, in.point);
    let straight = texel.rgb / mix(1.0, max(texel.a, 0.001), in.style.x);
    let color = vec4f(straight, texel.a) * in.color;
    return select(to_target(color), color, in.style.y > 0.0);
}
