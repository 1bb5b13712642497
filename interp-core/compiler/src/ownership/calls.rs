//! Calls and operators: what they hold while their operands are evaluated, and what a partial application keeps.
//!
//! In `pay(coin, parse(s)?)`, `coin` is *pending* while the second argument is evaluated: no name holds it, so the early
//! exit would lose it. And `pay(coin)` alone is a function that holds the coin, and could be called twice.

use alloc::{format, vec::Vec};

use super::{borrows::Loans, walk::Walk};
use crate::{
    requirements::{Violation, unborrowed},
    typed::{Binder, ChainStep, Contents, ExprId, ExprKind, FunctionId, Operator, Program, Type, TypeId},
};

/// How much of a signature [`Walk::is_saturated`] looks at before it gives up.
const MAX_SIGNATURE_PARTS: usize = 256;

/// Whether `ty` surely holds no function whose type mentions a type parameter. It gives up when `steps` run out.
fn is_free_of_functions(program: &Program, ty: TypeId, steps: &mut usize) -> bool {
    let Some(left) = steps.checked_sub(1) else { return false };
    *steps = left;
    let mut all_free = |parts: &[TypeId]| parts.iter().all(|&part| is_free_of_functions(program, part, steps));
    match &program.types[ty] {
        Type::Function(..) => false,
        Type::List(part) | Type::Borrow { target: part, .. } => all_free(&[*part]),
        Type::Map(key, value) => all_free(&[*key, *value]),
        Type::Tuple(parts) => all_free(parts),
        Type::Named(data, arguments) => {
            // A field may be the type itself, as in a linked list.
            let is_itself = |field: TypeId| {
                matches!(&program.types[field], Type::Named(other, inner)
                if other == data && inner.iter().all(|&part| matches!(program.types[part], Type::Param(_))))
            };
            let mut fields = program.data[*data].variants.iter().flat_map(|variant| &variant.fields);
            arguments.is_empty() || all_free(arguments) && fields.all(|&field| is_itself(field) || all_free(&[field]))
        }
        _ => true,
    }
}

