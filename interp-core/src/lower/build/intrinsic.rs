//! Calls of `@builtin` functions. Some are instructions; the others are in the table of built-ins.

use alloc::boxed::Box;

use super::{Builder, call::CallSite, operator::Number};
use crate::{
    builtins::{self, Subject},
    lower::{
        ir::{Atom, IntOp, Op, Test, UnaryOp, Width},
        mono::{Mono, MonoId, Substitution},
    },
    source::Span,
    typed::Function,
};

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
        let (name, first, span) = (function.name.as_str(), params[0], site.span);
        if let Some(op) = bit_operation(name) {
            return self.compute(op, args, false);
        }
        match (name, &self.cx.tables.monos[first].clone()) {
            ("List.len", _) => self.compute(Op::Length, args, false),
            ("List.set", _) => {
                let storage = self.item_storage(first);
                self.emit(Op::Set(storage), args.into(), true, span)
            }
            ("List.push", _) => {
                let storage = self.item_storage(first);
                self.emit(Op::Push(storage), args.into(), true, span)
            }
            ("String.len", _) => self.compute(Op::StringLength, args, false),
            ("String.byte_at", _) => self.emit(Op::StringByte, args.into(), false, span),
            ("F32.sqrt" | "F64.sqrt", _) => {
                let root = self.compute(Op::Unary(UnaryOp::FSqrt), args, false);
                self.round_to(self.number(first), root)
            }
            ("precedes", _) if matches!(self.number(first), Some(Number::Int(_))) => {
                self.compute(Op::Test(Test::Lt), args, false)
            }
            ("to_string", Mono::String) => args[0],
            ("to_string", Mono::I32 | Mono::I64) => self.builtin("int_to_string", args, first, true, span),
            ("List.vacate", &Mono::List(item)) | ("Map.vacate_at", &Mono::Map(_, item))
                if !self.cx.is_updatable(item) =>
            {
                args[0]
            }
            ("panic", _) => {
                self.builtin(name, args, first, false, span);
                self.diverge()
            }
            _ => {
                let subject = match builtins::find(name).map(|id| builtins::get(id).subject) {
                    Some(Subject::Argument(index)) => params[usize::from(index)],
                    _ => site.result,
                };
                let counted = self.cx.is_counted(site.result);
                self.builtin(name, args, subject, counted, span)
            }
        }
    }

    /// Calls a built-in. `subject` is the type that it works on, if it needs to know one.
    #[inline(never)]
    pub(super) fn builtin(&mut self, name: &str, args: &[Atom], subject: MonoId, counted: bool, span: Span) -> Atom {
        let Some(id) = builtins::find(name) else {
            self.cx.budget.refuse("a built-in without an implementation");
            return Atom::UNIT;
        };
        let subject = match builtins::get(id).subject {
            Subject::None => self.cx.tables.monos.intern(Mono::Unit),
            _ => subject,
        };
        let shape = self.cx.shape(subject);
        let id = builtins::specialise(id, &self.cx.image.shapes[shape]);
        self.emit(Op::Builtin(id, shape), args.into(), counted, span)
    }
}
