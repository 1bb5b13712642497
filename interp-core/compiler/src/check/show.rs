//! Types as text.
//!
//! A type shows by its bare name. Where a message sets two types side by side, names that they share but that mean
//! different things say where they are from: ``expected `[a.T]`, found `[b.T]` ``.

use alloc::{format, string::String, vec::Vec};

use super::{
    environment::{Environment, SUM},
    lookup::PRELUDE,
    pass::Pass,
    solver::{Class, Solver, Ty, TypeHead},
    suggest::shorten,
};
use crate::{
    syntax::Names,
    typed::{Data, DataId, Head, TypeId, Types},
};

/// Past about this many bytes, the rest of a type is `…`.
const LONGEST: usize = 160;

/// Follows the name of a type that a session has since defined again.
pub const EARLIER: &str = " (earlier definition)";
const BUILT_IN: &str = " (built in)";

/// Where the layers of a type are read from.
#[derive(Clone, Copy)]
pub enum Layers<'a> {
    Inferred(&'a Solver<'a>),
    Interned(&'a Types),
}

pub struct TypePrinter<'a> {
    pub layers: Layers<'a>,
    pub data: &'a [Data],
    pub env: &'a Environment,
    pub names: &'a Names,
    pub type_params: &'a [String],
}

/// How tightly a type holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Function,
    Sum,
    Atom,
}

/// What tells a type from its namesake: the module before its name, and a note after it. Either may be empty.
struct Qualified<'a> {
    head: Head,
    module: &'a str,
    note: &'static str,
}

/// Two types as text, for a message that sets them side by side.
pub struct Contrast {
    pub texts: [String; 2],
    /// The declared types in them that share their name with another type in them.
    pub namesakes: Vec<DataId>,
}

impl Pass<'_> {
    /// Use it in place of [`Pass::show`] for two types that differ, so that they do not look alike.
    pub fn contrast(&self, types: [Ty; 2], type_params: &[String]) -> Contrast {
        let (data, env, names) = (&**self.data, &*self.env, &*self.names);
        let printer = TypePrinter { layers: Layers::Inferred(&self.solver), data, env, names, type_params };
        let mut heads = Vec::new();
        types.iter().for_each(|&ty| printer.collect_heads(ty, &mut heads, &mut { LONGEST }));
        let has_namesake = |head: Head| {
            let name = printer.name(head);
            name.is_some() && heads.iter().any(|&other| other != head && printer.name(other) == name)
        };
        let clashing: Vec<Head> = heads.iter().copied().filter(|&head| has_namesake(head)).collect();
        let declared = |head: &Head| if let Head::Named(id) = *head { Some(id) } else { None };
        let namesakes: Vec<DataId> = clashing.iter().filter_map(declared).collect();
        let qualify = |&head: &Head| {
            let (module, note) = match head {
                Head::Named(id) => {
                    let module = self.module_of(id);
                    let replaces = |&other: &DataId| {
                        other.index() > id.index()
                            && data[other.index()].name == data[id.index()].name
                            && self.module_of(other) == module
                    };
                    match module {
                        PRELUDE => ("", BUILT_IN),
                        _ => (module, if namesakes.iter().any(replaces) { EARLIER } else { "" }),
                    }
                }
                Head::Param(_) => ("", " (type parameter)"),
                _ => ("", BUILT_IN),
            };
            Qualified { head, module, note }
        };
        let qualified: Vec<_> = clashing.iter().map(qualify).collect();
        Contrast { texts: types.map(|ty| printer.show_qualified(ty, &qualified)), namesakes }
    }

    /// The path of the module that declares a type. It is empty for the entry file or the session.
    fn module_of(&self, id: DataId) -> &str {
        let file = self.sources.file_of(self.data[id.index()].span).map(|file| file.start);
        let mut imported = self.env.modules.iter().skip(1);
        imported.find(|module| Some(self.sources[module.file].start) == file).map_or("", |module| &module.path)
    }
}

