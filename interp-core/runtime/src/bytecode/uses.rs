//! What an instruction reads and writes, and where it may go. The machine and the translator must agree on it.

use super::{AnyOperand, Builtin, Callee, Decoded, Instr, Op, Reg, instr::operands};

impl Decoded<'_> {
    /// Visits the registers that it names in order to read them, or that it passes if it is a call.
    pub fn for_each_read(self, arity: &dyn Fn(Callee) -> u32, visit: &mut dyn FnMut(Reg)) {
        let (first, count) = match self.instr() {
            Instr::Call { callee, link, .. } | Instr::Global { callee, link, .. } => (link.after(1), arity(callee)),
            Instr::CallClosure { count, link, .. } => (link.after(1), count + 1),
            Instr::TailCall { callee } => (Reg::new(0), arity(callee)),
            Instr::TailCallClosure { count } => (Reg::new(0), count + 1),
            // Without arguments, a built-in still names a register, which may hold anything.
            Instr::Builtin { builtin, .. } if Builtin::from_id(builtin).signature().arity == 0 => return,
            _ => {
                return self.operands().for_each(|operand| match operand {
                    AnyOperand::Reg(reg) => visit(reg),
                    AnyOperand::Regs(regs) => regs.iter().for_each(&mut *visit),
                    _ => {}
                });
            }
        };
        (0..count).for_each(|index| visit(first.after(index)));
    }

    pub fn written(self) -> Option<Reg> {
        self.operands().find_map(|operand| if let AnyOperand::Dst(dst) = operand { Some(dst.0) } else { None })
    }

    /// Visits the offsets that it may branch to, in the order of its operands.
    pub fn for_each_target(self, visit: &mut dyn FnMut(u32)) {
        match self.operands().last() {
            Some(AnyOperand::Target(to)) => visit(self.target(to.distance)),
            Some(AnyOperand::Table(table)) => table.0.iter().for_each(|&distance| visit(self.target(distance as i32))),
            _ => {}
        }
    }

    /// Whether it makes at most one large allocation, before any effect. If that fails, the machine may compact the heap
    /// and run it again, so compiled code must then leave its live registers in the frame.
    pub fn may_be_retried(self) -> bool {
        use Builtin::*;
        // `instr` would put the readers of all instructions, 6 KB, into every standalone module.
        match self.op {
            Op::Builtin => matches!(
                Builtin::from_id(operands::Builtin::read(&mut &self.words[1..]).builtin),
                ListWithCapacity
                    | ListBlank
                    | ListReuse
                    | ListRepeat
                    | ListRange
                    | ListConcat
                    | StringConcat
                    | StringAppend
                    | StringAppendInteger
                    | StringJoin
                    | StringRepeat
            ),
            op => matches!(op, Op::PushByte | Op::PushHalf | Op::PushWhole),
        }
    }
}
