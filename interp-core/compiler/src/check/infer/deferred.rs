//! The forms that must know a type before they can be checked: `p.x`, records and `?`.
//!
//! In `let f = fn(p) => p.x`, nothing says yet what `p` is. So `p.x` gets a fresh type variable and waits. At the end of
//! the body a call such as `f(origin)` may have decided `p`, and the field is looked up then. If nothing has, `p` is the
//! one record in scope that has an `x`.

use alloc::{collections::VecDeque, format, string::String, vec::Vec};

use ephapax_runtime::{collections::HashMap, source::Span};

use super::{Expected, Inference, Reason, ReturnTarget, record::Fields};
use crate::{
    check::{
        environment::{Namespace, Resolution},
        solver::{Ty, TypeHead},
        suggest,
    },
    diagnostic::{Code, Diagnostic},
    syntax::ast,
    typed::{DataKind, ExprId, ExprKind, Head},
};

/// What follows a dot.
#[derive(Clone, Copy)]
pub(super) enum Selector {
    Field(ast::Name),
    Position(u32),
    /// `fst` or `snd`. If nothing else tells, the operand is a pair.
    OfPair(u32),
}

pub(super) enum Deferred {
    Member { expr: ExprId, base: Ty, key: Selector },
    Fields(Fields),
    Try { operand: Ty, value: Ty, exit: ReturnTarget, span: Span },
}

impl Inference<'_, '_> {
    /// `base.key`.
    #[inline(never)]
    pub(super) fn member(&mut self, base: ExprId, key: Selector, span: Span) -> ExprId {
        let base_type = self.ty(base);
        if self.still_unknown(base_type).is_none() {
            let (index, ty) = self.select(base, key, span);
            return self.add(ExprKind::Field(base, index), ty, span);
        }
        let ty = self.owned();
        let expr = self.add(ExprKind::Field(base, 0), ty, span);
        self.body.deferred.push(Deferred::Member { expr, base: base_type, key });
        expr
    }

    fn still_unknown(&mut self, ty: Ty) -> Option<Ty> {
        let target = self.pass.solver.peel(ty).1;
        matches!(self.pass.solver.view(target), TypeHead::Open(class) if class.is_free()).then_some(target)
    }

    /// The unknown type that `work` waits for, if it still waits.
    fn awaited(&mut self, work: &Deferred) -> Option<Ty> {
        let (Deferred::Member { base: ty, .. }
        | Deferred::Fields(Fields { ty, .. })
        | Deferred::Try { operand: ty, .. }) = *work;
        self.still_unknown(ty)
    }

    #[inline(never)]
    pub(super) fn solve_or_defer(&mut self, work: Deferred) {
        match self.awaited(&work) {
            Some(_) => self.body.deferred.push(work),
            None => self.solve(&work),
        }
    }

    /// Each piece of work is looked at again only when the type that it waits for changes. When all are stuck, the
    /// first gets a guess.
    pub(super) fn solve_deferred(&mut self) {
        let mut works: Vec<Option<Deferred>> = self.body.deferred.drain(..).map(Some).collect();
        let mut ready: VecDeque<usize> = (0..works.len()).collect();
        let mut waiting: HashMap<Ty, Vec<usize>> = HashMap::default();
        let mut stuck = 0..works.len();
        let span = self.pass.functions[self.function].span;
        // After an error, a type that stays unknown is most likely its consequence.
        let types = &self.pass.solver.types;
        let tainted = self.body.expr_types.iter().filter_map(|ty| ty.interned()).any(|ty| types.facts(ty).has_error);
        while let Some((index, guess)) =
            ready.pop_front().map(|index| (index, false)).or_else(|| Some((stuck.next()?, true)))
        {
            let Some(work) = works[index].take() else { continue };
            self.pass.solver.spend(1);
            if !self.pass.step(span) {
                break;
            }
            self.pass.solver.changed = Some(Vec::new());
            match self.awaited(&work) {
                Some(unknown) if !guess => {
                    waiting.entry(unknown).or_default().push(index);
                    works[index] = Some(work);
                    continue;
                }
                Some(unknown) => {
                    let guess = if tainted || self.has_errors() { Ty::ERROR } else { self.guess(&work) };
                    self.pass.solver.unify(unknown, guess);
                }
                None => {}
            }
            self.solve(&work);
            for changed in self.pass.solver.changed.take().unwrap_or_default() {
                ready.extend(waiting.remove(&changed).unwrap_or_default());
            }
        }
    }

