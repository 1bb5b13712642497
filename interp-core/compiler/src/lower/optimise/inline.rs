//! Which calls are worth inlining.
//!
//! A callee is inlined if it is small enough for what that gains. `List.fold(xs, 0, fn(a, x) => a + x)` gains much:
//! once the loop is in the caller, the lambda is known and is inlined too, and no closure is made. A call that runs
//! only once gains little, so only a tiny callee is inlined there, or a small loop.

use crate::lower::{
    Mode,
    ir::{Func, FuncKind},
};

/// Statements that inlining may add to any program, and to any one function.
pub const FREE_INLINING: usize = 100_000;
pub const FREE_GROWTH: usize = 3_000;
/// What each expression of the source adds to that.
pub const INLINING_PER_EXPRESSION: usize = 4;

/// Bounds the length of a trace's inlined part, and how often one statement can be copied.
const MAX_DEPTH: u32 = 16;

const SMALL_LOOP: usize = 40;

pub struct CallFacts {
    pub hot: bool,
    /// Inlining then specialises the callee on that function.
    pub passes_known_function: bool,
    /// How many inlined calls are being copied around this one.
    pub nesting: u32,
}

/// The callee's size, if it should be inlined.
pub fn worth_inlining(callee: &Func, call: &CallFacts, mode: Mode) -> Option<usize> {
    let is_declared = matches!(callee.kind, FuncKind::Program | FuncKind::Library);
    let is_stepped = mode == Mode::Stepping && matches!(callee.kind, FuncKind::Program | FuncKind::Lambda);
    // Calls of recursive functions must count towards the depth.
    if callee.recursive && is_declared || is_stepped || callee.inline_depth + call.nesting >= MAX_DEPTH {
        return None;
    }
    let limit = match callee.kind {
        FuncKind::Lambda => 300,
        _ if call.passes_known_function => 200,
        _ if call.hot => 70,
        // Its loop may be fused with another.
        _ if callee.size.is_some_and(|size| size <= SMALL_LOOP) && callee.body.has_loop() => SMALL_LOOP,
        _ => 8,
    };
    callee.size.filter(|&size| size <= limit)
}
