//! The instructions that may trap, allocate or call out of the code. Each asks for its slow path before any effect.

use super::{Path, Slow, apply};
use crate::{
    builtins,
    bytecode::{
        Dst, Op, Reg, operands, sequence,
        value::{CellLayout, PRODUCT_TOLERANCE, Storage, inline_length, is_immediate, tagged},
    },
    execution::{Context, Trap, VACANT, change_list},
    machine::cpu::{Cpu, Exit, Flow},
};

macro_rules! fallible {
    (|$cpu:ident, $path:ident| $($name:ident $fields:tt => $body:expr;)*) => {
        handlers! { |$cpu, $path| $($name $fields => $body;)* }

        /// Runs the one instruction at `pc`, whatever it takes.
        #[inline(never)]
        pub fn step(cpu: &mut Cpu, cx: &mut Context) -> Flow {
            match sequence(cpu.pc.peek()) {
                $(Some([Op::$name, ..]) => $name(cpu, &mut Slow { cx }),)*
                _ => Err(Trap::Unreachable.boxed().into()),
            }
        }
    };
}

fallible! { |cpu, path|
    // An `I32` is sign-extended in its slot, so 64 bits hold the exact result.
    CheckedAdd32 { dst, a, b } => set_i32(cpu, path, dst, i64::wrapping_add(cpu.get(a), cpu.get(b)));
    CheckedSub32 { dst, a, b } => set_i32(cpu, path, dst, i64::wrapping_sub(cpu.get(a), cpu.get(b)));
    CheckedMul32 { dst, a, b } => set_i32(cpu, path, dst, i64::wrapping_mul(cpu.get(a), cpu.get(b)));
    CheckedAdd32K { dst, a, k } => set_i32(cpu, path, dst, i64::wrapping_add(cpu.get(a), k.into()));
    CheckedMul32K { dst, a, k } => set_i32(cpu, path, dst, i64::wrapping_mul(cpu.get(a), k.into()));
    CheckedAdd64 { dst, a, b } => set_i64(cpu, path, dst, i64::checked_add(cpu.get(a), cpu.get(b)));
    CheckedSub64 { dst, a, b } => set_i64(cpu, path, dst, i64::checked_sub(cpu.get(a), cpu.get(b)));
    CheckedMul64 { dst, a, b } => set_i64(cpu, path, dst, checked_mul(cpu.get(a), cpu.get(b)));
    CheckedAdd64K { dst, a, k } => set_i64(cpu, path, dst, i64::checked_add(cpu.get(a), k.into()));
    CheckedMul64K { dst, a, k } => set_i64(cpu, path, dst, checked_mul(cpu.get(a), k.into()));

    Div32 { dst, a, b } => match i32::checked_div(cpu.get(a), cpu.get(b)) {
        Some(quotient) => cpu.set(dst, quotient),
        None => failed_division(cpu, path, b),
    };
    Div64 { dst, a, b } => match i64::checked_div(cpu.get(a), cpu.get(b)) {
        Some(quotient) => cpu.set(dst, quotient),
        None => failed_division(cpu, path, b),
    };
    Rem32 { dst, a, b } => match cpu.get::<i32>(b) {
        0 => failed_division(cpu, path, b),
        divisor => cpu.set(dst, i32::wrapping_rem(cpu.get(a), divisor)),
    };
    Rem64 { dst, a, b } => match cpu.get::<i64>(b) {
        0 => failed_division(cpu, path, b),
        divisor => cpu.set(dst, i64::wrapping_rem(cpu.get(a), divisor)),
    };

    Switch { a, table } => match table.0.get(cpu.tag(a) as usize >> 1) {
        Some(&distance) => {
            cpu.pc = cpu.pc.offset(distance as i32);
            Err(Exit::Branched)
        }
        None => trap(path, || Trap::Unreachable),
    };
    Unreachable {} => trap(path, || Trap::Unreachable);

    Literal { dst, global, string } => match cpu.shared.globals.get(global) {
        Some(value) => cpu.set(dst, value),
        None => {
            let value = path.slow()?.new_string(&cpu.shared.strings[string as usize])?;
            cpu.shared.globals.fill(global, value);
            cpu.set(dst, value)
        }
    };
    SetGlobal { global, a } => {
        path.slow()?;
        cpu.shared.globals.fill(global, cpu.get(a));
        Ok(())
    };
    Builtin { dst, builtin, shape, a, b, c } => {
        let args = [cpu.get(a), cpu.get(b), cpu.get(c)];
        cpu.publish_frame();
        let result = path.lend(&mut cpu.budget, |cx| builtins::call(cx, builtin, shape, args))?;
        cpu.set(dst, result)
    };
    // It has no slow path, but compiled code runs it through `step`, which knows only the instructions here.
    Extern {} => Err(Exit::Extern);

    New1 { dst, tag, layout, a } => {
        let cell = new_record(cpu, path, CellLayout { slots: 1, ..layout })?;
        cpu.memory.set_field(cell, 0, cpu.get(a));
        cpu.set(dst, tagged(tag, cell))
    };
    New2 { dst, tag, layout, a, b } => {
        let cell = new_record(cpu, path, CellLayout { slots: 2, ..layout })?;
        cpu.memory.set_field(cell, 0, cpu.get(a));
        cpu.memory.set_field(cell, 1, cpu.get(b));
        cpu.set(dst, tagged(tag, cell))
    };
    New3 { dst, tag, layout, a, b, c } => {
        let cell = new_record(cpu, path, CellLayout { slots: 3, ..layout })?;
        cpu.memory.set_field(cell, 0, cpu.get(a));
        cpu.memory.set_field(cell, 1, cpu.get(b));
        cpu.memory.set_field(cell, 2, cpu.get(c));
        cpu.set(dst, tagged(tag, cell))
    };
    New { dst, tag, layout, slots } => {
        let cell = new_record(cpu, path, layout)?;
        fill(cpu, cell, 0, slots.0);
        cpu.set(dst, tagged(tag, cell))
    };
    Closure { dst, tag, layout, callee, curried, captures } => {
        let cell = new_record(cpu, path, layout)?;
        cpu.memory.set_field(cell, 0, tagged(callee.0, curried.0));
        fill(cpu, cell, 1, captures.0);
        cpu.set(dst, tagged(tag, cell))
    };

    GetByte { dst, list, index } => get(cpu, path, Storage::Byte, dst, list, index);
    GetHalf { dst, list, index } => get(cpu, path, Storage::Half, dst, list, index);
    GetWhole { dst, list, index } => get(cpu, path, Storage::Whole, dst, list, index);
    SetByte { dst, list, index, item } => set(cpu, path, Storage::Byte, dst, [list, index, item]);
    SetHalf { dst, list, index, item } => set(cpu, path, Storage::Half, dst, [list, index, item]);
    SetWhole { dst, list, index, item } => set(cpu, path, Storage::Whole, dst, [list, index, item]);
    SetCounted { dst, list, index, item } => set(cpu, path, Storage::Counted, dst, [list, index, item]);
    PushByte { dst, list, item } => push(cpu, path, Storage::Byte, dst, list, item);
    PushHalf { dst, list, item } => push(cpu, path, Storage::Half, dst, list, item);
    PushWhole { dst, list, item } => push(cpu, path, Storage::Whole, dst, list, item);
    Take { dst, list, index, heir } => {
        let (list, index): (u64, u32) = (cpu.get(list), cpu.get(index));
        if index >= cpu.memory.flat_length(list) {
            return cpu.set(dst, cpu.memory.dup(path.slow()?.get_item(list, index)?));
        }
        let item = cpu.memory.flat_item(list, Storage::Counted, index);
        if cpu.memory.is_unique(list) || list == cpu.get::<u64>(heir) {
            cpu.memory.set_item(list, Storage::Counted, index, VACANT);
        } else {
            cpu.memory.dup(item);
        }
        cpu.set(dst, item)
    };
    StringByte { dst, text, index } => {
        if !is_immediate(cpu.get(text)) {
            return get(cpu, path, Storage::Byte, dst, text, index);
        }
        let (text, index): (u64, u32) = (cpu.get(text), cpu.get(index));
        check_index(path, index, inline_length(text))?;
        cpu.set(dst, text >> 8 >> (8 * index) & 0xff)
    };
}

