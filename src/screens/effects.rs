use std::f32::consts::{FRAC_PI_4, SQRT_2};

use glam::{Vec2, vec2};

use super::perceived_alpha;
use crate::rect::Rect;
use crate::scene::{Easing, Transition};

const DIAMONDS_DOWN: f32 = 7.0;
/// The share of the time for which one diamond grows.
const DIAMOND_GROWTH: f32 = 0.45;

impl Transition {
    /// Fades out and in, in 0.5 s.
    pub fn fade() -> Self {
        Self::custom(0.5, |canvas, covered, color| {
            canvas.fill(color.alpha(color.a * perceived_alpha(covered)))
        })
    }

    /// Closes a circle on a point and opens it again, in 0.8 s. The point is a share of the window:
    /// (0.5, 0.5) is the middle.
    pub fn iris(point: Vec2) -> Self {
        Self::custom(0.8, move |canvas, covered, color| {
            let center = point * canvas.size();
            let reach = center.abs().max((canvas.size() - center).abs()).length();
            let hole = reach * (1.0 - Easing::InOutSine.at(covered));
            if hole < 0.5 {
                return canvas.fill(color);
            }
            canvas.circle(center, reach + 2.0, color).outline(reach + 2.0 - hole);
        })
    }

    /// Grows diamonds from the top left corner to the bottom right, in 0.7 s.
    pub fn diamonds() -> Self {
        Self::custom(0.7, |canvas, covered, color| {
            if covered >= 1.0 {
                return canvas.fill(color);
            }
            let cell = canvas.size().max_element() / (DIAMONDS_DOWN * 16.0 / 9.0);
            let cells = (canvas.size() / cell).ceil();
            let rows = (0..cells.y as u32).map(|row| row as f32);
            for at in rows.flat_map(|y| (0..cells.x as u32).map(move |x| vec2(x as f32, y))) {
                let start = at.element_sum() / cells.element_sum() * (1.0 - DIAMOND_GROWTH);
                let grown = ((covered - start) / DIAMOND_GROWTH).clamp(0.0, 1.0);
                // At this side, a diamond reaches just past its cell's corners.
                let side = grown * (cell * SQRT_2 + 2.0);
                canvas
                    .rect(Rect::around((at + 0.5) * cell, Vec2::splat(side)), color)
                    .rotated(FRAC_PI_4);
            }
        })
    }

    /// Draws a timer from the left and back, in 0.6 s.
    pub fn wipe() -> Self {
        Self::custom(0.6, |canvas, covered, color| {
            let size = (canvas.size() + 2.0) * vec2(Easing::InOutSine.at(covered), 1.0);
            canvas.rect(Rect { min: Vec2::NEG_ONE, size }, color);
        })
    }
}
