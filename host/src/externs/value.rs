//! The Rust types that cross to host functions and back. They travel as JSON, in which a handle is its number.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use ephapax_runtime::transfer::SOME_NULL;
use ephapax_session::HostType;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::Resources;
use crate::exact::{Boundary, from_json, write_json};

/// A signature that is being written, and the handle types that signatures have named.
pub struct Signature {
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
/// }
/// ```
pub trait Data: Serialize + DeserializeOwned + 'static {
    /// Its Ephapax type. A record is written by its fields, and a sum as `<Empty | Circle(F64)>`. Names are those in
    /// JSON, in quotes unless they are words, and a tag comes first: `<type: stop | refund { "unit-price": Decimal }>`.
    const TYPE: &'static str;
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
    fn read(json: &RawValue, resources: &mut Resources) -> Result<Self>;
    #[doc(hidden)]
    fn write(self, json: &mut Vec<u8>, resources: &mut Resources) -> Result<()>;
}

impl<T: Data> Value for T {
    fn describe(signature: &mut Signature) {
        signature.text += T::TYPE;
    }

    fn read(json: &RawValue, _: &mut Resources) -> Result<Self> {
        Ok(from_json(json.get(), Boundary::Extern)?)
    }

    fn write(self, json: &mut Vec<u8>, _: &mut Resources) -> Result<()> {
        Ok(write_json(json, &self, Boundary::Extern)?)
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

fn write_item(item: impl Value, json: &mut Vec<u8>, resources: &mut Resources) -> Result<()> {
    item.write(json, resources)?;
    json.push(b',');
    Ok(())
}

fn write_object<T: Value>(
    fields: impl IntoIterator<Item = (String, T)>,
    json: &mut Vec<u8>,
    resources: &mut Resources,
) -> Result<()> {
    json.push(b'{');
    for (key, value) in fields {
        key.write(json, resources)?;
        json.push(b':');
        write_item(value, json, resources)?;
    }
    close(json, b'}')
}

impl<T: Value> Value for Vec<T> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "[", &[T::describe], "]");
    }

    fn read(json: &RawValue, resources: &mut Resources) -> Result<Self> {
        let items: Vec<&RawValue> = serde_json::from_str(json.get())?;
        items.into_iter().map(|item| T::read(item, resources)).collect()
    }

    fn write(self, json: &mut Vec<u8>, resources: &mut Resources) -> Result<()> {
        json.push(b'[');
        self.into_iter().try_for_each(|item| write_item(item, json, resources))?;
        close(json, b']')
    }
}

impl<T: Value + Ord> Value for BTreeSet<T> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "Set<", &[T::describe], ">");
    }

    fn read(json: &RawValue, resources: &mut Resources) -> Result<Self> {
        Vec::read(json, resources).map(Self::from_iter)
    }

    fn write(self, json: &mut Vec<u8>, resources: &mut Resources) -> Result<()> {
        Vec::from_iter(self).write(json, resources)
    }
}

impl<T: Value> Value for BTreeMap<String, T> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "Map<", &[String::describe, T::describe], ">");
    }

    fn read(json: &RawValue, resources: &mut Resources) -> Result<Self> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json.get())?;
        fields.into_iter().map(|(key, value)| Ok((key, T::read(value, resources)?))).collect()
    }

    fn write(self, json: &mut Vec<u8>, resources: &mut Resources) -> Result<()> {
        write_object(self, json, resources)
    }
}

impl<T: Value> Value for Option<T> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "Option<", &[T::describe], ">");
    }

    fn read(json: &RawValue, resources: &mut Resources) -> Result<Self> {
        (json.get() != "null").then(|| T::read(json, resources)).transpose()
    }

    fn write(self, json: &mut Vec<u8>, resources: &mut Resources) -> Result<()> {
        let Some(value) = self else { return ().write(json, resources) };
        let start = json.len();
        value.write(json, resources)?;
        ensure!(json[start..] != *b"null", SOME_NULL);
        Ok(())
    }
}

impl<T: Value, E: Value> Value for Result<T, E> {
    fn describe(signature: &mut Signature) {
        describe_all(signature, "Result<", &[T::describe, E::describe], ">");
    }

    fn read(json: &RawValue, resources: &mut Resources) -> Result<Self> {
        Ok(match serde_json::from_str::<Result<&RawValue, &RawValue>>(json.get())? {
            Ok(value) => Ok(T::read(value, resources)?),
            Err(error) => Err(E::read(error, resources)?),
        })
    }

    fn write(self, json: &mut Vec<u8>, resources: &mut Resources) -> Result<()> {
        match self {
            Ok(value) => write_object([("Ok".into(), value)], json, resources),
            Err(error) => write_object([("Err".into(), error)], json, resources),
        }
    }
}

macro_rules! tuples {
    ($(($($item:ident $index:tt)*))*) => {$(
        impl<$($item: Value),*> Value for ($($item),*) {
            fn describe(signature: &mut Signature) {
                describe_all(signature, "(", &[$($item::describe),*], ")");
            }

            fn read(json: &RawValue, resources: &mut Resources) -> Result<Self> {
                let items: [&RawValue; [$($index),*].len()] = serde_json::from_str(json.get())?;
                Ok(($($item::read(items[$index], resources)?),*))
            }

            fn write(self, json: &mut Vec<u8>, resources: &mut Resources) -> Result<()> {
                json.push(b'[');
                $(write_item(self.$index, json, resources)?;)*
                close(json, b']')
            }
        }
    )*};
}

tuples!((A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3));
