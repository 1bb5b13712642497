//! Intervals of integers, and what each operation makes of them: `[0, 255] * [-1, 2]` is `[-255, 510]`.

use crate::lower::ir::{IntOp, Width};

/// The integers from `low` to `high`, both included. The bounds have room for the exact result of any operation on
/// two `I64`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const I32: Interval = Interval::new(i32::MIN as i128, i32::MAX as i128);
    pub const I64: Interval = Interval::new(i64::MIN as i128, i64::MAX as i128);

    pub const fn new(low: i128, high: i128) -> Self {
        Interval { low, high }
    }

    pub fn of(width: Width) -> Self {
        if width == Width::W32 { Interval::I32 } else { Interval::I64 }
    }

    pub fn is_within(self, outer: Interval) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    /// The least interval that holds both.
    pub fn hull(self, other: Interval) -> Self {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// What both hold. If that is nothing, the code cannot be reached, and `other` is as good as any answer.
    pub fn intersect(self, other: Interval) -> Self {
        let both = Interval::new(self.low.max(other.low), self.high.min(other.high));
        if both.low <= both.high { both } else { other }
    }

    /// Leaves out the one value of `other`, if it has just one, and that is at an end.
    pub fn without(self, other: Interval) -> Self {
        if other.low != other.high || self.low == self.high {
            return self;
        }
        Interval::new(self.low + i128::from(self.low == other.low), self.high - i128::from(self.high == other.low))
    }

    /// For an operation that is monotonic in each operand while the other is fixed.
    fn corners(self, other: Interval, operation: fn(i128, i128) -> i128) -> Self {
        let row = |a| {
            let (first, second) = (operation(a, other.low), operation(a, other.high));
            Interval::new(first.min(second), first.max(second))
        };
        row(self.low).hull(row(self.high))
    }

    fn magnitude(self) -> i128 {
        self.high.max(-self.low)
    }
}

/// Holds the result of an operation before it is wrapped or checked, so it may reach past the width.
pub fn exact_result(op: IntOp, width: Width, a: Interval, b: Interval) -> Interval {
    let bits = if width == Width::W32 { 32 } else { 64 };
    let is_shift = b.is_within(Interval::new(0, bits - 1));
    match op {
        IntOp::Add(_) => Interval::new(a.low + b.low, a.high + b.high),
        IntOp::Sub(_) => Interval::new(a.low - b.high, a.high - b.low),
        IntOp::Mul(_) => a.corners(b, |a, b| a * b),
        IntOp::Div if b.low > 0 => a.corners(b, |a, b| a / b),
        IntOp::Div => Interval::new(-a.magnitude(), a.magnitude()),
        IntOp::Rem => {
            let most = (b.magnitude() - 1).max(0);
            Interval::new(a.low.clamp(-most, 0), a.high.clamp(0, most))
        }
        IntOp::Shl if is_shift => a.corners(b, |a, b| a << b),
        IntOp::Shr | IntOp::Ushr if is_shift && (op == IntOp::Shr || a.low >= 0) => a.corners(b, |a, b| a >> b),
        IntOp::Ushr if is_shift => Interval::new(0, ((1 << bits) - 1) >> b.low),
        IntOp::And if a.low >= 0 && b.low >= 0 => Interval::new(0, a.high.min(b.high)),
        IntOp::And if a.low >= 0 => Interval::new(0, a.high),
        IntOp::And if b.low >= 0 => Interval::new(0, b.high),
        IntOp::Or | IntOp::Xor if a.low >= 0 && b.low >= 0 => {
            Interval::new(0, (a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1)
        }
        _ => Interval::of(width),
    }
}
