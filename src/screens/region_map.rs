//! The overlay's map of the regions in range.

use glam::{Vec2, Vec3, vec2};

use crate::color::Color;
use crate::draw::Canvas;
use crate::rect::Rect;
use crate::scene::{Bounds, RegionMap, RegionState};

/// In the order of the legend.
pub(super) const STATES: [(RegionState, &str, Color); 5] = [
    (RegionState::Ready, "ready", Color::hex(0x5fe3a1)),
    (RegionState::Loading, "loading", Color::hex(0xffd166)),
    (RegionState::Queued, "queued", Color::hex(0x6b778c)),
    (RegionState::OverBudget, "over budget", Color::hex(0xb28dff)),
    (RegionState::Failed, "failed", Color::hex(0xff6b6b)),
];
/// A region at a point is drawn this large.
const SMALLEST: f32 = 4.0;

/// Draws the plane over which the regions spread most, from above where that is the ground.
pub(super) fn draw(map: &RegionMap, canvas: &mut Canvas, area: Rect) {
    let corners = map.regions.iter().flat_map(|(Bounds { min, max }, _)| [*min, *max]);
    let points = || corners.clone().chain(map.viewpoints.iter().copied());
    let [min, max] = [Vec3::min, Vec3::max].map(|pick| points().reduce(pick).unwrap_or_default());
    // A grid's third axis is endless.
    let spread = (max - min).map(|length| if length.is_finite() { length } else { -1.0 });
    let is_level = spread.z > spread.y;
    let flatten = |point: Vec3| vec2(point.x, if is_level { point.z } else { point.y });
    let scale = (area.inset(SMALLEST).size / flatten(spread).max(Vec2::splat(1e-6))).min_element();
    let place =
        |point| area.center() + (flatten(point) - flatten(min).midpoint(flatten(max))) * scale;

    canvas.rect(area, Color::WHITE.alpha(0.02)).rounded(4.0);
    for (bounds, state) in &map.regions {
        let Some((.., color)) = STATES.iter().find(|(known, ..)| known == state) else { continue };
        let (min, max) = (place(bounds.min), place(bounds.max));
        let size = (max - min - 1.5).max(Vec2::splat(SMALLEST));
        canvas.rect(Rect::around(min.midpoint(max), size), color.alpha(0.6));
    }
    for viewpoint in &map.viewpoints {
        canvas.circle(place(*viewpoint), 4.5, Color::BLACK);
        canvas.circle(place(*viewpoint), 3.0, Color::WHITE);
    }
}
