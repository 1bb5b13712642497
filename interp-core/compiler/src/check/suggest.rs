//! Guesses at what a misspelt name, or one from another language, was meant to be.

use alloc::{format, string::String, vec::Vec};

/// Longer words get no suggestion, which bounds the cost of one comparison.
const LONGEST_WORD: usize = 40;

/// The candidate that is fewest edits from `word`, if that is few enough. The candidates' order does not matter.
pub fn closest<'a>(word: &str, candidates: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (word.len() / 3).min(3);
    candidates
        .filter(|other| word.len() <= LONGEST_WORD && *other != word && other.len().abs_diff(word.len()) <= allowed)
        .map(|other| (distance(word.as_bytes(), other.as_bytes()), other))
        .filter(|&(edits, _)| edits <= allowed)
        .min()
        .map(|(_, other)| other)
}

pub fn did_you_mean(word: &str, candidates: &mut dyn Iterator<Item = &str>) -> Option<String> {
    closest(word, candidates).map(|other| format!("did you mean `{other}`?"))
}

/// Insertions, deletions, replacements and swaps of neighbours. Case does not count.
fn distance(one: &[u8], other: &[u8]) -> usize {
    const WIDTH: usize = LONGEST_WORD + 4;
    let mut rows = [core::array::from_fn::<usize, WIDTH, _>(|column| column); 3];
    for (i, a) in one.iter().enumerate() {
        let (before, above, row) = ((i + 2) % 3, i % 3, (i + 1) % 3);
        rows[row][0] = i + 1;
        for (j, b) in other.iter().enumerate() {
            let replace = rows[above][j] + usize::from(!a.eq_ignore_ascii_case(b));
            let swapped = i > 0 && j > 0 && *a == other[j - 1] && one[i - 1] == *b;
            let swap = if swapped { rows[before][j - 1] + 1 } else { replace };
            rows[row][j + 1] = replace.min(swap).min(rows[above][j + 1] + 1).min(rows[row][j] + 1);
        }
    }
    rows[one.len() % 3][other.len()]
}

/// `a`, `b` and `c`, each in backticks, cut short if there are many.
pub fn listing(words: &mut dyn Iterator<Item = &str>) -> String {
    list_of(&mut words.map(|word| format!("`{}`", shorten(word))))
}

/// The items joined by commas and a last "and", cut short if there are many.
pub fn list_of(items: &mut dyn Iterator<Item = String>) -> String {
    const SHOWN: usize = 6;
    let mut shown: Vec<String> = (&mut *items).take(SHOWN).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    let last = shown.pop().unwrap_or_default();
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The start of a name, if the whole would swamp a message.
pub fn shorten(word: &str) -> &str {
    &word[..word.floor_char_boundary(80)]
}

pub const JSON_NULL: &str = "the null of JSON is `Json.Null`";

/// Whether other languages write their null value so.
pub fn means_null(word: &str) -> bool {
    matches!(word, "null" | "nil" | "Null" | "NULL" | "undefined" | "Nothing")
}

pub fn for_foreign_value(word: &str) -> Option<&'static str> {
    Some(match word {
        _ if means_null(word) => {
            "a value that may be missing is an `Option`, `None` or `Some(x)`; the null of JSON is `Json.Null`"
        }
        "Just" => "write `Some`",
        "True" | "False" => "write `true` or `false`",
        "not" => "write `!`",
        "len" | "length" | "size" => "write `List.len(xs)`, `String.len(s)` or `Map.len(m)`",
        "str" | "string" | "toString" | "string_of_int" => "`to_string(x)` gives any value as text",
        "int" | "float" | "double" => "convert a number with `as`, as in `x as F64`; read one with `String.parse_i32`",
        "puts" | "printf" | "console" | "echo" | "print_endline" | "print_string" => "print with `println(x)`",
        "format" | "sprintf" => "a string may hold values, as in `\"n = ${n}\"`",
        "input" | "readline" => "read a line with `IO.read_line()`",
        "self" | "this" => "there are no methods: pass the value as a parameter",
        "break" | "continue" => "there are no loops: recurse, or leave the function with `return`",
        "throw" | "raise" | "failwith" => "give an `Err(…)`, or stop with `panic(\"…\")`",
        "_" => "`_` is a pattern, and has no value",
        _ => return None,
    })
}

pub fn for_foreign_type(word: &str) -> Option<&'static str> {
    Some(match word {
        "int" | "Int" | "Integer" | "long" | "usize" | "isize" | "u8" | "u16" | "u32" | "u64" | "i8" | "i16" | "U8"
        | "U32" | "U64" => "the integer types are `I32` and `I64`",
        "float" | "Float" | "double" | "Double" | "number" => "the float types are `F32` and `F64`",
        "boolean" | "Boolean" => "write `Bool`",
        "char" | "Char" => "a character is a `String`",
        "void" | "Void" => "write `()`",
        "Vec" | "Array" | "array" | "list" => "a list is `[T]`",
        "HashMap" | "BTreeMap" | "Dict" | "dict" => "write `Map<K, V>`",
        "HashSet" | "BTreeSet" | "set" => "write `Set<T>`",
        "RegExp" | "Regexp" => "write `Regex`",
        "Maybe" | "Optional" => "write `Option<T>`",
        "Either" => "write `Result<T, E>` or `A + B`",
        "Box" | "Rc" => "a type may contain itself directly, so write the type alone",
        _ => return None,
    })
}

/// For a function of the library whose namesakes elsewhere take more arguments.
pub fn for_extra_arguments(name: &str) -> Option<&'static str> {
    Some(match name.rsplit('.').next()? {
        "print" | "println" | "eprint" | "eprintln" | "panic" => {
            "there are no format strings: put the values in the string, as in `\"n = ${n}\"`"
        }
        "assert" => "for a message, write `if !condition { panic(\"…\") }`",
        "sort" => "sort by a key with `List.sort_by`, or by a comparison with `List.sort_with`",
        _ => return None,
    })
}

/// For a bare name that other languages keep in a module.
pub fn for_qualified_bare_name(word: &str) -> Option<String> {
    matches!(word, "abs" | "min" | "max" | "to_string" | "show")
        .then(|| format!("`{word}` stands alone, with no module"))
}

/// Our word for what other libraries call `word`.
pub fn synonym(word: &str) -> Option<&'static str> {
    Some(match word {
        "length" | "size" | "count" => "len",
        "append" | "add" => "push",
        "reduce" | "fold_left" | "foldl" => "fold",
        "for_each" | "forEach" | "iter" => "each",
        "rev" => "reverse",
        "includes" | "mem" | "has" | "contains_key" => "contains",
        "put" | "set" => "insert",
        "substring" | "substr" | "sub" => "slice",
        "strip" => "trim",
        "upper" | "to_uppercase" => "to_upper",
        "lower" | "to_lowercase" => "to_lower",
        "index_of" | "indexOf" => "find",
        "empty" | "create" => "new",
        "items" => "entries",
        "head" | "hd" => "first",
        "min" => "minimum",
        "max" => "maximum",
        "pad_left" => "pad_start",
        "pad_right" => "pad_end",
        "stringify" => "to_string",
        "nth" | "at" => "get",
        "new" | "compile" => "of",
        "test" | "matches" | "match" => "is_match",
        "replace_all" | "replaceAll" | "gsub" => "replace",
        "groups" | "exec" => "captures",
        "seed" | "from_seed" => "new",
        "range" | "randint" | "next_int" => "int",
        _ => return None,
    })
}
