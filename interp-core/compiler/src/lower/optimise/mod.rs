//! General passes over one function. Each takes about linear time, and none changes what a program does.
//!
//! 1. [`simplify`] inlines and folds, and [`prune`] removes what that leaves unused.
//! 2. [`thread`] and [`unbox`] take apart what blocks pass to each other. If either changes anything, 1 runs again.
//! 3. [`ranges`] removes needless overflow checks.
//! 4. [`specialise`] copies the callees that were not inlined, for the closures that they are passed.
//! 5. [`sink`] moves work into the branch that needs it.
//!
//! Together they turn `match List.get(xs, i) { Some(x) => x, None => 0 }` into a test of the index and a load, with no
//! call and no `Option`.

mod fold;
mod inline;
mod prune;
mod ranges;
mod simplify;
mod sink;
mod specialise;
mod thread;
mod unbox;

use core::mem;

pub use self::inline::{FREE_INLINING, INLINING_PER_EXPRESSION};
use super::{LowerContext, Mode, Refusal, call_graph::CallGroup, counting, ir::FuncId};

/// Threading and unboxing each uncover work for the other, but seldom more often than this.
const ROUNDS: usize = 5;

/// Optimises functions that may call each other, once all others that they call are done.
pub fn optimise(cx: &mut LowerContext, mut group: CallGroup) -> Result<(), Refusal> {
    let mut next = 0;
    while let Some(&id) = group.get(next) {
        let known = cx.tables.funcs.len();
        function(cx, id);
        cx.budget.check()?;
        // Specialised copies may call back into the group.
        group.extend((known..cx.tables.funcs.len()).map(FuncId::new));
        next += 1;
    }
    counting::infer_borrowing(&mut cx.tables.funcs, &group, &mut cx.budget);
    cx.budget.check()
}

fn function(cx: &mut LowerContext, id: FuncId) {
    cx.set_refusal_span(id);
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
    let unchecked = !cx.budget.is_spent() && ranges::remove_checks(&mut body);
    cx.tables.funcs[id].applied = specialise::applied_params(&body, &cx.tables.funcs);
    cx.tables.funcs[id].body = body;
    if cx.budget.is_spent() {
        return;
    }
    let specialised = cx.tables.mode == Mode::Optimised && specialise::specialise(cx, id);
    if sink::sink_counters(&mut cx.tables.funcs[id].body) || specialised || unchecked {
        prune::prune(&mut cx.tables.funcs[id].body, &mut cx.budget);
    }
    let func = &mut cx.tables.funcs[id];
    if func.body.blocks.len() > 1 {
        sink::sink(&mut func.body);
    }
    func.size = Some(func.body.size());
}
