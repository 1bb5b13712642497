//! The operators, casts and functions of `Decimal`.

use alloc::{boxed::Box, format, string::String};
use core::fmt::LowerExp;

use crate::{
    bytecode::{Shape, ShapeId, value::is_immediate},
    decimal::{Decimal, Rounding, Short},
    execution::{Context, Fallible, Trap},
    values::{
        cost::float_digits,
        scalar::{decimal, new_decimal},
    },
};

/// The fuel for an operation on up to 192 bits, and for a long division.
const WIDE: u32 = 16;
const DIVISION: u32 = 24;

type Operation = fn(Decimal, Decimal) -> Option<Decimal>;

#[inline(always)]
pub(super) fn add(cx: &mut Context, a: u64, b: u64) -> Fallible<u64> {
    operate(cx, [a, b], Short::plus, Decimal::checked_add)
}

#[inline(always)]
pub(super) fn subtract(cx: &mut Context, a: u64, b: u64) -> Fallible<u64> {
    operate(cx, [a, b], Short::minus, |a, b| a.checked_add(-b))
}

#[inline(always)]
pub(super) fn multiply(cx: &mut Context, a: u64, b: u64) -> Fallible<u64> {
    operate(cx, [a, b], Short::times, Decimal::checked_mul)
}

/// `/` or `%`.
pub(super) fn divide(cx: &mut Context, a: u64, b: u64, operation: Operation) -> Fallible<u64> {
    if decimal(cx.memory(), b).is_zero() {
        return Err(Trap::DivisionByZero.boxed());
    }
    cx.charge(DIVISION)?;
    operate_widely(cx, [a, b], operation)
}

#[inline(always)]
fn operate(
    cx: &mut Context,
    [a, b]: [u64; 2],
    quick: impl Fn(Short, Short) -> Option<u64>,
    wide: Operation,
) -> Fallible<u64> {
    if is_immediate(a & b)
        && let Some(result) = quick(Short::of(a), Short::of(b))
    {
        return Ok(result);
    }
    operate_widely(cx, [a, b], wide)
}

#[inline(never)]
fn operate_widely(cx: &mut Context, [a, b]: [u64; 2], operation: Operation) -> Fallible<u64> {
    cx.charge(WIDE)?;
    let result = operation(decimal(cx.memory(), a), decimal(cx.memory(), b));
    new_decimal(cx, result.ok_or_else(overflow)?)
}

/// Applies a function that cannot fail.
#[inline(always)]
pub(super) fn map(cx: &mut Context, x: u64, fuel: u32, function: fn(Decimal) -> Decimal) -> Fallible<u64> {
    cx.charge(fuel)?;
    new_decimal(cx, function(decimal(cx.memory(), x)))
}

pub(super) fn round(cx: &mut Context, x: u64, places: i32, rounding: u32) -> Fallible<u64> {
    cx.charge(6)?;
    let rounding = Rounding::numbered(rounding).ok_or_else(|| Trap::Unreachable.boxed())?;
    new_decimal(cx, decimal(cx.memory(), x).round(places, rounding).ok_or_else(overflow)?)
}

pub(super) fn from_float(cx: &mut Context, shape: ShapeId, float: f64) -> Fallible<u64> {
    cx.charge(WIDE + float_digits(float))?;
    let digits: &dyn LowerExp = if *cx.shape(shape) == Shape::F32 { &(float as f32) } else { &float };
    let number = Decimal::from_float(digits).ok_or_else(|| no_fit(&format!("{digits:e}"), "a Decimal"))?;
    new_decimal(cx, number)
}

pub(super) fn to_float(cx: &mut Context, shape: ShapeId, x: u64) -> Fallible<f64> {
    // Over 19 digits, reading a float may take a long division: see `cost::parse_float`.
    cx.charge(if is_immediate(x) { 12 } else { 100 })?;
    let number = decimal(cx.memory(), x);
    Ok(if *cx.shape(shape) == Shape::F32 { number.to_float::<f32>().into() } else { number.to_float() })
}

pub(super) fn to_integer(cx: &mut Context, shape: ShapeId, x: u64) -> Fallible<u64> {
    cx.charge(4)?;
    let (number, narrow) = (decimal(cx.memory(), x), *cx.shape(shape) == Shape::I32);
    match i64::try_from(number.to_integer()) {
        Ok(integer) if !narrow || i32::try_from(integer).is_ok() => Ok(integer as u64),
        _ => {
            let mut text = String::new();
            number.write(&mut text);
            Err(no_fit(&text, if narrow { "an I32" } else { "an I64" }))
        }
    }
}

fn overflow() -> Box<Trap> {
    Trap::Library("Decimal overflow".into()).boxed()
}

fn no_fit(number: &str, target: &str) -> Box<Trap> {
    Trap::Library(format!("{number} does not fit {target}")).boxed()
}