#[inline(always)]
fn trap<'a>(path: &mut impl Path<'a>, trap: impl FnOnce() -> Trap) -> Flow {
    path.slow()?;
    Err(trap().boxed().into())
}

#[inline(always)]
fn set_i32<'a>(cpu: &Cpu, path: &mut impl Path<'a>, dst: Dst, exact: i64) -> Flow {
    set_i64(cpu, path, dst, (i64::from(exact as i32) == exact).then_some(exact))
}

#[inline(always)]
fn set_i64<'a>(cpu: &Cpu, path: &mut impl Path<'a>, dst: Dst, result: Option<i64>) -> Flow {
    match result {
        Some(result) => cpu.set(dst, result),
        None => trap(path, || Trap::IntegerOverflow),
    }
}

/// In wasm, Rust's own check is a call, which would make the dispatch loop spill its registers.
#[inline(always)]
fn checked_mul(a: i64, b: i64) -> Option<i64> {
    if cfg!(target_family = "wasm") {
        Some(a.wrapping_mul(b)).filter(|&wrapped| (a as f64 * b as f64 - wrapped as f64).abs() <= PRODUCT_TOLERANCE)
    } else {
        a.checked_mul(b)
    }
}

#[inline(always)]
fn failed_division<'a>(cpu: &Cpu, path: &mut impl Path<'a>, divisor: Reg) -> Flow {
    trap(path, || if cpu.get::<i64>(divisor) == 0 { Trap::DivisionByZero } else { Trap::IntegerOverflow })
}