impl Walk<'_, '_, '_> {
    /// Evaluates an operand that waits for the others. The caller restores `frame.pending` after the last.
    pub fn operand(&mut self, expr: ExprId) -> Loans {
        let loans = self.value(expr);
        let owned = self.owned(expr);
        let (pending, place) = &mut self.function.pending;
        if owned.intersects(Contents::LINEAR) {
            *place = self.body.exprs[expr].span;
        }
        *pending |= owned;
        loans
    }

    /// A function or a constructor by its name. `given` are its arguments, if it is called with them all.
    #[inline(never)]
    pub fn mention(&mut self, id: ExprId, given: Option<&[ExprId]>) {
        let is_called = given.is_some();
        let expr = &self.body.exprs[id];
        let ExprKind::Function(callee, arguments) = &expr.kind else {
            let mut ty = self.ty(id);
            while let Type::Function(field, rest) = *ty {
                if !is_called {
                    self.check_allowed(self.table.ownership(field).lent, Violation::BorrowStored, expr.span);
                }
                ty = &self.program.types[rest];
            }
            return;
        };
        for &argument in arguments {
            self.check_allowed(self.table.ownership(argument).lent, Violation::BorrowAsTypeArgument, expr.span);
            if self.program.functions[*callee].contract.borrows && !is_called {
                self.check_allowed(self.table.ownership(argument).owned, Violation::Dropped, expr.span);
            }
        }
        let (mut has_function, mut has_param) = (false, false);
        for &argument in arguments {
            let argument = unborrowed(&self.program.types, argument);
            has_function |= matches!(argument, Type::Function(..));
            has_param |= matches!(argument, Type::Param(_));
        }
        let may_be_partial = match has_function {
            true => !given.is_some_and(|given| self.is_saturated(*callee, given)),
            false => has_param,
        };
        if may_be_partial {
            self.may_apply_partially.push(id);
        }
    }

    /// Whether each function that `callee` can get from its caller is known to take just the arguments that the
    /// signature shows. Then none of the calls in it is partial, whatever its type parameters stand for.
    fn is_saturated(&self, callee: FunctionId, given: &[ExprId]) -> bool {
        let callee = &self.program.functions[callee];
        let mut steps = MAX_SIGNATURE_PARTS;
        let mut is_plain = |ty| is_free_of_functions(self.program, ty, &mut steps);
        is_plain(callee.result)
            && callee.params.iter().zip(given).all(|(&param, &argument)| {
                let (mut result, mut count) = (param, 0);
                while let Type::Function(taken, rest) = self.program.types[result]
                    && is_plain(taken)
                {
                    (result, count) = (rest, count + 1);
                }
                is_plain(result) && (count == 0 || count == self.arity(argument))
            })
    }

    /// How many arguments the function that `expr` gives takes before it runs, or 0 if that is not known.
    pub fn arity(&self, expr: ExprId) -> usize {
        match &self.body.exprs[expr].kind {
            ExprKind::Function(id, _) => self.program.functions[*id].params.len(),
            ExprKind::Constructor(data, index) => self.program.data[*data].variants[*index as usize].fields.len(),
            ExprKind::Lambda { params, .. } => params.len(),
            ExprKind::Local(local) => self.bindings[local.index()].arity,
            _ => 0,
        }
    }

    #[inline(never)]
    pub fn call(&mut self, id: ExprId, callee: ExprId, arguments: &[ExprId]) {
        let is_partial = arguments.len() < self.arity(callee);
        match self.body.exprs[callee].kind {
            ExprKind::Function(..) | ExprKind::Constructor(..) => {
                self.mention(callee, Some(arguments).filter(|_| !is_partial))
            }
            _ => _ = self.value(callee),
        }
        let pending = self.function.pending;
        let mut borrowed = Vec::new();
        for &argument in arguments {
            let loans = match self.operand(argument) {
                loans if loans.is_empty() => self.written_loan(argument),
                loans => loans,
            };
            if !loans.is_empty() {
                borrowed.push((argument, loans));
            }
        }
        self.function.pending = pending;
        self.apply(id, callee, arguments, &borrowed);
    }

    /// The call itself, once the arguments are there.
    #[inline(never)]
    fn apply(&mut self, id: ExprId, callee: ExprId, arguments: &[ExprId], borrowed: &[(ExprId, Loans)]) {
        self.clock += 1;
        for &(argument, loans) in borrowed {
            self.check_passed(loans, self.span(argument));
        }
        let arity = self.arity(callee);
        if arguments.len() < arity {
            return arguments.iter().for_each(|&argument| self.partial_argument(argument));
        }
        let (taken, extra) = arguments.split_at(arity);
        match self.body.exprs[callee].kind {
            ExprKind::Constructor(..) => {
                taken.iter().for_each(|&field| {
                    _ = self.check_allowed(self.lent(field), Violation::BorrowStored, self.span(field))
                });
            }
            ExprKind::Function(function, _) => {
                let function = &self.program.functions[function];
                if function.contract.borrows {
                    taken.iter().for_each(|&shown| {
                        _ = self.check_allowed(self.owned(shown), Violation::Dropped, self.span(shown))
                    });
                }
                // After a panic the host takes its handles back, so nothing more is owed.
                self.function.diverged |= function.standard && function.name == "panic";
            }
            _ => {}
        }
        // The extra arguments go to a function of unknown arity. If a function comes back, it may hold them.
        for &argument in extra {
            let held = self.owned(argument) | self.lent(argument);
            match *unborrowed(&self.program.types, self.body.exprs[id].ty) {
                Type::Function(..) => _ = self.check_allowed(held, Violation::HeldByPartialCall, self.span(argument)),
                Type::Param(result) => _ = self.requirements.add_open_call(result, held, self.span(id)),
                _ => {}
            }
        }
    }

    /// An argument of what is known to be a partial application.
    fn partial_argument(&mut self, argument: ExprId) {
        let span = self.span(argument);
        if self.check_allowed(self.owned(argument) | self.lent(argument), Violation::HeldByPartialCall, span)
            && let ExprKind::Local(local) = self.body.exprs[argument].kind
            && self.body.locals[local].binder == Binder::ExactlyOnce
        {
            let binding = &self.bindings[local.index()];
            let error = Violation::HeldByPartialCall.error(span, &format!("`{}`", binding.name));
            self.report(local.index(), error.also(binding.span, binding.rule()));
        }
    }

    #[inline(never)]
    pub fn chain(&mut self, first: ExprId, links: &[ChainStep]) {
        let pending = self.function.pending;
        let mut left = Some((first, self.operand(first)));
        for link in links {
            match link.operator {
                Operator::And | Operator::Or => self.short_circuit(link),
                // Joining keeps both sides, so they stay pending.
                Operator::Concat => {
                    let right = self.operand(link.operand);
                    for (side, _) in left.into_iter().chain([(link.operand, right)]) {
                        self.joined(side);
                    }
                }
                _ => {
                    let right = self.value(link.operand);
                    self.compared(left, link.operand, right);
                    self.function.pending = pending;
                }
            }
            left = None;
        }
        self.function.pending = pending;
    }

    /// A borrowed string can be joined, since that copies only its text.
    fn joined(&mut self, side: ExprId) {
        if let Type::Borrow { target, .. } = *self.ty(side)
            && matches!(self.program.types[target], Type::List(_))
        {
            self.check_allowed(self.lent(side), Violation::MovedOutOfBorrow, self.span(side));
        }
    }

    /// A comparison reads what it is lent, and drops what it is given. Arithmetic has nothing restricted to drop.
    #[inline(never)]
    fn compared(&mut self, left: Option<(ExprId, Loans)>, right: ExprId, right_loans: Loans) {
        for (side, loans) in left.into_iter().chain([(right, right_loans)]) {
            self.check_loans(loans, self.span(side));
            self.check_allowed(self.owned(side), Violation::Dropped, self.span(side));
        }
    }
}
