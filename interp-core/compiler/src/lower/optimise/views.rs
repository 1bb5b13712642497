//! Leaves out a range, a slice or a reversed list that only loops read.
//!
//! Its length and each of its items follow from its arguments, so any number of loops can do without it:
//!
//! ```text
//! r = Range(a, b);  n = Length(r);  …  x = Item(r, i)     =>     n = Max(b, a) - a;  …  x = a + i
//! ```
//!
//! A slice or a reversed list then keeps its source alive for as long as it is read. That would make an update of the
//! source copy it, so from then on the source may only be read.

use alloc::{vec, vec::Vec};
use core::mem;

use ephapax_runtime::{bytecode::Builtin, collections::HashMap};
use smallvec::smallvec;

use crate::lower::{
    ir::{Atom, BlockId, Body, Exit, IntOp, Op, Overflow, Stmt, Test, Var, Width, vars},
    sites::DebugLoc,
};

const ADD: Op = Op::Int(IntOp::Add(Overflow::Impossible), Width::W32);
const SUBTRACT: Op = Op::Int(IntOp::Sub(Overflow::Impossible), Width::W32);
const MIN: Op = Op::Int(IntOp::Min, Width::W32);
const MAX: Op = Op::Int(IntOp::Max, Width::W32);

/// Its item `i` is found at `step(first, i)`: in `source`, or else among the integers.
#[derive(Clone, Copy)]
struct View {
    source: Option<Atom>,
    first: Atom,
    step: Op,
    length: Atom,
}

fn makes_view(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Builtin(Builtin::ListRange | Builtin::ListSlice | Builtin::ListReverse, _))
}

/// Tells whether anything changed.
pub fn remove_views(body: &mut Body) -> bool {
    if !body.stmts().any(makes_view) {
        return false;
    }
    let needless = needless(body);
    if !needless.contains(&true) {
        return false;
    }
    let mut views: HashMap<Atom, View> = HashMap::default();
    for block in body.block_ids() {
        let stmts = mem::take(&mut body.blocks[block].stmts);
        let mut writer = Writer { body, block, views: &mut views };
        stmts.into_iter().for_each(|stmt| writer.statement(needless[stmt.dst.index()], stmt));
    }
    true
}

/// For each variable, whether it is a list that need not be made.
fn needless(body: &Body) -> Vec<bool> {
    // The uses that need the list itself.
    let mut whole_uses = body.use_counts();
    let mut is_looped_over = vec![false; body.var_count()];
    for head in body.blocks.iter().filter(|block| block.is_loop) {
        if let Exit::Branch(Test::Lt, [_, Atom::Var(bound)], _) = head.exit {
            is_looped_over[bound.index()] = true;
        }
    }
    for stmt in body.stmts() {
        let Some(list) = stmt.args.first().and_then(|arg| arg.var()).map(Var::index) else { continue };
        if matches!(stmt.op, Op::Length | Op::Item(_)) {
            whole_uses[list] -= 1;
            is_looped_over[list] |= stmt.op != Op::Length || is_looped_over[stmt.dst.index()];
        }
    }
    let (mut needless, mut changes_later) = (vec![false; body.var_count()], vec![false; body.var_count()]);
    for block in body.blocks.iter().rev() {
        vars(block.exit.args()).for_each(|var| changes_later[var.index()] = true);
        for stmt in block.stmts.iter().rev() {
            if makes_view(stmt) {
                let (list, source) =
                    (stmt.dst.index(), vars(&stmt.args).find(|&var| body.is_counted(var)).map(Var::index));
                needless[list] =
                    whole_uses[list] == 0 && is_looped_over[list] && source.is_none_or(|it| !changes_later[it]);
                if let Some(source) = source.filter(|_| needless[list]) {
                    whole_uses[source] -= 1;
                    is_looped_over[source] = true;
                }
            } else if !matches!(stmt.op, Op::Length | Op::Item(_) | Op::Get(_)) {
                vars(&stmt.args).for_each(|var| changes_later[var.index()] = true);
            }
        }
    }
    needless
}

struct Writer<'w> {
    body: &'w mut Body,
    block: BlockId,
    views: &'w mut HashMap<Atom, View>,
}

impl Writer<'_> {
    fn statement(&mut self, is_needless: bool, mut stmt: Stmt) {
        if is_needless {
            let view = self.view(&stmt);
            self.views.insert(Atom::Var(stmt.dst), view);
            return;
        }
        // The source of a view may be another.
        while let Some(&view) = stmt.args.first().and_then(|list| self.views.get(list)) {
            (stmt.op, stmt.args) = match (stmt.op, view.source) {
                (Op::Length, _) => (Op::Copy, smallvec![view.length]),
                (_, None) => (view.step, smallvec![view.first, stmt.args[1]]),
                (item, Some(source)) if view.first == Atom::int(0) && view.step == ADD => {
                    (item, smallvec![source, stmt.args[1]])
                }
                (item, Some(source)) => (item, smallvec![source, self.compute(view.step, view.first, stmt.args[1])]),
            };
        }
        self.body.blocks[self.block].stmts.push(stmt);
    }

    fn view(&mut self, made: &Stmt) -> View {
        let zero = Atom::int(0);
        if let (Op::Builtin(Builtin::ListRange, _), &[from, to]) = (made.op, &made.args[..]) {
            // No list is longer than the greatest `I32`, and other code relies on that.
            let fits = from.constant().is_some_and(|from| from as i64 >= 0);
            let subtract = if fits { SUBTRACT } else { Op::Int(IntOp::Sub(Overflow::Traps), Width::W32) };
            let end = self.compute(MAX, to, from);
            let length = Atom::Var(self.body.push(self.block, subtract, smallvec![end, from], false, made.loc));
            return View { source: None, first: from, step: ADD, length };
        }
        let source = made.args[0];
        let whole = self.views.get(&source).map(|view| view.length).unwrap_or_else(|| {
            Atom::Var(self.body.push(self.block, Op::Length, smallvec![source], false, DebugLoc::NONE))
        });
        let &[_, from, to] = &made.args[..] else {
            let first = self.compute(ADD, whole, Atom::int(-1));
            return View { source: Some(source), first, step: SUBTRACT, length: whole };
        };
        let end = self.clamp(to, whole);
        let first = if from == zero { zero } else { self.clamp(from, end) };
        let length = if from == zero { end } else { self.compute(SUBTRACT, end, first) };
        View { source: Some(source), first, step: ADD, length }
    }

    fn clamp(&mut self, index: Atom, most: Atom) -> Atom {
        let natural = self.compute(MAX, index, Atom::int(0));
        self.compute(MIN, most, natural)
    }

    fn compute(&mut self, op: Op, a: Atom, b: Atom) -> Atom {
        Atom::Var(self.body.push(self.block, op, smallvec![a, b], false, DebugLoc::NONE))
    }
}
