//! The arguments and the result of a run, on their way between the host and the heap. All of it is paid for within the run's limits.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::ops::Range;

use serde::{Deserialize, Serialize};

pub use crate::values::json::{Boundary, NON_FINITE, SOME_NULL, to_f32};
use crate::{
    bytecode::{Entry, Shape, ShapeId, Style, value},
    execution::{Context, Fallible, Stream, Trap},
    outcome::{Failure, FailureKind, Outcome},
    source::LONGEST_RUNTIME_MESSAGE,
    values::{
        self,
        json::{from_json, to_json},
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
    /// It is not made: the caller wants the result of a call as JSON text.
    Json,
}

impl Delivery {
    fn boundary(self) -> Boundary {
        if self == Delivery::Omit { Boundary::TypedCall } else { Boundary::Call }
    }
}

/// What kind of run gave a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunKind {
    Main,
    Call,
    Input,
}

/// Reads the arguments that a call gives: all but those that are bound.
pub(crate) fn arguments(cx: &mut Context, entry: &Entry, args: &[&str], delivery: Delivery) -> Fallible<Vec<u64>> {
    let expected = entry.params.len() - entry.bound.len();
    // `f()` is `f(())`.
    let is_unit = entry.params.is_empty() && matches!(args, [only] if only.trim() == "null");
    if args.len() != expected && !is_unit {
        return Err(wrong_count(entry, args.len() + entry.bound.len()));
    }
    read_arguments(cx, entry, 0..expected, args, delivery)
}

/// Reads the arguments for an entry's last parameters.
pub(crate) fn last_arguments(cx: &mut Context, entry: &Entry, args: &[&str], delivery: Delivery) -> Fallible<Vec<u64>> {
    let first = entry.params.len().checked_sub(args.len()).ok_or_else(|| wrong_count(entry, args.len()))?;
    read_arguments(cx, entry, first..entry.params.len(), args, delivery)
}

fn read_arguments(
    cx: &mut Context,
    entry: &Entry,
    params: Range<usize>,
    args: &[&str],
    delivery: Delivery,
) -> Fallible<Vec<u64>> {
    let mut values = Vec::with_capacity(entry.params.len());
    for (index, json) in params.zip(args) {
        let name = format_args!("argument {}", index + 1);
        values.push(from_json(cx, entry.params[index], json, delivery.boundary(), &name)?);
    }
    Ok(values)
}

fn wrong_count(entry: &Entry, given: usize) -> Box<Trap> {
    let (name, count) = (&entry.name, entry.params.len());
    let plural = if count == 1 { "" } else { "s" };
    Trap::Conversion(format!("`{name}` takes {count} argument{plural}, and got {given}")).boxed()
}

/// Takes the value that a run gave, and makes of it what the host asked for.
pub(crate) fn deliver(
    cx: &mut Context,
    value: u64,
    shape: ShapeId,
    kind: RunKind,
    delivery: Delivery,
) -> Fallible<Outcome> {
    let mut outcome = Outcome::default();
    let ok_of = match cx.shape(shape) {
        Shape::Data { style: Style::Result, variants, .. } => {
            let ok = &variants[0];
            if value::tag(value) != ok.repr.tag(0) && kind == RunKind::Main {
                let message =
                    format!("main gave {}", values::show_shortened(cx, shape, value, LONGEST_RUNTIME_MESSAGE)?);
                return Ok(Failure::new(FailureKind::Runtime, message).into());
            }
            (value::tag(value) == ok.repr.tag(0)).then(|| ok.fields[0].shape)
        }
        _ => None,
    };
    if kind == RunKind::Call {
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
        Delivery::Omit | Delivery::Json => {}
    }
    // A `()` is no output, so a program that just fits the limit passes with a report too.
    let length = [&outcome.value, &outcome.result].into_iter().flatten().map(String::len).max().unwrap_or(0);
    if length as u64 > cx.meter.output_left() && *cx.shape(ok_of.unwrap_or(shape)) != Shape::Unit {
        return Err(Trap::OutputLimit.boxed());
    }
    if cx.shape(shape).is_counted() {
        cx.memory().drop(value);
    }
    Ok(outcome)
}

/// The text of a value, or enough of it to pass the output limit.
fn show(cx: &mut Context, shape: ShapeId, value: u64) -> Fallible<String> {
    match cx.meter.output_left() {
        left if left < cx.heap.limit().into() => values::show_shortened(cx, shape, value, left as usize + 8),
        _ => values::show(cx, shape, value),
    }
}
