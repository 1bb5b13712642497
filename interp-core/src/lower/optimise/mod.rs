//! General passes over one function. Each takes about linear time, and none changes what a program does.

mod fold;
mod inline;
mod prune;
mod simplify;
mod sink;
mod thread;
mod unbox;

use core::mem;

pub use self::inline::{FREE_INLINING, INLINING_PER_EXPRESSION};
use super::{Context, ir::FuncId};

/// Threading and unboxing each uncover work for the other, but seldom more often than this.
const ROUNDS: usize = 5;

/// The functions that it calls must be optimised already, unless they can call it back.
pub fn optimise(cx: &mut Context, id: FuncId) {
    cx.blame(id);
    let mut body = mem::take(&mut cx.tables.funcs[id].body);
    for round in 1..=ROUNDS {
        body = simplify::simplify(cx, id, &body);
        prune::prune(&mut body, &mut cx.budget);
        let has_joins = body.blocks[1..].iter().any(|block| !block.params.is_empty());
        if round == ROUNDS || cx.budget.is_spent() || !has_joins {
            break;
        }
        let threaded = thread::thread(&mut body, &mut cx.budget);
        if !(unbox::unbox(&mut body) || threaded) {
            break;
        }
    }
    if body.blocks.len() > 1 && !cx.budget.is_spent() {
        sink::sink(&mut body);
    }
    let func = &mut cx.tables.funcs[id];
    func.size = Some(body.size());
    func.body = body;
}
