//! For each built-in, the inputs on which it does the most work for its fuel.

use ephapax_runtime::bytecode::Builtin::{self, *};

/// A program that repeats one step for as long as the host's `again` says so.
pub struct Case {
    /// The built-in that the step calls. The plain loop has none.
    pub builtin: Option<Builtin>,
    pub input: &'static str,
    /// Statements that run once, and are not measured.
    setup: String,
    /// The first value of `s`.
    start: String,
    /// The next value of `s`, from the last one and the number `i` of the round.
    step: String,
    /// How often the step is written out in a round, so that the loop's own fuel does not hide its cost.
    pub copies: usize,
    /// Standard input is this text, over and over.
    pub stdin: &'static str,
}

/// `scatter` visits each number below `LARGE` once, in an order that defeats the caches and the prefetcher.
const PRELUDE: &str = r#"
extern "host" { fn again(): Bool }
type Chain = End | Link(Chain)
let LARGE: I32 = 2097152
fn scatter(i: I32): I32 = I32.and(I32.and(i, 2097151) * 1021 + 1, 2097151)
fn shuffled<T>(xs: [T]): [T] = List.init(LARGE, fn(i) => xs[scatter(scatter(i))])
fn cells(): [String] = shuffled(List.init(LARGE, fn(i) => to_string(10000000 + i) ++ "........................"))
fn map_of<K, V>(count: I32, key: fn(I32) -> K, value: fn(I32) -> V): Map<K, V> =
  List.fold(List.range(0, count), Map.new(), fn(m, i) => Map.insert(m, key(i), value(i)))
fn numbers(count: I32): Map<I32, I32> = map_of(count, fn(i) => i, scatter)
fn chain(n: I32, rest: Chain): Chain = if n == 0 then rest else chain(n - 1, Link(rest))
fn text(part: String, count: I32): String = String.repeat(part, count)
fn json(source: String): Json = Result.unwrap(Json.parse(source))
@json(tag = "t") type Steps = Last | Step { next: Steps }
type Word = @json("last") Final | Other
type Cells = { number: F64, word: Word }
fn decoded<T>(sample: T, source: String): Result<T, String> = Json.decode(source)
fn cells_of(source: String): Result<[Cells], String> = Csv.decode(source)
fn hidden<T>(x: T): T = List.repeat(x, Argv.argv_count())[0]
fn rounds<A>(i: I32, end: I32, s: A, round: fn(A, I32) -> A): A =
  if i == end then s else rounds(i + 1, end, round(s, i), round)
fn batches<A>(from: I32, s: A, round: fn(A, I32) -> A): () =
  if again() then batches(2 * from, rounds(from, 2 * from, s, round), round) else ()
"#;

impl Case {
    pub fn source(&self) -> String {
        let Case { setup, start, step, copies, .. } = self;
        let round = format!("let s = {step}\n").repeat(*copies);
        format!("{PRELUDE}fn main() {{\n{setup}\nbatches(1, {start}, fn(s, i) {{\n{round}s\n}})\n}}\n")
    }

    /// For a step that takes so long that the loop does not matter.
    fn long(self) -> Self {
        Case { copies: 1, ..self }
    }

    fn stdin(self, stdin: &'static str) -> Self {
        Case { stdin, ..self }
    }
}

/// A step from `s` to `s`. The values are `a`, `b` and `c`, and the optimiser cannot see them.
fn updates(builtin: Builtin, input: &'static str, values: &[&str], start: &str, step: &str) -> Case {
    let setup = ["a", "b", "c"].iter().zip(values).map(|(name, value)| format!("let {name} = hidden({value})\n"));
    let (start, step) = (start.into(), step.into());
    Case { builtin: Some(builtin), input, setup: setup.collect(), start, step, copies: 16, stdin: "" }
}

/// A step whose result is kept until the next one frees it.
fn keeps(builtin: Builtin, input: &'static str, values: &[&str], call: &str) -> Case {
    let start = format!("(fn(i: I32) => [{call}])(0)");
    updates(builtin, input, values, &start, &format!("List.set(s, 0, {call})"))
}

