//! Values that describe themselves, and how they compare and show.

use std::{cmp::Ordering, rc::Rc};

use ephapax_compiler::typed::{Body, Data, DataKind, ExprId, FunctionId, PatternId};

use super::types::TypeArguments;

#[derive(Clone)]
pub enum Value<'p> {
    Unit,
    Bool(bool),
    I32(i32),
    I64(i64),
    F32(f32),
    F64(f64),
    Decimal(rust_decimal::Decimal),
    Date(jiff::civil::Date),
    Time(jiff::civil::DateTime),
    String(Rc<str>),
    Tuple(Rc<[Value<'p>]>),
    List(Rc<[Value<'p>]>),
    /// In insertion order.
    Map(Rc<[(Value<'p>, Value<'p>)]>),
    Variant(&'p Data, u32, Rc<[Value<'p>]>),
    /// With the arguments that it has been given so far.
    Function(Rc<Code<'p>>, Rc<[Value<'p>]>),
}

pub enum Code<'p> {
    Named(FunctionId, TypeArguments<'p>),
    Constructor(&'p Data, u32),
    Lambda { params: &'p [PatternId], root: ExprId, activation: Activation<'p> },
}

#[derive(Clone)]
pub struct Activation<'p> {
    pub body: &'p Body,
    pub locals: Vec<Value<'p>>,
    pub types: TypeArguments<'p>,
    /// Whether the function that holds `body` is `@wrapping`.
    pub wrapping: bool,
}

/// How floats compare inside a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Floats {
    /// As operators do: NaN is neither less than, equal to nor greater than anything.
    Ieee,
    /// As sorting and map keys do: NaN is last and equal to itself.
    Total,
}

impl<'p> Value<'p> {
    pub fn function(code: Code<'p>) -> Self {
        Value::Function(Rc::new(code), Rc::new([]))
    }

    pub fn text(text: &str) -> Self {
        Value::String(text.into())
    }

    /// The items of a tuple or a list, or the fields of a variant.
    pub fn parts(&self) -> &[Value<'p>] {
        match self {
            Value::Tuple(parts) | Value::List(parts) | Value::Variant(_, _, parts) => parts,
            _ => &[],
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// Takes the size of the value as a tree from `budget`, if that much is left.
    pub fn fits(&self, budget: &mut usize) -> bool {
        let own = if let Value::String(text) = self { 1 + text.len() / 8 } else { 1 };
        budget.checked_sub(own).map(|left| *budget = left).is_some()
            && match self {
                Value::Map(entries) => entries.iter().all(|(key, value)| key.fits(budget) && value.fits(budget)),
                _ => self.parts().iter().all(|part| part.fits(budget)),
            }
    }

    /// `None` if a NaN decides, or if two maps differ.
    pub fn compare(&self, other: &Self, floats: Floats) -> Option<Ordering> {
        let float =
            |a: f64, b: f64| a.partial_cmp(&b).or((floats == Floats::Total).then(|| a.is_nan().cmp(&b.is_nan())));
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
            (Value::I32(a), Value::I32(b)) => Some(a.cmp(b)),
            (Value::I64(a), Value::I64(b)) => Some(a.cmp(b)),
            (Value::F32(a), Value::F32(b)) => float((*a).into(), (*b).into()),
            (Value::F64(a), Value::F64(b)) => float(*a, *b),
            (Value::Decimal(a), Value::Decimal(b)) => Some(a.cmp(b)),
            (Value::Date(a), Value::Date(b)) => Some(a.cmp(b)),
            (Value::Time(a), Value::Time(b)) => Some(a.cmp(b)),
            (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
            (Value::Map(a), Value::Map(b)) => {
                let has = |(key, value): &(Self, Self)| {
                    b.iter().any(|entry| entry.0.equals(key, Floats::Total) && entry.1.equals(value, floats))
                };
                (a.len() == b.len() && a.iter().all(has)).then_some(Ordering::Equal)
            }
            (Value::Variant(_, a, _), Value::Variant(_, b, _)) if a != b => Some(a.cmp(b)),
            _ => {
                let (a, b) = (self.parts(), other.parts());
                let mut orders = a.iter().zip(b).map(|(a, b)| a.compare(b, floats));
                orders.find(|order| *order != Some(Ordering::Equal)).unwrap_or(Some(a.len().cmp(&b.len())))
            }
        }
    }

    pub fn equals(&self, other: &Self, floats: Floats) -> bool {
        self.compare(other, floats) == Some(Ordering::Equal)
    }

    /// What `print` writes.
    pub fn to_text(&self) -> String {
        match self {
            Value::String(text) => text.to_string(),
            Value::I64(number) => number.to_string(),
            Value::F32(number) => number.to_string(),
            _ => self.show(),
        }
    }

    pub fn show(&self) -> String {
        let joined = |parts: &[Self]| parts.iter().map(Value::show).collect::<Vec<_>>().join(", ");
        match self {
            Value::Unit => "()".to_owned(),
            Value::Bool(truth) => truth.to_string(),
            Value::I32(number) => number.to_string(),
            Value::I64(number) => format!("{number}i64"),
            Value::F32(number) => format!("{number}f32"),
            Value::F64(number) => number.to_string(),
            Value::Decimal(number) => number.to_string(),
            Value::Date(date) => date.to_string(),
            Value::Time(time) => format!("{time}Z"),
            Value::String(text) => quoted(text),
            Value::Tuple(items) => format!("({})", joined(items)),
            Value::List(items) => format!("[{}]", joined(items)),
            Value::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| format!("{}: {}", key.show(), value.show()));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
            Value::Variant(data, index, fields) if !data.variants[*index as usize].field_names.is_empty() => {
                let variant = &data.variants[*index as usize];
                let fields = variant.field_names.iter().zip(fields.iter());
                let fields: Vec<_> = fields.map(|(name, field)| format!("{name} = {}", field.show())).collect();
                let name = if data.kind == DataKind::Record { String::new() } else { format!("{} ", variant.name) };
                format!("{name}{{ {} }}", fields.join(", "))
            }
            Value::Variant(data, _, fields) if let (DataKind::Set, [Value::Map(entries)]) = (data.kind, &**fields) => {
                format!("{{{}}}", entries.iter().map(|entry| entry.0.show()).collect::<Vec<_>>().join(", "))
            }
            Value::Variant(data, _, fields) if data.kind == DataKind::Regex => format!("Regex({})", fields[0].show()),
            Value::Variant(data, index, fields) => {
                let name = &data.variants[*index as usize].name;
                if fields.is_empty() { name.clone() } else { format!("{name}({})", joined(fields)) }
            }
            Value::Function(..) => "<fn>".to_owned(),
        }
    }
}

fn quoted(text: &str) -> String {
    let mut shown = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' | '\0' => shown.extend(c.escape_debug()),
            ..' ' => shown.extend(c.escape_unicode()),
            _ => shown.push(c),
        }
    }
    shown.replace("${", "\\${") + "\""
}
