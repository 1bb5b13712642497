//! Literals, operators and casts of `Decimal`, each of which is a built-in unless its value is known.

use ephapax_runtime::{bytecode::Builtin, decimal::Decimal, source::Span};

use super::Builder;
use crate::{
    lower::{
        ir::Atom,
        mono::{Mono, MonoId},
    },
    typed::Operator,
};

/// The built-in for an arithmetic operator.
pub(super) fn arithmetic(operator: Operator) -> Option<Builtin> {
    Some(match operator {
        Operator::Add => Builtin::DecimalAdd,
        Operator::Subtract => Builtin::DecimalSubtract,
        Operator::Multiply => Builtin::DecimalMultiply,
        Operator::Divide => Builtin::DecimalDivide,
        Operator::Remainder => Builtin::DecimalRemainder,
        _ => return None,
    })
}

impl Builder<'_, '_> {
    pub(super) fn is_decimal(&self, ty: MonoId) -> bool {
        self.cx.tables.monos[ty] == Mono::Decimal
    }

    pub(super) fn decimal_literal(&mut self, value: Decimal, span: Span) -> Atom {
        value.immediate().map(Atom::Const).unwrap_or_else(|| {
            let ty = self.cx.tables.monos.intern(Mono::Decimal);
            self.builtin(Builtin::DecimalLiteral, &value.to_slots().map(Atom::Const), ty, true, span)
        })
    }

    /// A cast in which at least one type is `Decimal`.
    pub(super) fn decimal_cast(&mut self, value: Atom, from: MonoId, to: MonoId, span: Span) -> Atom {
        let (builtin, subject) = match (&self.cx.tables.monos[from], &self.cx.tables.monos[to]) {
            (Mono::Decimal, Mono::Decimal) => return value,
            (Mono::Decimal, Mono::F32 | Mono::F64) => (Builtin::DecimalToFloat, to),
            (Mono::Decimal, _) => (Builtin::DecimalToInteger, to),
            (Mono::F32 | Mono::F64, _) => (Builtin::DecimalFromFloat, from),
            _ => (Builtin::DecimalFromInteger, from),
        };
        self.builtin(builtin, &[value], subject, self.is_decimal(to), span)
    }
}
