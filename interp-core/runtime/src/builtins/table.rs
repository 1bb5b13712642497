//! The code of each built-in. `bytecode/builtin.rs` has their signatures.
//!
//! A line gives a built-in, its parameters and its body, which has `cx` and `shape`. A parameter is a slot, unless it
//! names a number's type. The body must consume exactly the arguments that the signature says it takes.
//!
//! Each call costs one unit of fuel, which covers a few dozen instructions or one small allocation. A body that may do
//! more charges for it, and `host/benches/fuel/cases.rs` has the input on which it does the most.

use core::cmp::Ordering;

use super::{
    Run, calendar, decimal, digits,
    encoding::{self, Encoding::*},
    io, list, number,
    regex::functions as regex,
    sort, split, text, width,
};
use crate::{
    bytecode::{Builtin, Shape, ShapeId},
    calendar::{Date, Time},
    decimal::Decimal,
    execution::{Context, Stop, Stream::*, Trap},
    values::{
        self, Notation,
        Relation::*,
        compare, compare_strings, csv, equal_strings, json,
        map::{Column, Map},
        parts::new_option,
        scalar,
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
    Map<'_>: |it| it.slot;
    Option<u32>: |index| index.map_or(-1, i64::from) as u64;
    Option<Ordering>: |order| order.map_or(2, |order| order as i64) as u64;
}

#[rustfmt::skip]
macro_rules! argument {
    ($slot:ident: f64) => { f64::from_bits($slot) };
    ($slot:ident: $integer:ty) => { $slot as $integer };
    ($slot:ident) => { $slot };
}

macro_rules! builtins {
    ($cx:ident, $shape:ident; $($builtin:ident($($arg:ident $(: $ty:ident)?),*) => $body:expr;)*) => {
        const fn code_of(builtin: Builtin) -> Run {
            match builtin {$(Builtin::$builtin => {
                const ARITY: usize = <[&str]>::len(&[$(stringify!($arg)),*]);
                const _: () = assert!(ARITY == Builtin::$builtin.signature().arity as usize, "its signature differs");

                #[inline(always)]
                #[allow(unused_variables, unreachable_code, clippy::diverging_sub_expression)]
                fn body($cx: &mut Context, $shape: ShapeId, slots: (u64, u64, u64)) -> Result<u64, Stop> {
                    // One that waits for input starts afresh each time, so it pays only once it has read.
                    if const { !Builtin::$builtin.signature().reads_input } {
                        $cx.charge(1)?;
                    }
                    let ($($arg,)* ..) = slots;
                    $(let $arg = argument!($arg $(: $ty)?);)*
                    Ok(IntoSlot::into_slot($body))
                }
                #[inline(never)]
                extern "C-unwind" fn run(cx: &mut Context, a: u64, b: u64, c: u64, shape: u64) -> u64 {
                    body(cx, ShapeId(shape as u32), (a, b, c)).unwrap_or_else(|stop| cx.meter.stop(stop))
                }
                extern "C-unwind" fn run_fast(cx: &mut Context, a: u64, b: u64, c: u64, shape: u64) -> u64 {
                    super::fast::run(Builtin::$builtin, cx, (a, b, c), shape, run)
                }
                if super::fast::exists(Builtin::$builtin) { run_fast } else { run }
            })*}
        }
    };
}

/// The code of each built-in, by its id.
pub(crate) static RUNS: [Run; Builtin::ALL.len()] = {
    let mut runs = [code_of(Builtin::ALL[0]); Builtin::ALL.len()];
    let mut id = 1;
    while id < runs.len() {
        runs[id] = code_of(Builtin::ALL[id]);
        id += 1;
    }
    runs
};

#[inline(always)]
fn map<'heap>(cx: &Context<'heap>, slot: u64) -> Map<'heap> {
    Map::at(cx.memory(), slot)
}

