//! Expressions that compute a value without branching.
//!
//! Each adds statements to the current block, operands first and from left to right, and gives the atom that holds its
//! value. `(p.x, xs[0])` adds `a = Field(p)`, `b = Get(xs, 0)` and `t = New(a, b)`, and gives `t`.

use alloc::{vec, vec::Vec};

use ephapax_runtime::{
    bytecode::{Builtin, Repr, value},
    source::Span,
};
use smallvec::smallvec;

use super::{Builder, Dest};
use crate::{
    lower::{
        instances::FuncInstance,
        ir::{Atom, Atoms, Op},
        mono::{Mono, MonoId, VariantLayout},
    },
    typed::{ExprId, ExprKind, GlobalId, Literal, TypeId},
};

impl Builder<'_, '_> {
    /// This is on the path of the recursion on nesting, so each case keeps its locals in a function of its own.
    pub(super) fn value(&mut self, id: ExprId) -> Atom {
        if self.cx.budget.is_spent() {
            return Atom::UNIT;
        }
        let expr = &self.source.exprs[id];
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, expr.ty, expr.span),
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Global(global) => self.global(*global, id),
            ExprKind::SetGlobal(global, value) => self.set_global(*global, *value),
            ExprKind::Function(..) | ExprKind::Constructor(..) => self.call(id, &[], id, false),
            ExprKind::Call(callee, args) => self.call(*callee, args, id, false),
            ExprKind::Lambda { params, body } => self.lambda(params, *body, expr.span),
            ExprKind::Tuple(items) => self.tuple(items, id),
            ExprKind::List(items) => self.list(items, id),
            ExprKind::Record { variant, base, fields } => self.record(*variant, *base, fields, id),
            ExprKind::Field(owner, index) => self.projection(*owner, *index),
            ExprKind::Index { list, index } => self.index(*list, *index, id),
            ExprKind::Negate(operand) => self.negate(*operand, expr.span),
            ExprKind::Not(operand) => self.not(*operand),
            ExprKind::Cast(operand) => self.cast(*operand, id),
            ExprKind::Borrow { place: inner, .. } | ExprKind::InRegion(_, inner) | ExprKind::Region(_, inner) => {
                self.value(*inner)
            }
            ExprKind::Drop(operand) => {
                self.value(*operand);
                Atom::UNIT
            }
            ExprKind::Copy(operand) => self.copy(*operand, id),
            ExprKind::Chain { first, links } => self.chain(*first, links),
            ExprKind::Block { statements, result } => self.block_value(statements, *result),
            ExprKind::If { .. } | ExprKind::Match { .. } => self.joined(id),
            ExprKind::Try(operand) => self.unwrap_or_return(*operand),
            ExprKind::Return(operand) => {
                self.eval_to(*operand, Dest::Return);
                self.diverge()
            }
            ExprKind::Error => self.diverge(),
        }
    }

    pub(super) fn values(&mut self, exprs: &[ExprId]) -> Atoms {
        let mut values = Atoms::with_capacity(exprs.len());
        for &expr in exprs {
            let value = self.value(expr);
            values.push(value);
        }
        values
    }

    #[inline(never)]
    pub(super) fn literal(&mut self, literal: &Literal, ty: TypeId, span: Span) -> Atom {
        match literal {
            Literal::Unit => Atom::UNIT,
            Literal::Bool(truth) => Atom::Const(u64::from(*truth)),
            &Literal::Int(number) => {
                let ty = self.mono(ty);
                match self.cx.tables.monos[ty] {
                    Mono::F32 => Atom::float((number as f32).into()),
                    Mono::F64 => Atom::float(number as f64),
                    Mono::Decimal => self.decimal_literal(number.into(), span),
                    _ => Atom::int(number),
                }
            }
            Literal::Decimal(number) => self.decimal_literal(**number, span),
            Literal::Float(number) => Atom::float(*number),
            Literal::String(text) => value::inline_string(text.as_bytes()).map(Atom::Const).unwrap_or_else(|| {
                let op = self.cx.long_literal(text);
                self.emit(op, Atoms::new(), true, span)
            }),
        }
    }

    #[inline(never)]
    fn global(&mut self, global: GlobalId, id: ExprId) -> Atom {
        let slot = self.cx.global_slot(global);
        let op = Op::Global { slot, fill: self.cx.instance(FuncInstance::Fill(global)) };
        self.emit(op, Atoms::new(), self.cx.image.globals[slot as usize], self.source.exprs[id].span)
    }

    #[inline(never)]
    fn set_global(&mut self, global: GlobalId, value: ExprId) -> Atom {
        let value = self.value(value);
        let slot = self.cx.global_slot(global);
        self.compute(Op::SetGlobal(slot), &[value], false);
        Atom::UNIT
    }

    /// Makes a variant of `ty` from its fields, in declared order.
    #[inline(never)]
    pub(super) fn construct(&mut self, ty: MonoId, variant: u32, fields: &[Atom], span: Span) -> Atom {
        let layout = self.cx.layout(ty);
        // An expression that never ends can have any type.
        let Some(variant) = layout.variants.get(variant as usize) else { return Atom::UNIT };
        if variant.ctor.repr == Repr::Bare {
            return Atom::Const(value::tagged(variant.ctor.tag, 0));
        }
        let mut slots: Atoms = smallvec![Atom::UNIT; variant.fields.len()];
        fields.iter().zip(&variant.fields).for_each(|(&field, &(_, slot))| slots[usize::from(slot)] = field);
        self.emit(Op::New(variant.ctor), slots, variant.ctor.repr.is_cell(), span)
    }

    pub(super) fn field(&mut self, owner: Atom, variant: &VariantLayout, index: usize) -> Atom {
        let slot = variant.fields[index].1;
        self.compute(Op::Field(variant.ctor, slot), &[owner], variant.ctor.is_counted(slot))
    }

    #[inline(never)]
    fn tuple(&mut self, items: &[ExprId], id: ExprId) -> Atom {
        let items = self.values(items);
        let ty = self.mono_of(id);
        self.construct(ty, 0, &items, self.source.exprs[id].span)
    }

    #[inline(never)]
    fn copy(&mut self, operand: ExprId, id: ExprId) -> Atom {
        let value = self.value(operand);
        let ty = self.mono_of(id);
        self.construct(ty, 0, &[value, value], self.source.exprs[id].span)
    }

    #[inline(never)]
    fn record(&mut self, index: u32, base: Option<ExprId>, given: &[(u32, ExprId)], id: ExprId) -> Atom {
        let base = base.map(|base| self.value(base));
        let ty = self.mono_of(id);
        let layout = self.cx.layout(ty);
        let Some(variant) = layout.variants.get(index as usize) else { return Atom::UNIT };
        let mut fields = vec![None; variant.fields.len()];
        for &(index, expr) in given {
            fields[index as usize] = Some(self.value(expr));
        }
        let fields = fields.iter().enumerate();
        let fields: Vec<Atom> = fields
            .map(|(at, field)| field.unwrap_or_else(|| self.field(base.unwrap_or(Atom::UNIT), variant, at)))
            .collect();
        self.construct(ty, index, &fields, self.source.exprs[id].span)
    }

    #[inline(never)]
    fn projection(&mut self, owner: ExprId, index: u32) -> Atom {
        let value = self.value(owner);
        let ty = self.mono_of(owner);
        self.cx.layout(ty).variants.first().map_or(Atom::UNIT, |variant| self.field(value, variant, index as usize))
    }

    /// How a list of type `list` stores its items.
    pub(super) fn item_storage(&mut self, list: MonoId) -> value::Storage {
        match self.cx.tables.monos[list] {
            Mono::List(item) => self.cx.storage(item),
            _ => value::Storage::Whole,
        }
    }

    #[inline(never)]
    fn list(&mut self, items: &[ExprId], id: ExprId) -> Atom {
        let (ty, span) = (self.mono_of(id), self.source.exprs[id].span);
        let storage = self.item_storage(ty);
        let mut list = self.builtin(Builtin::ListWithCapacity, &[Atom::Const(items.len() as u64)], ty, true, span);
        let loc = self.loc(span);
        for &item in items {
            let item = self.value(item);
            list = self.emit_at(Op::Push(storage), smallvec![list, item], true, loc);
        }
        list
    }

    #[inline(never)]
    fn index(&mut self, list: ExprId, index: ExprId, id: ExprId) -> Atom {
        let args = self.values(&[list, index]);
        let ty = self.mono_of(list);
        self.item(ty, args, self.source.exprs[id].span)
    }

    pub(super) fn item(&mut self, list_type: MonoId, list_and_index: Atoms, span: Span) -> Atom {
        let storage = self.item_storage(list_type);
        self.emit(Op::Get(storage), list_and_index, storage == value::Storage::Counted, span)
    }
}
