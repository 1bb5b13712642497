//! Writes what a host offers as Ephapax declarations, which programs may use without writing them, and which suit a prompt.
//!
//! In a host's notation, a record or a sum may stand anywhere with no name, and its parts go by their names in JSON. So each
//! such type gets a declaration, named after where it first stands, and `@json` where a name will not do as it is:
//!
//! ```text
//! locate: fn(city: String) -> Option<{ "x-km": F64 }>      type LocateResult = { @json("x-km") x_km: F64 }
//!                                                          extern "host" { fn locate(city: String): Option<LocateResult> }
//! ```

use alloc::{format, string::String, vec::Vec};

use ephapax_compiler::syntax::is_name;

use super::{notation::is_in_word, scanner::Scanner};
use crate::{Environment, HostFunction, HostType};

/// It is well within what the parser allows the host's module.
const MAX_NESTING: u32 = 32;

impl Environment {
    /// The host's types and functions as source text, with their doc comments. A comment names each that is malformed.
    pub fn declarations(&self) -> String {
        let (named, handles): (Vec<_>, Vec<_>) = self.types.iter().partition(|ty| ty.definition.is_some());
        let mut writer = Writer { types: &self.types, text: Scanner(""), declared: Vec::new(), depth: 0 };
        for HostType { name, doc, definition, .. } in named {
            let body =
                writer.read(definition.as_deref().unwrap_or_default(), |it| it.body(name, &format!("{name}Part")));
            let body = body.unwrap_or_else(|| Body::alias("/* this is malformed */".into()));
            writer.declared.push(Declared { name: name.clone(), doc, body });
        }
        let handles = handles.into_iter().map(|HostType { name, doc, linearity, .. }| {
            format!("{}  {}type {name}\n", comment(doc, "  "), ["", "affine ", "linear "][*linearity as usize])
        });
        let externs: String = handles.chain(self.functions.iter().map(|it| writer.function(it))).collect();
        let mut text = String::new();
        for Declared { name, doc, body: Body { attribute, keyword, text: body } } in &writer.declared {
            text += &format!("{}{attribute}{keyword} {name} = {body}\n", comment(doc, ""));
        }
        if !externs.is_empty() {
            text += &format!("{}extern \"host\" {{\n{externs}}}\n", if text.is_empty() { "" } else { "\n" });
        }
        text
    }
}

fn comment(doc: &str, indent: &str) -> String {
    let lines = doc.trim().lines().flat_map(|line| line.split('\r'));
    lines.map(|line| String::from(format!("{indent}/// {line}").trim_end()) + "\n").collect()
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn camel_case(name: &str) -> String {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    words(name).map(capitalised).collect()
}

/// A name of the notation, bare or in quotes, as a string of the language.
fn literal(name: &str) -> String {
    if name.starts_with('"') { name.replace("${", "\\${") } else { format!("\"{name}\"") }
}

struct Declared<'a> {
    name: String,
    doc: &'a str,
    body: Body,
}

/// The declaration of a type, but for its name.
#[derive(PartialEq)]
struct Body {
    attribute: String,
    /// After `data`, a lone name is a constructor and not an alias.
    keyword: &'static str,
    text: String,
}

impl Body {
    fn alias(text: String) -> Self {
        Body { attribute: String::new(), keyword: "type", text }
    }
}

/// Its methods give `None` if the notation is malformed. Their `name` is for any type within that needs one.
struct Writer<'a> {
    types: &'a [HostType],
    text: Scanner<'a>,
    declared: Vec<Declared<'a>>,
    depth: u32,
}

impl<'a> Writer<'a> {
    fn read<T>(&mut self, text: &'a str, whole: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.text, self.depth) = (Scanner(text), 0);
        whole(self).filter(|_| self.text.is_at_end())
    }

    fn function(&mut self, HostFunction { name, signature, doc }: &'a HostFunction) -> String {
        if !is_name(name) {
            return format!("  // {name:?} cannot be called, since that is not a name in Ephapax\n");
        }
        match self.read(signature, |writer| writer.signature(&camel_case(name))) {
            Some(signature) => format!("{}  fn {name}{signature}\n", comment(doc, "  ")),
            None => format!("  // {name:?} cannot be called, since its signature is malformed\n"),
        }
    }

    fn signature(&mut self, name: &str) -> Option<String> {
        self.expect("fn")?;
        self.expect("(")?;
        let params = self.list(",", ")", &mut |writer, index| {
            let param = match writer.text.label() {
                Some(param) if is_name(param) => param.into(),
                Some(other) => format!("{}_", words(other).collect::<Vec<_>>().join("_")),
                None => format!("arg{}", index + 1),
            };
            Some(format!("{param}: {}", writer.ty(&format!("{name}{}", camel_case(&param)))?))
        })?;
        self.expect("->")?;
        Some(format!("({}): {}", params.join(", "), self.ty(&format!("{name}Result"))?))
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.text.eat(token).then_some(())
    }

