//! `Decimal`, wholly on `rust_decimal`: none of the runtime's quick paths, rounding or text.

use ephapax_compiler::typed::{Operator, Type};
use rust_decimal::{Decimal, RoundingStrategy::*, prelude::ToPrimitive};

use super::{Evaluator, Step, Stop, trap, value::Value};

const MOST_PLACES: i64 = 28;

/// With zeros added up to this many places, as far as they fit, and with no sign on zero.
pub fn padded<'p>(mut number: Decimal, places: i64) -> Value<'p> {
    number.rescale(places.clamp(number.scale().into(), MOST_PLACES) as u32);
    Value::Decimal(if number.is_zero() { number.abs() } else { number })
}

pub fn arithmetic<'p>(operator: Operator, a: Decimal, b: Decimal) -> Step<Value<'p>> {
    let (left, right) = (i64::from(a.scale()), i64::from(b.scale()));
    let (result, places) = match operator {
        Operator::Add => (a.checked_add(b), left.max(right)),
        Operator::Subtract => (a.checked_sub(b), left.max(right)),
        Operator::Multiply => (a.checked_mul(b), left + right),
        _ if b.is_zero() => return Err(trap("Division by zero")),
        Operator::Divide => (a.checked_div(b), left - right),
        _ => (a.checked_rem(b), left.max(right)),
    };
    Ok(padded(result.ok_or_else(|| trap("Decimal overflow"))?.normalize(), places))
}

pub fn from<'p>(value: &Value) -> Step<Value<'p>> {
    let digits = value.to_text();
    // Its reader rounds halves up, so the digits past the last place are rounded here.
    let (kept, rest) = digits.split_at(digits.find('.').map_or(digits.len(), |at| digits.len().min(at + 29)));
    let Ok(number) = Decimal::from_str_exact(kept) else { return Err(Stop::Unknown) };
    let grows = rest > "5" || (rest == "5" && number.mantissa() % 2 != 0);
    let step = Decimal::new(if digits.starts_with('-') { -1 } else { 1 }, 28);
    Ok(padded(if grows { number + step } else { number }, number.scale().into()))
}

pub fn to<'p>(number: Decimal, ty: &Type) -> Step<Value<'p>> {
    let too_large = |name| trap(&format!("{number} does not fit an {name}"));
    Ok(match ty {
        Type::I32 => Value::I32(number.trunc().to_i32().ok_or_else(|| too_large("I32"))?),
        Type::I64 => Value::I64(number.trunc().to_i64().ok_or_else(|| too_large("I64"))?),
        Type::F32 => Value::F32(number.to_string().parse().expect("it is a number")),
        Type::F64 => Value::F64(number.to_string().parse().expect("it is a number")),
        _ => Value::Decimal(number),
    })
}

impl<'p> Evaluator<'p> {
    pub(super) fn decimal(&self, function: &str, args: &[Value<'p>]) -> Step<Option<Value<'p>>> {
        Ok(Some(match (function, args) {
            ("parse", [Value::String(text)]) => self.option(parse(text)?),
            ("places", [Value::Decimal(x)]) => Value::I32(x.scale() as i32),
            ("normalize", [Value::Decimal(x)]) => padded(x.normalize(), 0),
            ("round_by", &[Value::Decimal(x), Value::I32(places), Value::I32(rounding)]) => round(x, places, rounding)?,
            _ => return Ok(None),
        }))
    }
}

pub fn parse<'p>(text: &str) -> Step<Option<Value<'p>>> {
    if text.parse::<f64>().is_err() || !text.contains(|c: char| c.is_ascii_digit()) {
        return Ok(None);
    }
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (Ok(number), Ok(exponent)) = (Decimal::from_str_exact(digits), exponent.parse::<i64>()) else {
        return Err(Stop::Unknown);
    };
    let places = i64::from(number.scale()) - exponent;
    let coefficient =
        10i128.checked_pow((-places).clamp(0, 99) as u32).and_then(|it| it.checked_mul(number.mantissa()));
    let number = coefficient.and_then(|it| Decimal::try_from_i128_with_scale(it, places.clamp(0, 99) as u32).ok());
    Ok(Some(padded(number.ok_or(Stop::Unknown)?, 0)))
}

fn round<'p>(x: Decimal, places: i32, rounding: i32) -> Step<Value<'p>> {
    let strategy = [
        MidpointAwayFromZero,
        MidpointNearestEven,
        MidpointTowardZero,
        AwayFromZero,
        ToZero,
        ToPositiveInfinity,
        ToNegativeInfinity,
    ][rounding as usize];
    if places >= 0 {
        return Ok(padded(x.round_dp_with_strategy(places as u32, strategy), places.into()));
    }
    let scale = x.scale().saturating_add(places.unsigned_abs());
    let units = Decimal::try_from_i128_with_scale(x.mantissa(), scale).map_err(|_| Stop::Unknown)?;
    let unit = Decimal::from(10i128.pow(places.unsigned_abs()));
    arithmetic(Operator::Multiply, units.round_dp_with_strategy(0, strategy), unit)
}
