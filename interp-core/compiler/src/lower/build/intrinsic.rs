//! Calls of `@builtin` functions. Some are instructions; the others are in the runtime's table of built-ins.
//!
//! `List.len(xs)` is the operation `Length`, and `String.trim(s)` calls the table. Types can make a call cheaper:
//! `to_string(s)` of a `String` is just `s`.

use alloc::boxed::Box;

use ephapax_runtime::{
    bytecode::{
        Builtin, Repr, Subject,
        map::{self, Column},
        value::Storage,
    },
    source::Span,
};

use super::{Builder, call::CallSite, operator::Number};
use crate::{
    lower::{
        ir::{Atom, Ctor, IntOp, Op, Overflow, Test, UnaryOp, Width},
        mono::{Mono, MonoId, Substitution},
    },
    typed::Function,
};

/// What stands behind an `@builtin` declaration.
#[derive(Clone, Copy)]
enum Implementation {
    /// One operation that cannot fail.
    Pure(Op),
    ListSet,
    ListPush,
    MapValueAt,
    ListItem,
    ListOwn,
    ListTake,
    StringByte,
    SquareRoot,
    ZoneData,
    Runtime(Builtin),
}

impl Implementation {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "List.len" => Self::Pure(Op::Length),
            "List.set" => Self::ListSet,
            "List.push" => Self::ListPush,
            "Map.value_at" => Self::MapValueAt,
            "List.item" => Self::ListItem,
            "List.own" => Self::ListOwn,
            "List.take_item" => Self::ListTake,
            "String.len" => Self::Pure(Op::StringLength),
            "String.byte_at" => Self::StringByte,
            "Date.bits" => Self::Pure(Op::Copy),
            "Time.zone_data" => Self::ZoneData,
            "F32.sqrt" | "F64.sqrt" => Self::SquareRoot,
            _ => return Builtin::named(name).map(Self::Runtime).or_else(|| bit_operation(name).map(Self::Pure)),
        })
    }
}

fn bit_operation(name: &str) -> Option<Op> {
    let (width, operation) = match name.split_once('.')? {
        ("I32", operation) => (Width::W32, operation),
        ("I64", operation) => (Width::W64, operation),
        _ => return None,
    };
    let operation = match operation {
        "and" => IntOp::And,
        "or" => IntOp::Or,
        "xor" => IntOp::Xor,
        "shl" => IntOp::Shl,
        "shr" => IntOp::Shr,
        "ushr" => IntOp::Ushr,
        _ => return None,
    };
    Some(Op::Int(operation, width))
}

impl Builder<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        function: &Function,
        types: Box<[MonoId]>,
        args: &[Atom],
        site: CallSite,
    ) -> Atom {
        let params = self.cx.resolve_all(&function.params, &mut Substitution::new(types));
        let (first, span) = (params[0], site.span);
        match Implementation::named(&function.name) {
            Some(Implementation::Pure(op)) => self.compute(op, args, false),
            Some(Implementation::ListSet) => {
                let storage = self.item_storage(first);
                self.emit(Op::Set(storage), args.into(), true, span)
            }
            Some(Implementation::ListPush) => {
                let storage = self.item_storage(first);
                self.emit(Op::Push(storage), args.into(), true, span)
            }
            Some(Implementation::MapValueAt) => {
                let map = Ctor { tag: 0, repr: Repr::Cell(map::LAYOUT), only: false };
                let values = self.compute(Op::Field(map, Column::Values as u16), &args[..1], true);
                let storage = self.cx.storage(site.result);
                self.emit(Op::Item(storage), [values, args[1]].into(), storage == Storage::Counted, span)
            }
            Some(Implementation::ListItem) => {
                let storage = self.item_storage(first);
                self.emit(Op::Item(storage), args.into(), storage == Storage::Counted, span)
            }
            Some(Implementation::ListOwn) if self.item_storage(first) != Storage::Counted => args[0],
            Some(Implementation::ListOwn) => self.compute(Op::Own, args, true),
            Some(Implementation::ListTake) if self.item_storage(first) != Storage::Counted => {
                self.item(first, args.into(), span)
            }
            Some(Implementation::ListTake) => self.emit(Op::Take, [args[0], args[1], args[1]][..].into(), true, span),
            Some(Implementation::StringByte) => self.emit(Op::StringByte, args.into(), false, span),
            Some(Implementation::SquareRoot) => {
                let root = self.compute(Op::Unary(UnaryOp::FSqrt), args, false);
                self.round_to(self.number(first), root)
            }
            Some(Implementation::ZoneData) => {
                let op = self.cx.long_literal(self.cx.program.zones.as_deref().unwrap_or_default());
                self.emit(op, Default::default(), true, span)
            }
            Some(Implementation::Runtime(builtin)) => self.declared_builtin(builtin, &params, args, site),
            None => {
                self.cx.budget.refuse("a built-in without an implementation");
                Atom::UNIT
            }
        }
    }

    /// Calls a built-in, unless the types of its parameters allow something cheaper.
    fn declared_builtin(&mut self, builtin: Builtin, params: &[MonoId], args: &[Atom], site: CallSite) -> Atom {
        let (first, span) = (params[0], site.span);
        match (builtin, &self.cx.tables.monos[first].clone()) {
            (Builtin::Precedes, _) if matches!(self.number(first), Some(Number::Int(_))) => {
                self.compute(Op::Test(Test::Lt), args, false)
            }
            (Builtin::Precedes, Mono::F32 | Mono::F64) => {
                // NaN comes last: the first is no NaN, and the second is not at most the first.
                let is_number = self.compute(Op::Test(Test::FEq), &[args[0], args[0]], false);
                let follows = self.compute(Op::Test(Test::FLe), &[args[1], args[0]], false);
                self.compute(Op::Test(Test::Lt), &[follows, is_number], false)
            }
            (Builtin::Precedes, Mono::String) => {
                let order = self.builtin(Builtin::Compare, args, first, false, span);
                self.compute(Op::Test(Test::Lt), &[order, Atom::int(0)], false)
            }
            (Builtin::Abs, _) if let Some(Number::Int(width)) = self.number(first) => {
                let operands = [args[0], Atom::int(-1)];
                let negated = self.emit(Op::Int(IntOp::Mul(Overflow::Traps), width), operands[..].into(), false, span);
                self.compute(Op::Int(IntOp::Max, width), &[args[0], negated], false)
            }
            (Builtin::ToString, Mono::String) => args[0],
            (Builtin::ToString, Mono::I32 | Mono::I64) => self.builtin(Builtin::IntToString, args, first, true, span),
            (Builtin::MapVacateAt, &Mono::Map(_, item)) if !self.cx.is_updatable(item) => args[0],
            (Builtin::Panic, _) => {
                self.builtin(builtin, args, first, false, span);
                self.diverge()
            }
            _ => {
                let subject = match builtin.signature().subject {
                    Subject::Argument(index) => params[usize::from(index)],
                    _ => site.result,
                };
                let counted = self.cx.is_counted(site.result);
                self.builtin(builtin, args, subject, counted, span)
            }
        }
    }

    /// Calls a built-in. `subject` is the type that it works on, if it needs to know one.
    #[inline(never)]
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        args: &[Atom],
        subject: MonoId,
        counted: bool,
        span: Span,
    ) -> Atom {
        let subject = match builtin.signature().subject {
            Subject::None => self.cx.tables.monos.intern(Mono::Unit),
            _ => subject,
        };
        let shape = self.cx.shape(subject);
        self.emit(Op::Builtin(builtin.specialised(&self.cx.image.shapes[shape]), shape), args.into(), counted, span)
    }
}
