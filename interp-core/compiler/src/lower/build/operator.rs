//! Operators and casts, chosen by the types of their operands.
//!
//! `a < b` is one test on numbers, and a call of the built-in comparison on strings or lists. `F32`s are computed as
//! `F64`s and then rounded. Integer `+`, `-`, `*` and negation trap on overflow unless they are written in a
//! `@wrapping` function. That is decided here and kept in the operation, so inlining cannot change it.

use ephapax_runtime::{bytecode::Builtin, source::Span};

use super::{Builder, Dest, decimal};
use crate::{
    lower::{
        ir::{Atom, FloatOp, IntOp, Op, Test, UnaryOp, Width},
        mono::{Mono, MonoId},
    },
    typed::{ChainStep, ExprId, Operator},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Number {
    Int(Width),
    F32,
    F64,
}

fn is_logical(link: &ChainStep) -> bool {
    matches!(link.operator, Operator::And | Operator::Or)
}

impl Builder<'_, '_> {
    /// `()`, `Bool` and `Date` count as integers, since they compare as such.
    pub(super) fn number(&self, ty: MonoId) -> Option<Number> {
        match self.cx.tables.monos[ty] {
            Mono::Unit | Mono::Bool | Mono::I32 | Mono::Date => Some(Number::Int(Width::W32)),
            Mono::I64 => Some(Number::Int(Width::W64)),
            Mono::F32 => Some(Number::F32),
            Mono::F64 => Some(Number::F64),
            _ => None,
        }
    }

    #[inline(never)]
    pub(super) fn chain(&mut self, first: ExprId, links: &[ChainStep]) -> Atom {
        let logical = links.iter().rposition(is_logical).map_or(0, |last| last + 1);
        let mut value = if logical == 0 {
            self.value(first)
        } else {
            let (join, value) = self.new_join(false);
            self.chain_to(first, &links[..logical], Dest::Jump(join));
            self.start(join);
            value
        };
        for link in &links[logical..] {
            let operand = self.value(link.operand);
            value = self.binary(value, operand, link);
        }
        value
    }

    #[inline(never)]
    pub(super) fn chain_to(&mut self, first: ExprId, links: &[ChainStep], dest: Dest) {
        // Operators get looser along a chain, so `&&` and `||` are its last.
        let (strict, logical) = links.split_at(links.iter().rposition(|link| !is_logical(link)).map_or(0, |at| at + 1));
        if logical.is_empty() {
            let value = self.chain(first, strict);
            return self.deliver(value, dest);
        }
        // Where to go when all so far is true, and when it is false.
        let mut outcomes = [self.new_block(), self.new_block()];
        if strict.is_empty() {
            self.eval_to(first, Dest::Branch(outcomes));
        } else {
            self.chain_to(first, strict, Dest::Branch(outcomes));
        }
        for (index, link) in logical.iter().enumerate() {
            let undecided = usize::from(link.operator == Operator::Or);
            self.start(outcomes[undecided]);
            if index + 1 < logical.len() {
                outcomes[undecided] = self.new_block();
                self.eval_to(link.operand, Dest::Branch(outcomes));
            } else {
                self.eval_to(link.operand, dest);
                self.start(outcomes[1 - undecided]);
                self.deliver(Atom::Const(undecided as u64), dest);
            }
        }
    }

    #[inline(never)]
    fn binary(&mut self, left: Atom, right: Atom, link: &ChainStep) -> Atom {
        let (ty, span, overflow) = (self.mono_of(link.operand), link.span, self.overflow);
        if self.is_decimal(ty)
            && let Some(builtin) = decimal::arithmetic(link.operator)
        {
            return self.builtin(builtin, &[left, right], ty, true, span);
        }
        let mut arithmetic = |int, float| self.arithmetic(int, float, [left, right], ty, span);
        match link.operator {
            Operator::Add => arithmetic(IntOp::Add(overflow), Some(FloatOp::Add)),
            Operator::Subtract => arithmetic(IntOp::Sub(overflow), Some(FloatOp::Sub)),
            Operator::Multiply => arithmetic(IntOp::Mul(overflow), Some(FloatOp::Mul)),
            Operator::Divide => arithmetic(IntOp::Div, Some(FloatOp::Div)),
            Operator::Remainder => arithmetic(IntOp::Rem, None),
            Operator::And => arithmetic(IntOp::And, None),
            Operator::Or => arithmetic(IntOp::Or, None),
            Operator::Concat => {
                let concat =
                    if self.cx.tables.monos[ty] == Mono::String { Builtin::StringConcat } else { Builtin::ListConcat };
                self.builtin(concat, &[left, right], ty, true, span)
            }
            Operator::Equal => self.equal([left, right], ty, span),
            Operator::NotEqual => {
                let equal = self.equal([left, right], ty, span);
                self.invert(equal)
            }
            Operator::Less => self.less([left, right], false, ty, span),
            Operator::LessOrEqual => self.less([left, right], true, ty, span),
            Operator::Greater => self.less([right, left], false, ty, span),
            Operator::GreaterOrEqual => self.less([right, left], true, ty, span),
        }
    }

    fn arithmetic(&mut self, int: IntOp, float: Option<FloatOp>, args: [Atom; 2], ty: MonoId, span: Span) -> Atom {
        match (self.number(ty), float) {
            (Some(Number::Int(width)), _) => {
                let op = Op::Int(int, width);
                if op.is_total_arithmetic(args[1].constant()) {
                    self.compute(op, &args, false)
                } else {
                    self.emit(op, args.into(), false, span)
                }
            }
            (number, Some(float)) => {
                let exact = self.compute(Op::Float(float), &args, false);
                self.round_to(number, exact)
            }
            // A remainder is exact, so it needs no rounding.
            (_, None) => self.builtin(Builtin::F64Rem, &args, ty, false, span),
        }
    }

    pub(super) fn round_to(&mut self, number: Option<Number>, value: Atom) -> Atom {
        if number == Some(Number::F32) { self.compute(Op::Unary(UnaryOp::RoundToF32), &[value], false) } else { value }
    }

    fn invert(&mut self, truth: Atom) -> Atom {
        self.compute(Op::NOT, &[truth, Atom::TRUE], false)
    }

    pub(super) fn equal(&mut self, args: [Atom; 2], ty: MonoId, span: Span) -> Atom {
        // Except for decimals, equal immediates have equal bits, and no immediate equals a cell.
        let by_bits = !self.cx.is_counted(ty) || args.iter().any(|arg| arg.constant().is_some());
        match self.number(ty) {
            Some(Number::F32 | Number::F64) => self.compute(Op::Test(Test::FEq), &args, false),
            _ if by_bits && !self.is_decimal(ty) => self.compute(Op::Test(Test::Eq), &args, false),
            _ => self.builtin(Builtin::Equal, &args, ty, false, span),
        }
    }

    fn less(&mut self, [left, right]: [Atom; 2], or_equal: bool, ty: MonoId, span: Span) -> Atom {
        match self.number(ty) {
            Some(Number::Int(_)) if or_equal => {
                let greater = self.compute(Op::Test(Test::Lt), &[right, left], false);
                self.invert(greater)
            }
            Some(Number::Int(_)) => self.compute(Op::Test(Test::Lt), &[left, right], false),
            Some(_) => self.compute(Op::Test(if or_equal { Test::FLe } else { Test::FLt }), &[left, right], false),
            None => {
                // -1, 0 or 1, or 2 if they are unordered.
                let order = self.builtin(Builtin::Compare, &[left, right], ty, false, span);
                self.compute(Op::Test(Test::Lt), &[order, Atom::Const(u64::from(or_equal))], false)
            }
        }
    }

    #[inline(never)]
    pub(super) fn not(&mut self, operand: ExprId) -> Atom {
        let truth = self.value(operand);
        self.invert(truth)
    }

    #[inline(never)]
    pub(super) fn negate(&mut self, operand: ExprId, span: Span) -> Atom {
        let value = self.value(operand);
        let ty = self.mono_of(operand);
        match self.number(ty) {
            Some(Number::Int(_)) => self.arithmetic(IntOp::Mul(self.overflow), None, [value, Atom::int(-1)], ty, span),
            _ if self.is_decimal(ty) => self.builtin(Builtin::DecimalNegate, &[value], ty, true, span),
            _ => self.compute(Op::Unary(UnaryOp::FNeg), &[value], false),
        }
    }

    #[inline(never)]
    pub(super) fn cast(&mut self, operand: ExprId, id: ExprId) -> Atom {
        let value = self.value(operand);
        let (from, to) = (self.mono_of(operand), self.mono_of(id));
        if self.is_decimal(from) || self.is_decimal(to) {
            return self.decimal_cast(value, from, to, self.source.exprs[id].span);
        }
        let op = match (self.number(from), self.number(to)) {
            (Some(Number::Int(Width::W64)), Some(Number::Int(Width::W32))) => UnaryOp::WrapTo32,
            (Some(Number::Int(Width::W32)), Some(Number::Int(Width::W64))) => UnaryOp::Widen,
            (Some(Number::Int(_)), Some(Number::F32)) => UnaryOp::IntToF32,
            (Some(Number::Int(_)), Some(Number::F64)) => UnaryOp::IntToF64,
            (Some(Number::F32 | Number::F64), Some(Number::Int(Width::W32))) => UnaryOp::FloatToI32,
            (Some(Number::F32 | Number::F64), Some(Number::Int(Width::W64))) => UnaryOp::FloatToI64,
            (Some(Number::F64), Some(Number::F32)) => UnaryOp::RoundToF32,
            _ => return value,
        };
        self.compute(Op::Unary(op), &[value], false)
    }
}
