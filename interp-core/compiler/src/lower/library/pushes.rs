//! Turns `xs ++ [x]` into `List.push(xs, x)`, which makes no second list.

use alloc::vec;

use ephapax_runtime::bytecode::Builtin;

use crate::lower::ir::{Atom, Body, Op};

pub fn push_single_items(body: &mut Body) {
    if !body.stmts().any(|stmt| matches!(stmt.op, Op::Builtin(Builtin::ListConcat, _))) {
        return;
    }
    let uses = body.use_counts();
    // A literal starts as an empty list, and its last push stands just before the `++` that it follows.
    let (mut starts_literal, mut is_needless) = (vec![false; body.var_count()], vec![false; body.var_count()]);
    for block in &mut body.blocks {
        for at in 0..block.stmts.len() {
            let (before, stmt) = block.stmts.split_at_mut(at);
            match (before.last(), stmt[0].op) {
                (_, Op::Builtin(Builtin::ListWithCapacity, _)) if stmt[0].args[0] == Atom::Const(1) => {
                    starts_literal[stmt[0].dst.index()] = uses[stmt[0].dst.index()] == 1;
                }
                (Some(push), Op::Builtin(Builtin::ListConcat, _))
                    if let (Op::Push(_), &[Atom::Var(empty), item]) = (push.op, &push.args[..])
                        && starts_literal[empty.index()]
                        && (stmt[0].args[1], uses[push.dst.index()]) == (Atom::Var(push.dst), 1) =>
                {
                    (stmt[0].op, stmt[0].args[1]) = (push.op, item);
                    (is_needless[empty.index()], is_needless[push.dst.index()]) = (true, true);
                }
                _ => {}
            }
        }
    }
    body.blocks.iter_mut().for_each(|block| block.stmts.retain(|stmt| !is_needless[stmt.dst.index()]));
}
