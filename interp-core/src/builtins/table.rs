//! The table of built-ins.
//!
//! A line gives a name, its parameters, the subject if it has one, and the body, which has `cx` and `shape`. Besides a
//! number's type, a parameter is `take`, a slot that the body consumes, or `read`, one that it does not.
//! A name that ends in `/text` or `/integer` stands in for a generic one: see [`specialise`](super::specialise).

use core::cmp::Ordering;

use super::{Builtin, Run, Subject, io, list, number, sort, text};
use crate::{
    bytecode::{Shape, ShapeId},
    runtime::{Context, Stop, Stream::*, Trap},
    values::{
        self, Manner,
        Relation::*,
        compare, compare_strings, json,
        map::{Column, Map},
    },
};

/// What a body may give.
trait IntoSlot {
    fn into_slot(self) -> u64;
}

macro_rules! into_slot {
    ($($ty:ty: |$it:pat_param| $slot:expr;)*) => {$(
        impl IntoSlot for $ty {
            #[inline(always)]
            fn into_slot(self) -> u64 {
                let $it = self;
                $slot
            }
        }
    )*};
}

into_slot! {
    (): |()| 0;
    bool: |it| it.into();
    i32: |it| i64::from(it) as u64;
    u32: |it| it.into();
    u64: |it| it;
    f64: |it| it.to_bits();
    Map: |it| it.slot;
    Option<u32>: |index| index.map_or(-1, i64::from) as u64;
    Option<Ordering>: |order| order.map_or(2, |order| order as i64) as u64;
}

#[rustfmt::skip]
macro_rules! piece {
    (argument f64, $slot:expr) => { f64::from_bits($slot) };
    (argument i32, $slot:expr) => { $slot as i32 };
    (argument u32, $slot:expr) => { $slot as u32 };
    (argument $other:ident, $slot:expr) => { $slot };
    (takes take) => { true };
    (takes $other:ident) => { false };
    (pure pure) => { true };
    (pure $other:ident) => { false };
    (input input) => { true };
    (input $other:ident) => { false };
    (subject) => { Subject::None };
    (subject result) => { Subject::Result };
    (subject $index:literal) => { Subject::Argument($index) };
}

const fn mask(bits: &[bool]) -> u8 {
    match bits {
        [] => 0,
        [first, rest @ ..] => *first as u8 | mask(rest) << 1,
    }
}

macro_rules! builtins {
    ($cx:ident, $shape:ident; $($purity:ident $name:literal ($($arg:ident: $kind:ident),*) $(of $subject:tt)? => $body:expr;)*) => {
        pub(super) static TABLE: &[Builtin] = &[$(Builtin {
            name: $name,
            arity: <[&str]>::len(&[$(stringify!($arg)),*]) as u8,
            takes: mask(&[$(piece!(takes $kind)),*]),
            pure: piece!(pure $purity),
            reads_input: piece!(input $purity),
            subject: piece!(subject $($subject)?),
        }),*];

        /// The code of each row of the table.
        pub(crate) static RUNS: &[Run] = &[$({
            #[inline(always)]
            #[allow(unused_variables, unreachable_code, clippy::diverging_sub_expression)]
            fn body($cx: &mut Context, $shape: ShapeId, slots: (u64, u64, u64)) -> Result<u64, Stop> {
                let ($($arg,)* ..) = slots;
                $(let $arg = piece!(argument $kind, $arg);)*
                Ok(IntoSlot::into_slot($body))
            }
            extern "C-unwind" fn run(cx: &mut Context, a: u64, b: u64, c: u64, shape: u64) -> u64 {
                body(cx, ShapeId(shape as u32), (a, b, c)).unwrap_or_else(|stop| cx.meter.stop(stop))
            }
            run
        }),*];
    };
}

#[inline(always)]
fn map(cx: &Context, slot: u64) -> Map {
    Map::at(cx.memory(), slot)
}

