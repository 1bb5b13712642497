//! The built-ins, as the compiler and the verifier see them. Their code is in `builtins/table.rs`.
//!
//! A line gives the effect, the variant, the name that the library declares, and whether each argument is consumed
//! (`take`) or only borrowed (`read`). The caller owns the result. `of` names the value whose shape the code is given:
//!
//! ```text
//! pure MapInsert "Map.insert" (take, read, take) of 1;
//! ```
//!
//! consumes the map and the value, borrows the key, and gets the key's shape, to hash it. A `pure` built-in traps only
//! at a limit, so lowering may move it; an `effect` may trap, and stays where it is; an `io` also uses the standard
//! streams; and an `input` may also pause for standard input.

use super::Shape;

/// What the callers of a built-in need to know.
pub struct Signature {
    /// As the library declares it: `List.sort`, or bare in the prelude.
    pub name: &'static str,
    /// The number of arguments, at most 3. `fn f()` has none.
    pub arity: u8,
    /// Bit `i` says that it consumes argument `i`.
    pub takes: u8,
    pub pure: bool,
    pub uses_streams: bool,
    pub reads_input: bool,
    pub subject: Subject,
}

/// Whose shape a built-in is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    None,
    Argument(u8),
    Result,
}

#[rustfmt::skip]
macro_rules! meaning {
    (takes take) => { true };
    (takes read) => { false };
    (pure pure) => { true };
    (pure $other:ident) => { false };
    (streams io) => { true };
    (streams $other:ident) => { meaning!(input $other) };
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

macro_rules! signatures {
    ($($effect:ident $variant:ident $name:literal $(| $alias:literal)? ($($passing:ident),*) $(of $subject:tt)?;)*) => {
        /// A function of the standard library that is written in Rust. Its discriminant is its id in bytecode.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Builtin {
            $($variant),*
        }

        impl Builtin {
            /// Every built-in, in the order of their ids.
            pub const ALL: &[Builtin] = &[$(Builtin::$variant),*];

            /// The built-in behind the `@builtin` declaration of this name.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name $(| $alias)? => Some(Builtin::$variant),)*
                    _ => None,
                }
            }
        }

        const SIGNATURES: &[Signature] = &[$(Signature {
            name: $name,
            arity: <[&str]>::len(&[$(stringify!($passing)),*]) as u8,
            takes: mask(&[$(meaning!(takes $passing)),*]),
            pure: meaning!(pure $effect),
            uses_streams: meaning!(streams $effect),
            reads_input: meaning!(input $effect),
            subject: meaning!(subject $($subject)?),
        }),*];
    };
}

impl Builtin {
    /// The built-in of an instruction that was verified.
    pub fn from_id(id: u32) -> Self {
        Self::ALL[id as usize]
    }

    pub const fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    /// A built-in that does the same work on a subject of this shape, with less code and more speed; or else itself.
    pub fn specialised(self, subject: &Shape) -> Self {
        match (self, subject) {
            (Self::Equal, Shape::String) => Self::EqualText,
            (Self::Compare, Shape::String) => Self::CompareText,
            (Self::Equal, Shape::Decimal) => Self::DecimalEqual,
            (Self::Compare, Shape::Decimal) => Self::DecimalCompare,
            (Self::Abs, Shape::Decimal) => Self::DecimalAbs,
            (Self::Compare, Shape::Time) => Self::TimeCompare,
            (Self::MapFind, Shape::String) => Self::MapFindText,
            (Self::MapFind, key) if matches!(key, Shape::I32 | Shape::I64 | Shape::Date) || key.is_pair() => {
                Self::MapFindPlain
            }
            (Self::Print, Shape::String) => Self::PrintText,
            (Self::Println, Shape::String) => Self::PrintlnText,
            (Self::Print, Shape::I32 | Shape::I64) => Self::PrintInteger,
            (Self::Println, Shape::I32 | Shape::I64) => Self::PrintlnInteger,
            _ => self,
        }
    }
}

