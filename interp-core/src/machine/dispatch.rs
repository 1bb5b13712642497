//! The dispatch loop. Its `match` is made from the table of instructions and the table of fusions.

use super::{
    cpu::{Cpu, Leave},
    handlers::{self, Fast},
    raw::no_such_opcode,
};
use crate::bytecode::{Op, opcode, with_fusions, with_instructions};

/// Lets a computed number stand in a pattern.
struct Opcode<const N: u32>;

impl<const N: u32> Opcode<N> {
    const VALUE: u32 = N;
}

macro_rules! dispatch {
    ($cpu:ident $([$($op:ident)+])*) => {
        loop {
            match $cpu.pc.peek() {
                $(Opcode::<{ opcode(&[$(Op::$op),+]) }>::VALUE => {$(
                    match handlers::$op(&mut $cpu, &mut Fast) {
                        Ok(()) => {}
                        Err(Leave::Branched) => continue,
                        Err(leave) => break leave,
                    }
                )+})*
                _ => no_such_opcode(),
            }
        }
    };
}

macro_rules! dispatch_with_fusions {
    ($($tokens:tt)*) => { with_fusions!(dispatch! { $($tokens)* }) };
}

/// Runs instructions for as long as their fast paths suffice.
#[inline(never)]
pub(super) fn run_fast(state: &mut Cpu) -> Leave {
    let mut cpu = *state;
    let leave = with_instructions!(dispatch_with_fusions! { cpu });
    (state.pc, state.fp, state.budget, state.headroom) = (cpu.pc, cpu.fp, cpu.budget, cpu.headroom);
    leave
}
