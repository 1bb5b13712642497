//! Parallel moves: those that must seem to happen all at once, such as the arguments of a jump.
//!
//! `r0, r1 = r1, r2` is right only if `r0` is written first, so a register is written once no move still reads it. The
//! swap `r0, r1 = r1, r0` has no such order, and goes through a spare register.

use ephapax_runtime::{
    bytecode::{Dst, Instr, Reg},
    collections::HashMap,
};
use smallvec::SmallVec;

use super::Emitter;
use crate::lower::ir::Atom;

/// Up to this many moves, it is quicker to compare each with each than to make tables.
const FEW: usize = 8;

impl Emitter<'_, '_> {
    pub(super) fn load(&mut self, register: u32, value: Atom) {
        let dst = Dst(Reg::new(register));
        match value {
            Atom::Const(bits) => self.add(Instr::Const { dst, bits }),
            Atom::Var(_) if self.is_in(value, register) => {}
            Atom::Var(_) => self.add(Instr::Move { dst, a: self.reg(value) }),
        }
    }

    pub(super) fn is_in(&self, value: Atom, register: u32) -> bool {
        value.var().is_some_and(|var| self.registers.of(var) == register)
    }

    fn copy(&mut self, to: u32, from: u32) {
        self.add(Instr::Move { dst: Dst(Reg::new(to)), a: Reg::new(from) });
    }

    /// Puts each value in its register, where those may hold others of the values now.
    pub(super) fn load_all(&mut self, registers: &[u32], values: &[Atom]) {
        let mut moves = SmallVec::<[(u32, u32); FEW]>::new();
        for (&to, value) in registers.iter().zip(values) {
            if let Some(from) = value.var().map(|var| self.registers.of(var)).filter(|&from| from != to) {
                moves.push((to, from));
            }
        }
        if moves.len() <= FEW && moves.iter().all(|&(to, _)| moves.iter().all(|&(_, from)| from != to)) {
            moves.iter().for_each(|&(to, from)| self.copy(to, from));
        } else {
            self.copy_in_order(&moves);
        }
        for (&register, &value) in registers.iter().zip(values).filter(|(_, value)| value.constant().is_some()) {
            self.load(register, value);
        }
    }

    /// Makes the moves `(to, from)`, some of which read a register that another writes.
    fn copy_in_order(&mut self, moves: &[(u32, u32)]) {
        let mut sources: HashMap<u32, u32> = moves.iter().copied().collect();
        let mut readers: HashMap<u32, u32> = HashMap::default();
        moves.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
        // A register that no move reads can be written, which may free the one that it was waiting for.
        for &(mut to, _) in moves {
            while readers.get(&to).is_none_or(|&count| count == 0)
                && let Some(from) = sources.remove(&to)
            {
                self.copy(to, from);
                readers.entry(from).and_modify(|count| *count -= 1);
                to = from;
            }
        }
        // Only cycles are left. The register after the frame breaks each.
        let spare = self.registers.count;
        for &(first, _) in moves {
            if sources.contains_key(&first) {
                self.spare_used = true;
                self.copy(spare, first);
            }
            let mut to = first;
            while let Some(from) = sources.remove(&to) {
                self.copy(to, if from == first { spare } else { from });
                to = from;
            }
        }
    }
}