signatures! {
    pure Equal "equal" (read, read) of 0;
    pure EqualText "equal/text" (read, read);
    pure Compare "compare" (read, read) of 0;
    pure CompareText "compare/text" (read, read);
    pure Precedes "precedes" (read, read) of 0;
    pure Show "show" (read) of 0;
    pure ToString "to_string" (read) of 0;
    pure IntToString "int_to_string" (read);
    // On integers it becomes instructions.
    pure Abs "abs" (read) of 0;
    effect Panic "panic" (read);

    io Print "print" | "IO.print" (read) of 0;
    io PrintText "print/text" (read);
    io PrintInteger "print/integer" (read);
    io Println "println" | "IO.println" (read) of 0;
    io PrintlnText "println/text" (read);
    io PrintlnInteger "println/integer" (read);
    io IoEprint "IO.eprint" (read) of 0;
    io IoEprintln "IO.eprintln" (read) of 0;
    input IoLinePart "IO.line_part" ();
    input IoTextPart "IO.text_part" ();
    io IoEnding "IO.ending" ();
    pure ArgvArgs "Argv.args" ();
    pure ArgvCount "Argv.argv_count" ();
    pure ArgvArgLen "Argv.argv_arg_len" (read);

    pure StringConcat "String.concat" (take, read);
    // Lowering makes these two from a chain of `++`. The last argument is about how many bytes will follow.
    pure StringAppend "String.concat/piece" (take, read, read);
    pure StringAppendInteger "String.concat/integer" (take, read, read);
    effect StringSlice "String.slice" (read, read, read);
    pure StringPosition "String.position" (read, read, read);
    pure StringStartsWith "String.starts_with" (read, read);
    pure StringEndsWith "String.ends_with" (read, read);
    pure StringChars "String.chars" (read);
    pure StringCharCount "String.char_count" (read);
    pure StringCodes "String.codes" (read);
    pure StringCharacter "String.character" (read);
    pure StringFromBytes "String.from_bytes" (read) of result;
    pure StringSplit "String.split" (read, read);
    pure StringLines "String.lines" (read);
    pure StringWords "String.words" (read);
    pure StringJoin "String.join" (read, read);
    pure StringTrim "String.trim" (read);
    pure StringTrimStart "String.trim_start" (read);
    pure StringTrimEnd "String.trim_end" (read);
    pure StringReplace "String.replace" (read, read, read);
    pure StringRepeat "String.repeat" (read, read);
    pure StringToUpper "String.to_upper" (read);
    pure StringToLower "String.to_lower" (read);
    pure StringParseI32 "String.parse_i32" (read) of result;
    pure StringParseI64 "String.parse_i64" (read) of result;
    pure StringParseF64 "String.parse_f64" (read) of result;

    pure ListWithCapacity "List.with_capacity" (read) of result;
    pure ListBlank "List.blank" (read) of result;
    // The caller must be about to overwrite every item, and to drop the argument.
    effect ListReuse "List.reuse" (read) of result;
    pure ListRepeat "List.repeat" (read, read) of result;
    pure ListRange "List.range" (read, read);
    pure ListConcat "List.concat" (take, read);
    pure ListSlice "List.slice" (take, read, read);
    pure ListRest "list_rest" (take, read);
    pure ListReverse "List.reverse" (take);
    pure ListVacate "List.vacate" (take, read);
    pure ListSort "List.sort" (take) of 0;
    pure ListSortByKeys "List.sort_by_keys" (read, read) of 1;

    pure MapNew "Map.new" () of result;
    pure MapWithCapacity "Map.with_capacity" (read) of result;
    pure MapLen "Map.len" (read);
    pure MapFind "Map.find" (read, read) of 1;
    pure MapFindText "Map.find/text" (read, read) of 1;
    // For keys that are never cells, and are equal just if their slots are.
    pure MapFindPlain "Map.find/plain" (read, read) of 1;
    // It must stay behind the test of what `Map.find` gave.
    effect MapSetAt "Map.set_at" (take, read, take);
    effect MapVacateAt "Map.vacate_at" (take, read);
    pure MapVacate "Map.vacate" (take, read) of 1;
    pure MapInsert "Map.insert" (take, read, take) of 1;
    // It must stay behind the test that found no such key.
    effect MapAppend "Map.append" (take, read, take) of 1;
    pure MapWithValues "Map.with_values" (read, take);
    pure MapWithoutValues "Map.without_values" (take);
    pure MapRemove "Map.remove" (take, read) of 1;
    pure MapKeys "Map.keys" (read);
    pure MapValues "Map.values" (read);
    pure MapOldestKey "Map.keys/oldest" (read);
    pure MapOldestValue "Map.values/oldest" (read);

    pure F64Rem "F64.rem" (read, read);
    pure F64Floor "F64.floor" (read);
    pure F64Ceil "F64.ceil" (read);
    pure F64Round "F64.round" (read);
    pure F64Trunc "F64.trunc" (read);
    pure F64Pow "F64.pow" (read, read);
    pure F64Exp "F64.exp" (read);
    pure F64Ln "F64.ln" (read);
    pure F64Log2 "F64.log2" (read);
    pure F64Log10 "F64.log10" (read);
    pure F64Sin "F64.sin" (read);
    pure F64Cos "F64.cos" (read);
    pure F64Tan "F64.tan" (read);
    pure F64Asin "F64.asin" (read);
    pure F64Acos "F64.acos" (read);
    pure F64Atan "F64.atan" (read);
    pure F64Atan2 "F64.atan2" (read, read);
    pure F64Fixed "F64.fixed" (read, read);
    pure I32CountOnes "I32.count_ones" (read);
    pure I64CountOnes "I64.count_ones" (read);

    effect TaskOpaque "Task.opaque" (take);

    pure JsonParse "Json.parse" (read) of result;
    pure JsonToString "Json.to_string" (read) of 0;
    pure JsonPretty "Json.pretty" (read) of 0;
    pure JsonDecode "Json.decode" (read) of result;
    effect JsonEncode "Json.encode" (read) of 0;

    pure CsvReadPart "Csv.read_part" (read, read, read) of result;
    effect CsvWrite "Csv.write" (read) of 0;

    pure RegexCompile "Regex.build_automaton" (read) of result;
    pure RegexHasMatch "Regex.has_match" (read, read);
    pure RegexCountMatches "Regex.count_matches" (read, read);
    pure RegexTexts "Regex.texts" (read, read, read);
    pure RegexGroups "Regex.group_texts" (read, read, read);
    pure RegexFirstSlots "Regex.first_slots" (read, read, read);
    pure RegexAllSlots "Regex.all_slots" (read, read);
    pure RegexJoinedNames "Regex.joined_names" (read);
    pure RegexBetween "Regex.between" (read, read);
    effect RegexReplaceEvery "Regex.replace_every" (read, read, read);
    effect RegexReplaceOne "Regex.replace_one" (read, read, read);

    effect Base64Write "Base64.write" (read, read) of 0;
    pure Base64Decode "Base64.decode" | "Base64.decode_bytes" (read) of result;
    effect HexWrite "Hex.write" (read) of 0;
    pure HexDecode "Hex.decode" | "Hex.decode_bytes" (read) of result;
    effect Sha256Hash "Sha256.hash" (read) of 0;
    pure StringWidth "String.width" (read);

    pure DecimalLiteral "Decimal.literal" (read, read);
    effect DecimalAdd "Decimal.add" (read, read);
    effect DecimalSubtract "Decimal.subtract" (read, read);
    effect DecimalMultiply "Decimal.multiply" (read, read);
    effect DecimalDivide "Decimal.divide" (read, read);
    effect DecimalRemainder "Decimal.remainder" (read, read);
    pure DecimalNegate "Decimal.negate" (read);
    pure DecimalAbs "abs/decimal" (read);
    pure DecimalEqual "equal/decimal" (read, read);
    pure DecimalCompare "compare/decimal" (read, read);
    pure DecimalFromInteger "Decimal.from_integer" (read);
    effect DecimalFromFloat "Decimal.from_float" (read) of 0;
    effect DecimalToInteger "Decimal.to_integer" (read) of result;
    pure DecimalToFloat "Decimal.to_float" (read) of result;
    pure DecimalParse "Decimal.parse" (read) of result;
    effect DecimalRound "Decimal.round_by" (read, read, read);
    pure DecimalPlaces "Decimal.places" (read);
    pure DecimalNormalize "Decimal.normalize" (read);

    pure DateOf "Date.of" (read, read, read) of result;
    pure DateParse "Date.parse" (read) of result;
    effect DateParseAs "Date.parse_as" (read, read) of result;
    effect DateFormat "Date.format" (read, read);
    pure DateToUnixDays "Date.to_unix_days" (read);
    effect DateOnDay "Date.on_day" (read);
    effect DateMonthsLater "Date.months_later" (read, read);
    effect TimeAt "Time.at" (read, read);
    pure TimeParse "Time.parse" (read) of result;
    effect TimeParseAs "Time.parse_as" (read, read) of result;
    effect TimeWrite "Time.write" (read, read, read);
    pure TimeToUnix "Time.to_unix" (read);
    pure TimeNanosecond "Time.nanosecond" (read);
    pure TimeFindOffset "Time.find_offset" (read, read, read);
    pure TimeCompare "compare/time" (read, read);
}