builtins! {
    cx, shape;

    Equal(a, b) => compare(cx, shape, a, b, Equality)? == Some(Ordering::Equal);
    EqualText(a, b) => equal_strings(cx, a, b)?;
    Compare(a, b) => compare(cx, shape, a, b, Partial)?;
    CompareText(a, b) => Some(compare_strings(cx, a, b)?);
    Precedes(a, b) => compare(cx, shape, a, b, Total)? == Some(Ordering::Less);
    Show(x) => values::to_string(cx, shape, x, Notation::Source)?;
    ToString(x) => match cx.shape(shape) {
        Shape::String => cx.memory().dup(x),
        Shape::F64 if let Some(text) = digits::short_float(cx, f64::from_bits(x))? => text,
        _ => values::to_string(cx, shape, x, Notation::Plain)?,
    };
    IntToString(n) => digits::to_string(cx, n)?;
    Abs(x: f64) => x.abs();
    Panic(message) => Err::<(), _>(Trap::Panic(text::excerpt(cx, message)).boxed())?;

    Print(x) => io::print(cx, Stdout, shape, x, false)?;
    PrintText(x) => io::print_text(cx, Stdout, x, false)?;
    PrintInteger(x) => io::print_integer(cx, x, false)?;
    Println(x) => io::print(cx, Stdout, shape, x, true)?;
    PrintlnText(x) => io::print_text(cx, Stdout, x, true)?;
    PrintlnInteger(x) => io::print_integer(cx, x, true)?;
    IoEprint(x) => io::print(cx, Stderr, shape, x, false)?;
    IoEprintln(x) => io::print(cx, Stderr, shape, x, true)?;
    IoLinePart() => cx.read_part(true)?;
    IoTextPart() => cx.read_part(false)?;
    IoEnding() => cx.input.ending as u32;
    ArgvArgs() => io::arguments(cx)?;
    ArgvCount() => cx.input.args()?.len() as u32;
    ArgvArgLen(index: u32) => cx.input.args()?.get(index as usize).map(|arg| arg.len() as u32);

    StringConcat(left, right) => cx.concat_strings(left, right)?;
    StringAppend(left, right, more: u32) => cx.append_to_string(left, right, more)?;
    StringAppendInteger(left, n, more: u32) => digits::append(cx, left, n, more)?;
    StringSlice(s, from: i32, to: i32) => text::slice(cx, s, from, to)?;
    StringPosition(s, part, from: i32) => text::find(cx, s, part, from)?;
    StringStartsWith(s, prefix) => text::has_affix(cx, s, prefix, false)?;
    StringEndsWith(s, suffix) => text::has_affix(cx, s, suffix, true)?;
    StringChars(s) => split::chars(cx, s)?;
    StringCharCount(s) => text::char_count(cx, s)?;
    StringCodes(s) => text::codes(cx, s)?;
    StringCharacter(code: u32) => text::character(cx, code)?;
    StringFromBytes(bytes) => text::from_bytes(cx, shape, bytes)?;
    StringSplit(s, separator) => split::split(cx, s, separator)?;
    StringLines(s) => split::lines(cx, s)?;
    StringWords(s) => split::words(cx, s)?;
    StringJoin(parts, separator) => text::join(cx, parts, separator)?;
    StringTrim(s) => text::trim(cx, s, true, true)?;
    StringTrimStart(s) => text::trim(cx, s, true, false)?;
    StringTrimEnd(s) => text::trim(cx, s, false, true)?;
    StringReplace(s, old, new) => text::replace(cx, s, old, new)?;
    StringRepeat(s, count: i32) => text::repeat(cx, s, count)?;
    StringToUpper(s) => text::change_case(cx, s, text::LOWER_CASE, str::to_uppercase)?;
    StringToLower(s) => text::change_case(cx, s, text::UPPER_CASE, str::to_lowercase)?;
    StringParseI32(s) => digits::parse_integer::<i32>(cx, s).and_then(|it| new_option(cx, shape, it))?;
    StringParseI64(s) => digits::parse_integer::<i64>(cx, s).and_then(|it| new_option(cx, shape, it))?;
    StringParseF64(s) => digits::parse_f64(cx, s).and_then(|it| new_option(cx, shape, it))?;

    ListWithCapacity(count: i32) => cx.new_list(list::storage(cx, shape), count.max(0) as u64)?;
    ListBlank(count: i32) => list::blank(cx, list::storage(cx, shape), count.max(0) as u32)?;
    ListReuse(xs) => list::reuse(cx, xs)?;
    ListRepeat(x, count: i32) => list::repeat(cx, shape, x, count)?;
    ListRange(from: i32, to: i32) => list::range(cx, from, to)?;
    ListConcat(left, right) => list::concat(cx, left, right)?;
    ListSlice(xs, from: i32, to: i32) => list::slice(cx, xs, from, to)?;
    ListRest(xs, skipped: i32) => list::rest(cx, xs, skipped)?;
    ListReverse(xs) => list::reverse(cx, xs)?;
    ListVacate(xs, index: u32) => { cx.memory().vacate_item(xs, index); xs };
    ListSort(xs) => sort::sort(cx, shape, xs)?;
    ListSortByKeys(xs, keys) => sort::sort_by_keys(cx, shape, xs, keys)?;

    MapNew() => Map::of_shape(cx, shape, 4)?;
    MapWithCapacity(count: i32) => Map::of_shape(cx, shape, count.max(0) as u32)?;
    MapLen(m) => map(cx, m).len();
    MapFind(m, key) => map(cx, m).find(cx, shape, key)?.1;
    MapFindText(m, key) => map(cx, m).find(cx, shape, key)?.1;
    MapFindPlain(m, key) => map(cx, m).find(cx, shape, key)?.1;
    MapSetAt(m, entry: u32, value) => map(cx, m).set_value(cx, entry, value)?;
    MapVacateAt(m, entry: u32) => { map(cx, m).vacate(entry); m };
    MapVacate(m, key) => {
        map(cx, m).find(cx, shape, key)?.1.inspect(|&entry| map(cx, m).vacate(entry));
        m
    };
    MapInsert(m, key, value) => map(cx, m).insert(cx, shape, key, value)?;
    MapAppend(m, key, value) => map(cx, m).insert_new(cx, shape, key, value)?;
    MapWithValues(m, values) => map(cx, m).with_listed_values(cx, values)?;
    MapWithoutValues(m) => map(cx, m).without_values(cx)?;
    MapRemove(m, key) => map(cx, m).remove(cx, shape, key)?;
    MapKeys(m) => map(cx, m).list(cx, Column::Keys)?;
    MapValues(m) => map(cx, m).list(cx, Column::Values)?;
    MapOldestKey(m) => map(cx, m).oldest(cx, Column::Keys)?;
    MapOldestValue(m) => map(cx, m).oldest(cx, Column::Values)?;

    F64Rem(a: f64, b: f64) => number::remainder(cx, a, b)?;
    F64Floor(x: f64) => libm::floor(x);
    F64Ceil(x: f64) => libm::ceil(x);
    F64Round(x: f64) => libm::round(x);
    F64Trunc(x: f64) => libm::trunc(x);
    F64Pow(x: f64, y: f64) => number::transcendental(cx, libm::pow(x, y))?;
    F64Exp(x: f64) => number::transcendental(cx, libm::exp(x))?;
    F64Ln(x: f64) => number::transcendental(cx, libm::log(x))?;
    F64Log2(x: f64) => number::transcendental(cx, libm::log2(x))?;
    F64Log10(x: f64) => number::transcendental(cx, libm::log10(x))?;
    F64Sin(x: f64) => number::transcendental(cx, libm::sin(x))?;
    F64Cos(x: f64) => number::transcendental(cx, libm::cos(x))?;
    F64Tan(x: f64) => number::transcendental(cx, libm::tan(x))?;
    F64Asin(x: f64) => number::transcendental(cx, libm::asin(x))?;
    F64Acos(x: f64) => number::transcendental(cx, libm::acos(x))?;
    F64Atan(x: f64) => number::transcendental(cx, libm::atan(x))?;
    F64Atan2(y: f64, x: f64) => number::transcendental(cx, libm::atan2(y, x))?;
    F64Fixed(x: f64, places: i32) => digits::fixed(cx, x, places)?;
    I32CountOnes(x: u32) => x.count_ones();
    I64CountOnes(x) => x.count_ones();

    TaskOpaque(closure) => closure;

    JsonParse(s) => json::parse(cx, shape, s)?;
    JsonToString(j) => json::stringify(cx, shape, j, false)?;
    JsonPretty(j) => json::stringify(cx, shape, j, true)?;
    JsonDecode(s) => json::decode(cx, shape, s)?;
    JsonEncode(x) => json::encode(cx, shape, x)?;

    CsvReadPart(text, progress, more) => csv::read_part(cx, shape, text, progress, more != 0)?;
    CsvWrite(job) => csv::encode(cx, shape, job)?;

    RegexCompile(pattern) => regex::compile(cx, shape, pattern)?;
    RegexHasMatch(automaton, s) => regex::is_match(cx, automaton, s)?;
    RegexCountMatches(automaton, s) => regex::count(cx, automaton, s)?;
    RegexTexts(automaton, s, most: u32) => regex::matches(cx, automaton, s, most)?;
    RegexGroups(automaton, s, most: u32) => regex::groups(cx, automaton, s, most)?;
    RegexFirstSlots(automaton, s, from: i32) => regex::slots(cx, automaton, s, Some(from))?;
    RegexAllSlots(automaton, s) => regex::slots(cx, automaton, s, None)?;
    RegexJoinedNames(automaton) => regex::names(cx, automaton)?;
    RegexBetween(automaton, s) => regex::split(cx, automaton, s)?;
    RegexReplaceEvery(automaton, s, replacement) => regex::replace(cx, automaton, s, replacement, u32::MAX)?;
    RegexReplaceOne(automaton, s, replacement) => regex::replace(cx, automaton, s, replacement, 1)?;

    Base64Write(data, url) => encoding::encode(cx, shape, data, if url == 0 { Base64 } else { Base64Url })?;
    Base64Decode(s) => encoding::decode(cx, shape, s, Base64)?;
    HexWrite(data) => encoding::encode(cx, shape, data, Hex)?;
    HexDecode(s) => encoding::decode(cx, shape, s, Hex)?;
    Sha256Hash(data) => encoding::sha256(cx, shape, data)?;
    StringWidth(s) => width::width(cx, s)?;

    DecimalLiteral(low, high) => scalar::new_decimal(cx, Decimal::from_slots([low, high]))?;
    DecimalAdd(a, b) => decimal::add(cx, a, b)?;
    DecimalSubtract(a, b) => decimal::subtract(cx, a, b)?;
    DecimalMultiply(a, b) => decimal::multiply(cx, a, b)?;
    DecimalDivide(a, b) => decimal::divide(cx, a, b, Decimal::checked_div)?;
    DecimalRemainder(a, b) => decimal::divide(cx, a, b, Decimal::checked_rem)?;
    DecimalNegate(x) => decimal::map(cx, x, 0, |x| -x)?;
    DecimalAbs(x) => decimal::map(cx, x, 0, Decimal::abs)?;
    DecimalEqual(a, b) => scalar::compare_decimals(cx, a, b)?.is_eq();
    DecimalCompare(a, b) => Some(scalar::compare_decimals(cx, a, b)?);
    DecimalFromInteger(n: i64) => scalar::new_decimal(cx, n.into())?;
    DecimalFromFloat(x: f64) => decimal::from_float(cx, shape, x)?;
    DecimalToInteger(x) => decimal::to_integer(cx, shape, x)?;
    DecimalToFloat(x) => decimal::to_float(cx, shape, x)?;
    DecimalParse(s) => scalar::parse(cx, shape, &Shape::Decimal, s)?;
    DecimalRound(x, places: i32, rounding: u32) => decimal::round(cx, x, places, rounding)?;
    DecimalPlaces(x) => scalar::decimal(cx.memory(), x).places();
    DecimalNormalize(x) => decimal::map(cx, x, 6, Decimal::normalized)?;

    DateOf(year: i32, month: i32, day: i32) => calendar::optional_date(cx, shape, Date::new(year, month, day))?;
    DateParse(s) => scalar::parse(cx, shape, &Shape::Date, s)?;
    DateParseAs(s, format) => calendar::parse_date(cx, shape, s, format)?;
    DateFormat(date: u32, format) => calendar::format_date(cx, date, format)?;
    DateToUnixDays(date: u32) => Date(date).to_unix_days();
    DateOnDay(days: i64) => calendar::date_in_range(Date::from_unix_days(days))?;
    DateMonthsLater(date: u32, months: i64) => calendar::date_in_range(Date(date).add_months(months))?;
    TimeAt(seconds: i64, nanosecond: u32) => calendar::time_in_range(cx, Time::new(seconds, nanosecond))?;
    TimeParse(s) => scalar::parse(cx, shape, &Shape::Time, s)?;
    TimeParseAs(s, format) => calendar::parse_time(cx, shape, s, format)?;
    TimeWrite(time, offset: i32, format) => calendar::format_time(cx, time, offset, format)?;
    TimeToUnix(time) => scalar::time(cx.memory(), time).seconds as u64;
    TimeNanosecond(time) => scalar::time(cx.memory(), time).nanosecond;
    TimeFindOffset(data, zone, seconds: i64) => calendar::find_offset(cx, data, zone, seconds)?;
    TimeCompare(a, b) => Some(scalar::compare_times(cx, a, b)?);
}
