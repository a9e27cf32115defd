//! The things to find, in any level.

use greenroom::SceneContext;
use greenroom::glam::{Quat, Vec3};
use greenroom::hecs::Component;
use greenroom::world::{Name, Transform, Zone};

use super::Journey;
use super::hud::Hud;

/// The component of a spark, with its resting place and how far it bobs.
struct Spark(Vec3, f32);

/// `look` is a sprite or a model. A spark that was found already stays away.
pub fn spawn(cx: &SceneContext, index: usize, place: Vec3, reach: f32, look: impl Component) {
    let name = format!("{} {index}", cx.name());
    if !cx.service::<Journey>().sparks.contains(&name) {
        let zone = Zone::ball(reach).only("hero");
        cx.world().spawn((Name(name), Spark(place, reach * 0.1), Transform::at(place), zone, look));
    }
}

pub fn collect(cx: &SceneContext) {
    let mut world = cx.world();
    for (Spark(rest, bob), place) in world.query_mut::<(&Spark, &mut Transform)>() {
        place.position.y = rest.y + bob * (cx.age() * 2.5 + rest.x).sin();
        place.rotation = Quat::from_rotation_z(0.2 * (cx.age() * 1.7).sin());
    }
    for crossing in world.crossings() {
        if let Ok((Name(name), Spark(..))) = world.remove::<(Name, Spark)>(crossing.zone) {
            world.despawn(crossing.zone).expect("it had components a moment ago");
            cx.service_mut::<Journey>().sparks.insert(name);
            cx.scenes().visit("hud", |hud: &mut Hud| cx.audio().play(&hud.chime));
        }
    }
}
