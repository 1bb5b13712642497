//! `Json.encode` and `Json.decode`, as `docs/json.md` has them. The words of their errors are not known here.

use ephapax_compiler::typed::{Data, DataKind, Type, TypeId, Variant};
use serde_json::value::RawValue;

use super::{
    Evaluator, Step, Stop,
    builtins::insert,
    calendar, decimal,
    json::members,
    types::{RunType, TypeArguments},
    value::Value,
};

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn array<'a, 'p: 'a>(items: impl Iterator<Item = &'a Value<'p>>) -> Option<String> {
    Some(format!("[{}]", items.map(encode).collect::<Option<Vec<_>>>()?.join(",")))
}

fn object(members: Vec<(String, String)>) -> String {
    let members: Vec<_> = members.iter().map(|(key, value)| format!("{}:{value}", quoted(key))).collect();
    format!("{{{}}}", members.join(","))
}

fn named_fields(variant: &Variant, fields: &[Value]) -> Option<Vec<(String, String)>> {
    fields.iter().enumerate().map(|(at, field)| Some((variant.json_field(at).into(), encode(field)?))).collect()
}

/// The text of a key, or of a cell of CSV.
pub fn word(value: &Value) -> String {
    match value {
        Value::Variant(data, index, _) => data.variants[*index as usize].json_name().into(),
        Value::F32(number) => format!("{number:?}"),
        Value::F64(number) => format!("{number:?}"),
        other => other.to_text(),
    }
}

/// `None` if a float is not finite.
pub fn encode(value: &Value) -> Option<String> {
    Some(match value {
        Value::Unit => "null".into(),
        Value::F32(number) if !number.is_finite() => return None,
        Value::F64(number) if !number.is_finite() => return None,
        Value::String(_) | Value::Date(_) | Value::Time(_) => quoted(&value.to_text()),
        Value::Tuple(items) | Value::List(items) => array(items.iter())?,
        Value::Map(entries) => {
            object(entries.iter().map(|(key, value)| Some((word(key), encode(value)?))).collect::<Option<_>>()?)
        }
        Value::Variant(data, index, fields) => match (data.kind, &data.variants[*index as usize], &fields[..]) {
            (DataKind::Option | DataKind::Json, _, []) => "null".into(),
            (DataKind::Option | DataKind::Json, _, [field]) => encode(field)?,
            (DataKind::Set, _, [Value::Map(entries)]) => array(entries.iter().map(|entry| &entry.0))?,
            (DataKind::Record, record, _) => object(named_fields(record, fields)?),
            (_, variant, _) if let Some(tag) = &variant.json.tag => {
                let rest = match &fields[..] {
                    [Value::Variant(record, _, fields)] if variant.field_names.is_empty() => {
                        named_fields(&record.variants[0], fields)?
                    }
                    _ => named_fields(variant, fields)?,
                };
                object([vec![(tag.clone(), quoted(variant.json_name()))], rest].concat())
            }
            (_, variant, []) => quoted(variant.json_name()),
            (_, variant, _) => {
                let inner = match &fields[..] {
                    _ if !variant.field_names.is_empty() => object(named_fields(variant, fields)?),
                    [only] => encode(only)?,
                    several => array(several.iter())?,
                };
                object(vec![(variant.json_name().into(), inner)])
            }
        },
        _ => word(value),
    })
}

/// `3`, `3.0` or `0.3e1`. It gives up on extreme exponents.
fn integer(text: &str) -> Option<i64> {
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
    let (digits, exponent) = (digits.replace('.', "").parse::<i128>().ok()?, exponent.parse::<i16>().ok()?);
    let shift = i32::from(exponent) - places;
    let scale = 10i128.checked_pow(shift.unsigned_abs())?;
    if shift >= 0 { digits.checked_mul(scale)? } else { (digits % scale == 0).then(|| digits / scale)? }.try_into().ok()
}

fn items(text: &str) -> Option<Vec<&str>> {
    Some(serde_json::from_str::<Vec<&RawValue>>(text).ok()?.into_iter().map(RawValue::get).collect())
}

/// The value under a key. It is `None` if the key is there twice.
fn member<'a>(members: &[(String, &'a RawValue)], key: &str) -> Option<Option<&'a str>> {
    let mut found = members.iter().filter(|member| member.0 == key).map(|member| member.1.get());
    Some(found.next()).filter(|_| found.next().is_none())
}