builtins! {
    cx, shape;

    pure "equal"(a: read, b: read) of 0 => compare(cx, shape, a, b, Equality)? == Some(Ordering::Equal);
    pure "equal/text"(a: read, b: read) => text::equal(cx, a, b)?;
    pure "compare"(a: read, b: read) of 0 => compare(cx, shape, a, b, Partial)?;
    pure "compare/text"(a: read, b: read) => Some(compare_strings(cx, a, b)?);
    pure "precedes"(a: read, b: read) of 0 => compare(cx, shape, a, b, Total)? == Some(Ordering::Less);
    pure "show"(x: read) of 0 => values::to_string(cx, shape, x, Manner::Source)?;
    pure "to_string"(x: read) of 0 => match cx.shape(shape) {
        Shape::String => cx.memory().dup(x),
        _ => values::to_string(cx, shape, x, Manner::Plain)?,
    };
    pure "int_to_string"(n: read) => cx.new_string(itoa::Buffer::new().format(n as i64))?;
    effect "abs"(x: read) of 0 => number::abs(cx, shape, x)?;
    effect "panic"(message: read) => Err::<(), _>(Trap::Panic(text::excerpt(cx, message)).boxed())?;

    effect "print"(x: read) of 0 => io::print(cx, Stdout, shape, x, false)?;
    effect "print/text"(x: read) => io::print_text(cx, Stdout, x, false)?;
    effect "print/integer"(x: read) => io::print_integer(cx, x, false)?;
    effect "println"(x: read) of 0 => io::print(cx, Stdout, shape, x, true)?;
    effect "println/text"(x: read) => io::print_text(cx, Stdout, x, true)?;
    effect "println/integer"(x: read) => io::print_integer(cx, x, true)?;
    effect "IO.print"(x: read) of 0 => io::print(cx, Stdout, shape, x, false)?;
    effect "IO.println"(x: read) of 0 => io::print(cx, Stdout, shape, x, true)?;
    effect "IO.eprint"(x: read) of 0 => io::print(cx, Stderr, shape, x, false)?;
    effect "IO.eprintln"(x: read) of 0 => io::print(cx, Stderr, shape, x, true)?;
    input "IO.line_part"() => io::read_part(cx, true)?;
    input "IO.text_part"() => io::read_part(cx, false)?;
    effect "IO.ending"() => cx.input.ending as u32;
    pure "Argv.args"() => io::arguments(cx)?;
    pure "Argv.argv_count"() => cx.input.args.len() as u32;
    pure "Argv.argv_arg_len"(index: u32) => cx.input.args.get(index as usize).map(|arg| arg.len() as u32);

    pure "String.concat"(left: take, right: read) => cx.concat_strings(left, right)?;
    effect "String.slice"(s: read, from: i32, to: i32) => text::slice(cx, s, from, to)?;
    pure "String.position"(s: read, part: read, from: i32) => text::find(cx, s, part, from)?;
    pure "String.starts_with"(s: read, prefix: read) => text::has_affix(cx, s, prefix, false)?;
    pure "String.ends_with"(s: read, suffix: read) => text::has_affix(cx, s, suffix, true)?;
    pure "String.chars"(s: read) => text::chars(cx, s)?;
    pure "String.char_count"(s: read) => text::char_count(cx, s)?;
    pure "String.codes"(s: read) => text::codes(cx, s)?;
    pure "String.character"(code: u32) => text::character(cx, code)?;
    pure "String.from_bytes"(bytes: read) of result => text::from_bytes(cx, shape, bytes)?;
    pure "String.split"(s: read, separator: read) => text::split(cx, s, separator)?;
    pure "String.lines"(s: read) => text::lines(cx, s)?;
    pure "String.words"(s: read) => text::words(cx, s)?;
    pure "String.join"(parts: read, separator: read) => text::join(cx, parts, separator)?;
    pure "String.trim"(s: read) => text::trim(cx, s, true, true)?;
    pure "String.trim_start"(s: read) => text::trim(cx, s, true, false)?;
    pure "String.trim_end"(s: read) => text::trim(cx, s, false, true)?;
    pure "String.replace"(s: read, old: read, new: read) => text::replace(cx, s, old, new)?;
    pure "String.repeat"(s: read, count: i32) => text::repeat(cx, s, count)?;
    pure "String.to_upper"(s: read) => text::change_case(cx, s, <[u8]>::make_ascii_uppercase, str::to_uppercase)?;
    pure "String.to_lower"(s: read) => text::change_case(cx, s, <[u8]>::make_ascii_lowercase, str::to_lowercase)?;
    pure "String.parse_i32"(s: read) of result => number::parse(cx, shape, s, |it| Some(it.parse::<i32>().ok()?.into_slot()))?;
    pure "String.parse_i64"(s: read) of result => number::parse(cx, shape, s, |it| Some(it.parse::<i64>().ok()? as u64))?;
    pure "String.parse_f64"(s: read) of result => number::parse(cx, shape, s, |it| it.parse().ok().map(f64::to_bits))?;

    pure "List.with_capacity"(count: i32) of result => cx.new_list(list::storage(cx, shape), count.max(0) as u64)?;
    pure "List.repeat"(x: read, count: i32) of result => cx.repeat_item(list::storage(cx, shape), x, count.max(0) as u32)?;
    pure "List.range"(from: i32, to: i32) => list::range(cx, from, to)?;
    pure "List.concat"(left: take, right: read) => cx.concat_lists(left, right)?;
    pure "List.slice"(xs: take, from: i32, to: i32) => list::slice(cx, xs, from, to)?;
    pure "List.reverse"(xs: take) => list::reverse(cx, xs)?;
    pure "List.vacate"(xs: take, index: u32) => { cx.memory().vacate_item(xs, index); xs };
    pure "List.sort"(xs: take) of 0 => sort::sort(cx, shape, xs)?;
    pure "List.sort_by_keys"(xs: read, keys: read) of 1 => sort::sort_by_keys(cx, shape, xs, keys)?;

    pure "Map.new"() of result => match *cx.shape(shape) {
        Shape::Map { key_storage, value_storage, .. } => Map::new(cx, key_storage, value_storage, 4)?,
        _ => Err(Trap::Unreachable.boxed())?,
    };
    pure "Map.len"(m: read) => map(cx, m).len();
    pure "Map.find"(m: read, key: read) of 1 => map(cx, m).find(cx, shape, key)?.1;
    // It must stay behind the test of what `Map.find` gave.
    effect "Map.value_at"(m: read, entry: u32) => map(cx, m).owned_value(entry);
    effect "Map.set_at"(m: take, entry: u32, value: take) => map(cx, m).set_value(cx, entry, value)?;
    effect "Map.vacate_at"(m: take, entry: u32) => { map(cx, m).vacate(entry); m };
    pure "Map.vacate"(m: take, key: read) of 1 => {
        map(cx, m).find(cx, shape, key)?.1.inspect(|&entry| map(cx, m).vacate(entry));
        m
    };
    pure "Map.insert"(m: take, key: read, value: take) of 1 => map(cx, m).insert(cx, shape, key, value)?;
    pure "Map.remove"(m: take, key: read) of 1 => map(cx, m).remove(cx, shape, key)?;
    pure "Map.keys"(m: read) => map(cx, m).list(cx, Column::Keys)?;
    pure "Map.values"(m: read) => map(cx, m).list(cx, Column::Values)?;

    pure "F64.rem"(a: f64, b: f64) => number::remainder(cx, a, b)?;
    pure "F64.floor"(x: f64) => libm::floor(x);
    pure "F64.ceil"(x: f64) => libm::ceil(x);
    pure "F64.round"(x: f64) => libm::round(x);
    pure "F64.trunc"(x: f64) => libm::trunc(x);
    pure "F64.pow"(x: f64, y: f64) => number::paid(cx, libm::pow(x, y))?;
    pure "F64.exp"(x: f64) => number::paid(cx, libm::exp(x))?;
    pure "F64.ln"(x: f64) => number::paid(cx, libm::log(x))?;
    pure "F64.log2"(x: f64) => number::paid(cx, libm::log2(x))?;
    pure "F64.log10"(x: f64) => number::paid(cx, libm::log10(x))?;
    pure "F64.sin"(x: f64) => number::paid(cx, libm::sin(x))?;
    pure "F64.cos"(x: f64) => number::paid(cx, libm::cos(x))?;
    pure "F64.tan"(x: f64) => number::paid(cx, libm::tan(x))?;
    pure "F64.asin"(x: f64) => number::paid(cx, libm::asin(x))?;
    pure "F64.acos"(x: f64) => number::paid(cx, libm::acos(x))?;
    pure "F64.atan"(x: f64) => number::paid(cx, libm::atan(x))?;
    pure "F64.atan2"(y: f64, x: f64) => number::paid(cx, libm::atan2(y, x))?;
    pure "F64.fixed"(x: f64, digits: i32) => number::fixed(cx, x, digits)?;
    pure "I32.count_ones"(x: u32) => x.count_ones();
    pure "I64.count_ones"(x: read) => x.count_ones();

    pure "Json.parse"(s: read) of result => json::parse(cx, shape, s)?;
    pure "Json.to_string"(j: read) of 0 => json::stringify(cx, shape, j, false)?;
    pure "Json.pretty"(j: read) of 0 => json::stringify(cx, shape, j, true)?;
}
