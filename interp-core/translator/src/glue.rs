//! The functions through which control passes between compiled code and the machine.
//!
//! The machine comes in through `enter`, which finds the function for a `pc` and loads its arguments from the frame.
//! The other way, a function that was not translated is a stub that stores its arguments and has the evaluator run it.
//! So compiled `main` can call an interpreted `f`, and does not know the difference.

use ephapax_runtime::{
    bytecode::{Function, FunctionHeader, Reg},
    heap::layout::{INNERMOST_FRAME, STACK_FLOOR},
    machine::{DECLINED, STOPPED, View},
};
use wasm_encoder::{BlockType::Empty, Instruction, Instruction::*, ValType};

use super::module::{Global, Helper, ModuleBuilder, OWN_TABLE, WasmBody, at};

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

/// Leaves the row of the table that holds [`Global::Callee`].
pub fn table_row() -> [Instruction<'static>; 4] {
    [Global::Callee.get(), Global::Code.get(), I32Add, I32Load(at(4 * FunctionHeader::INDEX_WORD))]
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

/// The body of a function that is not translated.
pub fn forward_to_evaluator(module: &mut ModuleBuilder, function: Function) -> WasmBody {
    let mut body = WasmBody::new(&[]);
    body.emit(&[pc(function.callee.0), Global::Callee.set()]);
    pass_parameters(&mut body, function.header.arity);
    body.emit(&[ReturnCall(module.arity(function.header.arity).interpret), End]);
    body
}

pub fn interpret(arity: u32, region: u32) -> WasmBody {
    let mut body = WasmBody::new(&[]);
    for index in 0..arity {
        body.emit(&slot_address(FRAME, Reg::new(index)));
        body.emit(&[LocalGet(FIRST_REGISTER + index), I64Store(at(0))]);
    }
    call_helper(&mut body, Helper::Interpret, Global::Callee.get(), FRAME);
    body.emit(&[Drop]);
    refresh(&mut body, region);
    body.emit(&[LocalGet(FRAME), I32WrapI64, I64Load(at(0)), LocalGet(BUDGET), End]);
    body
}

pub fn check_call(arity: u32, ty: u32, interpret: u32, region: u32) -> WasmBody {
    let mut body = WasmBody::new(&[]);
    body.emit(&[LocalGet(FRAME), Global::Ceiling.get(), I64GeU, If(Empty)]);
    pass_parameters(&mut body, arity);
    body.emit(&[ReturnCall(interpret), End]);
    call_helper(&mut body, Helper::CheckCall, Global::Callee.get(), FRAME);
    body.emit(&[If(Empty), I64Const(0), I64Const(STOPPED), Return, End]);
    refresh(&mut body, region);
    pass_parameters(&mut body, arity);
    body.emit(&table_row());
    body.emit(&[ReturnCallIndirect { type_index: ty, table_index: OWN_TABLE }, End]);
    body
}

/// The machine's `Enter`, for these functions. Calls more than `depth` deeper go back to the machine.
pub fn enter<'a>(module: &mut ModuleBuilder<'a>, functions: &[Function<'a>], depth: usize) -> WasmBody {
    let [bridge, place, frame, budget, result] = [0, 1, 2, 3, 4];
    let mut body = WasmBody::new(&[(1, ValType::I64)]);
    body.emit(&[LocalGet(bridge), I32Load(at(View::HEAP)), I32Const(module.region as i32), I32Ne]);
    body.emit(&[If(Empty), I64Const(DECLINED), Return, End, LocalGet(bridge), Global::Bridge.set()]);
    for (field, global) in [
        (View::CODE, Global::Code),
        (View::GLOBALS, Global::Globals),
        (View::BUILTINS, Global::Builtins),
        (View::CONTEXT, Global::Context),
        (View::BUDGET, Global::Budget),
    ] {
        body.emit(&[LocalGet(bridge), I32Load(at(field)), global.set()]);
    }
    body.emit(&[LocalGet(frame), I64Const(-DEPTH_UNIT), I64And, I64Const((depth as i64 + 1) * DEPTH_UNIT), I64Add]);
    body.emit(&[Global::Ceiling.set()]);
    refresh(&mut body, module.region);
    body.emit(&[Block(Empty)]);
    for &function in functions {
        let header = function.callee.0;
        body.emit(&[LocalGet(place), pc(header), I32Sub, pc(function.end() - header), I32LtU, If(Empty)]);
        body.emit(&[LocalGet(place), I32Const(0), LocalGet(place), pc(header), I32Ne, Select, Global::Resume.set()]);
        body.emit(&[LocalGet(frame), LocalGet(budget)]);
        for index in 0..function.header.arity {
            body.emit(&slot_address(frame, Reg::new(index)));
            body.emit(&[I64Load(at(0))]);
        }
        body.emit(&[Call(module.want(function)), LocalSet(budget), LocalSet(result), Br(1), End]);
    }
    body.emit(&[I64Const(DECLINED), Return, End]);
    body.emit(&[LocalGet(budget), I64Const(0), I64GeS, If(Empty)]);
    body.emit(&[LocalGet(frame), I32WrapI64, LocalGet(result), I64Store(at(0)), End, LocalGet(budget), End]);
    body
}