    fn list(
        &mut self,
        between: &str,
        close: &str,
        item: &mut dyn FnMut(&mut Self, usize) -> Option<String>,
    ) -> Option<Vec<String>> {
        let mut items = Vec::new();
        while !self.text.eat(close) {
            if !items.is_empty() {
                self.expect(between)?;
            }
            items.push(item(self, items.len())?);
        }
        Some(items)
    }

    fn types(&mut self, close: &str, name: &str) -> Option<String> {
        Some(self.list(",", close, &mut |writer, _| writer.ty(name))?.join(", "))
    }

    fn ty(&mut self, name: &str) -> Option<String> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_NESTING)?;
        let text = if self.text.0.trim_start().starts_with(['{', '<']) {
            let body = self.body(name, name)?;
            self.name_for(body, name)
        } else if self.text.eat("&") {
            format!("&{}", self.ty(name)?)
        } else if self.text.eat("[") {
            format!("[{}]", self.types("]", name)?)
        } else if self.text.eat("(") {
            format!("({})", self.types(")", name)?)
        } else {
            match self.text.word() {
                "" => return None,
                word if self.text.eat("<") => format!("{word}<{}>", self.types(">", name)?),
                word => word.into(),
            }
        };
        self.depth -= 1;
        Some(text)
    }

    /// The type that is declared as `name`. If it is no record or sum, one within it is named `inner`.
    fn body(&mut self, name: &str, inner: &str) -> Option<Body> {
        if self.text.eat("{") {
            return self.fields(name).map(Body::alias);
        } else if !self.text.eat("<") {
            return self.ty(inner).map(Body::alias);
        }
        let attribute = self.text.label().map(|tag| format!("@json(tag = {})\n", literal(tag))).unwrap_or_default();
        let mut taken = Vec::new();
        let constructors = self.list("|", ">", &mut |writer, _| {
            let written = writer.text.name()?;
            let is_fit = written.starts_with(char::is_uppercase);
            let constructor =
                member(written, if is_fit { written.into() } else { camel_case(written) }, "N", &mut taken);
            let name = format!("{name}{}", camel_case(written));
            Some(match () {
                () if writer.text.eat("(") => format!("{constructor}({})", writer.types(")", &name)?),
                () if writer.text.eat("{") => format!("{constructor} {}", writer.fields(&name)?),
                () => constructor,
            })
        })?;
        Some(Body {
            attribute,
            keyword: if constructors.len() > 1 { "type" } else { "data" },
            text: constructors.join(" | "),
        })
    }

    /// The rest of a record, after its `{`.
    fn fields(&mut self, name: &str) -> Option<String> {
        let mut taken = Vec::new();
        let fields = self.list(",", "}", &mut |writer, _| {
            let written = writer.text.label()?;
            let is_fit = written.chars().all(is_in_word);
            let field = if is_fit { written.into() } else { words(written).collect::<Vec<_>>().join("_") };
            let ty = writer.ty(&format!("{name}{}", camel_case(written)))?;
            Some(format!("{}: {ty}", member(written, field, "n", &mut taken)))
        })?;
        Some(format!("{{ {} }}", fields.join(", ")))
    }

    /// Equal types get one name, so that what one function gives can be passed to another.
    fn name_for(&mut self, body: Body, wanted: &str) -> String {
        if let Some(same) = self.declared.iter().find(|declared| declared.body == body) {
            return same.name.clone();
        }
        let names = self.types.iter().map(|ty| &ty.name).chain(self.declared.iter().map(|it| &it.name));
        let name =
            if names.clone().any(|name| name == wanted) { format!("{wanted}{}", names.count()) } else { wanted.into() };
        self.declared.push(Declared { name: name.clone(), doc: "", body });
        name
    }
}

/// A field or a constructor that is `written` so in JSON, under a name like `wanted` that is not yet `taken`.
fn member(written: &str, wanted: String, prefix: &str, taken: &mut Vec<String>) -> String {
    let mut name = if wanted.starts_with(|it: char| it.is_alphabetic() || it == '_') {
        wanted
    } else {
        format!("{prefix}{wanted}")
    };
    while taken.contains(&name) {
        name.push('_');
    }
    taken.push(name.clone());
    if name == written { name } else { format!("@json({}) {name}", literal(written)) }
}