impl TypePrinter<'_> {
    pub fn show(&self, ty: Ty) -> String {
        self.show_qualified(ty, &[])
    }

    fn show_qualified(&self, ty: Ty, qualified: &[Qualified]) -> String {
        let mut out = String::new();
        self.write(&mut out, ty, Precedence::Function, LONGEST / 4, qualified);
        out
    }

    /// Adds the heads of the first `budget` layers of `ty`, each once. Later ones would not be shown.
    fn collect_heads(&self, ty: Ty, heads: &mut Vec<Head>, budget: &mut usize) {
        let (shape, count) = self.layer(ty);
        heads.extend(shown_head(shape).filter(|head| !heads.contains(head)));
        for index in 0..count {
            let Some(rest) = budget.checked_sub(1) else { return };
            *budget = rest;
            self.collect_heads(self.part(ty, index), heads, budget);
        }
    }

    /// The bare name of a type that is written as a word.
    fn name(&self, head: Head) -> Option<&str> {
        Some(match head {
            Head::Bool => "Bool",
            Head::I32 => "I32",
            Head::I64 => "I64",
            Head::F32 => "F32",
            Head::F64 => "F64",
            Head::String => "String",
            Head::Decimal => "Decimal",
            Head::Date => "Date",
            Head::Time => "Time",
            Head::Map => "Map",
            Head::Named(id) if id != SUM => shorten(&self.data[id.index()].name),
            Head::Param(index) => shorten(self.type_params.get(index as usize)?),
            _ => return None,
        })
    }

    fn layer(&self, ty: Ty) -> (TypeHead, usize) {
        match self.layers {
            Layers::Inferred(solver) => (solver.view(ty), solver.part_count(ty)),
            Layers::Interned(types) => {
                let id = ty.interned().unwrap_or(TypeId::ERROR);
                (TypeHead::Known(types.facts(id).head), types.parts(id).len())
            }
        }
    }

    fn part(&self, ty: Ty, index: usize) -> Ty {
        match self.layers {
            Layers::Inferred(solver) => solver.part(ty, index),
            Layers::Interned(types) => ty.interned().map_or(Ty::ERROR, |id| types.parts(id)[index].into()),
        }
    }

    /// `room` shrinks with depth, since a left operand writes nothing before it recurses.
    fn write(&self, out: &mut String, ty: Ty, level: Precedence, room: usize, qualified: &[Qualified]) {
        if out.len() > LONGEST || room == 0 {
            return out.push('…');
        }
        let (shape, count) = self.layer(ty);
        let part = |out: &mut String, index, level| self.write(out, self.part(ty, index), level, room - 1, qualified);
        let list = |out: &mut String, open: &str, count: usize, close: &str| {
            out.push_str(open);
            for index in 0..count {
                out.push_str(if index == 0 { "" } else { ", " });
                if out.len() > LONGEST {
                    out.push('…');
                    break;
                }
                part(out, index, Precedence::Function);
            }
            out.push_str(close);
        };
        let infix = |out: &mut String, own: Precedence, operator: &str, left: Precedence, right: Precedence| {
            out.push_str(if level > own { "(" } else { "" });
            part(out, 0, left);
            out.push_str(operator);
            part(out, 1, right);
            out.push_str(if level > own { ")" } else { "" });
        };
        let head = match shape {
            TypeHead::Open(Class::NUMBER) => return out.push_str("{number}"),
            TypeHead::Open(Class::SEQUENCE) => return out.push_str("{string or list}"),
            _ => shown_head(shape).unwrap_or(Head::Error),
        };
        let (module, note) = qualified.iter().find(|it| it.head == head).map_or(("", ""), |it| (it.module, it.note));
        if !module.is_empty() {
            out.extend([module, "."]);
        }
        let name = self.name(head);
        out.push_str(name.unwrap_or_default());
        match head {
            Head::Unit => out.push_str("()"),
            Head::Error => out.push('_'),
            Head::RegionString => list(out, "String@", 1, ""),
            Head::Region(region) => out.push_str(shorten(&self.names[self.env.region_name(region)])),
            Head::Tuple => list(out, "(", count, ")"),
            Head::List => list(out, "[", 1, "]"),
            Head::Map => list(out, "<", 2, ">"),
            Head::Function => infix(out, Precedence::Function, " -> ", Precedence::Sum, Precedence::Function),
            Head::Named(SUM) => infix(out, Precedence::Sum, " + ", Precedence::Atom, Precedence::Atom),
            Head::Borrow { mutable } => {
                out.push_str(if mutable { "&mut " } else { "&" });
                part(out, 0, Precedence::Atom);
            }
            Head::Named(id) => {
                let data = &self.data[id.index()];
                if !data.type_params.is_empty() {
                    list(out, "<", data.type_params.len(), ">");
                }
                for hidden in data.type_params.len()..count {
                    out.push('@');
                    part(out, hidden, Precedence::Atom);
                }
            }
            Head::Param(index) if name.is_none() => out.push_str(&format!("T{index}")),
            Head::Bool | Head::I32 | Head::I64 | Head::F32 | Head::F64 | Head::String | Head::Param(_) => {}
            Head::Decimal | Head::Date | Head::Time => {}
        }
        out.push_str(note);
    }
}

/// A literal whose type is still open shows as the type that it would get.
pub fn shown_head(shape: TypeHead) -> Option<Head> {
    match shape {
        TypeHead::Known(head) => Some(head),
        TypeHead::Open(Class::INTEGER_LITERAL) => Some(Head::I32),
        TypeHead::Open(Class::FRACTION_LITERAL) => Some(Head::F64),
        TypeHead::Open(_) => None,
    }
}
