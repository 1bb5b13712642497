//! A program's `Decimal`, with all its digits.

use std::{fmt, str::FromStr};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, Unexpected, Visitor},
};

use crate::{Data, Error};

/// The name by which a [`Decimal`] asks `read.rs` for the text of a number.
pub(super) const DIGITS: &str = "$ephapax::Decimal";

/// A program's `Decimal` as its digits, zeros at the end included. To calculate, parse its text as the decimal type of
/// your choice. Two are equal if their digits are.
///
/// ```
/// let price: ephapax::Decimal = "12.50".parse()?;
/// assert_eq!(price.as_str(), "12.50");
/// # Ok::<(), ephapax::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decimal(String);

impl Decimal {
    /// Its digits, with no exponent.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn parse(text: &str) -> Option<Self> {
        let mut digits = String::new();
        ephapax_runtime::decimal::Decimal::parse(text)?.write(&mut digits);
        Some(Decimal(digits))
    }
}

impl FromStr for Decimal {
    type Err = Error;

    /// It never rounds: a number that a `Decimal` cannot hold is an error.
    fn from_str(text: &str) -> Result<Self, Error> {
        Digits.visit_str(text).map_err(Error::Conversion)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let magnitude = self.0.trim_start_matches('-');
        f.pad_integral(magnitude.len() == self.0.len(), "", magnitude)
    }
}

impl Data for Decimal {
    const TYPE: &str = "Decimal";
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(DIGITS, Digits)
    }
}

struct Digits;

/// Inside a tagged enum, serde has read the number already. The program writes as numbers only those that survive that.
impl<'de> Visitor<'de> for Digits {
    type Value = Decimal;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number that a Decimal holds")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Decimal, E> {
        Decimal::parse(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_i64<E: de::Error>(self, integer: i64) -> Result<Decimal, E> {
        self.visit_str(&integer.to_string())
    }

    fn visit_u64<E: de::Error>(self, integer: u64) -> Result<Decimal, E> {
        self.visit_str(&integer.to_string())
    }

    fn visit_f64<E: de::Error>(self, float: f64) -> Result<Decimal, E> {
        self.visit_str(&float.to_string())
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Decimal, D::Error> {
        deserializer.deserialize_any(self)
    }
}
