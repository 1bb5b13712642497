//! What a host says of a function besides its types.

use ephapax_session::HostFunction;

/// A host function's name, the names of its parameters, and its doc text. A string converts to one with only a name.
///
/// ```
/// use ephapax::{Function, Host};
///
/// let price = Function::new("price").params(["sku", "count"]).doc("The price in cents.");
/// let host = Host::new().function(price, |_: String, count: i64| 250 * count);
/// assert!(host.declarations().contains("/// The price in cents.\n  fn price(sku: String, count: I64): I64"));
/// ```
#[derive(Clone, Debug)]
pub struct Function {
    name: String,
    params: Vec<String>,
    doc: String,
}

impl Function {
    pub fn new(name: impl Into<String>) -> Self {
        Function { name: name.into(), params: Vec::new(), doc: String::new() }
    }

    /// Names the parameters that a program passes, which leaves out a [`Context`](crate::Context).
    #[must_use]
    pub fn params(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Function { params: names.into_iter().map(Into::into).collect(), ..self }
    }

    #[must_use]
    pub fn doc(self, doc: impl Into<String>) -> Self {
        Function { doc: doc.into(), ..self }
    }

    pub(super) fn with_types(self, params: &[String], result: &str) -> HostFunction {
        let named = |(index, ty): (usize, &String)| match self.params.get(index) {
            Some(name) => format!("{name}: {ty}"),
            None => ty.clone(),
        };
        let params: Vec<_> = params.iter().enumerate().map(named).collect();
        HostFunction { signature: format!("fn({}) -> {result}", params.join(", ")), name: self.name, doc: self.doc }
    }
}

impl<Name: AsRef<str> + ?Sized> From<&Name> for Function {
    fn from(name: &Name) -> Self {
        Function::new(name.as_ref())
    }
}

impl From<String> for Function {
    fn from(name: String) -> Self {
        Function::new(name)
    }
}
