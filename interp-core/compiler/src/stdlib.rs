//! The source of the standard library.

macro_rules! modules {
    ($($name:literal)*) => {
        /// The names of the standard modules. The prelude holds the bare names.
        pub const MODULES: &[&str] = &[$($name),*];

        /// The source of a standard module, or of `"prelude"`.
        pub fn source(name: &str) -> Option<&'static str> {
            match name {
                $($name => Some(include_str!(concat!("../std/", $name, ".eph"))),)*
                _ => None,
            }
        }
    };
}

modules!("prelude" "String" "List" "Map" "Set" "Option" "Result" "I32" "I64" "F32" "F64" "Decimal" "Date" "Time" "IO" "Argv" "Task" "Json" "Csv" "Regex" "Random" "Base64" "Hex" "Sha256");
