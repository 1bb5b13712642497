//! The arguments of a call, as Rust values.

use serde::Serialize;

use crate::exact::{Boundary, to_json};

/// The arguments of a call: `()`, `(a,)`, `(a, b)` and so on, each of a type that serde can write.
pub trait Arguments {
    /// Each argument as JSON, or an error if one would not arrive exactly.
    fn to_json(&self) -> serde_json::Result<Vec<String>>;
}

macro_rules! tuples {
    ($(($($item:ident $index:tt)*))*) => {$(
        impl<$($item: Serialize),*> Arguments for ($($item,)*) {
            fn to_json(&self) -> serde_json::Result<Vec<String>> {
                Ok(vec![$(to_json(&self.$index, Boundary::TypedCall)?),*])
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
}

/// For a number of arguments that is known only at run time.
impl<T: Serialize> Arguments for &[T] {
    fn to_json(&self) -> serde_json::Result<Vec<String>> {
        self.iter().map(|argument| to_json(argument, Boundary::TypedCall)).collect()
    }
}
