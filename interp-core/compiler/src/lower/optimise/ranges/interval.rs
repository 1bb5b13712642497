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
        IntOp::Min => a.corners(b, i128::min),
        IntOp::Max => a.corners(b, i128::max),
        _ => Interval::of(width),
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::lower::ir::Overflow::Traps;

    /// What the language says, before any wrapping. A division by zero has no result.
    fn result(op: IntOp, bits: i128, a: i128, b: i128) -> Option<i128> {
        let count = b.rem_euclid(bits);
        Some(match op {
            IntOp::Add(_) => a + b,
            IntOp::Sub(_) => a - b,
            IntOp::Mul(_) => a * b,
            IntOp::Div => a.checked_div(b)?,
            IntOp::Rem => a.checked_rem(b)?,
            IntOp::Shl => a << count,
            IntOp::Shr => a >> count,
            IntOp::Ushr => a.rem_euclid(1 << bits) >> count,
            IntOp::And => a & b,
            IntOp::Or => a | b,
            IntOp::Xor => a ^ b,
            IntOp::Min => a.min(b),
            IntOp::Max => a.max(b),
        })
    }

    #[test]
    fn every_result_is_in_the_interval_of_its_operation() {
        use IntOp::*;
        for (width, bits) in [(Width::W32, 32), (Width::W64, 64)] {
            let limits = Interval::of(width);
            let points = [limits.low, -5, -1, 0, 1, 2, 5, bits - 1, bits, limits.high];
            let runs: Vec<&[i128]> = (1..=points.len()).flat_map(|length| points.windows(length)).collect();
            let interval = |run: &[i128]| Interval::new(run[0], run[run.len() - 1]);
            for op in [Add(Traps), Sub(Traps), Mul(Traps), Div, Rem, Shl, Shr, Ushr, And, Or, Xor, Min, Max] {
                for (left, right) in runs.iter().flat_map(|left| runs.iter().map(move |right| (left, right))) {
                    let claimed = exact_result(op, width, interval(left), interval(right));
                    for (&a, &b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
                        let Some(exact) = result(op, bits, a, b) else { continue };
                        // The whole width is what is claimed of a shift that is not understood.
                        let is_unknown = claimed == limits && matches!(op, Shl | Ushr);
                        let holds = is_unknown || (claimed.low..=claimed.high).contains(&exact);
                        assert!(holds, "{op:?} of {a} and {b} is {exact}, outside {claimed:?}");
                    }
                }
            }
        }
    }
}