    fn guess(&mut self, work: &Deferred) -> Ty {
        let (span, hint) = match *work {
            Deferred::Fields(ref fields) => return self.guess_record(&fields.names, fields.span),
            Deferred::Member { key: Selector::Field(name), .. } => return self.guess_record(&[name], name.span),
            Deferred::Member { key: Selector::OfPair(_), .. } => {
                let items = self.pass.solver.fresh_parts(2);
                return self.pass.solver.make(Head::Tuple, &items);
            }
            Deferred::Member { expr, .. } => {
                (self.span(expr), "state its type, or take it apart with a pattern: `(a, b)`")
            }
            Deferred::Try { exit, span, .. } => match self.pass.solver.shape(exit.result.ty) {
                TypeHead::Known(Head::Named(data)) if self.is_fallible(exit.result.ty) => {
                    return self.instance_of(data);
                }
                _ => (span, "state whether it is an `Option` or a `Result`"),
            },
        };
        self.report(Diagnostic::new(Code::Undecided, span, "cannot infer the type of this operand").hint(hint));
        Ty::ERROR
    }

    fn solve(&mut self, work: &Deferred) {
        match *work {
            Deferred::Fields(ref fields) if self.pass.solver.is(fields.ty, Head::Error) => {}
            Deferred::Fields(ref fields) => self.complete_fields(fields),
            Deferred::Try { operand, value, exit, span } => self.solve_try(operand, value, exit, span),
            Deferred::Member { expr, key, .. } => {
                let ExprKind::Field(base, _) = self.body.exprs[expr].kind else { return };
                let (used_as, (index, ty)) = (self.ty(expr), self.select(base, key, self.span(expr)));
                (self.body.exprs[expr].kind, self.body.expr_types[expr.index()]) = (ExprKind::Field(base, index), ty);
                self.expect(expr, Expected { ty: used_as, reason: Reason::Unstated });
            }
        }
    }

    /// The index and the type of a member of `base`, whose type is known.
    fn select(&mut self, base: ExprId, key: Selector, span: Span) -> (u32, Ty) {
        let (borrow, ty) = self.pass.solver.peel(self.ty(base));
        let record = self.record_of(ty);
        let count = match record {
            Some(data) => self.pass.data[data].variants[0].fields.len(),
            None if self.pass.solver.is(ty, Head::Tuple) => self.pass.solver.part_count(ty),
            None => 0,
        };
        let index = match key {
            Selector::Field(name) => record.and_then(|data| self.field_index(data, 0, name.symbol)),
            Selector::Position(index) | Selector::OfPair(index) => {
                Some(index).filter(|&index| (index as usize) < count)
            }
        };
        let part = match (index, record, key) {
            (Some(index), Some(data), _) => self.field_type(data, 0, index as usize, ty),
            (Some(index), None, _) => self.pass.solver.part(ty, index as usize),
            (None, Some(data), Selector::Field(name)) => {
                self.no_such_field(data, 0, ty, name);
                Ty::ERROR
            }
            (None, ..) => self.no_member(base, ty, key, count, span),
        };
        (index.unwrap_or_default(), self.part_of_borrow(borrow, part))
    }

