//! What each instruction does, written once. Fused opcodes and slow paths run these same handlers.

use super::cpu::Exit;
use crate::execution::Context;

/// How far a handler may go.
pub(super) trait Path<'a> {
    /// Whether this is an instruction's second attempt.
    #[cfg(debug_assertions)]
    const SLOW: bool;

    /// A handler calls this before it has had any effect. On the fast path it leaves the dispatch loop, which keeps
    /// rare work out of it.
    fn slow(&mut self) -> Result<&mut Context<'a>, Exit>;

    /// Lends the context to a built-in, which pays from `budget` on the fast path and from the meter on the slow one.
    fn lend<T>(&mut self, budget: &mut i64, builtin: impl FnOnce(&mut Context<'a>) -> T) -> T;
}

pub(super) struct Fast<'s, 'a> {
    pub cx: &'s mut Context<'a>,
}

impl<'a> Path<'a> for Fast<'_, 'a> {
    #[cfg(debug_assertions)]
    const SLOW: bool = false;

    #[inline(always)]
    fn lend<T>(&mut self, budget: &mut i64, builtin: impl FnOnce(&mut Context<'a>) -> T) -> T {
        self.cx.meter.budget = *budget;
        let result = builtin(self.cx);
        *budget = self.cx.meter.budget;
        result
    }

    #[inline(always)]
    fn slow(&mut self) -> Result<&mut Context<'a>, Exit> {
        core::hint::cold_path();
        Err(Exit::Slow)
    }
}

pub(super) struct Slow<'s, 'a> {
    pub cx: &'s mut Context<'a>,
}

impl<'a> Path<'a> for Slow<'_, 'a> {
    #[cfg(debug_assertions)]
    const SLOW: bool = true;

    #[inline(always)]
    fn lend<T>(&mut self, _: &mut i64, builtin: impl FnOnce(&mut Context<'a>) -> T) -> T {
        builtin(self.cx)
    }

    #[inline(always)]
    fn slow(&mut self) -> Result<&mut Context<'a>, Exit> {
        Ok(self.cx)
    }
}

/// Declares a function for each instruction. When a body runs, `pc` is already past the instruction.
macro_rules! handlers {
    (|$cpu:ident, $path:ident| $($name:ident { $($field:ident),* } => $body:expr;)*) => {$(
        // With all their checks inlined into one loop, handlers would take minutes to compile.
        #[cfg_attr(debug_assertions, inline(never))]
        #[cfg_attr(not(debug_assertions), inline(always))]
        #[allow(non_snake_case, unused_variables, reason = "handlers are alike, and named as their instructions")]
        pub fn $name<'a, P: Path<'a>>($cpu: &mut Cpu, $path: &mut P) -> Flow {
            let start = $cpu.pc;
            #[cfg(debug_assertions)]
            if !P::SLOW {
                $cpu.count();
            }
            $cpu.pc = start.skip(1);
            let operands::$name { $($field,)* .. } = operands::$name::read(&mut $cpu.pc);
            let flow: Flow = apply(#[inline(always)] || $body);
            if matches!(&flow, Err(exit) if exit.stays()) {
                $cpu.pc = start;
            }
            flow
        }
    )*};
}

#[inline(always)]
fn apply<T>(body: impl FnOnce() -> T) -> T {
    body()
}

mod fallible;
mod plain;

pub(super) use fallible::*;
pub(super) use plain::*;
