//! General passes over one function. Each takes about linear time, and none changes what a program does.
//!
//! 1. [`simplify`] inlines and folds, and [`prune`] removes what that leaves unused.
//! 2. [`views`] and [`fuse`] remove the lists that loops pass to each other, and [`thread`] and [`unbox`] take apart
//!    what blocks do. If any of them changes anything, 1 runs again.
//! 3. [`ranges`] removes needless overflow checks.
//! 4. [`specialise`] copies the callees that were not inlined, for the closures that they are passed.
//! 5. [`sink`] moves work into the branch that needs it, and [`invariants`] out of loops.
//!
//! Together they turn `match List.get(xs, i) { Some(x) => x, None => 0 }` into a test of the index and a load, with no
//! call and no `Option`.

mod effects;
mod fold;
mod fuse;
mod inline;
mod invariants;
mod prune;
mod ranges;
mod simplify;
mod sink;
mod specialise;
mod thread;
mod unbox;
mod views;

use core::mem;

pub use self::inline::{FREE_INLINING, INLINING_PER_EXPRESSION};
use super::{LowerContext, Mode, Refusal, call_graph::CallGroup, counting, ir::FuncId};

/// The passes of step 2 uncover work for each other, but seldom more often than this.
const ROUNDS: usize = 7;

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
        let fused = cx.tables.mode == Mode::Optimised
            && body.has_loop()
            && (views::remove_views(&mut body) | fuse::fuse(&mut body, id, &cx.tables.funcs, &mut cx.budget));
        // Threading copies blocks, and with them the pushes that a fused loop may have left to fuse.
        if fused {
            continue;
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
    let effect = effects::Effects::new(&cx.tables.funcs, id, &cx.tables.funcs[id].body).of_function();
    let func = &mut cx.tables.funcs[id];
    func.effect = effect;
    if func.body.blocks.len() > 1 {
        let loops = func.body.gather_loops();
        sink::sink(&mut func.body, &loops);
        if func.body.has_loop() {
            invariants::hoist_reads(&mut func.body, &loops);
        }
    }
    func.size = Some(func.body.size());
}