    #[cold]
    fn no_member(&mut self, base: ExprId, ty: Ty, key: Selector, count: usize, span: Span) -> Ty {
        let shown = self.show(ty);
        let report = match key {
            _ if self.pass.solver.is(ty, Head::Error) => return Ty::ERROR,
            Selector::Field(name) => {
                let title = format!("`{shown}` has no field `{}`", self.pass.word(name.symbol));
                let word = self.pass.word(name.symbol);
                let in_match =
                    |it| format!("`{it}` has one; match it, as in `match … {{ {it} {{ {word}, .. }} => … }}`");
                let hint = self.constructor_with(ty, name.symbol).map(in_match);
                Diagnostic {
                    hint: hint.or_else(|| self.method_hint(base, ty, name)),
                    ..Diagnostic::new(Code::Field, name.span, title)
                }
            }
            Selector::Position(index) | Selector::OfPair(index) => {
                let hint = match self.pass.solver.shape(ty) {
                    _ if count > 0 => Some(format!("its items are numbered from 0 to {}", count - 1)),
                    TypeHead::Known(Head::List) => Some(format!("an item of a list is `xs[{index}]`")),
                    TypeHead::Known(Head::Named(_)) => {
                        Some("take it apart with `match`, or with a pattern in a `let`".into())
                    }
                    _ => None,
                };
                Diagnostic { hint, ..Diagnostic::new(Code::Field, span, format!("`{shown}` has no item {index}")) }
            }
        };
        self.report(report);
        Ty::ERROR
    }

    /// For `xs.len()`: the function to call instead.
    fn method_hint(&mut self, base: ExprId, ty: Ty, name: ast::Name) -> Option<String> {
        let home = match self.pass.solver.shape(ty) {
            TypeHead::Known(Head::List) => "List".into(),
            TypeHead::Known(Head::Map) => "Map".into(),
            TypeHead::Known(Head::String | Head::RegionString) => "String".into(),
            TypeHead::Known(Head::Named(data)) => self.pass.data[data].name.clone(),
            _ => self.show(ty),
        };
        let module = self.pass.standard_module(&home);
        let bare =
            matches!(self.pass.lookup(self.module, &[Namespace::Value], name.symbol), Some(Resolution::Function(_)));
        let word = self.pass.word(name.symbol);
        let exports = module.map(|module| self.pass.names_in(module, &[Namespace::Value], true)).unwrap_or_default();
        let exact = [Some(word), suggest::synonym(word)].into_iter().flatten().find(|word| exports.contains(word));
        let function = match exact.or_else(|| suggest::closest(word, &mut exports.iter().copied())) {
            Some(found) if exact.is_some() || !bare => format!("{home}.{found}"),
            _ if bare => word.into(),
            _ => return self.unwrapping_hint(ty).map(String::from),
        };
        let value =
            Some(self.pass.sources.text(self.span(base))).filter(|text| text.len() <= 24 && !text.contains('\n'));
        let value = value.unwrap_or("…");
        let file = self.pass.sources.file_of(name.span)?;
        let after = &file.text[(name.span.end - file.start) as usize..];
        let (more, piped) =
            if after.starts_with('(') && !after.starts_with("()") { (", …", "(…)") } else { ("", "") };
        Some(format!(
            "there are no methods: the value is the first argument, as in `{function}({value}{more})` or \
             `{value} |> {function}{piped}`"
        ))
    }

    pub(super) fn is_fallible(&self, ty: Ty) -> bool {
        matches!(self.pass.solver.view(ty), TypeHead::Known(Head::Named(data))
            if matches!(self.pass.data[data].kind, DataKind::Option | DataKind::Result))
    }

    fn solve_try(&mut self, operand: Ty, value: Ty, exit: ReturnTarget, span: Span) {
        let head = match self.pass.solver.shape(operand) {
            TypeHead::Known(head) if self.is_fallible(operand) => head,
            shape => {
                if shape != TypeHead::Known(Head::Error) {
                    let title = format!("`?` works on an `Option` or a `Result`, not on `{}`", self.show(operand));
                    self.report(Diagnostic::new(Code::BadOperand, span, title));
                }
                self.fits(Ty::ERROR, value, span);
                return;
            }
        };
        let mut parts = self.pass.solver.parts(operand);
        if !self.fits(parts[0], value, span) {
            let [wanted, got] = self.contrast([value, parts[0]]).texts;
            let title = format!("expected `{wanted}`, found `{got}`");
            self.report(Diagnostic::new(Code::Mismatch, span, title));
        }
        parts[0] = self.owned();
        let failure = self.pass.solver.make(head, &parts);
        if !self.escapes(failure, exit.first_region, span, "what `?` returns")
            && !self.fits(failure, exit.result.ty, span)
        {
            self.try_mismatch(failure, exit.result, span);
        }
    }
}
