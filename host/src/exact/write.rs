//! Writing a Rust value as JSON without loss.

use ephapax_runtime::transfer::SOME_NULL;
use serde::{
    Serialize, Serializer,
    ser::{self, Error},
};

use super::Boundary;

pub fn to_json<T: Serialize + ?Sized>(value: &T, boundary: Boundary) -> serde_json::Result<String> {
    serde_json::to_string(&Checked::new(value, boundary))
}

/// Like [`to_json`], onto the end of `json`.
pub fn write_json<T: Serialize>(json: &mut Vec<u8>, value: &T, boundary: Boundary) -> serde_json::Result<()> {
    serde_json::to_writer(json, &Checked::new(value, boundary))
}

/// Wraps a value, a serializer, or the serializer of a collection, and wraps in turn all that it hands on.
struct Checked<T> {
    inner: T,
    boundary: Boundary,
    /// Whether `null` here would read as the `None` of an enclosing `Option`.
    in_some: bool,
}

impl<T> Checked<T> {
    fn new(inner: T, boundary: Boundary) -> Self {
        Checked { inner, boundary, in_some: false }
    }
}

impl<T: Serialize + ?Sized> Serialize for Checked<&T> {
    fn serialize<S: Serializer>(&self, inner: S) -> Result<S::Ok, S::Error> {
        self.inner.serialize(Checked { inner, boundary: self.boundary, in_some: self.in_some })
    }
}

macro_rules! scalars {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method(self, $($name: $type),*) -> Result<S::Ok, S::Error> {
            self.inner.$method($($name),*)
        }
    )*};
}

macro_rules! collections {
    ($($method:ident($($name:ident: $type:ty),*) -> $collection:ident)*) => {$(
        type $collection = Checked<S::$collection>;

        fn $method(self, $($name: $type),*) -> Result<Self::$collection, S::Error> {
            Ok(Checked::new(self.inner.$method($($name),*)?, self.boundary))
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer> Serializer for Checked<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    scalars! {
        serialize_bool(value: bool) serialize_char(value: char) serialize_str(value: &str) serialize_bytes(value: &[u8])
        serialize_i8(value: i8) serialize_i16(value: i16) serialize_i32(value: i32) serialize_i64(value: i64)
        serialize_u8(value: u8) serialize_u16(value: u16) serialize_u32(value: u32) serialize_u64(value: u64)
        serialize_i128(value: i128) serialize_u128(value: u128)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }

    collections! {
        serialize_seq(length: Option<usize>) -> SerializeSeq
        serialize_tuple(length: usize) -> SerializeTuple
        serialize_tuple_struct(name: Name, length: usize) -> SerializeTupleStruct
        serialize_tuple_variant(name: Name, index: u32, variant: Name, length: usize) -> SerializeTupleVariant
        serialize_map(length: Option<usize>) -> SerializeMap
        serialize_struct(name: Name, length: usize) -> SerializeStruct
        serialize_struct_variant(name: Name, index: u32, variant: Name, length: usize) -> SerializeStructVariant
    }

    /// The shortest digits of an `f32` would be another number to a parameter of type `F64`.
    fn serialize_f32(self, value: f32) -> Result<S::Ok, S::Error> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<S::Ok, S::Error> {
        match self.boundary {
            _ if value.is_finite() => self.inner.serialize_f64(value),
            Boundary::Extern => self.inner.collect_str(&value),
            _ => Err(Error::custom(format_args!("{value} cannot pass as JSON"))),
        }
    }

    fn serialize_unit(self) -> Result<S::Ok, S::Error> {
        if self.in_some { Err(Error::custom(SOME_NULL)) } else { self.inner.serialize_unit() }
    }

    fn serialize_unit_struct(self, _: Name) -> Result<S::Ok, S::Error> {
        self.serialize_unit()
    }

    fn serialize_none(self) -> Result<S::Ok, S::Error> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        value.serialize(Checked { in_some: true, ..self })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Result<S::Ok, S::Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.inner.serialize_newtype_variant(name, index, variant, &Checked::new(value, self.boundary))
    }
}

macro_rules! members {
    ($($collection:ident { $($method:ident($($name:ident: $type:ty)?))+ })*) => {$(
        impl<S: ser::$collection> ser::$collection for Checked<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: $type,)? value: &T) -> Result<(), S::Error> {
                self.inner.$method($($name,)? &Checked::new(value, self.boundary))
            })+

            fn end(self) -> Result<S::Ok, S::Error> {
                self.inner.end()
            }
        }
    )*};
}

members! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(name: Name) }
    SerializeStructVariant { serialize_field(name: Name) }
}
