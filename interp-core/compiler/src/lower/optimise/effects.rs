//! What running some code may do besides giving its result, which decides whether it may be reordered.

use ephapax_runtime::bytecode::Builtin;

use crate::lower::ir::{Atom, Block, Body, Effect, Exit, Func, FuncId, Op};

/// The effects of operations, as seen from one function.
#[derive(Clone, Copy)]
pub struct Effects<'e> {
    funcs: &'e [Func],
    own: (FuncId, Effect),
}

impl<'e> Effects<'e> {
    pub fn new(funcs: &'e [Func], id: FuncId, body: &Body) -> Self {
        // A call of itself adds nothing but that it may never return.
        let mut effects = Effects { funcs, own: (id, Effect::MayFail) };
        let least = if funcs[id.index()].recursive { Effect::MayFail } else { Effect::None };
        effects.own.1 = body.blocks.iter().map(|block| effects.of_block(block)).fold(least, Effect::max);
        effects
    }

    pub fn of_function(self) -> Effect {
        self.own.1
    }

    pub fn of_block(self, block: &Block) -> Effect {
        let exit = match &block.exit {
            Exit::TailCall(op, args) => self.of(*op, args),
            _ => Effect::None,
        };
        block.stmts.iter().map(|stmt| self.of(stmt.op, &stmt.args)).fold(exit, Effect::max)
    }

    fn of(self, op: Op, args: &[Atom]) -> Effect {
        match op {
            _ if op.is_pure(args.last().and_then(|arg| arg.constant())) => Effect::None,
            Op::Call(callee, _) if callee == self.own.0 => self.own.1,
            Op::Call(callee, _) | Op::Global { fill: callee, .. } => self.funcs[callee.index()].effect,
            // These are impure only so that they keep their place.
            Op::SetGlobal(_) | Op::Builtin(Builtin::MapAppend | Builtin::MapSetAt | Builtin::MapVacateAt, _) => {
                Effect::None
            }
            Op::Int(..) | Op::Get(_) | Op::Set(_) | Op::Take | Op::StringByte => Effect::MayFail,
            Op::Builtin(builtin, _) if !builtin.signature().uses_streams => Effect::MayFail,
            _ => Effect::Visible,
        }
    }
}
