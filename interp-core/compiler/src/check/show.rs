//! Types as text.

use alloc::{format, string::String};

use super::{
    environment::{Environment, SUM},
    solver::{Class, Shape, Solver, Ty},
    suggest::shorten,
};
use crate::{
    syntax::Names,
    typed::{Data, Head, TypeId, Types},
};

/// Past about this many bytes, the rest of a type is `…`.
const LONGEST: usize = 160;

/// Where the layers of a type are read from.
#[derive(Clone, Copy)]
pub enum Layers<'a> {
    Inferred(&'a Solver<'a>),
    Interned(&'a Types),
}

pub struct Printer<'a> {
    pub layers: Layers<'a>,
    pub data: &'a [Data],
    pub env: &'a Environment,
    pub names: &'a Names,
    pub type_params: &'a [String],
}

/// How tightly a type holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Function,
    Sum,
    Atom,
}

impl Printer<'_> {
    pub fn show(&self, ty: Ty) -> String {
        let mut out = String::new();
        self.write(&mut out, ty, Level::Function, LONGEST / 4);
        out
    }

    fn layer(&self, ty: Ty) -> (Shape, usize) {
        match self.layers {
            Layers::Inferred(solver) => (solver.view(ty), solver.part_count(ty)),
            Layers::Interned(types) => {
                let id = ty.interned().unwrap_or(TypeId::ERROR);
                (Shape::Known(types.facts(id).head), types.parts(id).len())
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
    fn write(&self, out: &mut String, ty: Ty, level: Level, room: usize) {
        if out.len() > LONGEST || room == 0 {
            return out.push('…');
        }
        let (shape, count) = self.layer(ty);
        let part = |out: &mut String, index, level| self.write(out, self.part(ty, index), level, room - 1);
        let list = |out: &mut String, open: &str, count: usize, close: &str| {
            out.push_str(open);
            for index in 0..count {
                out.push_str(if index == 0 { "" } else { ", " });
                if out.len() > LONGEST {
                    out.push('…');
                    break;
                }
                part(out, index, Level::Function);
            }
            out.push_str(close);
        };
        let infix = |out: &mut String, own: Level, operator: &str, left: Level, right: Level| {
            out.push_str(if level > own { "(" } else { "" });
            part(out, 0, left);
            out.push_str(operator);
            part(out, 1, right);
            out.push_str(if level > own { ")" } else { "" });
        };
        let head = match shape {
            Shape::Known(head) => head,
            Shape::Open(Class::INTEGER) => Head::I32,
            Shape::Open(Class::FLOAT) => Head::F64,
            Shape::Open(Class::NUMBER) => return out.push_str("{number}"),
            Shape::Open(Class::SEQUENCE) => return out.push_str("{string or list}"),
            Shape::Open(_) => Head::Error,
        };
        match head {
            Head::Unit => out.push_str("()"),
            Head::Bool => out.push_str("Bool"),
            Head::I32 => out.push_str("I32"),
            Head::I64 => out.push_str("I64"),
            Head::F32 => out.push_str("F32"),
            Head::F64 => out.push_str("F64"),
            Head::String => out.push_str("String"),
            Head::Error => out.push('_'),
            Head::RegionString => list(out, "String@", 1, ""),
            Head::Region(region) => out.push_str(shorten(&self.names[self.env.region_name(region)])),
            Head::Tuple => list(out, "(", count, ")"),
            Head::List => list(out, "[", 1, "]"),
            Head::Map => list(out, "Map<", 2, ">"),
            Head::Function => infix(out, Level::Function, " -> ", Level::Sum, Level::Function),
            Head::Named(SUM) => infix(out, Level::Sum, " + ", Level::Atom, Level::Atom),
            Head::Borrow { mutable } => {
                out.push_str(if mutable { "&mut " } else { "&" });
                part(out, 0, Level::Atom);
            }
            Head::Named(id) => {
                let data = &self.data[id.index()];
                out.push_str(shorten(&data.name));
                if !data.type_params.is_empty() {
                    list(out, "<", data.type_params.len(), ">");
                }
                for hidden in data.type_params.len()..count {
                    out.push('@');
                    part(out, hidden, Level::Atom);
                }
            }
            Head::Param(index) => match self.type_params.get(index as usize) {
                Some(name) => out.push_str(shorten(name)),
                None => out.push_str(&format!("T{index}")),
            },
        }
    }
}
