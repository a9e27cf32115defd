//! Where the viewpoints are and are heading, and what that makes of a region's urgency.

use glam::Vec3;

use super::Bounds;

/// A velocity is the mean over about this many seconds, so that a dodge doesn't turn the look-ahead round.
const SMOOTHING: f32 = 0.5;
/// How much of the way by which a region will be nearer counts already.
const ANTICIPATION: f32 = 0.5;
/// A lead of less than this share of the radius counts as none, so that a viewpoint comes to rest.
const LEAST_LEAD: f32 = 0.001;
/// The regions are scanned again when a viewpoint has moved by this share of the radius, or has come to rest.
const SCAN_STEP: f32 = 1.0 / 16.0;

pub(super) struct Motion {
    radius: f32,
    release_radius: f32,
    look_ahead: f32,
    /// `None` for one that has had no finite position yet.
    viewpoints: Vec<Option<Viewpoint>>,
    /// As they were at the last scan.
    scanned: Vec<Option<Viewpoint>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Viewpoint {
    position: Vec3,
    /// Where it was at the end of the last step.
    stepped: Vec3,
    /// From its position to where it will be.
    lead: Vec3,
}

impl Motion {
    pub fn new(radius: f32) -> Self {
        let (viewpoints, scanned) = Default::default();
        Self { radius, release_radius: radius * 1.5, look_ahead: 1.0, viewpoints, scanned }
    }

    pub fn radius(&self) -> f32 {
        self.radius
    }

    pub fn set_release_radius(&mut self, radius: f32) {
        self.release_radius = radius.max(self.radius);
    }

    pub fn set_look_ahead(&mut self, seconds: f32) {
        self.look_ahead = seconds.max(0.0);
    }

    /// Returns whether a scan is due. A position that isn't finite leaves its viewpoint as it was.
    pub fn advance(&mut self, positions: &[Vec3], seconds: f32) -> bool {
        let advance = |(index, position): (usize, &Vec3)| {
            let before = self.viewpoints.get(index).copied().flatten();
            if position.is_finite() { Some(self.moved(before, *position, seconds)) } else { before }
        };
        let now = Vec::from_iter(positions.iter().enumerate().map(advance));
        let has_moved = std::mem::replace(&mut self.viewpoints, now) != self.viewpoints;
        let is_at_rest = !has_moved && seconds > 0.0;
        self.drift() > if is_at_rest { 0.0 } else { SCAN_STEP * self.radius }
    }

    pub fn note_scan(&mut self) {
        self.scanned.clone_from(&self.viewpoints);
    }

    /// Whether the last scan has found all that now lies within `distance`, as far as the radius goes.
    pub fn has_scanned(&self, distance: f32) -> bool {
        distance.min(self.radius) + self.drift() <= self.radius
    }

    pub fn positions(&self) -> impl Iterator<Item = Vec3> {
        self.viewpoints.iter().flatten().map(|viewpoint| viewpoint.position)
    }

    /// The points around which regions are wanted.
    pub fn centers(&self) -> impl Iterator<Item = Vec3> {
        let moving = self.viewpoints.iter().flatten().filter(|it| it.lead != Vec3::ZERO);
        self.positions().chain(moving.map(|it| it.position + it.lead))
    }

    /// To the nearest viewpoint.
    pub fn distance(&self, bounds: &Bounds) -> f32 {
        self.positions().map(|position| bounds.distance(position)).fold(f32::INFINITY, f32::min)
    }

    /// The distance, less some of what it is about to shrink by.
    pub fn rank(&self, bounds: &Bounds) -> f32 {
        let rank = |Viewpoint { position, lead, .. }: &Viewpoint| {
            let now = bounds.distance(*position);
            now - ANTICIPATION * (now - bounds.distance(*position + *lead)).max(0.0)
        };
        self.viewpoints.iter().flatten().map(rank).fold(f32::INFINITY, f32::min)
    }

    /// How far the viewpoints may go from a region that is wanted at `distance`. One that only the
    /// look-ahead has reached gets the same margin as one at the radius.
    pub fn release_distance(&self, distance: f32) -> f32 {
        self.release_radius + (distance - self.radius).max(0.0)
    }

    /// How far the positions and leads have moved since the last scan, at most.
    fn drift(&self) -> f32 {
        if self.viewpoints.len() != self.scanned.len() {
            return f32::INFINITY;
        }
        let drift = |pair: (&Option<Viewpoint>, &Option<Viewpoint>)| match pair {
            (Some(a), Some(b)) => a.position.distance(b.position).max(a.lead.distance(b.lead)),
            (None, None) => 0.0,
            _ => f32::INFINITY,
        };
        self.viewpoints.iter().zip(&self.scanned).map(drift).fold(0.0, f32::max)
    }

    /// With 0 `seconds`, the step is not over yet.
    fn moved(&self, before: Option<Viewpoint>, position: Vec3, seconds: f32) -> Viewpoint {
        // A longer step is a teleport, which says nothing of what comes next.
        let Some(before) = before.filter(|it| it.stepped.distance(position) <= self.radius) else {
            return Viewpoint { position, stepped: position, lead: Vec3::ZERO };
        };
        if seconds == 0.0 {
            return Viewpoint { position, ..before };
        }
        let present = (position - before.stepped) / seconds * self.look_ahead;
        let lead = before.lead.lerp(present, 1.0 - (-seconds / SMOOTHING).exp());
        let is_at_rest = before.stepped == position && lead.length() < LEAST_LEAD * self.radius;
        let lead = if is_at_rest || !lead.is_finite() { Vec3::ZERO } else { lead };
        Viewpoint { position, stepped: position, lead: lead.clamp_length_max(self.radius) }
    }
}
