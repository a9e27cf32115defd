use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec3, Vec4};

use super::coroutine::{ROUNDING, until_age};
use super::{Co, Context, Scene, Task};
use crate::color::Color;
use crate::time::duration;

/// A value's way from one end to the other. See [`Context::tween`].
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Tween<T> {
    from: T,
    to: T,
    seconds: f32,
    delay: f32,
    easing: Easing,
}

/// How a tween's speed changes. `In` starts slowly, and `Out` ends slowly.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are the usual ones")]
pub enum Easing {
    Linear,
    InQuad,
    #[default]
    OutQuad,
    InOutQuad,
    InCubic,
    OutCubic,
    InOutCubic,
    InOutSine,
    /// Overshoots a little.
    OutBack,
    /// Overshoots, and swings to rest.
    OutElastic,
    /// Your own curve, from 0 to 1.
    Custom(fn(f32) -> f32),
}

/// A value that can be tweened.
pub trait Lerp: Copy + 'static {
    /// The value that lies `t` of the way to `to`. `t` may be outside 0 to 1.
    fn lerp_to(self, to: Self, t: f32) -> Self;
}

impl<T: Lerp> Tween<T> {
    /// Takes `seconds`, and slows towards the end. Zero, negative and NaN end in one step.
    pub fn new(from: T, to: T, seconds: f32) -> Self {
        Self { from, to, seconds, delay: 0.0, easing: Easing::default() }
    }

    /// Sets the easing.
    pub fn easing(self, easing: Easing) -> Self {
        Self { easing, ..self }
    }

    /// Does nothing for `seconds` first.
    pub fn delay(self, seconds: f32) -> Self {
        Self { delay: seconds, ..self }
    }
}

impl Easing {
    /// How much of the way is done after `t` of the time, which is kept between 0 and 1.
    pub fn at(self, t: f32) -> f32 {
        let t = if t > 0.0 { t.min(1.0) } else { 0.0 };
        let left = 1.0 - t;
        let in_out =
            |n| if t < 0.5 { (2.0 * t).powi(n) / 2.0 } else { 1.0 - (2.0 * left).powi(n) / 2.0 };
        match self {
            Self::Custom(curve) => curve(t),
            _ if t == 0.0 || t == 1.0 => t,
            Self::Linear => t,
            Self::InQuad => t.powi(2),
            Self::OutQuad => 1.0 - left.powi(2),
            Self::InOutQuad => in_out(2),
            Self::InCubic => t.powi(3),
            Self::OutCubic => 1.0 - left.powi(3),
            Self::InOutCubic => in_out(3),
            Self::InOutSine => (1.0 - (PI * t).cos()) / 2.0,
            Self::OutBack => 1.0 + left.powi(2) * (2.7 * t - 1.0),
            Self::OutElastic => 1.0 - (-10.0 * t).exp2() * (TAU * t / 0.3).cos(),
        }
    }
}

impl<S: Scene> Context<S> {
    /// Calls `apply` with the tween's value in each of this scene's steps. The last value is exactly
    /// the tween's end.
    pub fn tween<T: Lerp>(&self, tween: Tween<T>, apply: impl FnMut(&mut S, T) + 'static) -> Task {
        self.tween_then(tween, apply, |_, _| {})
    }

    /// Like [`tween`](Self::tween), and calls `then` after the last value.
    pub fn tween_then<T: Lerp>(
        &self,
        tween: Tween<T>,
        mut apply: impl FnMut(&mut S, T) + 'static,
        then: impl FnOnce(&mut S, &mut Context<S>) + 'static,
    ) -> Task {
        let (cx, length) = (self.duplicate(), duration(tween.seconds));
        let start = cx.own.age.get().saturating_add(duration(tween.delay));
        self.own.tweens.start(async move {
            loop {
                if let Some(gone) = cx.own.age.get().checked_sub(start) {
                    if gone >= length.saturating_sub(ROUNDING) {
                        break;
                    }
                    let t = tween.easing.at(gone.div_duration_f32(length));
                    cx.with(|scene, _| apply(scene, tween.from.lerp_to(tween.to, t)));
                }
                until_age(cx.own.clone(), 0.0).await;
            }
            cx.with(|scene, cx| {
                apply(scene, tween.to);
                then(scene, cx);
            });
        })
    }

    /// Cancels all of this scene's tweens.
    pub fn cancel_tweens(&self) {
        self.own.tweens.cancel_all();
    }
}

impl<S: Scene> Co<S> {
    /// Starts a [tween](Context::tween), to `.await` or to let run beside the coroutine.
    pub fn tween<T: Lerp>(
        &mut self,
        tween: Tween<T>,
        apply: impl FnMut(&mut S, T) + 'static,
    ) -> Task {
        self.0.tween(tween, apply)
    }
}

macro_rules! lerp_by_arithmetic {
    ($($type:ty),*) => {$(
        impl Lerp for $type {
            fn lerp_to(self, to: Self, t: f32) -> Self {
                self + (to - self) * t
            }
        }
    )*};
}
lerp_by_arithmetic!(f32, Vec2, Vec3, Vec4);

impl Lerp for Quat {
    fn lerp_to(self, to: Self, t: f32) -> Self {
        self.slerp(to, t)
    }
}

impl Lerp for Color {
    fn lerp_to(self, to: Self, t: f32) -> Self {
        let [from, to] = [self, to].map(|Color { r, g, b, a }| Vec4::new(r, g, b, a));
        let [r, g, b, a] = from.lerp_to(to, t).into();
        Self { r, g, b, a }
    }
}
