//! Values on their way between the host and the heap. All of it is paid for within the run's limits.

use alloc::{format, string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use crate::{
    bytecode::{Entry, Extern, Shape, ShapeId, Style, value},
    execution::{Context, Fallible, Stream, Trap},
    outcome::{Failure, FailureKind, Outcome},
    program::StandardExtern,
    source::LONGEST_RUNTIME_MESSAGE,
    values::{
        self, Manner,
        json::{Boundary, from_json, to_json},
    },
};

/// What becomes of the shown text of a run's value. It counts as output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delivery {
    /// It is printed as a line of standard output, unless it is `()` or `Ok(())`.
    Print,
    /// It is the outcome's `value`.
    Report,
    /// It is the outcome's `value`, cut short after about this many bytes.
    Shortened(u32),
    /// It is not made: the caller wants the value itself, in its own language.
    Omit,
}

impl Delivery {
    fn boundary(self) -> Boundary {
        if self == Delivery::Omit { Boundary::TypedCall } else { Boundary::Call }
    }
}

/// What kind of run gave a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Giver {
    Main,
    Call,
    Input,
}

pub fn arguments(cx: &mut Context, entry: &Entry, args: &[String], delivery: Delivery) -> Fallible<Vec<u64>> {
    // `f()` is `f(())`.
    let is_unit = entry.params.is_empty() && matches!(args, [only] if only.trim() == "null");
    if args.len() != entry.params.len() && !is_unit {
        let (name, count) = (&entry.name, entry.params.len());
        let plural = if count == 1 { "" } else { "s" };
        return Err(
            Trap::Conversion(format!("`{name}` takes {count} argument{plural}, and got {}", args.len())).boxed()
        );
    }
    let numbered = (1..).zip(args).zip(&entry.params);
    numbered
        .map(|((n, json), &shape)| from_json(cx, shape, json, delivery.boundary(), &format!("argument {n}")))
        .collect()
}

/// Takes the value that a run gave, and makes of it what the host asked for.
pub fn deliver(cx: &mut Context, value: u64, shape: ShapeId, giver: Giver, delivery: Delivery) -> Fallible<Outcome> {
    let mut outcome = Outcome::default();
    let ok_of = match cx.shape(shape) {
        Shape::Data { style: Style::Result, variants, .. } => {
            let ok = &variants[0];
            if value::tag(value) != ok.repr.tag(0) && giver == Giver::Main {
                let message =
                    format!("main gave {}", values::show_shortened(cx, shape, value, LONGEST_RUNTIME_MESSAGE)?);
                return Ok(Failure::new(FailureKind::Runtime, message).into());
            }
            (value::tag(value) == ok.repr.tag(0)).then(|| ok.fields[0].shape)
        }
        _ => None,
    };
    if giver == Giver::Call {
        outcome.result = Some(to_json(cx, shape, value, delivery.boundary(), "result")?);
    }
    match delivery {
        Delivery::Print if *cx.shape(ok_of.unwrap_or(shape)) == Shape::Unit => {}
        Delivery::Print => {
            outcome.result = None;
            let text = show(cx, shape, value)?;
            cx.write(Stream::Stdout, &text)?;
            cx.write(Stream::Stdout, "\n")?;
        }
        Delivery::Report => outcome.value = Some(show(cx, shape, value)?),
        Delivery::Shortened(length) => outcome.value = Some(values::show_shortened(cx, shape, value, length as usize)?),
        Delivery::Omit => {}
    }
    // A `()` is no output, so a program that just fits the limit passes with a report too.
    let length = [&outcome.value, &outcome.result].into_iter().flatten().map(String::len).max().unwrap_or(0);
    if length as u64 > cx.meter.output_left() && *cx.shape(ok_of.unwrap_or(shape)) != Shape::Unit {
        return Err(Trap::OutputLimit.boxed());
    }
    release(cx, shape, value);
    Ok(outcome)
}

/// The text of a value, or enough of it to pass the output limit.
fn show(cx: &mut Context, shape: ShapeId, value: u64) -> Fallible<String> {
    match cx.meter.output_left() {
        left if left < cx.heap.size().into() => values::show_shortened(cx, shape, value, left as usize + 8),
        _ => values::show(cx, shape, value),
    }
}

fn release(cx: &mut Context, shape: ShapeId, value: u64) {
    if let Shape::String | Shape::Function | Shape::List { .. } | Shape::Map { .. } | Shape::Data { .. } =
        cx.shape(shape)
        && !cx.shape(shape).is_pair()
    {
        cx.memory().drop(value);
    }
}

/// The arguments of a host call, as a JSON array.
pub fn host_arguments(cx: &mut Context, declared: &Extern, args: &[u64]) -> Fallible<String> {
    let mut json = String::from("[");
    for (index, (param, &arg)) in declared.params.iter().zip(args).enumerate() {
        if index > 0 {
            json.push(',');
        }
        json += &to_json(cx, param.shape, arg, Boundary::Extern, &declared.name)?;
    }
    json.push(']');
    Ok(json)
}

pub fn host_result(cx: &mut Context, declared: &Extern, json: &str) -> Fallible<u64> {
    from_json(cx, declared.result, json, Boundary::Extern, "result").map_err(|trap| match *trap {
        Trap::Conversion(why) => Trap::Host(format!("host function `{}` gave a wrong {why}", declared.name)).boxed(),
        _ => trap,
    })
}

pub fn standard_extern(cx: &mut Context, which: StandardExtern, declared: &Extern, args: &[u64]) -> Fallible<u64> {
    Ok(match which {
        StandardExtern::PrintLine => {
            values::print(cx, Stream::Stdout, declared.params[0].shape, args[0], Manner::Plain)?;
            cx.write(Stream::Stdout, "\n")?;
            0
        }
        StandardExtern::ArgvCount => cx.input.args.len() as u64,
        StandardExtern::ArgvLength => {
            cx.input.args.get(args[0] as u32 as usize).map_or(u64::MAX, |arg| arg.len() as u64)
        }
    })
}