impl<'p> Evaluator<'p> {
    pub fn decode_json(&mut self, ty: &RunType<'p>, text: &str) -> Step<Value<'p>> {
        // It checks the fields that the type does not have, too.
        self.parse_json(text)?;
        let value = self.decode(ty, text.trim_start_matches('\u{feff}').trim()).ok_or(Stop::Unknown)?;
        Ok(self.construct(DataKind::Result, "Ok", [value]))
    }

    /// The value that a key, or a cell of CSV, spells in the plainest way.
    pub fn read_word(&self, ty: &RunType<'p>, text: &str) -> Option<Value<'p>> {
        Some(match ty.outer {
            Type::String => Value::text(text),
            Type::Bool => Value::Bool(text.parse().ok()?),
            Type::I32 => Value::I32(text.parse().ok()?),
            Type::I64 => Value::I64(text.parse().ok()?),
            Type::F32 => Value::F32(text.parse().ok().filter(|number: &f32| number.is_finite())?),
            Type::F64 => Value::F64(text.parse().ok().filter(|number: &f64| number.is_finite())?),
            Type::Decimal => decimal::parse(text).ok()??,
            Type::Date => calendar::parse_date(text)?,
            Type::Time => calendar::parse_time(text)?,
            Type::Named(data, _) => {
                let data = &self.program.data[*data];
                let is_named = |variant: &Variant| variant.json_name() == text && variant.fields.is_empty();
                Value::Variant(data, data.variants.iter().position(is_named)? as u32, [].into())
            }
            _ => return None,
        })
    }

    fn decode_all(&self, within: &TypeArguments<'p>, types: &[TypeId], texts: &[&str]) -> Option<Vec<Value<'p>>> {
        let pairs = (types.len() == texts.len()).then(|| types.iter().zip(texts))?;
        pairs.map(|(&ty, text)| self.decode(&within.resolve(self.program, ty), text)).collect()
    }

    fn decode(&self, ty: &RunType<'p>, text: &str) -> Option<Value<'p>> {
        let (part, string) = (|id| ty.arguments.resolve(self.program, id), serde_json::from_str::<String>(text).ok());
        Some(match ty.outer {
            Type::Unit => (text == "null").then_some(Value::Unit)?,
            Type::I32 | Type::I64 => self.read_word(ty, &integer(text)?.to_string())?,
            Type::String | Type::Date | Type::Time => self.read_word(ty, &string?)?,
            Type::Decimal => self.read_word(ty, string.as_deref().unwrap_or(text))?,
            Type::Tuple(types) => Value::Tuple(self.decode_all(&ty.arguments, types, &items(text)?)?.into()),
            Type::List(item) => {
                Value::List(items(text)?.iter().map(|text| self.decode(&part(*item), text)).collect::<Option<_>>()?)
            }
            Type::Map(key, value) => {
                let mut entries = Vec::new();
                for (name, raw) in members(text).ok()? {
                    insert(&mut entries, self.read_word(&part(*key), &name)?, self.decode(&part(*value), raw.get())?);
                }
                Value::Map(entries.into())
            }
            Type::Named(data, arguments) => {
                let (data, arguments) = (&self.program.data[*data], ty.arguments.resolve_all(self.program, arguments));
                match data.kind {
                    DataKind::Json => self.json(serde_json::from_str(text).ok()?).ok()?,
                    DataKind::Option if text == "null" => self.option(None),
                    DataKind::Option => self.option(Some(self.decode(&arguments.0[0], text)?)),
                    DataKind::Set => {
                        let mut entries = Vec::new();
                        for text in items(text)? {
                            insert(&mut entries, self.decode(&arguments.0[0], text)?, Value::Unit);
                        }
                        Value::Variant(data, 0, [Value::Map(entries.into())].into())
                    }
                    DataKind::Record => {
                        Value::Variant(data, 0, self.decode_fields(&data.variants[0], &arguments, text)?.into())
                    }
                    _ if data.variants[0].json.tag.is_none()
                        && let Some(name) = string =>
                    {
                        self.read_word(ty, &name)?
                    }
                    _ => self.decode_constructor(data, &arguments, text)?,
                }
            }
            _ => self.read_word(ty, text)?,
        })
    }

    fn decode_constructor(&self, data: &'p Data, arguments: &TypeArguments<'p>, text: &str) -> Option<Value<'p>> {
        let (members, tag) = (members(text).ok()?, &data.variants[0].json.tag);
        let (name, inner) = match (tag, &members[..]) {
            (Some(tag), _) => (serde_json::from_str(member(&members, tag)??).ok()?, text),
            (None, [(name, inner)]) => (name.clone(), inner.get()),
            (None, _) => return None,
        };
        let index = data.variants.iter().position(|variant| variant.json_name() == name)?;
        let variant = &data.variants[index];
        let fields = match variant.fields.len() {
            _ if !variant.field_names.is_empty() => self.decode_fields(variant, arguments, inner)?,
            0 => (tag.is_some() || inner == "null").then(Vec::new)?,
            1 => self.decode_all(arguments, &variant.fields, &[inner])?,
            _ => self.decode_all(arguments, &variant.fields, &items(inner)?)?,
        };
        Some(Value::Variant(data, index as u32, fields.into()))
    }

    fn decode_fields(&self, variant: &Variant, arguments: &TypeArguments<'p>, text: &str) -> Option<Vec<Value<'p>>> {
        let members = members(text).ok()?;
        let field = |(at, &ty)| {
            let ty = arguments.resolve(self.program, ty);
            match member(&members, variant.json_field(at))? {
                Some(text) => self.decode(&ty, text),
                None => self.inside_option(&ty).map(|_| self.option(None)),
            }
        };
        variant.fields.iter().enumerate().map(field).collect()
    }

    /// The `T` of an `Option<T>`.
    pub fn inside_option(&self, ty: &RunType<'p>) -> Option<RunType<'p>> {
        let Type::Named(data, arguments) = ty.outer else { return None };
        (self.program.data[*data].kind == DataKind::Option).then(|| ty.arguments.resolve(self.program, arguments[0]))
    }
}
