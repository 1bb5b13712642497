//! The functions through which control passes between compiled code and the machine.
//!
//! The machine comes in through `enter`, which finds the unit for a `pc` and loads its arguments from the frame. The
//! other way, a call of a function that the module lacks stores its arguments and leaves. The module has no table:
//! `enter` and the calls of closures search for a `pc` by halving.

use ephapax_runtime::{
    bytecode::{Function, Reg},
    heap::layout::{INNERMOST_FRAME, STACK_FLOOR},
    machine::{STOPPED, View},
};
use wasm_encoder::{BlockType::Empty, Instruction, Instruction::*, ValType};

use super::{
    module::{Arity, Global, Helper, WasmBody, at},
    select::Unit,
};

/// The parameters of every translated function.
pub const FRAME: u32 = 0;
pub const BUDGET: u32 = 1;
pub const FIRST_REGISTER: u32 = 2;

/// One call deeper, in a `frame`.
const DEPTH_UNIT: i64 = 1 << 32;

pub fn pc(offset: u32) -> Instruction<'static> {
    I32Const(offset as i32 * 4)
}

/// The address of a register's slot, in the frame that the local `frame` holds.
pub fn slot_address(frame: u32, reg: Reg) -> [Instruction<'static>; 4] {
    [LocalGet(frame), I32WrapI64, I32Const(reg.0 as i32), I32Add]
}

/// Calls a helper with this `pc` and `frame`, keeps the budget that it gives, and leaves whether the run has stopped.
pub fn call_helper(body: &mut WasmBody, helper: Helper, pc: Instruction, frame: u32) {
    body.emit(&[Global::Bridge.get(), pc, LocalGet(frame), LocalGet(BUDGET), Call(helper as u32)]);
    body.emit(&[LocalTee(BUDGET), I64Const(0), I64LtS]);
}

/// Leaves the function's own parameters, to pass them on.
pub fn pass_parameters(body: &mut WasmBody, arity: u32) {
    (0..FIRST_REGISTER + arity).for_each(|local| body.emit(&[LocalGet(local)]));
}

/// Tells the heap at `region` which frame is the innermost. A built-in needs it; the machine's helpers do it themselves.
pub fn publish_frame(region: u32, frame: u32) -> [Instruction<'static>; 4] {
    [I32Const(0), LocalGet(frame), I32WrapI64, I32Store(at(region.wrapping_add(INNERMOST_FRAME)))]
}

/// It must follow anything that may allocate, since the heap may have taken back the room of returned frames.
pub fn reload_floor(region: u32) -> [Instruction<'static>; 3] {
    [I32Const(0), I32Load(at(region.wrapping_add(STACK_FLOOR))), Global::Floor.set()]
}

/// Catches up with the floor and the peak depth, which the machine may have moved.
fn refresh(body: &mut WasmBody, region: u32) {
    body.emit(&reload_floor(region));
    body.emit(&[Global::Bridge.get(), I64Load32U(at(View::PEAK_DEPTH)), I64Const(1), I64Add]);
    body.emit(&[I64Const(DEPTH_UNIT), I64Mul, Global::Mark.set(), Global::Mark.get(), Global::Ceiling.get()]);
    body.emit(&[Global::Mark.get(), Global::Ceiling.get(), I64LtU, Select, Global::Mark.set()]);
}

/// The body of a function that could not be translated after all.
pub fn forward_to_evaluator(function: Function, shared: Arity) -> WasmBody {
    let mut body = WasmBody::new(&[]);
    body.emit(&[pc(function.callee.0), Global::Callee.set()]);
    pass_parameters(&mut body, function.header.arity);
    body.emit(&[ReturnCall(shared.leave), End]);
    body
}

fn store_arguments(body: &mut WasmBody, arity: u32) {
    for index in 0..arity {
        body.emit(&slot_address(FRAME, Reg::new(index)));
        body.emit(&[LocalGet(FIRST_REGISTER + index), I64Store(at(0))]);
    }
}

fn pass_call(body: &mut WasmBody, helper: Helper) {
    body.emit(&[Global::Bridge.get(), Global::Callee.get(), LocalGet(FRAME), LocalGet(BUDGET), Call(helper as u32)]);
}

/// See [`Arity::leave`].
pub fn leave(arity: u32) -> WasmBody {
    let mut body = WasmBody::new(&[]);
    store_arguments(&mut body, arity);
    body.emit(&[I64Const(0)]);
    pass_call(&mut body, Helper::CallMissing);
    body.emit(&[End]);
    body
}

/// See [`Arity::check_call`].
pub fn check_call(arity: u32, dispatch: u32, region: u32) -> WasmBody {
    let mut body = WasmBody::new(&[]);
    store_arguments(&mut body, arity);
    body.emit(&[LocalGet(FRAME), Global::Ceiling.get(), I64GeU, If(Empty), I64Const(0)]);
    pass_call(&mut body, Helper::CallTooDeep);
    body.emit(&[Return, End]);
    call_helper(&mut body, Helper::CheckCall, Global::Callee.get(), FRAME);
    body.emit(&[If(Empty), I64Const(0), I64Const(STOPPED), Return, End]);
    refresh(&mut body, region);
    pass_parameters(&mut body, arity);
    body.emit(&[ReturnCall(dispatch), End]);
    body
}

