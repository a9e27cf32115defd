//! Draws entities between where they were and where they are.

use glam::{Vec3, Vec3Swizzles};
use greenroom_loader::Asset;
use hecs::Entity;

use super::{Sprite, Transform, World};
use crate::draw::{Camera, Canvas};
use crate::gpu::Model;
use crate::rect::Rect;

impl World {
    pub(crate) fn remember_places(&mut self) {
        self.earlier.clear();
        if self.entities.is_empty() {
            return;
        }
        for (entity, transform) in self.entities.query_mut::<(Entity, &Transform)>() {
            let index = entity.id() as usize;
            self.earlier.resize(self.earlier.len().max(index + 1), None);
            self.earlier[index] = Some((entity, *transform));
        }
    }

    pub(crate) fn aim(&self, canvas: &mut Canvas) {
        let Some((entity, offset)) = self.camera_target else { return };
        let Ok(transform) = self.get::<&Transform>(entity) else { return };
        let target = self.blended(entity, &transform, canvas.blend()).position;
        match offset {
            Some(offset) => canvas.set_camera(Camera::new(target + offset, target)),
            None => canvas.center_on(target.xy()),
        }
    }

    /// Models come first, and sprites lie over them.
    pub(crate) fn draw(&self, canvas: &mut Canvas) {
        let blend = canvas.blend();
        for (entity, transform, model) in &mut self.query::<(Entity, &Transform, &Asset<Model>)>() {
            canvas.model(model, self.blended(entity, transform, blend).matrix());
        }

        let mut sprites = self.query::<(Entity, &Transform, &Sprite)>();
        let mut sprites: Vec<_> = sprites.iter().collect();
        sprites.sort_by(|a, b| a.1.position.z.total_cmp(&b.1.position.z).then(a.0.cmp(&b.0)));
        for (entity, transform, sprite) in sprites {
            let Transform { position, rotation, scale } = self.blended(entity, transform, blend);
            let place = Rect::around(position.xy(), sprite.size * scale.xy());
            let angle = (rotation * Vec3::X).xy().to_angle();
            let mut mark = canvas.sprite(&sprite.texture, place).tint(sprite.tint).rotated(angle);
            if let Some(source) = sprite.source {
                mark = mark.source(source);
            }
            if sprite.pixelated {
                mark.pixelated();
            }
        }
    }

    /// Scale isn't blended, since a flip would pass through nothing.
    fn blended(&self, entity: Entity, now: &Transform, blend: f32) -> Transform {
        match self.earlier.get(entity.id() as usize) {
            Some(Some((same, earlier))) if *same == entity => Transform {
                position: earlier.position.lerp(now.position, blend),
                rotation: earlier.rotation.lerp(now.rotation, blend),
                scale: now.scale,
            },
            _ => *now,
        }
    }
}
