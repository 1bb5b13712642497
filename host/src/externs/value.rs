//! The Rust types that cross to host functions and back. They travel as JSON, in which a handle is its number.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use ephapax_runtime::{bytecode::Linearity, transfer::SOME_NULL};
use ephapax_session::HostType;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::Handles;
use crate::exact::{Boundary, from_json, write_json};

/// A signature that is being written, and the types that it names.
#[derive(Default)]
pub struct Signature {
    pub(super) params: Vec<String>,
    /// The type that is being written.
    pub(super) text: String,
    pub(super) types: Vec<HostType>,
}

/// A type without handles that serde converts. Implement it for your own records and sums.
///
/// ```
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Point {
///     x: f64,
///     y: f64,
/// }
///
/// impl ephapax::Data for Point {
///     const TYPE: &str = "{ x: F64, y: F64 }";
///     const NAME: Option<&str> = Some("Point");
/// }
/// ```
pub trait Data: Serialize + DeserializeOwned + 'static {
    /// Its Ephapax type. A record is written by its fields, and a sum as `<Empty | Circle(F64)>`. Names are those in
    /// JSON, in quotes unless they are words, and a tag comes first: `<type: stop | refund { "unit-price": Decimal }>`.
    /// It may use the names of other types of the host, and its own.
    const TYPE: &'static str;
    /// What programs call it. Without one, a record or a sum is named after the first function that uses it.
    const NAME: Option<&'static str> = None;
    /// For [`Host::declarations`](crate::Host::declarations), if it has a name.
    const DOC: &'static str = "";
}

macro_rules! data {
    ($($rust:ty: $name:literal,)*) => {$(
        impl Data for $rust {
            const TYPE: &str = $name;
        }
    )*};
}

data! {
    (): "()",
    bool: "Bool",
    i32: "I32",
    i64: "I64",
    f32: "F32",
    f64: "F64",
    String: "String",
    serde_json::Value: "Json",
}

/// What a host function takes or gives: [`Data`], a handle ([`Owned`](crate::Owned), [`Borrowed`](crate::Borrowed)),
/// or a `Vec`, `Option`, `Result`, tuple, `BTreeSet` or `BTreeMap` with string keys of these.
pub trait Value: Sized + 'static {
    #[doc(hidden)]
    fn describe(signature: &mut Signature);
    #[doc(hidden)]
    fn read(json: &RawValue, handles: &mut Handles) -> Result<Self>;
    #[doc(hidden)]
    fn write(self, json: &mut Vec<u8>, handles: &mut Handles) -> Result<()>;
}

impl<T: Data> Value for T {
    fn describe(signature: &mut Signature) {
        signature.text += T::NAME.unwrap_or(T::TYPE);
        if let Some(name) = T::NAME {
            signature.types.push(named_type(name, T::TYPE, T::DOC));
        }
    }

    fn read(json: &RawValue, _: &mut Handles) -> Result<Self> {
        Ok(from_json(json.get(), Boundary::Extern)?)
    }

    fn write(self, json: &mut Vec<u8>, _: &mut Handles) -> Result<()> {
        Ok(write_json(json, &self, Boundary::Extern)?)
    }
}

pub(super) fn named_type(name: &str, definition: &str, doc: &str) -> HostType {
    HostType {
        name: name.into(),
        linearity: Linearity::Unrestricted,
        definition: Some(definition.into()),
        doc: doc.into(),
    }
}

/// Describes `open`, the parts with commas between them, and `close`.
fn describe_all(signature: &mut Signature, open: &str, parts: &[fn(&mut Signature)], close: &str) {
    for (index, describe) in parts.iter().enumerate() {
        signature.text += if index == 0 { open } else { ", " };
        describe(signature);
    }
    signature.text += close;
}

/// Ends an array or an object, each of whose items was followed by a comma.
fn close(json: &mut Vec<u8>, bracket: u8) -> Result<()> {
    json.pop_if(|last| *last == b',');
    json.push(bracket);
    Ok(())
}

