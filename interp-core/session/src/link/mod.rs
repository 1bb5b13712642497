//! Matches the externs that a program reaches with what its host offers.
//!
//! A host states a signature as text, such as `fn({ x: I32 }) -> Bool`. That text is read along the shapes of the
//! program's declaration, so `fn far(p: Point): Bool` matches if `Point` has just that field.

mod declarations;
mod notation;
mod scanner;
#[cfg(test)]
mod tests;

use alloc::{format, string::String, vec::Vec};

use ephapax_compiler::diagnostic::{Code, Diagnostic};
use ephapax_runtime::bytecode::{Declarer, Entry, Extern, FieldShape, Linearity, Shape, ShapeId, Style, VariantShape};

use ephapax_runtime::program::TaskExtern;

pub use notation::set_item;
use scanner::Scanner;

use super::{Environment, ExternLink, HostType, Program, StandardExtern};

/// How many named types one signature may lead to.
const MAX_NAMED_TYPES: usize = 256;

const STANDARD: [(&str, &str, StandardExtern); 7] = [
    ("print_i32", "fn(I32) -> ()", StandardExtern::PrintLine),
    ("print_i64", "fn(I64) -> ()", StandardExtern::PrintLine),
    ("print_f32", "fn(F32) -> ()", StandardExtern::PrintLine),
    ("print_f64", "fn(F64) -> ()", StandardExtern::PrintLine),
    ("print_bool", "fn(Bool) -> ()", StandardExtern::PrintLine),
    ("argv_count", "fn() -> I32", StandardExtern::ArgvCount),
    ("argv_arg_len", "fn(I32) -> I32", StandardExtern::ArgvLength),
];

const TASK: [(&str, TaskExtern); 5] = [
    ("enter", TaskExtern::Enter),
    ("leave", TaskExtern::Leave),
    ("ticket", TaskExtern::Ticket),
    ("switch", TaskExtern::Switch),
    ("pass", TaskExtern::Pass),
];

/// Links what the entries reach, and gives an error for each extern that cannot be linked.
pub fn link(program: &mut Program, entries: &[Entry], environment: &Environment) -> Vec<Diagnostic> {
    let Program { image, links, .. } = program;
    links.resize(image.externs.len(), None);
    let mut reached = alloc::vec![false; links.len()];
    entries.iter().flat_map(|entry| &entry.externs).for_each(|&index| reached[index as usize] = true);
    let mut faults = Vec::new();
    for ((declared, link), reached) in image.externs.iter_mut().zip(links).zip(reached) {
        if reached && link.is_none() {
            declared.bare_floats = environment.bare_floats;
            *link = find(declared, &image.shapes, environment).map_err(|fault| faults.push(fault)).ok();
        }
    }
    faults
}

fn find(declared: &Extern, shapes: &[Shape], environment: &Environment) -> Result<ExternLink, Diagnostic> {
    let Extern { name, span, declared_by, .. } = declared;
    if let Some(&(_, operation)) = TASK.iter().find(|(known, _)| *declared_by == Declarer::Library && known == name) {
        return Ok(ExternLink::Standard(StandardExtern::Task(operation)));
    }
    let hosted =
        (0..).zip(&environment.functions).map(|(index, it)| (&*it.name, &*it.signature, ExternLink::Host(index)));
    let standard = STANDARD.iter().map(|&(name, signature, it)| (name, signature, ExternLink::Standard(it)));
    let Some((_, signature, linked)) = hosted.chain(standard).find(|(offered, ..)| offered == name) else {
        let fault = Diagnostic::new(Code::MissingExtern, *span, format!("the host has no function `{name}`"));
        return Err(fault
            .label("the program can reach this")
            .hint("whoever embeds Ephapax registers `extern` functions"));
    };
    let mut matcher = SignatureMatcher {
        rest: Scanner(signature),
        shapes,
        types: &environment.types,
        innermost_fault: None,
        assumed: Vec::new(),
    };
    if *declared_by == Declarer::Host || matcher.function(declared) {
        return Ok(linked);
    }
    let cause =
        matcher.innermost_fault.and_then(|(shape, word)| cause(&shapes[shape.index()], word, &environment.types));
    let fault = Diagnostic::new(Code::ExternMismatch, *span, format!("the host declares `{name}` differently"))
        .label(format!("in a host's notation, this is `{}`", notation::function(declared, shapes)));
    Err(fault.hint(format!("the host has `{signature}`{}", cause.map(|it| format!("; {it}")).unwrap_or_default())))
}

