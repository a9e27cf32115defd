//! A game's own pipeline among the built-in models, and its own fonts before the built-in ones.

use epaint_default_fonts::{EMOJI_ICON, HACK_REGULAR, NOTO_EMOJI_REGULAR, UBUNTU_LIGHT};
use greenroom::loader::Memory;
use serde_json::json;

use super::*;

/// A green band through the origin, 8 wide and 1 high.
fn draw_band(CustomPass3d { gpu, pass, to_clip, samples, .. }: CustomPass3d) {
    let source = format!(
        "@vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
            return mat4x4f({}) * vec4f(f32(i % 2) * 8 - 4, f32(i / 2) - 0.5, 0, 1);
        }}
        @fragment fn fragment() -> @location(0) vec4f {{ return vec4f(0, 1, 0, 1); }}",
        to_clip.to_cols_array().map(|it| format!("{it:?}")).join(", ")
    );
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let module =
        &gpu.device().create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let pipeline = gpu.device().create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(CustomPass3d::FORMAT.into())],
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: Some(CustomPass3d::depth_stencil()),
        multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
        multiview_mask: None,
        cache: None,
    });
    pass.set_pipeline(&pipeline);
    pass.draw(0..4, 0..1);
}

#[test]
fn a_custom_pass_shares_the_depth_and_the_camera_in_any_order() {
    let (gltf, buffer) = square(json!({ "extensions": { "KHR_materials_unlit": {} } }), None);
    let files = Memory::new().with("square.gltf", gltf).with("square.bin", buffer);
    for (antialias, band_at) in [(true, 0), (true, 2), (false, 3), (false, 1)] {
        let mut game = start(files.clone(), |game| game.antialias(antialias));
        let model = fetch::<Model>(&mut game, "square.gltf", ());
        let shot = Shot::drawn(&mut game, move |canvas| {
            canvas.set_camera(Camera::new(Vec3::Z * 9.0, Vec3::ZERO));
            canvas.set_area(Rect::new(0.0, 0.0, 320.0, 120.0));
            let squares = [
                (-2.5, 1.0, color(BLUE).alpha(0.5)),
                (0.0, 1.0, color(RED)),
                (2.5, -1.0, color(RED)),
            ];
            for index in 0..4 {
                if index == band_at {
                    canvas.custom_3d(draw_band).unwrap();
                }
                if let Some(&(x, z, tint)) = squares.get(index) {
                    canvas.model(&model, Mat4::from_translation(vec3(x, 0.0, z))).tint(tint);
                }
            }
        });
        assert_eq!([shot.at(160, 60), shot.at(196, 60), shot.at(196, 49)], [RED, GREEN, RED]);
        assert_near(shot.at(115, 60), [0, 188, 188], 2);
    }
}

#[test]
fn the_first_fallback_that_has_a_character_draws_it() {
    let fonts = [
        ("icons", EMOJI_ICON),
        ("emoji", NOTO_EMOJI_REGULAR),
        ("mono", HACK_REGULAR),
        ("light", UBUNTU_LIGHT),
    ];
    let files = fonts.iter().fold(Memory::new(), |files, (name, bytes)| files.with(name, *bytes));
    let mut game = start(files, |game| game);
    let [icons, emoji, mono, light] = fonts.map(|(name, _)| fetch::<Font>(&mut game, name, ()));
    let missing = game.loader().load::<Font>("missing").get_or_placeholder().unwrap();
    let mut draw = |text: &'static str, chain: &[&Asset<Font>]| {
        let chain = Vec::from_iter(chain.iter().copied().cloned());
        let shot = Shot::drawn(&mut game, move |canvas| {
            canvas.text(
                text,
                Vec2::splat(20.0),
                TextStyle::new(60.0).font(&chain[0]).fallbacks(&chain[1..]),
            );
        });
        let [first, last] = shot.inked();
        (last - first, shot.points(|pixel| pixel != BLACK).len())
    };
    let alone = [draw("Ж", &[&mono]), draw("Ж", &[&light])];
    assert_eq!(
        [draw("Ж", &[&emoji, &missing, &mono, &light]), draw("Ж", &[&emoji, &light, &mono])],
        alone
    );
    let hearts = [draw("♥", &[&icons]), draw("♥", &[&emoji])];
    assert_eq!(
        [draw("♥", &[&light, &icons, &emoji]), draw("♥", &[&light, &emoji, &icons])],
        hearts
    );
    assert!(alone[0] != alone[1] && hearts[0] != hearts[1]);
}
