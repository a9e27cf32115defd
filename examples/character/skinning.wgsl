struct Pose {
    to_clip: mat4x4f,
    place: mat4x4f,
    joints: array<mat4x4f, 64>,
}

@group(0) @binding(0) var<uniform> pose: Pose;

struct Fragment {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn vertex(
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
) -> Fragment {
    var skin = mat4x4f();
    for (var i = 0; i < 4; i++) {
        skin += pose.joints[joints[i]] * weights[i];
    }
    let to_world = pose.place * skin;
    let sun = dot(normalize((to_world * vec4f(normal, 0)).xyz), vec3f(0.42, 0.75, 0.51));
    return Fragment(pose.to_clip * to_world * vec4f(position, 1), color.rgb * (0.35 + 0.65 * max(sun, 0)));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    return vec4f(in.color, 1);
}
