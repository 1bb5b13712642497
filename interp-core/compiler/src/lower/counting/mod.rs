//! Reference counting, made explicit.
//!
//! A value is moved at its last use. A field or an item needs no reference of its own while the value that it was read
//! from is alive; nor does anything read from a borrowed parameter or a global. So `fn both(s) = (s, s)` needs one
//! `Dup`, and a function that adds up a tree's numbers counts nothing at all.
//!
//! [`borrowing`] decides which parameters are borrowed. [`hoist`], [`read_first`] and [`vacate`] make references end
//! sooner, so that more updates find one owner. [`insert`] then adds the counts, from [`lifetimes`] and [`liveness`].
//! [`reuse`] lets loops take the items out of their lists, and [`release`] frees records without a call.
//! First of all, [`oldest`] avoids listing a whole map for its first entry.

mod borrowing;
mod hoist;
mod insert;
mod lifetimes;
mod liveness;
mod oldest;
mod read_first;
mod release;
mod reuse;
mod vacate;

pub use self::borrowing::infer_borrowing;
use super::{
    LowerContext,
    ir::{Body, Convention, Func, FuncId, Op},
    library,
};

/// A function's code under one convention, with `Dup`, `Drop` and `Release` in place.
pub fn with_counts(cx: &mut LowerContext, id: FuncId, convention: Convention) -> Body {
    let mut body = cx.tables.funcs[id].body.clone();
    if body.counted.contains(&true) {
        library::append_pieces(&mut body, &cx.image.strings);
        library::push_single_items(&mut body);
        oldest::list_only_oldest(&mut body);
        if reuse::has_list_loop(&body) {
            reuse::reuse(&mut body, &cx.tables.funcs, &mut cx.budget);
        }
        hoist::hoist(&mut body, &cx.tables.funcs, &mut cx.budget);
        read_first::read_first(&mut body, &cx.tables.funcs);
        vacate::vacate(&mut body);
        library::reuse_lookups(&mut body);
        let borrowed = if convention == Convention::Borrowing { &cx.tables.funcs[id].borrowed[..] } else { &[] };
        insert::insert_counts(&mut body, borrowed, &cx.tables.funcs, &mut cx.budget);
        release::release_known_cells(&mut body);
    }
    body
}

/// Whether an operation consumes its argument at `index`, and may do more than store it.
pub fn updates(op: Op, index: usize, funcs: &[Func]) -> bool {
    takes(op, index, funcs) && (op.is_call() || index == 0 && !matches!(op, Op::New(_) | Op::Closure(_)))
}

/// Whether an operation consumes its argument at `index`, rather than just reading it.
fn takes(op: Op, index: usize, funcs: &[Func]) -> bool {
    match op {
        Op::New(_) | Op::Closure(_) | Op::Apply | Op::SetGlobal(_) | Op::Set(_) | Op::Push(_) | Op::Own => true,
        Op::Put(_) => index == 2,
        Op::Call(callee, convention) => convention == Convention::Owning || !funcs[callee.index()].borrowed[index],
        Op::Builtin(builtin, _) => builtin.signature().takes >> index & 1 == 1,
        _ => false,
    }
}
