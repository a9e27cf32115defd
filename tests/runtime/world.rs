use greenroom::world::{Name, Tags, Transform, Zone};

use crate::support::*;

#[test]
fn entities_are_listed_and_found_by_name_or_tag() {
    let mut rig = Rig::new([scene("a").layer("hud"), scene("hud")]).start("a");
    rig.inside("a", |_, cx| {
        let mut world = cx.world();
        let hero = world.spawn((Name::new("hero"), Tags::new(["solid"])));
        let bat = world.spawn((Tags::new(["enemy", "solid"]),));
        assert_eq!((world.find("hero"), world.find("bat")), (Some(hero), None));
        assert_eq!((world.tagged("enemy"), world.tagged("solid").len()), (vec![bat], 2));
        assert_eq!(world.entities(), [hero, bat]);
    });
    assert_eq!(rig.inside("hud", |_, cx| cx.world().len()), 0);
}

#[test]
fn zones_report_who_came_and_went() {
    let mut rig = Rig::new([scene("a")]).start("a");
    rig.inside("a", |_, cx| {
        let mut world = cx.world();
        world.spawn((
            Name::new("gate"),
            Transform::at(Vec3::X * 3.0),
            Zone::ball(1.0).only("player"),
        ));
        world.spawn((
            Name::new("pit"),
            Transform::at(Vec3::X * 7.0),
            Zone::cuboid(vec3(1.0, 9.0, 9.0)),
        ));
        world.spawn((Name::new("hero"), Transform::default(), Tags::new(["player"]), 1.0_f32));
        world.spawn((Name::new("bat"), Transform::default(), 0.5_f32));
        cx.add_system(|world, _| {
            world
                .query_mut::<(&mut Transform, &f32)>()
                .into_iter()
                .for_each(|(at, speed)| at.position.x += speed);
        });
    });
    let mut seen = Vec::new();
    for step in 1..=14 {
        seen.extend(rig.inside("a", move |_, cx| {
            let world = cx.world();
            let name = |entity| world.get::<&Name>(entity).unwrap().0.clone();
            let line = |c: world::Crossing| {
                format!("{step} {} {} {}", name(c.visitor), c.entered, name(c.zone))
            };
            world.crossings().into_iter().map(line).collect::<Vec<_>>()
        }));
    }
    assert_eq!(
        seen,
        [
            "2 hero true gate",
            "5 hero false gate",
            "7 hero true pit",
            "8 hero false pit",
            "13 bat true pit"
        ]
    );

    let bat = rig.inside("a", |_, cx| {
        let mut world = cx.world();
        world.find("bat").inspect(|bat| world.despawn(*bat).unwrap())
    });
    let crossings = rig.inside("a", |_, cx| cx.world().crossings());
    assert_eq!(
        crossings.iter().map(|c| (Some(c.visitor), c.entered)).collect::<Vec<_>>(),
        [(bat, false)]
    );
}