/// Why a type of the program is not what the host's signature starts with `word`, where their texts may not show it.
fn cause(shape: &Shape, word: &str, types: &[HostType]) -> Option<String> {
    let keyword = |linearity: Linearity| ["", "affine ", "linear "][linearity as usize];
    let offered = types.iter().find(|offered| offered.name == word && offered.definition.is_none());
    Some(match (shape, offered) {
        (Shape::Function, _) => "a function cannot be passed to or from a host".into(),
        (Shape::Handle { name, linearity }, Some(offered)) if notation::bare(name) == word => {
            let (theirs, ours) = (keyword(offered.linearity), keyword(*linearity));
            format!("it declares `{theirs}type {word}`, and the program `{ours}type {word}`")
        }
        (Shape::Handle { name, .. }, None) if notation::bare(name) == word => {
            format!("it registers no type `{word}`, which the program declares as `extern`")
        }
        (Shape::Handle { .. }, _) => return None,
        (_, Some(_)) => format!("its `{word}` is a handle, so declare `type {word}` in the `extern` block"),
        (Shape::Data { name, style: Style::Record | Style::Sum, .. }, None) if notation::bare(name) == word => {
            format!("a host spells out the fields or constructors of the program's `{word}`, and not its name")
        }
        _ => return None,
    })
}

