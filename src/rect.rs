use glam::{Vec2, vec2};

/// A rectangle. Y points down.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Rect {
    /// The top left corner.
    pub min: Vec2,
    /// The width and height.
    pub size: Vec2,
}

impl Rect {
    /// From the top left corner and the size.
    pub const fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { min: vec2(x, y), size: vec2(width, height) }
    }

    /// With its top left corner at the origin.
    pub const fn of_size(size: Vec2) -> Self {
        Self { min: Vec2::ZERO, size }
    }

    /// From the middle and the size.
    pub fn around(center: Vec2, size: Vec2) -> Self {
        Self { min: center - size / 2.0, size }
    }

    /// The bottom right corner.
    pub fn max(self) -> Vec2 {
        self.min + self.size
    }

    /// The middle.
    pub fn center(self) -> Vec2 {
        self.min + self.size / 2.0
    }

    /// Whether `point` is inside. The top and left edges are, the others aren't.
    pub fn contains(self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmplt(self.max()).all()
    }

    /// Moves every edge inwards by `margin`, or outwards where that is negative.
    #[must_use]
    pub fn inset(self, margin: f32) -> Self {
        Self::around(self.center(), (self.size - 2.0 * margin).max(Vec2::ZERO))
    }

    /// The largest rectangle in the middle of this one that has the proportions of `size`.
    #[must_use]
    pub fn fit(self, size: Vec2) -> Self {
        Self::around(self.center(), size * (self.size / size).min_element())
    }

    /// What the two have in common. Its size is zero in a direction where they don't meet.
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        let min = self.min.max(other.min);
        Self { min, size: (self.max().min(other.max()) - min).max(Vec2::ZERO) }
    }

    /// Whether it covers nothing.
    pub fn is_empty(self) -> bool {
        !self.size.cmpgt(Vec2::ZERO).all()
    }
}
