//! Arithmetic, comparison and casts.

use std::cmp::Ordering::{Equal, Greater, Less};

use ephapax_compiler::typed::{Literal, Operator, Type};

use super::{
    Step, decimal, trap,
    value::{Floats, Value},
};

pub fn literal<'p>(literal: &Literal, ty: &Type) -> Value<'p> {
    match literal {
        Literal::Unit => Value::Unit,
        Literal::Bool(truth) => Value::Bool(*truth),
        Literal::Int(number) if *ty == Type::Decimal => Value::Decimal((*number).into()),
        Literal::Int(number) => convert(&Value::I64(*number), ty),
        Literal::Decimal(number) => {
            let mut digits = String::new();
            number.write(&mut digits);
            Value::Decimal(digits.parse().expect("a literal fits"))
        }
        Literal::Float(number) => convert(&Value::F64(*number), ty),
        Literal::String(text) => Value::String(text.as_str().into()),
    }
}

pub fn cast<'p>(value: &Value, to: &Type) -> Step<Value<'p>> {
    match (value, to) {
        (&Value::Decimal(number), _) => decimal::to(number, to),
        (_, Type::Decimal) => decimal::from(value),
        _ => Ok(convert(value, to)),
    }
}

fn convert<'p>(value: &Value, to: &Type) -> Value<'p> {
    macro_rules! convert {
        ($number:expr) => {
            match to {
                Type::I32 => Value::I32($number as i32),
                Type::I64 => Value::I64($number as i64),
                Type::F32 => Value::F32($number as f32),
                Type::F64 => Value::F64($number as f64),
                _ => unreachable!("a cast to a type that is no number"),
            }
        };
    }
    match *value {
        Value::I32(number) => convert!(number),
        Value::I64(number) => convert!(number),
        Value::F32(number) => convert!(number),
        Value::F64(number) => convert!(number),
        _ => unreachable!("a cast of {}", value.show()),
    }
}

/// Takes what one of Rust's `overflowing_` methods gives.
pub fn fitted<T>((wrapped, overflowed): (T, bool), wrapping: bool) -> Step<T> {
    if overflowed && !wrapping { Err(trap("Integer overflow")) } else { Ok(wrapped) }
}

pub fn negate(value: Value, wrapping: bool) -> Step<Value> {
    Ok(match value {
        Value::I32(number) => Value::I32(fitted(number.overflowing_neg(), wrapping)?),
        Value::I64(number) => Value::I64(fitted(number.overflowing_neg(), wrapping)?),
        Value::F32(number) => Value::F32(-number),
        Value::F64(number) => Value::F64(-number),
        Value::Decimal(number) => decimal::padded(-number, 0),
        _ => unreachable!("the negative of {}", value.show()),
    })
}

/// Any operator but `&&` and `||`.
pub fn binary<'p>(operator: Operator, left: &Value<'p>, right: &Value<'p>, wrapping: bool) -> Step<Value<'p>> {
    macro_rules! integers {
        ($a:expr, $b:expr) => {
            match operator {
                Operator::Add => fitted($a.overflowing_add($b), wrapping)?,
                Operator::Subtract => fitted($a.overflowing_sub($b), wrapping)?,
                Operator::Multiply => fitted($a.overflowing_mul($b), wrapping)?,
                _ if $b == 0 => return Err(trap("Division by zero")),
                Operator::Divide => fitted($a.overflowing_div($b), false)?,
                _ => $a.wrapping_rem($b),
            }
        };
    }
    macro_rules! floats {
        ($a:expr, $b:expr) => {
            match operator {
                Operator::Add => $a + $b,
                Operator::Subtract => $a - $b,
                Operator::Multiply => $a * $b,
                Operator::Divide => $a / $b,
                _ => $a % $b,
            }
        };
    }
    let order = || left.compare(right, Floats::Ieee);
    Ok(match (operator, left, right) {
        (Operator::Equal, ..) => Value::Bool(order() == Some(Equal)),
        (Operator::NotEqual, ..) => Value::Bool(order() != Some(Equal)),
        (Operator::Less, ..) => Value::Bool(order() == Some(Less)),
        (Operator::Greater, ..) => Value::Bool(order() == Some(Greater)),
        (Operator::LessOrEqual, ..) => Value::Bool(matches!(order(), Some(Less | Equal))),
        (Operator::GreaterOrEqual, ..) => Value::Bool(matches!(order(), Some(Greater | Equal))),
        (_, Value::String(a), Value::String(b)) => Value::String([&**a, &**b].concat().into()),
        (_, Value::List(a), Value::List(b)) => Value::List([&**a, &**b].concat().into()),
        (_, &Value::I32(a), &Value::I32(b)) => Value::I32(integers!(a, b)),
        (_, &Value::I64(a), &Value::I64(b)) => Value::I64(integers!(a, b)),
        (_, &Value::F32(a), &Value::F32(b)) => Value::F32(floats!(a, b)),
        (_, &Value::F64(a), &Value::F64(b)) => Value::F64(floats!(a, b)),
        (_, &Value::Decimal(a), &Value::Decimal(b)) => decimal::arithmetic(operator, a, b)?,
        _ => unreachable!("{operator:?} on {} and {}", left.show(), right.show()),
    })
}

pub fn position(index: i32, length: usize) -> Step<usize> {
    let inside = usize::try_from(index).ok().filter(|index| *index < length);
    inside.ok_or_else(|| trap(&format!("Index {index} out of bounds (length {length})")))
}

pub fn clamped(from: i32, to: i32, length: usize) -> std::ops::Range<usize> {
    let to = (to.max(0) as usize).min(length);
    (from.max(0) as usize).min(to)..to
}