/// Reads the host's signature along the program's shapes. Each step uses up some text or a named type.
struct SignatureMatcher<'a> {
    rest: Scanner<'a>,
    shapes: &'a [Shape],
    types: &'a [HostType],
    /// The smallest type of the program that did not match, and the word that the host has there.
    innermost_fault: Option<(ShapeId, &'a str)>,
    /// The host's named types that are being read or were read, each with the program's type. This ends recursion.
    assumed: Vec<(&'a str, ShapeId)>,
}

impl<'a> SignatureMatcher<'a> {
    fn function(&mut self, declared: &Extern) -> bool {
        let param = |matcher: &mut Self, index: usize| {
            matcher.rest.label();
            let (param, borrowed) = (declared.params[index], matcher.rest.eat("&"));
            // A borrow of an unrestricted value is the value.
            matcher.shape(param.shape) && (borrowed == param.borrowed || !is_restricted(matcher.shapes, param.shape))
        };
        self.rest.eat("fn")
            && self.list("(", declared.params.len(), ",", ")", &param)
            && self.rest.eat("->")
            && self.shape(declared.result)
            && self.rest.is_at_end()
    }

    fn list(
        &mut self,
        open: &str,
        count: usize,
        between: &str,
        close: &str,
        item: &dyn Fn(&mut Self, usize) -> bool,
    ) -> bool {
        self.rest.eat(open)
            && (0..count).all(|index| (index == 0 || self.rest.eat(between)) && item(self, index))
            && self.rest.eat(close)
    }

    fn fields(&mut self, fields: &[FieldShape]) -> bool {
        self.list("(", fields.len(), ",", ")", &|matcher, index| matcher.shape(fields[index].shape))
    }

    fn generic(&mut self, name: &str, arguments: &[ShapeId]) -> bool {
        self.rest.word() == name
            && self.list("<", arguments.len(), ",", ">", &|matcher, index| matcher.shape(arguments[index]))
    }

    fn shape(&mut self, id: ShapeId) -> bool {
        let start = self.rest;
        let matches = self.named_type(id).unwrap_or_else(|| self.outer_layer(id));
        if !matches && self.innermost_fault.is_none() {
            self.rest = start;
            self.innermost_fault = Some((id, self.rest.word()));
        }
        matches
    }

    /// Matches the definition of the host's named type that comes next, if one does.
    fn named_type(&mut self, id: ShapeId) -> Option<bool> {
        let (start, word) = (self.rest, self.rest.word());
        let named = self.types.iter().find(|offered| offered.name == word);
        let Some(definition) = named.and_then(|named| named.definition.as_deref()) else {
            self.rest = start;
            return None;
        };
        let is_the_hosts =
            matches!(&self.shapes[id.index()], Shape::Data { name, .. } if name.strip_prefix("host.") == Some(word));
        if is_the_hosts || self.assumed.contains(&(word, id)) {
            return Some(true);
        }
        self.assumed.push((word, id));
        let after = core::mem::replace(&mut self.rest, Scanner(definition));
        let matches = self.assumed.len() <= MAX_NAMED_TYPES && self.shape(id) && self.rest.is_at_end();
        self.rest = after;
        Some(matches)
    }

    fn outer_layer(&mut self, id: ShapeId) -> bool {
        match &self.shapes[id.index()] {
            Shape::Unit => self.fields(&[]),
            Shape::Bool => self.rest.word() == "Bool",
            Shape::I32 => self.rest.word() == "I32",
            Shape::I64 => self.rest.word() == "I64",
            Shape::F32 => self.rest.word() == "F32",
            Shape::F64 => self.rest.word() == "F64",
            Shape::String => self.rest.word() == "String",
            Shape::Decimal => self.rest.word() == "Decimal",
            Shape::Date => self.rest.word() == "Date",
            Shape::Time => self.rest.word() == "Time",
            Shape::Function => false,
            Shape::Handle { name, linearity } => self.handle(name, *linearity),
            Shape::List { item, .. } => self.rest.eat("[") && self.shape(*item) && self.rest.eat("]"),
            Shape::Map { key, value, .. } => self.generic("Map", &[*key, *value]),
            Shape::Data { style, variants, .. } => self.data(*style, variants),
        }
    }

    fn handle(&mut self, qualified: &str, linearity: Linearity) -> bool {
        let name = self.rest.word();
        let offered = self.types.iter().find(|offered| offered.name == name);
        notation::bare(qualified) == name && offered.is_some_and(|offered| offered.linearity == linearity)
    }

    /// Fields and constructors cross by their names in JSON, so their order is free.
    fn data(&mut self, style: Style, variants: &[VariantShape]) -> bool {
        let only_field = |variant: usize| variants[variant].fields[0].shape;
        match style {
            Style::Json => self.rest.word() == "Json",
            Style::Regex => false,
            Style::Set => self.generic("Set", set_item(self.shapes, variants).as_slice()),
            Style::Option => self.generic("Option", &[only_field(1)]),
            Style::Result => self.generic("Result", &[only_field(0), only_field(1)]),
            Style::Tuple => self.fields(&variants[0].fields),
            Style::Record => self.named_fields(&variants[0].fields),
            Style::Sum => {
                let constructor = |matcher: &mut Self, _| match variants.iter().find(|it| matcher.name(it.json_name()))
                {
                    Some(variant) if variant.has_named_fields() => matcher.named_fields(&variant.fields),
                    Some(variant) => variant.fields.is_empty() || matcher.fields(&variant.fields),
                    None => false,
                };
                self.rest.eat("<")
                    && variants[0].json_tag.as_ref().is_none_or(|tag| self.name(tag) && self.rest.eat(":"))
                    && self.list("", variants.len(), "|", ">", &constructor)
            }
        }
    }

    fn named_fields(&mut self, fields: &[FieldShape]) -> bool {
        self.list("{", fields.len(), ",", "}", &|matcher, _| {
            let field = fields.iter().find(|field| matcher.name(field.json_name()));
            field.is_some_and(|field| matcher.rest.eat(":") && matcher.shape(field.shape))
        })
    }

    /// Reads this name, if it comes next, bare or in quotes.
    fn name(&mut self, name: &str) -> bool {
        let start = self.rest;
        if start.0.trim_start().starts_with('"') {
            return self.rest.eat(&format!("{name:?}"));
        }
        let found = !name.is_empty() && self.rest.word() == name;
        if !found {
            self.rest = start;
        }
        found
    }
}

/// Whether a value of this shape can hold a linear or affine handle.
fn is_restricted(shapes: &[Shape], root: ShapeId) -> bool {
    let mut seen = ephapax_runtime::collections::HashSet::default();
    let mut unvisited = alloc::vec![root];
    while let Some(id) = unvisited.pop() {
        match &shapes[id.index()] {
            _ if !seen.insert(id) => {}
            Shape::Handle { linearity, .. } if *linearity != Linearity::Unrestricted => return true,
            Shape::List { item, .. } | Shape::Map { value: item, .. } => unvisited.push(*item),
            Shape::Data { variants, .. } => {
                unvisited.extend(variants.iter().flat_map(|variant| &variant.fields).map(|field| field.shape));
            }
            _ => {}
        }
    }
    false
}
