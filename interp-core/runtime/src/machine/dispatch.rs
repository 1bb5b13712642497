//! The dispatch loop. Its `match` is made from the table of instructions and the table of fusions.

use super::{
    cpu::{Cpu, Exit},
    handlers::{self, Fast},
    raw::{keep_apart, no_such_opcode},
};
use crate::{
    bytecode::{Op, opcode, plain_opcode, with_fusions, with_instructions},
    execution::Context,
};

/// Lets a computed number stand in a pattern.
struct Opcode<const N: u32>;

impl<const N: u32> Opcode<N> {
    const VALUE: u32 = N;
}

macro_rules! dispatch {
    (($opcode:expr, $cpu:ident $path:ident $run:lifetime) $([$($op:ident)+])*) => {
        'next: {
            match $opcode {
                $(Opcode::<{ opcode(&[$(Op::$op),+]) }>::VALUE => {$(
                    match handlers::$op(&mut $cpu, &mut $path) {
                        Ok(()) => {}
                        Err(Exit::Branched) => break 'next,
                        Err(exit) => break $run exit,
                    }
                )+
                    keep_apart();
                })*
                _ => no_such_opcode(),
            }
        }
    };
}

macro_rules! dispatch_with_fusions {
    ($($tokens:tt)*) => { with_fusions!(dispatch! { $($tokens)* }) };
}

/// Runs instructions for as long as their fast paths suffice.
pub(super) type Dispatch = fn(&mut Cpu, &mut Context) -> Exit;

#[inline(never)]
pub(super) fn run_fast(state: &mut Cpu, cx: &mut Context) -> Exit {
    let (mut cpu, mut path) = (*state, Fast { cx });
    let exit = 'run: loop {
        with_instructions!(dispatch_with_fusions! { (cpu.pc.peek(), cpu path 'run) });
    };
    (state.pc, state.fp, state.budget, state.headroom) = (cpu.pc, cpu.fp, cpu.budget, cpu.headroom);
    exit
}

/// A small fraction of the code of [`run_fast`], and slower: it takes fused instructions one at a time.
pub(super) fn run_compact(state: &mut Cpu, cx: &mut Context) -> Exit {
    let (mut cpu, mut path) = (*state, Fast { cx });
    let exit = 'run: loop {
        with_instructions!(dispatch! { (plain_opcode(cpu.pc.peek()), cpu path 'run) });
    };
    *state = cpu;
    exit
}