/// A negative index is a very large one.
#[inline(always)]
fn check_index<'a>(path: &mut impl Path<'a>, index: u32, length: u32) -> Flow {
    if index < length { Ok(()) } else { trap(path, || Trap::IndexOutOfBounds { index: index as i32, length }) }
}

#[inline(always)]
fn new_record<'a>(cpu: &Cpu, path: &mut impl Path<'a>, layout: CellLayout) -> Result<u32, Exit> {
    match cpu.memory.pop_record(layout) {
        Some(cell) => Ok(cell),
        None => Ok(path.slow()?.new_record(layout)?),
    }
}

#[inline(always)]
fn fill(cpu: &Cpu, cell: u32, first: u32, registers: &[u32]) {
    for (slot, &register) in (first..).zip(registers) {
        cpu.memory.set_field(cell, slot, cpu.get(Reg(register)));
    }
}

#[inline(always)]
fn get<'a>(cpu: &Cpu, path: &mut impl Path<'a>, storage: Storage, dst: Dst, list: Reg, index: Reg) -> Flow {
    let (list, index) = (cpu.get(list), cpu.get(index));
    if index >= cpu.memory.flat_length(list) {
        return cpu.set(dst, path.slow()?.get_item(list, index)?);
    }
    cpu.set(dst, cpu.memory.flat_item(list, storage, index))
}

#[inline(always)]
fn set<'a>(cpu: &Cpu, path: &mut impl Path<'a>, storage: Storage, dst: Dst, [list, index, item]: [Reg; 3]) -> Flow {
    let (list, index) = (cpu.get(list), cpu.get(index));
    if index >= cpu.memory.flat_length(list) || !cpu.memory.is_unique(list) {
        return cpu.set(dst, change_list(path.slow()?, list, Some(index), cpu.get(item))?);
    }
    let replaced = (storage == Storage::Counted).then(|| cpu.memory.flat_item(list, storage, index));
    cpu.memory.set_item(list, storage, index, cpu.get(item));
    cpu.set(dst, list)?;
    match replaced {
        Some(replaced) => cpu.drop(replaced),
        None => Ok(()),
    }
}

#[inline(always)]
fn push<'a>(cpu: &Cpu, path: &mut impl Path<'a>, storage: Storage, dst: Dst, list: Reg, item: Reg) -> Flow {
    let (mut list, item) = (cpu.get(list), cpu.get(item));
    if !cpu.memory.try_push(list, storage, item) {
        list = change_list(path.slow()?, list, None, item)?;
    }
    cpu.set(dst, list)
}
