//! The built-ins of `Json`, on serde_json's grammar.

use std::fmt;

use ephapax_compiler::typed::DataKind;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Evaluator, Step, Stop, builtins::insert, value::Value};

impl<'p> Evaluator<'p> {
    pub fn parse_json(&mut self, text: &str) -> Step<Value<'p>> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        // Each level of nesting reads its text again.
        self.spend(text.len() * text.matches(['[', '{']).count() / 16)?;
        let json = serde_json::from_str(text).and_then(|raw| self.json(raw)).map_err(|_| Stop::Unknown)?;
        Ok(self.construct(DataKind::Result, "Ok", [json]))
    }

    pub fn json(&self, raw: &RawValue) -> serde_json::Result<Value<'p>> {
        let text = raw.get();
        let (name, field) = match text.as_bytes()[0] {
            b'n' => ("Null", None),
            b't' | b'f' => ("Bool", Some(Value::Bool(text == "true"))),
            b'"' => ("Text", Some(Value::text(&serde_json::from_str::<String>(text)?))),
            b'[' => {
                let items = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(|item| self.json(item));
                ("Array", Some(Value::List(items.collect::<Result<_, _>>()?)))
            }
            b'{' => {
                let mut entries = Vec::new();
                for (key, value) in members(text)? {
                    insert(&mut entries, Value::text(&key), self.json(value)?);
                }
                ("Object", Some(Value::Map(entries.into())))
            }
            _ => match text.parse() {
                Ok(integer) => ("Int", Some(Value::I64(integer))),
                Err(_) => ("Float", Some(Value::F64(serde_json::from_str(text)?))),
            },
        };
        Ok(self.construct(DataKind::Json, name, field))
    }
}

/// An object's members in their order.
pub fn members(text: &str) -> serde_json::Result<Vec<(String, &RawValue)>> {
    serde_json::Deserializer::from_str(text).deserialize_map(Members)
}

struct Members;

impl<'text> Visitor<'text> for Members {
    type Value = Vec<(String, &'text RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'text>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| members.next_entry().transpose()).collect()
    }
}

/// `depth` is that of the indentation, if there is any.
pub fn write(json: &Value, depth: Option<usize>) -> String {
    let inner = depth.map(|depth| depth + 1);
    let line = |depth: Option<usize>| depth.map(|depth| format!("\n{}", "  ".repeat(depth))).unwrap_or_default();
    let around = |open: char, members: Vec<String>, close: char| match members.is_empty() {
        true => format!("{open}{close}"),
        false => format!("{open}{}{}{}{close}", line(inner), members.join(&format!(",{}", line(inner))), line(depth)),
    };
    let quoted = |text: &Value| serde_json::Value::from(text.to_text()).to_string();
    match json.parts() {
        [Value::F64(number)] if number.is_finite() => format!("{number:?}"),
        [] | [Value::F64(_)] => "null".to_owned(),
        [text @ Value::String(_)] => quoted(text),
        [Value::List(items)] => around('[', items.iter().map(|item| write(item, inner)).collect(), ']'),
        [Value::Map(entries)] => {
            let colon = if depth.is_some() { ": " } else { ":" };
            around('{', entries.iter().map(|(key, value)| quoted(key) + colon + &write(value, inner)).collect(), '}')
        }
        other => other[0].to_text(),
    }
}