fn write_item(item: impl Value, json: &mut Vec<u8>, handles: &mut Handles) -> Result<()> {
    item.write(json, handles)?;
    json.push(b',');
    Ok(())
}

fn write_object<T: Value>(
    fields: impl IntoIterator<Item = (String, T)>,
    json: &mut Vec<u8>,
    handles: &mut Handles,
) -> Result<()> {
    json.push(b'{');
    for (key, value) in fields {
        key.write(json, handles)?;
        json.push(b':');
        write_item(value, json, handles)?;
    }
    close(json, b'}')
}

impl<T: Value> Value for Vec<T> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "[", &[T::describe], "]");
    }

    fn read(json: &RawValue, handles: &mut Handles) -> Result<Self> {
        let items: Vec<&RawValue> = serde_json::from_str(json.get())?;
        items.into_iter().map(|item| T::read(item, handles)).collect()
    }

    fn write(self, json: &mut Vec<u8>, handles: &mut Handles) -> Result<()> {
        json.push(b'[');
        self.into_iter().try_for_each(|item| write_item(item, json, handles))?;
        close(json, b']')
    }
}

impl<T: Value + Ord> Value for BTreeSet<T> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "Set<", &[T::describe], ">");
    }

    fn read(json: &RawValue, handles: &mut Handles) -> Result<Self> {
        Vec::read(json, handles).map(Self::from_iter)
    }

    fn write(self, json: &mut Vec<u8>, handles: &mut Handles) -> Result<()> {
        Vec::from_iter(self).write(json, handles)
    }
}

impl<T: Value> Value for BTreeMap<String, T> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "Map<", &[String::describe, T::describe], ">");
    }

    fn read(json: &RawValue, handles: &mut Handles) -> Result<Self> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json.get())?;
        fields.into_iter().map(|(key, value)| Ok((key, T::read(value, handles)?))).collect()
    }

    fn write(self, json: &mut Vec<u8>, handles: &mut Handles) -> Result<()> {
        write_object(self, json, handles)
    }
}

impl<T: Value> Value for Option<T> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "Option<", &[T::describe], ">");
    }

    fn read(json: &RawValue, handles: &mut Handles) -> Result<Self> {
        (json.get() != "null").then(|| T::read(json, handles)).transpose()
    }

    fn write(self, json: &mut Vec<u8>, handles: &mut Handles) -> Result<()> {
        let Some(value) = self else { return ().write(json, handles) };
        let start = json.len();
        value.write(json, handles)?;
        ensure!(json[start..] != *b"null", SOME_NULL);
        Ok(())
    }
}

impl<T: Value, E: Value> Value for Result<T, E> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "Result<", &[T::describe, E::describe], ">");
    }

    fn read(json: &RawValue, handles: &mut Handles) -> Result<Self> {
        Ok(match serde_json::from_str::<Result<&RawValue, &RawValue>>(json.get())? {
            Ok(value) => Ok(T::read(value, handles)?),
            Err(error) => Err(E::read(error, handles)?),
        })
    }

    fn write(self, json: &mut Vec<u8>, handles: &mut Handles) -> Result<()> {
        match self {
            Ok(value) => write_object([("Ok".into(), value)], json, handles),
            Err(error) => write_object([("Err".into(), error)], json, handles),
        }
    }
}

macro_rules! tuples {
    ($(($($item:ident $index:tt)*))*) => {$(
        impl<$($item: Value),*> Value for ($($item),*) {
            fn describe(signature: &mut Signature) {
                describe_all(signature, "(", &[$($item::describe),*], ")");
            }

            fn read(json: &RawValue, handles: &mut Handles) -> Result<Self> {
                let items: [&RawValue; [$($index),*].len()] = serde_json::from_str(json.get())?;
                Ok(($($item::read(items[$index], handles)?),*))
            }

            fn write(self, json: &mut Vec<u8>, handles: &mut Handles) -> Result<()> {
                json.push(b'[');
                $(write_item(self.$index, json, handles)?;)*
                close(json, b']')
            }
        }
    )*};
}

tuples!((A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3));
