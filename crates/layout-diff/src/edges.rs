//! Where a box's edges were, and how far they went.

use webtest_format::Rect;

pub const X: usize = 0;
pub const Y: usize = 1;

/// A box along one axis.
#[derive(Clone, Copy, Default)]
pub struct Edges {
    /// Where it started in the baseline.
    pub start: f32,
    pub size: f32,
    /// How far its start moved.
    pub shift: f32,
    /// How much it grew.
    pub growth: f32,
}

impl Edges {
    /// Both axes of a rectangle that became another.
    pub fn between(old: Rect, new: Rect) -> [Self; 2] {
        [
            Self { start: old.x, size: old.width, shift: new.x - old.x, growth: new.width - old.width },
            Self { start: old.y, size: old.height, shift: new.y - old.y, growth: new.height - old.height },
        ]
    }

    pub fn end(self) -> f32 {
        self.start + self.size
    }

    pub fn end_shift(self) -> f32 {
        self.shift + self.growth
    }

    /// How far the edge that moved most moved.
    pub fn travel(self) -> f32 {
        self.shift.abs().max(self.end_shift().abs())
    }

    /// How far the start, the end and the middle moved against those of `other`.
    pub fn against(self, other: Self) -> [f32; 3] {
        let (start, end) = (self.shift - other.shift, self.end_shift() - other.end_shift());
        [start, end, (start + end) / 2.0]
    }

    /// The space between the two in the baseline, which is negative if they overlap.
    pub fn gap(self, other: Self) -> f32 {
        (self.start - other.end()).max(other.start - self.end())
    }

    /// From the first start to the last end.
    pub fn join(self, other: Self) -> Self {
        let first = if other.start < self.start { other } else { self };
        let last = if other.end() >= self.end() { other } else { self };
        first.up_to(last)
    }

    /// From this start to the end of `last`.
    pub fn up_to(self, last: Self) -> Self {
        Self { size: last.end() - self.start, growth: last.end_shift() - self.shift, ..self }
    }
}

/// The value nearest to 0.
pub fn least(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().fold(f32::INFINITY, |least, it| if it.abs() < least.abs() { it } else { least })
}

pub fn area(rect: Rect) -> f32 {
    rect.width * rect.height
}

pub fn outset(rect: Rect, by: f32) -> Rect {
    Rect { x: rect.x - by, y: rect.y - by, width: rect.width + 2.0 * by, height: rect.height + 2.0 * by }
}

/// The part that two rectangles share, which may have no area.
pub fn intersection(a: Rect, b: Rect) -> Rect {
    let (x, y) = (a.x.max(b.x), a.y.max(b.y));
    let (right, bottom) = (a.right().min(b.right()), a.bottom().min(b.bottom()));
    Rect { x, y, width: (right - x).max(0.0), height: (bottom - y).max(0.0) }
}

/// How far `inner` sticks out of `outer`, which is negative if it does not reach its edges.
pub fn overhang(inner: Rect, outer: Rect) -> f32 {
    let across = (outer.x - inner.x).max(inner.right() - outer.right());
    across.max(outer.y - inner.y).max(inner.bottom() - outer.bottom())
}
