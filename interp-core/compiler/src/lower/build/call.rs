//! Calls: of known functions with too few, enough or too many arguments, and of closures.
//!
//! Given `fn add(a: I32, b: I32): I32`, `add(x, y)` is a direct `Call`, and `add(x)` makes a `Closure` that holds `x`.
//! Arguments beyond a function's own are applied to its result. A function's tail call of itself is a jump to its head.

use alloc::boxed::Box;

use ephapax_runtime::{bytecode::value, source::Span};
use smallvec::smallvec;

use super::{Builder, operator::Number};
use crate::{
    lower::{
        instances::FuncInstance,
        ir::{Atom, Atoms, Convention, Exit, IntOp, Op},
        mono::{Mono, MonoId},
    },
    typed::{Definition, ExprId, ExprKind, FunctionId, Type},
};

/// What a call's result is, and where the call stands.
#[derive(Clone, Copy)]
pub(super) struct CallSite {
    pub result: MonoId,
    /// If so, the call may end the block, and its value is then never used.
    pub tail: bool,
    pub span: Span,
}

impl Builder<'_, '_> {
    /// With no arguments, this gives a function or a constructor as a value.
    #[inline(never)]
    pub(super) fn call(&mut self, callee: ExprId, args: &[ExprId], id: ExprId, tail: bool) -> Atom {
        if let Some((of, pattern, span)) = self.cx.program.regex_literal(self.source, &self.source.exprs[id]) {
            let (slot, fill) = (self.cx.regex_slot(pattern), FuncInstance::FillRegex(of, pattern.into()));
            let op = Op::Global { slot, fill: self.cx.instance(fill) };
            return self.emit(op, Atoms::new(), true, span);
        }
        let closure = match self.source.exprs[callee].kind {
            ExprKind::Function(..) | ExprKind::Constructor(..) => Atom::UNIT,
            _ => self.value(callee),
        };
        let args = self.values(args);
        self.call_with(callee, closure, &args, id, tail)
    }

    #[inline(never)]
    fn call_with(&mut self, callee: ExprId, closure: Atom, args: &[Atom], id: ExprId, tail: bool) -> Atom {
        let site = CallSite { result: self.mono_of(id), tail, span: self.source.exprs[id].span };
        let callee = &self.source.exprs[callee];
        match &callee.kind {
            ExprKind::Function(function, types) => {
                let types = self.cx.resolve_all(types, &mut self.types);
                self.call_function(*function, types, args, site)
            }
            ExprKind::Constructor(data, variant) => {
                let arity = self.cx.program.data[*data].variants[*variant as usize].fields.len();
                if args.len() == arity {
                    return self.construct(site.result, *variant, args, site.span);
                }
                let mut ty = callee.ty;
                while let Type::Function(_, inner) | Type::Borrow { target: inner, .. } = self.cx.program.types[ty] {
                    ty = inner;
                }
                let constructor = FuncInstance::Constructor(self.mono(ty), *variant);
                self.partial(constructor, args, site.span)
            }
            _ => self.apply(closure, args, site),
        }
    }

    fn partial(&mut self, instance: FuncInstance, args: &[Atom], span: Span) -> Atom {
        let func = self.cx.instance(instance);
        self.emit(Op::Closure(func), args.into(), true, span)
    }

    fn call_function(&mut self, id: FunctionId, types: Box<[MonoId]>, args: &[Atom], site: CallSite) -> Atom {
        let function = &self.cx.program.functions[id];
        let Some((now, later)) = args.split_at_checked(function.params.len()) else {
            let is_plain =
                matches!(function.definition, Definition::Body(_)) && !self.cx.passed_params(function).is_empty();
            let instance =
                if is_plain { FuncInstance::Function(id, types) } else { FuncInstance::Forwarder(id, types) };
            return self.partial(instance, args, site.span);
        };
        if later.is_empty() {
            return self.call_exactly(id, types, now, site);
        }
        let result = self.cx.tables.monos.intern(Mono::Function);
        let closure = self.call_exactly(id, types, now, CallSite { result, tail: false, ..site });
        self.apply(closure, later, site)
    }

    pub(super) fn call_exactly(&mut self, id: FunctionId, types: Box<[MonoId]>, args: &[Atom], site: CallSite) -> Atom {
        let function = &self.cx.program.functions[id];
        let args = &args[..self.cx.passed_params(function).len()];
        match &function.definition {
            // On integers these need no branch.
            Definition::Body(_)
                if let (true, name @ ("min" | "max")) = (function.standard, &*function.name)
                    && let Some(Number::Int(width)) = self.number(types[0]) =>
            {
                self.compute(Op::Int(if name == "min" { IntOp::Min } else { IntOp::Max }, width), args, false)
            }
            Definition::Body(_) => {
                let func = self.cx.instance(FuncInstance::Function(id, types));
                match self.own_loop {
                    Some((own, head)) if own == func && site.tail && self.enclosing.is_empty() => {
                        self.exit_at(Exit::Jump(head, args.into()), site.span);
                        self.diverge()
                    }
                    _ => self.transfer(Op::Call(func, Convention::Borrowing), args.into(), site),
                }
            }
            Definition::Builtin => self.intrinsic(function, types, args, site),
            Definition::Extern { namespace, name, declared_by } => {
                let op = Op::Extern(self.cx.extern_index(id, namespace, name, *declared_by));
                let counted = self.cx.is_counted(site.result);
                self.emit(op, args.into(), counted, site.span)
            }
            Definition::Pending => {
                self.cx.budget.refuse("a call of an unchecked function");
                Atom::UNIT
            }
        }
    }

    /// Makes a call that runs in a frame.
    pub(super) fn transfer(&mut self, op: Op, args: Atoms, site: CallSite) -> Atom {
        if site.tail {
            self.exit_at(Exit::TailCall(op, args), site.span);
            return self.diverge();
        }
        let counted = self.cx.is_counted(site.result);
        let result = self.emit(op, args, counted, site.span);
        self.mark(site.span, false);
        result
    }

    /// Calls a closure with all the arguments at once if that is its arity, and else with one at a time.
    fn apply(&mut self, closure: Atom, args: &[Atom], site: CallSite) -> Atom {
        let Some((&last, leading)) = args.split_last() else { return closure };
        if leading.is_empty() {
            return self.transfer(Op::Apply, smallvec![last, closure], site);
        }
        let [exact, stepwise] = [self.new_block(), self.new_block()];
        let counted = self.cx.is_counted(site.result);
        let (join, result) = self.new_join(counted);
        let tags = [value::cell_tag(args.len() as u32)].into();
        self.exit(Exit::Switch { value: closure, tags, targets: [exact, stepwise].into(), variants: 0 });

        self.start(stepwise);
        let partial = CallSite { result: self.cx.tables.monos.intern(Mono::Function), tail: false, ..site };
        let rest = leading.iter().fold(closure, |rest, &arg| self.transfer(Op::Apply, smallvec![arg, rest], partial));
        let value = self.transfer(Op::Apply, smallvec![last, rest], site);
        self.exit(Exit::Jump(join, smallvec![value]));

        self.start(exact);
        let value = self.transfer(Op::Apply, args.iter().copied().chain([closure]).collect(), site);
        self.exit(Exit::Jump(join, smallvec![value]));
        self.start(join);
        result
    }
}
