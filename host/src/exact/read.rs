//! Reading JSON as a Rust value without rounding.

use std::fmt;

use ephapax_runtime::transfer::{NON_FINITE, to_f32};
use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeOwned, DeserializeSeed, EnumAccess, Error, MapAccess, SeqAccess, Unexpected, VariantAccess, Visitor,
    },
};

use serde_json::value::RawValue;

use super::{Boundary, decimal::DIGITS};

pub fn from_json<T: DeserializeOwned>(json: &str, boundary: Boundary) -> serde_json::Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let value = Deserialize::deserialize(Checked(&mut deserializer, boundary))?;
    deserializer.end().map(|()| value)
}

/// Wraps any of serde's parts, and wraps in turn all that it hands on, so that [`Float`] sees floats at any depth.
struct Checked<T>(T, Boundary);

/// Takes a number only if a float can hold it.
struct Float(Boundary);

impl Float {
    fn of_integer<E: Error>(self, integer: i128, found: Unexpected) -> Result<f64, E> {
        let float = integer as f64;
        if float as i128 == integer { Ok(float) } else { Err(E::invalid_value(found, &self)) }
    }
}

impl Visitor<'_> for Float {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number that a float holds exactly")
    }

    fn visit_f64<E>(self, float: f64) -> Result<f64, E> {
        Ok(float)
    }

    fn visit_i64<E: Error>(self, integer: i64) -> Result<f64, E> {
        self.of_integer(integer.into(), Unexpected::Signed(integer))
    }

    fn visit_u64<E: Error>(self, integer: u64) -> Result<f64, E> {
        self.of_integer(integer.into(), Unexpected::Unsigned(integer))
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<f64, E> {
        let float = name.parse().ok().filter(|_| self.0 == Boundary::Extern && NON_FINITE.contains(&name));
        float.ok_or_else(|| E::invalid_type(Unexpected::Str(name), &self))
    }
}

type Name = &'static str;

macro_rules! wrap_visitor {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, Self::Error> {
            self.0.$method($($name,)* Checked(visitor, self.1))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Checked<D> {
    type Error = D::Error;

    wrap_visitor! {
        deserialize_any() deserialize_ignored_any() deserialize_identifier() deserialize_bool() deserialize_char()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_seq() deserialize_map() deserialize_tuple(length: usize)
        deserialize_unit_struct(name: Name)
        deserialize_tuple_struct(name: Name, length: usize) deserialize_struct(name: Name, fields: &'static [Name])
        deserialize_enum(name: Name, variants: &'static [Name])
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: Name, visitor: V) -> Result<V::Value, D::Error> {
        if name == DIGITS {
            return visitor.visit_str(<&RawValue>::deserialize(self.0)?.get().trim_matches('"'));
        }
        self.0.deserialize_newtype_struct(name, Checked(visitor, self.1))
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        visitor.visit_f64(self.0.deserialize_any(Float(self.1))?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        let wide = self.0.deserialize_any(Float(self.1))?;
        visitor.visit_f32(to_f32(wide).ok_or_else(|| Error::custom(format_args!("an f32 cannot hold {wide:?}")))?)
    }
}

macro_rules! scalars {
    ($($method:ident($($name:ident: $type:ty)?))*) => {$(
        fn $method<E: Error>(self, $($name: $type)?) -> Result<V::Value, E> {
            self.0.$method($($name)?)
        }
    )*};
}

macro_rules! wrap_contents {
    ($($method:ident($access:ident))*) => {$(
        fn $method<A: $access<'de>>(self, contents: A) -> Result<V::Value, A::Error> {
            self.0.$method(Checked(contents, self.1))
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Checked<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.expecting(f)
    }

    scalars! {
        visit_none() visit_unit() visit_bool(value: bool) visit_f64(value: f64)
        visit_i64(value: i64) visit_u64(value: u64) visit_i128(value: i128) visit_u128(value: u128)
        visit_str(value: &str) visit_borrowed_str(value: &'de str) visit_string(value: String)
        visit_bytes(value: &[u8]) visit_borrowed_bytes(value: &'de [u8]) visit_byte_buf(value: Vec<u8>)
    }

    wrap_contents! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Checked<S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(Checked(deserializer, self.1))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Checked<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(Checked(seed, self.1))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Checked<A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(Checked(seed, self.1))
    }
}

impl<'de, A: EnumAccess<'de>> EnumAccess<'de> for Checked<A> {
    type Error = A::Error;
    type Variant = Checked<A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        self.0.variant_seed(seed).map(|(name, fields)| (name, Checked(fields, self.1)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Checked<A> {
    type Error = A::Error;

    wrap_visitor!(tuple_variant(length: usize) struct_variant(fields: &'static [Name]));

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.0.newtype_variant_seed(Checked(seed, self.1))
    }
}
