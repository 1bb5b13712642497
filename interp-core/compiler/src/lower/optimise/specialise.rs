//! Gives a function that is not inlined, such as a recursive one, a copy for each known function that it is passed.
//!
//! The copy takes the closure's captures in its place, so `map(tree, fn(x) => x + k)` becomes `map_copy(tree, k)`.
//! Optimising the copy then inlines the closure, and turns the copy's recursive calls into calls of itself.

use ephapax_runtime::collections::HashMap;

use crate::lower::{
    LowerContext,
    instances::FuncInstance,
    ir::{Atom, Atoms, BlockId, Body, Convention, Exit, Func, FuncId, Op, Stmt, Var},
    sites::DebugLoc,
};

const MAX_SIZE: usize = 400;
const MAX_CAPTURES: usize = 8;
/// How often a copy may be copied again, for another of its parameters.
const MAX_GENERATION: u8 = 3;

/// A bit for each of the first parameters that the function calls, or passes on to a function that does.
pub fn applied_params(body: &Body, funcs: &[Func]) -> u32 {
    let bit =
        |arg: &Atom| body.params().iter().take(32).position(|&param| *arg == Atom::Var(param)).map_or(0, |at| 1 << at);
    let applied = body.operations().map(|(op, args)| match op {
        Op::Apply => args.last().map_or(0, bit),
        Op::Call(callee, _) => positions(funcs[callee.index()].applied).fold(0, |bits, at| bits | bit(&args[at])),
        _ => 0,
    });
    applied.fold(0, |all, bits| all | bits)
}

fn positions(bits: u32) -> impl Iterator<Item = usize> {
    (0..32 - bits.leading_zeros() as usize).filter(move |at| bits >> at & 1 == 1)
}

/// Tells whether any call changed. The new functions are left for the caller to optimise.
pub fn specialise(cx: &mut LowerContext, id: FuncId) -> bool {
    let made = cx.tables.funcs[id].body.stmts().filter_map(|stmt| match stmt.op {
        Op::Closure(func) if stmt.args.len() <= MAX_CAPTURES => Some((stmt.dst, (func, stmt.args.clone()))),
        _ => None,
    });
    let closures: HashMap<Var, (FuncId, Atoms)> = made.collect();
    if closures.is_empty() {
        return false;
    }
    // A copy may be made of this very function, so its body stays in place meanwhile.
    let mut body = cx.tables.funcs[id].body.clone();
    let mut changed = false;
    for block in &mut body.blocks {
        let tail = if let Exit::TailCall(op, args) = &mut block.exit { Some((op, args)) } else { None };
        for (op, args) in block.stmts.iter_mut().map(|stmt| (&mut stmt.op, &mut stmt.args)).chain(tail) {
            while let Op::Call(callee, _) = *op
                && let Some((at, (func, captures))) = positions(cx.tables.funcs[callee].applied)
                    .find_map(|at| Some((at, closures.get(&args[at].var()?)?)))
                && let Some(copy) = copy_for(cx, callee, at, *func, captures.len())
            {
                *op = Op::Call(copy, Convention::Borrowing);
                args.remove(at);
                args.extend(captures.iter().copied());
                changed = true;
            }
        }
    }
    cx.tables.funcs[id].body = body;
    changed
}

fn copy_for(cx: &mut LowerContext, func: FuncId, param: usize, closure: FuncId, bound: usize) -> Option<FuncId> {
    let instance = FuncInstance::Specialised { func, param: param as u32, closure, bound: bound as u32 };
    if let Some(&copy) = cx.tables.instances.get(&instance) {
        return Some(copy);
    }
    let funcs = &mut cx.tables.funcs;
    let original = &funcs[func];
    let size = original.size.unwrap_or_else(|| original.body.size());
    if size > MAX_SIZE || original.generation >= MAX_GENERATION {
        return None;
    }
    cx.inline_allowance = cx.inline_allowance.checked_sub(size)?;

    let (mut body, entry, captor) = (original.body.clone(), BlockId(0), &funcs[closure].body);
    let dst = body.blocks[entry].params.remove(param);
    let captures = captor.params()[..bound].iter().map(|&capture| body.new_param(entry, captor.is_counted(capture)));
    let made = Stmt { dst, op: Op::Closure(closure), args: captures.collect(), loc: DebugLoc::NONE };
    body.blocks[entry].stmts.insert(0, made);
    let copy = Func {
        applied: applied_params(&body, funcs),
        borrowed: alloc::vec![false; body.params().len()],
        body,
        hot: true,
        generation: original.generation + 1,
        kind: original.kind,
        loc: original.loc,
        recursive: original.recursive,
        inline_depth: original.inline_depth,
        ..Func::default()
    };
    funcs.push(copy);
    let copy = FuncId::new(funcs.len() - 1);
    cx.tables.instances.insert(instance, copy);
    Some(copy)
}
