//! The instructions that have no slow path.

use super::{Path, apply};
use crate::{
    bytecode::{
        Reg, operands,
        value::{Storage, payload, tagged},
    },
    heap::layout::{dropped_by_release, record_size},
    machine::cpu::{Cpu, Exit, Flow},
    machine::raw,
};

handlers! { |cpu, path|
    Move { dst, a } => cpu.set(dst, cpu.get::<u64>(a));
    Const { dst, bits } => cpu.set(dst, bits);

    Add32 { dst, a, b } => cpu.set(dst, i32::wrapping_add(cpu.get(a), cpu.get(b)));
    Sub32 { dst, a, b } => cpu.set(dst, i32::wrapping_sub(cpu.get(a), cpu.get(b)));
    Mul32 { dst, a, b } => cpu.set(dst, i32::wrapping_mul(cpu.get(a), cpu.get(b)));
    Shl32 { dst, a, b } => cpu.set(dst, i32::wrapping_shl(cpu.get(a), cpu.get(b)));
    Shr32 { dst, a, b } => cpu.set(dst, i32::wrapping_shr(cpu.get(a), cpu.get(b)));
    Ushr32 { dst, a, b } => cpu.set(dst, u32::wrapping_shr(cpu.get(a), cpu.get(b)));
    Add32K { dst, a, k } => cpu.set(dst, i32::wrapping_add(cpu.get(a), k));
    Mul32K { dst, a, k } => cpu.set(dst, i32::wrapping_mul(cpu.get(a), k));
    Div32K { dst, a, k } => cpu.set(dst, cpu.get::<i32>(a) / divisor(k));
    Rem32K { dst, a, k } => cpu.set(dst, cpu.get::<i32>(a) % divisor(k));

    Add64 { dst, a, b } => cpu.set(dst, i64::wrapping_add(cpu.get(a), cpu.get(b)));
    Sub64 { dst, a, b } => cpu.set(dst, i64::wrapping_sub(cpu.get(a), cpu.get(b)));
    Mul64 { dst, a, b } => cpu.set(dst, i64::wrapping_mul(cpu.get(a), cpu.get(b)));
    Shl64 { dst, a, b } => cpu.set(dst, i64::wrapping_shl(cpu.get(a), cpu.get(b)));
    Shr64 { dst, a, b } => cpu.set(dst, i64::wrapping_shr(cpu.get(a), cpu.get(b)));
    Ushr64 { dst, a, b } => cpu.set(dst, u64::wrapping_shr(cpu.get(a), cpu.get(b)));
    Add64K { dst, a, k } => cpu.set(dst, i64::wrapping_add(cpu.get(a), k.into()));
    Mul64K { dst, a, k } => cpu.set(dst, i64::wrapping_mul(cpu.get(a), k.into()));
    Div64K { dst, a, k } => cpu.set(dst, cpu.get::<i64>(a) / i64::from(divisor(k)));
    Rem64K { dst, a, k } => cpu.set(dst, cpu.get::<i64>(a) % i64::from(divisor(k)));

    DivPow2 { dst, a, shift } => {
        let number: i64 = cpu.get(a);
        let rounding = ((number >> 63) as u64).wrapping_shr(shift.wrapping_neg()) as i64;
        cpu.set(dst, (number + rounding).wrapping_shr(shift))
    };
    And { dst, a, b } => cpu.set(dst, cpu.get::<u64>(a) & cpu.get::<u64>(b));
    Or { dst, a, b } => cpu.set(dst, cpu.get::<u64>(a) | cpu.get::<u64>(b));
    Xor { dst, a, b } => cpu.set(dst, cpu.get::<u64>(a) ^ cpu.get::<u64>(b));
    Min { dst, a, b } => cpu.set(dst, i64::min(cpu.get(a), cpu.get(b)));
    Max { dst, a, b } => cpu.set(dst, i64::max(cpu.get(a), cpu.get(b)));
    AndK { dst, a, k } => cpu.set(dst, cpu.get::<i64>(a) & i64::from(k));
    XorK { dst, a, k } => cpu.set(dst, cpu.get::<i64>(a) ^ i64::from(k));

    FAdd { dst, a, b } => cpu.set(dst, cpu.get::<f64>(a) + cpu.get::<f64>(b));
    FSub { dst, a, b } => cpu.set(dst, cpu.get::<f64>(a) - cpu.get::<f64>(b));
    FMul { dst, a, b } => cpu.set(dst, cpu.get::<f64>(a) * cpu.get::<f64>(b));
    FDiv { dst, a, b } => cpu.set(dst, cpu.get::<f64>(a) / cpu.get::<f64>(b));
    FNeg { dst, a } => cpu.set(dst, -cpu.get::<f64>(a));
    FSqrt { dst, a } => cpu.set(dst, raw::sqrt(cpu.get(a)));
    RoundToF32 { dst, a } => cpu.set(dst, f64::from(cpu.get::<f64>(a) as f32));

    WrapTo32 { dst, a } => cpu.set(dst, cpu.get::<i32>(a));
    IntToF64 { dst, a } => cpu.set(dst, cpu.get::<i64>(a) as f64);
    IntToF32 { dst, a } => cpu.set(dst, f64::from(cpu.get::<i64>(a) as f32));
    FloatToI32 { dst, a } => cpu.set(dst, cpu.get::<f64>(a) as i32);
    FloatToI64 { dst, a } => cpu.set(dst, cpu.get::<f64>(a) as i64);

    Eq { dst, a, b } => cpu.set(dst, cpu.get::<i64>(a) == cpu.get::<i64>(b));
    Lt { dst, a, b } => cpu.set(dst, cpu.get::<i64>(a) < cpu.get::<i64>(b));
    FEq { dst, a, b } => cpu.set(dst, cpu.get::<f64>(a) == cpu.get::<f64>(b));
    FLt { dst, a, b } => cpu.set(dst, f64::lt(&cpu.get(a), &cpu.get(b)));
    FLe { dst, a, b } => cpu.set(dst, f64::le(&cpu.get(a), &cpu.get(b)));

    Jump { to } => cpu.branch(true, to);
    IfEq { a, b, to } => cpu.branch(cpu.get::<i64>(a) == cpu.get::<i64>(b), to);
    IfNe { a, b, to } => cpu.branch(cpu.get::<i64>(a) != cpu.get::<i64>(b), to);
    IfLt { a, b, to } => cpu.branch(cpu.get::<i64>(a) < cpu.get::<i64>(b), to);
    IfLe { a, b, to } => cpu.branch(cpu.get::<i64>(a) <= cpu.get::<i64>(b), to);
    IfEqK { a, k, to } => cpu.branch(cpu.get::<i64>(a) == i64::from(k), to);
    IfNeK { a, k, to } => cpu.branch(cpu.get::<i64>(a) != i64::from(k), to);
    IfLtK { a, k, to } => cpu.branch(cpu.get::<i64>(a) < i64::from(k), to);
    IfGeK { a, k, to } => cpu.branch(cpu.get::<i64>(a) >= i64::from(k), to);
    IfFEq { a, b, to } => cpu.branch(cpu.get::<f64>(a) == cpu.get::<f64>(b), to);
    UnlessFEq { a, b, to } => cpu.branch(cpu.get::<f64>(a) != cpu.get::<f64>(b), to);
    IfFLt { a, b, to } => cpu.branch(f64::lt(&cpu.get(a), &cpu.get(b)), to);
    UnlessFLt { a, b, to } => cpu.branch(!f64::lt(&cpu.get(a), &cpu.get(b)), to);
    IfFLe { a, b, to } => cpu.branch(f64::le(&cpu.get(a), &cpu.get(b)), to);
    UnlessFLe { a, b, to } => cpu.branch(!f64::le(&cpu.get(a), &cpu.get(b)), to);
    IfTag { a, tag, to } => cpu.branch(cpu.tag(a) == tag, to);
    UnlessTag { a, tag, to } => cpu.branch(cpu.tag(a) != tag, to);
    Cases { a, low, table } => {
        let row = cpu.get::<i64>(a).wrapping_sub(low.into()) as u64;
        if row >= table.0.len() as u64 {
            return Ok(());
        }
        cpu.pc = cpu.pc.offset(table.0[row as usize] as i32);
        Err(Exit::Branched)
    };

    Call { callee, link } => cpu.call(callee, link);
    CallClosure { count, link } => cpu.call(cpu.closure_callee(link.after(count + 1), count), link);
    TailCall { callee } => cpu.enter(cpu.shared.code, callee);
    TailCallClosure { count } => cpu.enter(cpu.shared.code, cpu.closure_callee(Reg::new(count), count));
    Return { a } => cpu.finish_call(cpu.get(a));
    Global { global, callee, link, dst } => match cpu.shared.globals.get(global) {
        Some(value) => cpu.set(dst, value),
        None => cpu.call(callee, link),
    };

    Dup { a } => {
        cpu.memory.dup(cpu.get(a));
        Ok(())
    };
    Drop { a } => cpu.drop(cpu.get(a));
    Release { a, layout, kept } => {
        let cell = cpu.get(a);
        if cpu.memory.is_unique(cell) && let Some(mut dropped) = dropped_by_release(layout, kept) {
            while dropped != 0 {
                cpu.memory.drop(cpu.memory.field(cell, u32::from(layout.slots - layout.counted) + dropped.trailing_zeros()));
                dropped &= dropped - 1;
            }
            cpu.memory.free_sized(payload(cell), record_size(layout));
            return Ok(());
        }
        let mut kept = kept;
        while kept != 0 {
            cpu.memory.dup(cpu.memory.field(cell, u32::from(layout.slots - layout.counted) + kept.trailing_zeros()));
            kept &= kept - 1;
        }
        cpu.drop(cell)
    };

    Field { dst, a, slot } => cpu.set(dst, cpu.memory.field(cpu.get(a), slot));
    Pack { dst, a, tag } => cpu.set(dst, tagged(tag, cpu.get(a)));
    Pair { dst, a, b } => cpu.set(dst, tagged(cpu.get(a), cpu.get(b)));
    Unpack { dst, a } => cpu.set(dst, payload(cpu.get(a)));
    Retag { dst, a, tag } => cpu.set(dst, tagged(tag, payload(cpu.get(a))));
    Length { dst, list } => cpu.set(dst, cpu.memory.length(cpu.get(list)));
    PutByte { list, index, item } => cpu.put(Storage::Byte, list, index, item);
    PutHalf { list, index, item } => cpu.put(Storage::Half, list, index, item);
    PutWhole { list, index, item } => cpu.put(Storage::Whole, list, index, item);
    StringLength { dst, text } => cpu.set(dst, cpu.string_length(cpu.get(text)));

    Mark { pause } => if pause == 1 { Err(Exit::Mark) } else { Ok(()) };
    Halt {} => Err(Exit::Halt);
}

/// Changes nothing in verified code, and shows the compiler that the division cannot fail.
#[inline(always)]
fn divisor(k: i32) -> i32 {
    k.max(2)
}
