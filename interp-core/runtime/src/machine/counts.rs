//! What the checked build has executed: for reports of coverage, and for choosing fusions.

use alloc::{collections::BTreeMap, vec::Vec};

use super::{Machine, cpu::Cpu};
use crate::bytecode::{Builtin, Callee, Function, Instr, Op};

const LONGEST_SEQUENCE: usize = 4;

/// Whatever never ran is absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub instructions: BTreeMap<Op, u64>,
    pub builtins: BTreeMap<Builtin, u64>,
    /// Adjacent instructions that could be fused. Each place counts as often as its rarest instruction ran.
    pub sequences: BTreeMap<Vec<Op>, u64>,
}

impl Cpu<'_> {
    #[inline(always)]
    pub(super) fn count(&self) {
        if let Some(count) = self.shared.executed.get(self.pc.bytes_after(self.shared.code) as usize / 4) {
            count.set(count.get().wrapping_add(1));
        }
    }
}

impl Machine {
    /// Adds all that this machine has executed to `counts`.
    pub fn add_counts(&self, counts: &mut Counts) {
        for function in Function::all(self.code.words(), Callee(0)) {
            let body: Vec<_> =
                function.instructions().map(|at| (at, self.executed[at.offset as usize].get())).collect();
            for (index, &(at, count)) in body.iter().enumerate().filter(|(_, (_, count))| *count > 0) {
                *counts.instructions.entry(at.op).or_default() += count;
                if let Instr::Builtin { builtin, .. } = at.instr() {
                    *counts.builtins.entry(Builtin::from_id(builtin)).or_default() += count;
                }
                let (mut ops, mut rarest) = (Vec::new(), count);
                for &(next, count) in body[index..].iter().take(LONGEST_SEQUENCE).take_while(|(_, count)| *count > 0) {
                    ops.push(next.op);
                    rarest = rarest.min(count);
                    if ops.len() > 1 {
                        *counts.sequences.entry(ops.clone()).or_default() += rarest;
                    }
                    if !next.op.falls_through() || matches!(next.op, Op::Call | Op::CallClosure | Op::Builtin) {
                        break;
                    }
                }
            }
        }
    }
}
