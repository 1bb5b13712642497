//! Copies the ends of blocks: decided branches become jumps, and an inlined return goes on in the caller.
//!
//! A branch also looks through its condition. `t = Lt(a, b); u = Xor(t, 1); Branch u` becomes `Branch Lt(a, b)` with
//! its targets swapped, and `n % 8 == 0` becomes a test of the low three bits.

use smallvec::smallvec;

use super::{InlineScope, REUSE_DISTANCE, Simplifier};
use crate::lower::{
    ir::{Atom, Atoms, Block, BlockId, Exit, IntOp, Op, Stmt, Test, vars},
    optimise::fold,
    sites::DebugLoc,
};

impl Simplifier<'_, '_> {
    pub(super) fn exit(&mut self, id: BlockId, block: &Block, scope: &mut InlineScope) {
        let args = scope.values(block.exit.args());
        let exit = match &block.exit {
            Exit::Jump(head, _) if *head <= id => {
                self.out.blocks[self.current].loc = self.loc(block.loc, scope);
                Exit::Jump(scope.incoming[head.index()].block.unwrap_or_default(), args)
            }
            Exit::Jump(target, _) => return scope.incoming[target.index()].jumps.push((self.current, args)),
            Exit::Branch(test, _, targets) => return self.branch(*test, [args[0], args[1]], *targets, scope),
            Exit::Switch { tags, targets, variants, .. } => {
                if let Some(tag) = self.known_tag(args[0]) {
                    return block.exit.switch_target(tag).into_iter().for_each(|target| self.go_to(target, scope));
                }
                let targets = targets.iter().map(|&target| self.branch_target(target, scope)).collect();
                Exit::Switch { value: args[0], tags: tags.clone(), targets, variants: *variants }
            }
            Exit::Return(_) => return self.leave(args[0], scope),
            Exit::TailCall(op, _) => return self.tail_call(*op, args, block.loc, scope),
            Exit::Unreachable => Exit::Unreachable,
        };
        self.out.blocks[self.current].exit = exit;
    }

    fn go_to(&self, target: BlockId, scope: &mut InlineScope) {
        scope.incoming[target.index()].jumps.push((self.current, Atoms::new()));
    }

    fn branch_target(&mut self, target: BlockId, scope: &mut InlineScope) -> BlockId {
        let incoming = &mut scope.incoming[target.index()];
        incoming.branches += 1;
        *incoming.block.get_or_insert_with(|| self.new_block(Some(self.current)))
    }

    fn leave(&mut self, result: Atom, scope: &mut InlineScope) {
        match &mut scope.continuation {
            Some((after, _)) => after.jumps.push((self.current, smallvec![result])),
            None => self.out.blocks[self.current].exit = Exit::Return(result),
        }
    }

    fn tail_call(&mut self, mut op: Op, mut args: Atoms, loc: DebugLoc, scope: &mut InlineScope) {
        self.resolve_closure(&mut op, &mut args);
        let loc = self.loc(loc, scope);
        if let Some(callee) = self.inlinable(op, &args, scope) {
            let continuation = scope.continuation.as_mut().map(|(after, counted)| (&mut **after, *counted));
            self.copy(callee, &args, continuation, loc, scope.nesting + 1);
        } else if scope.continuation.is_none() && op.is_call() {
            let block = &mut self.out.blocks[self.current];
            (block.exit, block.loc) = (Exit::TailCall(op, args), loc);
        } else {
            let counted = scope.continuation.as_ref().is_none_or(|(_, counted)| *counted);
            let result = self.push(op, args, counted, loc);
            self.leave(result, scope);
        }
    }

    /// Branches on the test that made a condition, rather than on the condition.
    fn branch(&mut self, mut test: Test, mut args: [Atom; 2], mut targets: [BlockId; 2], scope: &mut InlineScope) {
        for _ in 0..REUSE_DISTANCE {
            fold::normalise(&mut Op::Test(test), &mut args);
            if let Some(holds) = fold::fold(Op::Test(test), &args) {
                return self.go_to(targets[usize::from(holds == Atom::FALSE)], scope);
            }
            let (Test::Eq, Some(made), Atom::Const(expected)) = (test, self.definition(args[0]), args[1]) else {
                break;
            };
            match (made.op, &made.args[..]) {
                (Op::Int(IntOp::Xor, _), &[value, Atom::Const(k)]) => args = [value, Atom::Const(expected ^ k)],
                (Op::Int(IntOp::Rem, width), &[value, Atom::Const(k)])
                    if expected == 0 && k as i64 > 0 && k.is_power_of_two() =>
                {
                    let low_bits = smallvec![value, Atom::Const(k - 1)];
                    args[0] = self.push(Op::Int(IntOp::And, width), low_bits, false, DebugLoc::NONE);
                }
                (Op::Test(inner), &[a, b]) if expected <= 1 && self.can_repeat(args[0], &[a, b]) => {
                    (test, args) = (inner, [a, b]);
                    if expected == 0 {
                        targets.swap(0, 1);
                    }
                }
                _ => break,
            }
        }
        let targets = targets.map(|target| self.branch_target(target, scope));
        self.out.blocks[self.current].exit = Exit::Branch(test, args, targets);
    }

    /// Whether a test can be made here instead, without keeping a cell alive past an update of it.
    fn can_repeat(&self, test: Atom, operands: &[Atom]) -> bool {
        let stmts = &self.out.blocks[self.current].stmts;
        let is_recent = |(block, at): (BlockId, u32)| {
            let since = stmts.get(at as usize..).filter(|_| block == self.current);
            let is_arithmetic = |stmt: &Stmt| stmt.is_total_arithmetic() || stmt.op.is_checked();
            since.is_some_and(|since| since.len() <= 4 && since.iter().all(is_arithmetic))
        };
        vars(operands).all(|var| !self.out.is_counted(var)) || self.definition_at(test).is_some_and(is_recent)
    }
}