/// Emits `found` for the last of `items` that starts at or before `key`, or else for the first.
fn search<T>(
    body: &mut WasmBody,
    key: &Instruction<'static>,
    items: &[T],
    start: &impl Fn(&T) -> u32,
    found: &impl Fn(&mut WasmBody, &T),
) {
    match items.split_at(items.len() / 2) {
        ([], only) => only.iter().for_each(|item| found(body, item)),
        (before, after) => {
            body.emit(&[key.clone(), pc(start(&after[0])), I32LtU, If(Empty)]);
            search(body, key, before, start, found);
            body.emit(&[Else]);
            search(body, key, after, start, found);
            body.emit(&[End]);
        }
    }
}

/// See [`Arity::dispatch`]. `functions` are the offsets of those with this arity, in order, and their wasm functions.
pub fn dispatch(arity: u32, functions: &[(u32, u32)], leave: u32) -> WasmBody {
    let mut body = WasmBody::new(&[]);
    search(&mut body, &Global::Callee.get(), functions, &|&(offset, _)| offset, &|body, &(offset, index)| {
        body.emit(&[Global::Callee.get(), pc(offset), I32Eq, If(Empty)]);
        pass_parameters(body, arity);
        body.emit(&[ReturnCall(index), End]);
    });
    pass_parameters(&mut body, arity);
    body.emit(&[ReturnCall(leave), End]);
    body
}

/// Guesses at the bytes of wasm stack that a module's functions take.
#[derive(Clone, Copy, Default)]
pub struct StackUse {
    /// One call of each function that cannot recur.
    pub once: usize,
    /// The largest call of those that can, and of any.
    pub recursive: usize,
    pub largest: usize,
}

/// Leaves how many calls fit in the stack that the machine allows, by whichever of two safe counts is higher.
fn calls_that_fit(body: &mut WasmBody, bridge: u32, stack: StackUse) {
    let fitting = |reserved: usize, each: usize| {
        let [reserved, each] = [reserved, each.max(1)].map(|bytes| I64Const(bytes as i64));
        [LocalGet(bridge), I64Load32U(at(View::STACK)), reserved, I64Sub, each, I64DivS]
    };
    let counts = [fitting(stack.once, stack.recursive), fitting(0, stack.largest)];
    [&counts, &counts].into_iter().for_each(|both| body.emit(both.as_flattened()));
    body.emit(&[I64GtS, Select]);
}

/// The machine's `Enter`, for these units and their wasm functions, which are in the order of their offsets.
pub fn enter(units: &[(&Unit, u32)], region: u32, stack: StackUse) -> WasmBody {
    let [bridge, place, frame, budget, result] = [0, 1, 2, 3, 4];
    let pass_on = [LocalGet(bridge), LocalGet(place), LocalGet(frame), LocalGet(budget)];
    let mut body = WasmBody::new(&[(1, ValType::I64)]);
    body.emit(&[Block(Empty), LocalGet(bridge), I32Load(at(View::HEAP)), I32Const(region as i32), I32Ne, BrIf(0)]);
    calls_that_fit(&mut body, bridge, stack);
    body.emit(&[LocalTee(result), I64Eqz, BrIf(0), LocalGet(bridge), Global::Bridge.set()]);
    body.emit(&[LocalGet(frame), I64Const(-DEPTH_UNIT), I64And, LocalGet(result), I64Const(DEPTH_UNIT), I64Mul]);
    body.emit(&[I64Add, Global::Ceiling.set()]);
    for (field, global) in [
        (View::GLOBALS, Global::Globals),
        (View::BUILTINS, Global::Builtins),
        (View::CONTEXT, Global::Context),
        (View::BUDGET, Global::Budget),
    ] {
        body.emit(&[LocalGet(bridge), I32Load(at(field)), global.set()]);
    }
    refresh(&mut body, region);
    search(&mut body, &LocalGet(place), units, &|(unit, _)| unit.offsets.start, &|body, &(unit, index)| {
        let (start, header) = (unit.offsets.start, unit.function.header);
        body.emit(&[LocalGet(place), pc(start), I32Sub, pc(unit.offsets.end - start), I32LtU, If(Empty)]);
        body.emit(&[LocalGet(frame), LocalGet(place), Global::Resume.set(), LocalGet(budget)]);
        if unit.is_whole {
            // At its first instruction, the function is called as usual, and so pays its cost again.
            let is_call = [LocalGet(place), pc(start), I32Eq];
            body.emit(&[I64Const(header.cost.into()), I64Const(0)]);
            body.emit(&is_call);
            body.emit(&[Select, I64Add, I32Const(0), LocalGet(place)]);
            body.emit(&is_call);
            body.emit(&[Select, Global::Resume.set()]);
        }
        for index in 0..header.arity {
            body.emit(&slot_address(frame, Reg::new(index)));
            body.emit(&[I64Load(at(0))]);
        }
        body.emit(&[Call(index), LocalSet(budget), LocalSet(result), LocalGet(budget), I64Const(0), I64GeS, If(Empty)]);
        body.emit(&[
            LocalGet(frame),
            I32WrapI64,
            LocalGet(result),
            I64Store(at(0)),
            End,
            LocalGet(budget),
            Return,
            End,
        ]);
    });
    body.emit(&[End]);
    body.emit(&pass_on);
    body.emit(&[ReturnCall(Helper::Fallback as u32), End]);
    body
}