/// A lookup of `b` in the map `a`. Each step has a key of its own, since the same lookup would be made only once.
fn finds(builtin: Builtin, input: &'static str, values: &[&str]) -> Case {
    updates(builtin, input, values, "b", "if Map.contains(a, s) then s else b")
}

/// A call of the library function that has the built-in's name.
fn calls(builtin: Builtin, input: &'static str, arguments: &[&str]) -> Case {
    let call = format!("{}({})", builtin.signature().name, ["a", "b", "c"][..arguments.len()].join(", "));
    keeps(builtin, input, arguments, &call)
}

/// The quick algorithm gives up on its shortest digits, and big numbers of the greatest size take over.
const SLOW_TO_PRINT: &str = "2.5522785714355166e-308";
/// It is next to the midpoint of two floats, so only long division can tell which is nearer.
const SLOW_TO_PARSE: &str = "1.797693134862315807937289e308";
const SUBNORMAL: &str = "1.0e-310";

pub fn all() -> Vec<Case> {
    let plain = Case { builtin: None, copies: 1, ..updates(Abs, "the plain loop", &[], "0", "I32.xor(s, i)") };
    [
        vec![plain],
        comparing(),
        showing(),
        input_and_output(),
        strings(),
        lists(),
        maps(),
        numbers(),
        decimals(),
        calendar(),
        json(),
        csv(),
        regexes(),
        encodings(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn comparing() -> Vec<Case> {
    let (long, maps) = (r#"text("a", 100000)"#, "numbers(LARGE)");
    vec![
        keeps(Equal, "short lists", &["[[1]]", "[[1]]"], "a == b"),
        keeps(Equal, "scattered strings", &["cells()", "cells()"], "a == b").long(),
        keeps(Equal, "large maps", &[maps, "map_of(LARGE, scatter, fn(i) => scatter(scatter(i)))"], "a == b").long(),
        keeps(EqualText, "15 bytes", &[r#"text("a", 15)"#; 2], "a == b"),
        keeps(EqualText, "long", &[long; 2], "a == b"),
        keeps(Compare, "deep", &["chain(1000000, End)"; 2], "a < b").long(),
        keeps(CompareText, "63 bytes", &[r#"text("a", 63)"#; 2], "a < b"),
        keeps(Precedes, "subnormals", &["(1.0e-310, 1.0e-310)"; 2], "min(a, b)"),
    ]
}

fn showing() -> Vec<Case> {
    vec![
        calls(Show, "a Bool", &["true"]),
        calls(Show, "a slow float", &[SLOW_TO_PRINT]),
        calls(Show, "control characters", &[r#"text("\u{1f}", 1000)"#]),
        calls(Show, "long integers", &["List.repeat(-9000000000000000000i64, 1000)"]),
        calls(Show, "scattered strings", &["cells()"]).long(),
        calls(ToString, "a slow float", &[SLOW_TO_PRINT]),
        calls(ToString, "an F32", &["1.1754942e-38 as F32"]),
        keeps(IntToString, "20 characters", &["-9000000000000000000i64"], "to_string(a)"),
        keeps(IntToString, "7 characters", &["-900000"], "to_string(a)"),
        // It ends the run, so only the way past it can be repeated.
        updates(Panic, "not reached", &["-1"], "0", r#"if s == a then panic("no") else I32.xor(s, i)"#).long(),
    ]
}

fn input_and_output() -> Vec<Case> {
    let prints = |builtin, input, value, step| updates(builtin, input, &[value], "()", step);
    let (integer, long_line) = ("-9000000000000000000i64", "é".repeat(100_000).leak());
    vec![
        prints(Print, "a slow float", SLOW_TO_PRINT, "print(a)"),
        prints(PrintText, "nothing", r#""""#, "print(a)"),
        prints(PrintText, "long", r#"text("a", 100000)"#, "print(a)"),
        prints(PrintInteger, "20 characters", integer, "print(a)"),
        prints(Println, "a Bool", "true", "println(a)"),
        prints(PrintlnText, "nothing", r#""""#, "println(a)"),
        prints(PrintlnInteger, "one digit", "1", "println(a)"),
        prints(IoEprint, "the streams in turn", r#""a""#, "ignore((IO.eprint(a), print(a)))"),
        prints(IoEprintln, "a Bool", "true", "IO.eprintln(a)"),
        keeps(IoLinePart, "empty lines", &[], "IO.next_line()").long().stdin("\n"),
        keeps(IoLinePart, "long lines", &[], "IO.next_line()").long().stdin(format!("{long_line}\n").leak()),
        updates(IoTextPart, "line breaks", &[], r#""""#, "IO.read_all()").long().stdin("é\n"),
        keeps(IoEnding, "short lines", &[], "IO.next_line()").long().stdin("12345678\r\n"),
        calls(ArgvArgs, "many", &[]),
        calls(ArgvCount, "any", &[]),
        calls(ArgvArgLen, "any", &["1"]),
    ]
}

fn strings() -> Vec<Case> {
    let (ascii, wide) = (r#"text("a", 100000)"#, r#"text("aé€😀", 10000)"#);
    let near_miss = |length: usize| format!(r#"text("a", {0}) ++ "b" ++ text("a", {0})"#, length / 2);
    let contains = |input, text, part: &str| keeps(StringPosition, input, &[text, part], "String.contains(a, b)");
    let blanks = r#"text("\u{3000}", 1000)"#;
    let quoted = |text: &str| format!("\"{text}\"");
    vec![
        keeps(StringConcat, "8 bytes", &[r#""1234567""#, r#""8""#], "a ++ b"),
        keeps(StringConcat, "a shared string", &[r#"text("a", 40)"#, r#""b""#], "a ++ b"),
        keeps(StringAppend, "a shared string", &[r#"text("a", 40)"#, r#""b""#], "a ++ b ++ b"),
        keeps(StringAppendInteger, "20 characters", &[r#""a""#, "-9000000000000000000i64"], "a ++ to_string(b)"),
        calls(StringSlice, "7 bytes", &[ascii, "1", "8"]),
        calls(StringSlice, "40 bytes", &[ascii, "1", "41"]),
        contains("near misses in short text", r#"text("a", 300)"#, &near_miss(62)),
        contains("near misses of a short part", ascii, &near_miss(30)),
        contains("near misses of a long part", ascii, &near_miss(1000)),
        contains("a part that repeats", r#"text(text("ab", 15) ++ "b", 3000)"#, r#"text("ab", 16)"#),
        contains("a match at the start", r#"text("a", 96)"#, r#"text("a", 96)"#),
        contains("a very long part", r#"text("a", 1000000)"#, &near_miss(100_000)),
        calls(StringStartsWith, "15 bytes", &[ascii, r#"text("a", 15)"#]),
        calls(StringEndsWith, "long", &[ascii, ascii]),
        calls(StringChars, "one", &[r#""a""#]),
        calls(StringChars, "wide", &[wide]),
        calls(StringCharCount, "31 bytes", &[r#"text("a", 31)"#]),
        calls(StringCodes, "none", &[r#""""#]),
        calls(StringCodes, "wide", &[wide]),
        keeps(StringCharacter, "wide", &["128512"], "String.from_code(a)"),
        calls(StringFromBytes, "none", &["List.range(0, 0)"]),
        calls(StringFromBytes, "wide", &[&format!("String.bytes({wide})")]),
        calls(StringSplit, "only separators", &[ascii, r#""aa""#]),
        calls(StringSplit, "short parts", &[r#"text("12345678,", 1000)"#, r#"",""#]),
        calls(StringSplit, "long separators", &[r#"text("a", 6000000)"#, r#"text("a", 6000)"#]).long(),
        calls(StringLines, "none", &[r#""""#]),
        calls(StringLines, "empty lines", &[r#"text("\r\n", 10000)"#]),
        calls(StringWords, "none", &[r#""""#]),
        calls(StringWords, "wide", &[wide]),
        calls(StringJoin, "none", &[r#"List.repeat("", 0)"#, r#""""#]),
        calls(StringJoin, "scattered strings", &["cells()", r#""""#]).long(),
        calls(StringTrim, "no blanks", &[r#""€€""#]),
        calls(StringTrimStart, "wide blanks", &[blanks]),
        calls(StringTrimEnd, "wide blanks", &[blanks]),
        calls(StringReplace, "nothing by nothing", &[r#""""#; 3]),
        calls(StringReplace, "between characters", &[wide, r#""""#, r#""""#]),
        calls(StringReplace, "long parts", &[r#"text("a", 6000000)"#, r#"text("a", 6000)"#, r#""""#]).long(),
        calls(StringRepeat, "7 bytes", &[r#""a""#, "7"]),
        calls(StringRepeat, "15 bytes", &[r#""a""#, "15"]),
        calls(StringToUpper, "letters that grow", &[r#"text("ΐ", 1000)"#]),
        calls(StringToUpper, "7 bytes", &[r#""abcdefg""#]),
        calls(StringToLower, "final sigmas", &[r#"text("Σ", 1000)"#]),
        calls(StringToLower, "sigmas among accents", &[r#"text("Σ" ++ text("\u{5c7}", 100), 10)"#]),
        calls(StringParseI32, "leading zeros", &[r#"text("0", 60000)"#]),
        calls(StringParseI64, "one digit", &[r#""1""#]),
        calls(StringParseF64, "near a midpoint", &[&quoted(SLOW_TO_PARSE)]),
        calls(StringParseF64, "near a midpoint, by 1", &[r#""9007199254740993.0001""#]),
        calls(StringParseF64, "a long subnormal", &[r#""2.4703282292062327208" ++ text("8", 800) ++ "e-324""#]),
        calls(StringParseF64, "short", &[r#""1e-310""#]),
    ]
}

fn lists() -> Vec<Case> {
    let grows = "if List.len(s) < 400 then List.push(s, List.repeat(a, 1000000)) else s";
    vec![
        keeps(ListWithCapacity, "one item", &["1"], "[a]"),
        keeps(ListBlank, "one item", &["1"], "List.init(a, fn(n) => \"\")"),
        updates(ListReuse, "one item", &[], "[0]", "List.map(s, fn(n) => n % 7 + 1)").long(),
        calls(ListRepeat, "15 items", &["true", "15"]),
        calls(ListRepeat, "a cell", &["[1]", "10000"]),
        updates(ListRepeat, "fresh pages", &["true"], "[]", grows).long(),
        calls(ListRange, "none", &["0", "0"]),
        calls(ListConcat, "short and shared", &["[1]", "[1]"]),
        calls(ListConcat, "scattered strings", &["cells()", r#"[""]"#]).long(),
        keeps(ListRest, "short", &["[1, 2]"], "(match a { [_, ..rest] => rest, [] => a })"),
        keeps(ListRest, "a view", &["List.range(0, 100)"], "(match a { [_, ..rest] => rest, [] => a })"),
        calls(ListSlice, "short", &["[1, 2]", "1", "2"]),
        calls(ListSlice, "scattered strings", &["cells()", "1", "LARGE"]).long(),
        updates(TaskOpaque, "a task with no host call", &[], "0", "Task.wait(Task.start(fn() => s + i % 2))"),
        calls(ListReverse, "short and shared", &["[1]"]),
        updates(ListVacate, "a row", &[], "[[0]]", "List.set(s, 0, List.set(s[0], 0, i))"),
        calls(ListSort, "one Bool", &["[true]"]),
        calls(ListSort, "many numbers", &["List.init(LARGE, fn(i) => (scatter(i) as I64) * 4000000000000)"]).long(),
        calls(ListSort, "ties of rank", &["List.map(cells(), fn(s) => (0, s))"]).long(),
        calls(ListSort, "subnormals", &["List.init(10000, fn(i) => (scatter(i) as F64) * 1.0e-320)"]).long(),
        calls(ListSort, "scattered strings", &["cells()"]).long(),
        keeps(ListSortByKeys, "none", &["List.range(0, 0)"], "List.sort_by(a, fn(x) => x)").long(),
        keeps(ListSortByKeys, "scattered strings", &["cells()"], "List.sort_by(a, fn(x) => x)").long(),
    ]
}

fn maps() -> Vec<Case> {
    let (few, large) = ("numbers(8)", "numbers(LARGE)");
    let by_string = "map_of(LARGE, fn(i) => to_string(10000000 + i), fn(i) => to_string(10000000 + scatter(i)))";
    let colliding: Vec<String> = (0..500).map(|n| format!("{}i64", colliding_key(n))).collect();
    let colliding = format!("List.fold([{}], Map.new(), fn(m, k) => Map.insert(m, k, 0))", colliding.join(", "));
    let holes = "List.fold(List.range(0, 5000), numbers(10001), Map.remove)";
    let (rows, row) = ("map_of(8, fn(i) => i, fn(i) => [i])", "fn(row) => List.set(row, 0, i)");
    let scattered = "scatter(I32.and(i, 2097151) + Map.len(s))";
    vec![
        keeps(MapNew, "any", &[], "if i < 0 then numbers(0) else Map.new()"),
        keeps(MapWithCapacity, "no pairs", &["List.repeat((1, 1), 0)"], "Map.from_entries(a)").long(),
        calls(MapLen, "any", &[few]),
        finds(MapFindPlain, "the last of a few", &[few, "7"]),
        finds(MapFind, "a float", &["map_of(8, fn(i) => i as F64, scatter)", "7.0"]),
        finds(MapFind, "a nested key", &["map_of(8, fn(i) => [[i]], scatter)", "[[7]]"]),
        finds(MapFindPlain, "colliding keys", &[&colliding, &format!("{}i64", colliding_key(500))]),
        updates(MapFindText, "a large map of strings", &[by_string], r#""10000000""#, "Map.get_or(a, s, s)"),
        updates(MapFindPlain, "a large map", &[large], "0", "Map.get_or(a, s, 0)"),
        updates(
            MapFindPlain,
            "a map of 100,000",
            &["map_of(131072, fn(i) => i, fn(i) => scatter(i) % 131072)"],
            "0",
            "Map.get_or(a, s, 0)",
        ),
        keeps(MapSetAt, "short and shared", &[few], "Map.update(a, 7, 0, fn(n) => n + 1)"),
        updates(MapVacateAt, "a row", &[], rows, &format!("Map.update(s, 7, [], {row})")),
        updates(MapVacate, "a row", &["7"], rows, "Map.insert(s, 7, List.set(Map.get_or(s, a, []), 0, i))"),
        calls(MapInsert, "short and shared", &["numbers(7)", "9", "9"]),
        updates(MapInsert, "a growing map", &[], "numbers(0)", "Map.insert(s, Map.len(s), i)"),
        keeps(MapAppend, "short and shared", &["numbers(7)"], "Map.update(a, 9, 0, fn(n) => n + 1)"),
        keeps(MapWithoutValues, "no entries", &["numbers(0)"], "Map.map(a, fn(n) => n)"),
        keeps(MapWithValues, "one hole", &["Map.remove(numbers(3), 1)"], "Map.map(a, fn(n) => n)").long(),
        calls(MapRemove, "short and shared", &["numbers(1)", "0"]),
        updates(MapRemove, "a large map", &[], large, &format!("Map.remove(s, {scattered})")),
        calls(MapKeys, "holes", &[holes]),
        calls(MapValues, "no holes", &[few]),
        keeps(MapOldestKey, "holes", &[holes], "Map.keys(a)[0]"),
        keeps(MapOldestValue, "holes", &[holes], "Map.values(a)[0]"),
    ]
}

/// The `n`th integer whose hash is 1. This undoes `MIXING` in the runtime's `bytecode/map.rs`, and must follow it.
fn colliding_key(n: u64) -> i64 {
    // Each step of Newton's iteration doubles the number of bits that are right.
    let inverse = |odd: u64| (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))));
    let bits = (1 << 32 | n).wrapping_mul(inverse(0xd6e8_feb8_6659_fd93));
    let bits = (bits ^ bits >> 29 ^ bits >> 58).wrapping_mul(inverse(0x9e37_79b9_7f4a_7c15));
    (bits ^ bits >> 32) as i64
}

fn decimals() -> Vec<Case> {
    let (long, small) = ("7922816251426.4337593543950331 as Decimal", "3.0000000000000000000000000007 as Decimal");
    let (zeros, cents) = ("1.0000000000000000000000000000 as Decimal", ["19.99 as Decimal", "0.5 as Decimal"]);
    let digits = r#""0." ++ text("1", 28)"#;
    vec![
        keeps(DecimalLiteral, "a cell", &[], long),
        keeps(DecimalAdd, "other places", &cents, "a + b"),
        keeps(DecimalAdd, "rounded", &[long, small], "a + b"),
        keeps(DecimalSubtract, "rounded", &[long, small], "a - b"),
        keeps(DecimalMultiply, "rounded", &[long, small], "a * b"),
        keeps(DecimalMultiply, "zero, with all places", &["0e-20 as Decimal", small], "a * b"),
        keeps(DecimalDivide, "96 bits", &[long, small], "a / b"),
        keeps(DecimalDivide, "all zeros", &[zeros, "1 as Decimal"], "a / b"),
        keeps(DecimalRemainder, "far apart", &["Decimal.MAX", small], "a % b"),
        keeps(DecimalNegate, "a cell", &[long], "-a"),
        keeps(DecimalAbs, "a cell", &[long], "abs(a)"),
        keeps(DecimalEqual, "cells", &[long, small], "a == b"),
        keeps(DecimalCompare, "far apart", &["Decimal.MAX", small], "a < b"),
        keeps(DecimalFromInteger, "a cell", &["I64.MAX"], "a as Decimal"),
        keeps(DecimalFromFloat, "a slow float", &[SLOW_TO_PRINT], "a as Decimal"),
        keeps(DecimalToInteger, "a cell", &[small], "a as I64"),
        keeps(DecimalToFloat, "an immediate", &["1234567890123456e-28 as Decimal"], "a as F64"),
        keeps(DecimalToFloat, "near a midpoint", &["9007199254740993.000000000001 as Decimal"], "a as F64"),
        calls(DecimalParse, "16 digits", &[r#""1234567890.12345""#]),
        calls(DecimalParse, "28 digits", &[digits]),
        calls(DecimalParse, "an exponent", &[r#""0e-28""#]),
        keeps(DecimalRound, "a cell", &[small], "Decimal.round(a, 2)"),
        keeps(DecimalRound, "adding zeros", &["1 as Decimal"], "Decimal.round(a, 28)"),
        calls(DecimalPlaces, "a cell", &[long]),
        calls(DecimalNormalize, "all zeros", &[zeros]),
        finds(MapFind, "a decimal of zeros", &["map_of(8, fn(i) => i as Decimal, fn(i) => i)", zeros]),
    ]
}

fn calendar() -> Vec<Case> {
    let (date, time) = ("Date.from_unix_days(21000)", "Time.add(Time.from_unix(4000000000), 0.000000001)");
    vec![
        calls(DateOf, "any", &["2028", "2", "29"]),
        calls(DateParse, "any", &[r#""2028-02-29""#]),
        calls(DateParseAs, "a week", &[r#""202809""#, r#""%Y%U""#]),
        calls(DateFormat, "many weeks", &[date, r#"text("%V", 500)"#]),
        calls(DateFormat, "short", &[date, r#""%F""#]),
        calls(DateToUnixDays, "any", &[date]),
        keeps(DateOnDay, "any", &["21000"], "Date.from_unix_days(a)"),
        keeps(DateMonthsLater, "any", &[date], "Date.add_months(a, -13)"),
        keeps(TimeAt, "any", &["4000000000"], "Time.from_unix(a)"),
        calls(TimeParse, "a cell", &[r#""2028-02-29T23:30:00.250000001+01:00""#]),
        calls(TimeParseAs, "many dates", &[r#"text("2028-02-29", 500)"#, r#"text("%F", 500)"#]),
        keeps(TimeWrite, "many dates", &[time, r#"text("%F", 500)"#], "Time.format(a, b)"),
        calls(TimeToUnix, "a cell", &[time]),
        calls(TimeNanosecond, "a cell", &[time]),
        keeps(TimeFindOffset, "by a rule", &[time, r#""Australia/Lord_Howe""#], "Time.offset_in(a, b)"),
        keeps(TimeCompare, "cells", &[time; 2], "a < b"),
        calls(Show, "times", &[&format!("List.repeat({time}, 1000)")]),
    ]
}

fn numbers() -> Vec<Case> {
    let mut cases = vec![
        calls(Abs, "a subnormal", &[SUBNORMAL]),
        keeps(F64Rem, "the greatest by a subnormal", &["1.7e308", "3.0e-323"], "a % b"),
        keeps(F64Rem, "close exponents", &["1.0e17", "3.3"], "a % b"),
        calls(F64Pow, "a subnormal result", &["1.1", "-7600.5"]),
        calls(F64Exp, "a subnormal result", &["-730.0"]),
        calls(F64Atan2, "subnormals", &[SUBNORMAL, "-3.0e-310"]),
        calls(F64Fixed, "every digit", &["3.6104773862161695e-308", "1074"]),
        calls(F64Fixed, "the greatest", &["1.3166379738451748e308", "0"]),
        calls(F64Fixed, "a tie", &["0.5", "0"]),
        calls(I32CountOnes, "any", &["-1"]),
        calls(I64CountOnes, "any", &["-1i64"]),
    ];
    cases.extend([F64Floor, F64Ceil, F64Round, F64Trunc].map(|it| calls(it, "a fraction", &["-2.5"])));
    cases.extend([F64Ln, F64Log2, F64Log10].map(|it| calls(it, "a subnormal", &[SUBNORMAL])));
    cases.extend(
        [F64Sin, F64Cos, F64Tan].map(|it| calls(it, "huge, near a multiple of π/2", &["5.319372648326541e255"])),
    );
    cases.extend([F64Asin, F64Acos, F64Atan].map(|it| calls(it, "the longest formula", &["0.9"])));
    cases
}

fn json() -> Vec<Case> {
    let array = |item: &str| format!(r#""[" ++ text({item:?} ++ ",", 1000) ++ "0]""#);
    let keys = r#""{" ++ String.join(List.init(1000000, fn(i) => "\"" ++ to_string(i) ++ "\":0"), ",") ++ "}""#;
    let late_tags = r#"text("{\"next\":", 9999) ++ "{\"t\":\"Last\"}" ++ text(",\"t\":\"Step\"}", 9999)"#;
    let deep = r#"text("[", 1000) ++ text("]", 1000)"#;
    vec![
        calls(JsonParse, "one digit", &[r#""1""#]),
        calls(JsonParse, "an error", &[r#""""#]),
        calls(JsonParse, "near a midpoint", &[&array(SLOW_TO_PARSE)]),
        calls(JsonParse, "escapes", &[&array(r#""\t\t\t\t\t\t\t\t\t\t\t\t""#)]),
        calls(JsonParse, "objects that differ", &[&array(r#"{"a":0,"b":0},{"a":0,"c":0}"#)]),
        calls(JsonParse, "a large object", &[keys]).long(),
        calls(JsonToString, "null", &["Json.Null"]),
        calls(JsonToString, "a slow float", &[&format!("Json.Float({SLOW_TO_PRINT})")]),
        calls(JsonToString, "control characters", &[r#"Json.Text(text("\u{1f}", 1000))"#]),
        calls(JsonPretty, "deep", &[&format!("json({deep})")]).long(),
        keeps(JsonDecode, "an error", &[r#""[[[true]]]""#], "decoded([[[0]]], a)"),
        keeps(JsonDecode, "whole floats", &[&array("0.000000001e18")], "decoded([0i64], a)"),
        keeps(JsonDecode, "late tags", &[late_tags], "decoded(Last, a)").long(),
        calls(JsonEncode, "tags", &["List.repeat(Last, 1000)"]),
        calls(JsonEncode, "a decimal", &["1 as Decimal / 3"]),
    ]
}

fn csv() -> Vec<Case> {
    let rows = |input, text: &str| keeps(CsvReadPart, input, &[text], "Csv.rows(a)");
    let records = |input, text: &str| keeps(CsvReadPart, input, &[text], "cells_of(a)");
    vec![
        rows("nothing", r#""""#),
        rows("one quoted cell", r#""\"a\"""#),
        rows("empty cells", r#""a" ++ text(",", 10000)"#),
        rows("doubled quotes", r#"text("\"", 10000)"#),
        rows("blank rows", r#""a" ++ text("\n", 10000)"#),
        records("a wide header", r#""number,word" ++ text(",Éa", 1000)"#),
        records("slow floats", &format!(r#""number,word\n" ++ text("{SLOW_TO_PARSE},LAST\n", 1000)"#)),
        records("an error", r#""number;word\n1,234;Last""#),
        keeps(CsvWrite, "nothing", &[r#"List.repeat([""], 0)"#], "Csv.encode(a)"),
        keeps(CsvWrite, "quotes", &[r#"[[text("\"", 10000)]]"#], "Csv.encode(a)"),
        keeps(CsvWrite, "slow floats", &[&format!("[List.repeat({SLOW_TO_PRINT}, 100)]")], "Csv.encode(a)"),
    ]
}

fn regexes() -> Vec<Case> {
    let compiles = |input, pattern: &str| keeps(RegexCompile, input, &[pattern], "Regex.parse(a)").long();
    let searches = |builtin, input, pattern: &str, text: &str, call: &str| {
        keeps(builtin, input, &[&format!("Regex.of({pattern:?})"), text], &format!("Regex.{call}")).long()
    };
    let (letters, scripts) = (r#"text("a", 10000)"#, r#"text("é日ж😀", 10000)"#);
    vec![
        compiles("one letter", r#""a""#),
        compiles("a long literal", r#"text("abcdefgh", 8000)"#),
        compiles("large classes", r#"text("[\\w\\p{Lu}\\p{Han}]", 100)"#),
        compiles("every case", r#""(?i)\\p{Any}""#),
        compiles("too many states", r#""a[ab]{30}c""#),
        compiles("long repetitions", r#""(a?){10000}""#),
        searches(RegexHasMatch, "no text", "a", r#""""#, "is_match(a, b)"),
        searches(RegexHasMatch, "mixed scripts", r"\b\w+@", scripts, "is_match(a, b)"),
        searches(RegexCountMatches, "empty matches", r"\B", scripts, "count(a, b)"),
        searches(RegexTexts, "single letters", ".", letters, "find_all(a, b)"),
        searches(RegexGroups, "many threads", "(?:(a)|(a)){1,50}b|$", letters, "captures_all(a, b)"),
        searches(RegexFirstSlots, "going back", r"(.*)\b(é)", scripts, "locate(a, b, 0)"),
        searches(RegexAllSlots, "many groups", "()()()()()()()()", letters, "locate_all(a, b)"),
        searches(RegexJoinedNames, "one name", "(?<x>a)", r#""a""#, "named(a, b)"),
        searches(RegexBetween, "empty parts", "a", letters, "split(a, b)"),
        searches(RegexReplaceEvery, "empty groups", "()", letters, r#"replace(a, b, "$1$1$1$1")"#),
        searches(RegexReplaceOne, "a long replacement", "(?<x>)", r#"text("$<x>", 1000)"#, "replace_first(a, b, b)"),
    ]
}

fn encodings() -> Vec<Case> {
    let long = r#"text("abcd", 10000)"#;
    vec![
        keeps(Base64Write, "one byte", &[r#""a""#], "Base64.encode(a)"),
        keeps(Base64Write, "a list", &["List.repeat(255, 10000)"], "Base64.encode_bytes(a)"),
        calls(Base64Decode, "an error", &[r#""é""#]),
        calls(Base64Decode, "long", &[long]),
        keeps(HexWrite, "long", &[long], "Hex.encode(a)"),
        calls(HexDecode, "long", &[r#"text("c3a9", 10000)"#]),
        keeps(Sha256Hash, "no bytes", &[r#""""#], "Sha256.digest(a)"),
        keeps(Sha256Hash, "long", &[long], "Sha256.digest(a)"),
        calls(StringWidth, "emoji", &[r#"text("👩\u{200d}🔬", 10000)"#]),
    ]
}
