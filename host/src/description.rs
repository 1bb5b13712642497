//! What a program offers to its host.

use ephapax_session::{Goal, Response};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, Result, Sandbox, Source, backend::unexpected, driver::Driver};

/// The functions of a program that a host can call, in the order of its source. It serialises as `ephapax describe` prints it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    pub functions: Vec<FunctionDescription>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FunctionDescription {
    pub name: String,
    /// The `///` lines before it.
    pub doc: String,
    pub parameters: Vec<ValueDescription>,
    pub result: ValueDescription,
}

/// A parameter or a result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ValueDescription {
    /// A result has none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// As a program writes it.
    #[serde(rename = "type")]
    pub ty: String,
    /// A JSON Schema of draft 2020-12, which needs no other. It is text, which keeps the fields in their order.
    pub schema: Box<RawValue>,
}

impl Sandbox {
    /// Checks a program, and describes its functions. The host need not have those that it declares as `extern`.
    ///
    /// ```
    /// let described = ephapax::Sandbox::new().describe("/// Says hello.\nfn greet(name: String): String = \"Hello ${name}\"")?;
    /// let greet = &described.functions[0];
    /// assert_eq!((&*greet.doc, &*greet.parameters[0].name), ("Says hello.", "name"));
    /// assert_eq!(greet.result.schema.get(), r#"{"type":"string"}"#);
    /// # Ok::<(), ephapax::Error>(())
    /// ```
    pub fn describe(&self, source: impl Into<Source>) -> Result<Description> {
        match Driver::new(self.clone()).analyse(&source.into(), Goal::Describe)? {
            Response::Described(json) => serde_json::from_str(&json).map_err(|error| Error::Backend(error.to_string())),
            other => Err(unexpected(other)),
        }
    }
}
