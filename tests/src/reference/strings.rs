//! The built-ins of `String`.

use super::{
    Evaluator, Step,
    operators::{clamped, position},
    trap,
    value::Value::{self, Bool, F64, I32, I64, List, String as Text},
};

fn texts<'p>(parts: impl Iterator<Item: AsRef<str>>) -> Value<'p> {
    List(parts.map(|part| Value::text(part.as_ref())).collect())
}

impl<'p> Evaluator<'p> {
    pub fn string(&mut self, function: &str, args: &[Value<'p>]) -> Step<Option<Value<'p>>> {
        Ok(Some(match (function, args) {
            ("len", [Text(s)]) => I32(s.len() as i32),
            ("char_count", [Text(s)]) => I32(s.chars().count() as i32),
            ("width", [Text(s)]) => I32(unicode_width::UnicodeWidthStr::width(&**s) as i32),
            ("byte_at", [Text(s), I32(index)]) => I32(s.as_bytes()[position(*index, s.len())?].into()),
            ("starts_with", [Text(s), Text(prefix)]) => Bool(s.starts_with(&**prefix)),
            ("ends_with", [Text(s), Text(suffix)]) => Bool(s.ends_with(&**suffix)),
            ("position", [Text(s), Text(part), I32(from)]) => {
                let found = |at: &usize| s.get(*at..).is_some_and(|rest| rest.starts_with(&**part));
                I32(((*from).max(0) as usize..=s.len()).find(found).map_or(-1, |at| at as i32))
            }

            ("concat", [Text(a), Text(b)]) => Value::text(&format!("{a}{b}")),
            ("slice", [Text(s), I32(from), I32(to)]) => {
                let range = clamped(*from, *to, s.len());
                match [range.start, range.end].into_iter().find(|at| !s.is_char_boundary(*at)) {
                    Some(at) => return Err(trap(&format!("Index {at} is inside a character"))),
                    None => Value::text(&s[range]),
                }
            }
            ("trim", [Text(s)]) => Value::text(s.trim()),
            ("trim_start", [Text(s)]) => Value::text(s.trim_start()),
            ("trim_end", [Text(s)]) => Value::text(s.trim_end()),
            ("to_upper", [Text(s)]) => Value::text(&s.to_uppercase()),
            ("to_lower", [Text(s)]) => Value::text(&s.to_lowercase()),
            ("replace", [Text(s), Text(old), Text(new)]) => {
                self.spend(s.len() * new.len() / 8)?;
                Value::text(&s.replace(&**old, new))
            }
            ("repeat", [Text(s), I32(count)]) => {
                let count = (*count).max(0) as usize;
                self.spend(s.len() * count / 8)?;
                Value::text(&s.repeat(count))
            }
            ("join", [List(parts), Text(separator)]) => {
                self.spend(parts.len() * separator.len() / 8)?;
                Value::text(&parts.iter().map(Value::to_text).collect::<Vec<_>>().join(separator))
            }

            ("chars", [Text(s)]) => texts(s.chars().map(String::from)),
            ("split", [Text(s), Text(separator)]) if separator.is_empty() => texts(s.chars().map(String::from)),
            ("split", [Text(s), Text(separator)]) => texts(s.split(&**separator)),
            ("lines", [Text(s)]) => texts(s.lines()),
            ("words", [Text(s)]) => texts(s.split_whitespace()),
            ("codes", [Text(s)]) => List(s.chars().map(|c| I32(c as i32)).collect()),

            ("character", [I32(code)]) => {
                Value::text(&char::from_u32(*code as u32).map(String::from).unwrap_or_default())
            }
            ("from_bytes", [List(items)]) => {
                let bytes = items.iter().map(|item| if let I32(byte) = item { u8::try_from(*byte).ok() } else { None });
                let text = bytes.collect::<Option<_>>().and_then(|bytes| String::from_utf8(bytes).ok());
                self.option(text.map(|text| Value::text(&text)))
            }
            ("parse_i32", [Text(s)]) => self.option(s.parse().ok().map(I32)),
            ("parse_i64", [Text(s)]) => self.option(s.parse().ok().map(I64)),
            ("parse_f64", [Text(s)]) => self.option(s.parse().ok().map(F64)),
            _ => return Ok(None),
        }))
    }
}
