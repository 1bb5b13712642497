//! What follows from having seen a value being made.
//!
//! After `p = New(a, b)`, `Field(p, 0)` is `a`, and a switch on `p` has one target. After `f = Closure(g, k)`, applying
//! `f` to `x` is the direct call `g(k, x)`, which can then be inlined.

use ephapax_runtime::bytecode::{Repr, value};

use super::Simplifier;
use crate::lower::ir::{Atom, Atoms, Block, Convention, Op, Stmt};

impl Simplifier<'_, '_> {
    /// Turns the application of a closure that was made in sight into a direct call, or into a longer closure.
    pub(super) fn resolve_closure(&self, op: &mut Op, args: &mut Atoms) {
        if *op == Op::Apply
            && let Some((&closure, given)) = args.split_last()
            && let Some(Stmt { op: Op::Closure(func), args: bound, .. }) = self.definition(closure)
        {
            *args = bound.iter().chain(given).copied().collect();
            let is_complete = args.len() == self.funcs[func.index()].borrowed.len();
            *op = if is_complete { Op::Call(*func, Convention::Borrowing) } else { Op::Closure(*func) };
        }
    }

    /// The value of an operation on data that was made in sight.
    pub(super) fn known(&self, op: Op, args: &[Atom]) -> Option<Atom> {
        match (op, args) {
            (Op::New(ctor), &[Atom::Const(bits)]) if ctor.repr == Repr::Packed => {
                Some(Atom::Const(value::tagged(ctor.tag, bits as u32)))
            }
            (Op::Field(ctor, _), &[Atom::Const(bits)]) if ctor.repr == Repr::Packed => {
                Some(Atom::int((value::payload(bits) as i32).into()))
            }
            (Op::Field(ctor, slot), &[owner]) => {
                self.definition(owner).filter(|made| made.op == Op::New(ctor)).map(|made| made.args[usize::from(slot)])
            }
            (Op::Global { fill, .. }, _) => match &self.funcs[fill.index()].body.blocks[..] {
                [Block { stmts, .. }] if stmts.len() == 1 && matches!(stmts[0].op, Op::SetGlobal(_)) => {
                    stmts[0].args[0].constant().map(Atom::Const)
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn known_tag(&self, atom: Atom) -> Option<u32> {
        if let Atom::Const(bits) = atom {
            return Some(value::tag(bits));
        }
        let made = self.definition(atom)?;
        match made.op {
            Op::New(ctor) => Some(ctor.tag),
            Op::Closure(func) => {
                Some(value::cell_tag((self.funcs[func.index()].borrowed.len() - made.args.len()) as u32))
            }
            _ => None,
        }
    }
}
