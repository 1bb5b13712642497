//! Patterns, and the names that they bind.

use alloc::{format, vec, vec::Vec};

use ephapax_runtime::{collections::HashMap, source::Span};

use super::{
    Inference, TypedNode,
    deferred::Deferred,
    record::{Fields, RecordUse},
};
use crate::{
    check::{
        environment::{Namespace, Resolution},
        solver::{Class, Ty, Tys},
        suggest::counted,
    },
    coverage::for_constructor_as_name,
    diagnostic::{Code, Diagnostic},
    syntax::{
        Symbol,
        ast::{self, PatternKind as Written},
    },
    typed::{Binder, DataId, Head, LocalId, Pattern, PatternId, PatternKind, TypeId},
};

/// The state of one whole pattern, or of a list of parameters.
struct PatternScope {
    binder: Binder,
    /// The locals from here on are its own.
    first_local: usize,
    /// What earlier alternatives bound.
    shared: HashMap<Symbol, LocalId>,
}

/// What a pattern is matched against.
#[derive(Clone, Copy)]
struct Scrutinee {
    borrow: Option<bool>,
    ty: Ty,
    span: Span,
}

impl Inference<'_, '_> {
    pub(super) fn add_pattern(&mut self, kind: PatternKind, ty: Ty, span: Span) -> PatternId {
        self.body.patterns.push(Pattern { kind, ty: TypeId::ERROR, span });
        self.body.pattern_types.push(ty);
        PatternId::new(self.body.patterns.len() - 1)
    }

    fn binding(&self, binder: Binder) -> PatternScope {
        PatternScope { binder, first_local: self.body.locals.len(), shared: HashMap::default() }
    }

    /// Checks a pattern against `ty`, and brings its names into scope.
    #[inline(never)]
    pub(super) fn bind(&mut self, pattern: ast::PatternId, ty: Ty, binder: Binder) -> PatternId {
        self.pattern(pattern, ty, &mut self.binding(binder))
    }

    /// No parameters are one of type `()`.
    #[inline(never)]
    pub(super) fn parameters(&mut self, written: &[ast::Parameter], types: &[Ty], span: Span) -> Vec<PatternId> {
        if written.is_empty() {
            return vec![self.add_pattern(PatternKind::Wildcard, Ty::UNIT, span)];
        }
        let mut binding = self.binding(Binder::Parameter);
        let each = written.iter().zip(types).map(|(param, &ty)| {
            let once = param.ty.is_some_and(|ty| matches!(self.tree.types[ty].kind, ast::TypeKind::Linear(_)));
            binding.binder = if once { Binder::ExactlyOnce } else { Binder::Parameter };
            self.pattern(param.pattern, ty, &mut binding)
        });
        each.collect()
    }

    fn pattern(&mut self, id: ast::PatternId, ty: Ty, binding: &mut PatternScope) -> PatternId {
        let ast::Pattern { kind, span } = &self.tree.patterns[id];
        let (span, (borrow, target)) = (*span, self.pass.solver.peel(ty));
        let subject = Scrutinee { borrow, ty: target, span };
        let kind = match kind {
            _ if !self.pass.step(span) => PatternKind::Wildcard,
            Written::Wildcard => PatternKind::Wildcard,
            Written::Name(symbol) => self.name_pattern(ast::Name { symbol: *symbol, span }, ty, subject, binding),
            Written::Literal(literal) => self.literal_pattern(literal, subject),
            Written::Tuple(items) => {
                let types = self.parts_for(subject, Head::Tuple, items.len());
                PatternKind::Tuple(self.subpatterns(items, &types, subject, binding))
            }
            Written::List { items, open, rest } => {
                let types = Tys::from_elem(self.parts_for(subject, Head::List, 1)[0], items.len());
                let items = self.subpatterns(items, &types, subject, binding);
                PatternKind::List {
                    items,
                    open: *open,
                    rest: rest.and_then(|rest| self.rest_of_list(rest, ty, binding)),
                }
            }
            Written::Constructor(path, items) => {
                let resolution = self.pass.path(self.module, Namespace::Constructor, &path.qualifiers, path.name);
                self.constructor_pattern(resolution, items, subject, binding)
            }
            Written::Record { name, fields } => {
                return self.record_pattern(name.as_deref(), fields, ty, subject, binding);
            }
            Written::Alternatives(choices) => self.alternatives(choices, ty, binding),
        };
        self.add_pattern(kind, ty, span)
    }

    /// The name after `..`. Anything else that the word could mean is reported, since no constructor makes a list.
    #[inline(never)]
    fn rest_of_list(&mut self, name: ast::PatternId, list: Ty, binding: &mut PatternScope) -> Option<LocalId> {
        let pattern = self.pattern(name, list, binding);
        if let PatternKind::Bind(local) = self.body.patterns[pattern].kind { Some(local) } else { None }
    }

    fn subpatterns(
        &mut self,
        items: &[ast::PatternId],
        types: &[Ty],
        of: Scrutinee,
        binding: &mut PatternScope,
    ) -> Vec<PatternId> {
        let mut patterns = Vec::with_capacity(items.len());
        for (index, &item) in items.iter().enumerate() {
            let ty = self.part_of_borrow(of.borrow, types.get(index).copied().unwrap_or(Ty::ERROR));
            patterns.push(self.pattern(item, ty, binding));
        }
        patterns
    }

    #[inline(never)]
    fn parts_for(&mut self, subject: Scrutinee, head: Head, count: usize) -> Tys {
        self.destructure(subject.ty, head, count).unwrap_or_else(|| {
            let unknowns = self.pass.solver.fresh_parts(count);
            let found = self.pass.solver.make(head, &unknowns);
            self.pattern_mismatch(found, subject.ty, subject.span);
            Tys::from_elem(Ty::ERROR, count)
        })
    }

    #[inline(never)]
    fn literal_pattern(&mut self, literal: &ast::Literal, subject: Scrutinee) -> PatternKind {
        let node = TypedNode::Pattern(PatternId::new(self.body.patterns.len()));
        let (literal, ty) = self.literal(literal, Some(subject.ty), node, subject.span);
        if !self.fits(subject.ty, ty, subject.span) {
            self.pattern_mismatch(ty, subject.ty, subject.span);
        }
        PatternKind::Literal(literal)
    }

    #[inline(never)]
    fn name_pattern(&mut self, name: ast::Name, ty: Ty, subject: Scrutinee, binding: &mut PatternScope) -> PatternKind {
        if let Some(resolution) = self.pass.lookup(self.module, &[Namespace::Constructor], name.symbol)
            && !matches!(name.symbol, Symbol::INL | Symbol::INR)
        {
            if binding.binder != Binder::Arm && self.reports_constructor_as_name(name, resolution, subject.ty) {
                return PatternKind::Wildcard;
            }
            return self.constructor_pattern(resolution, &[], subject, binding);
        }
        if binding.binder == Binder::Arm && self.pass.names.is_capitalised(name.symbol) {
            self.not_a_constructor(name, subject.ty);
            return PatternKind::Wildcard;
        }
        if let Some(first) = self.local(name.symbol).filter(|local| local.index() >= binding.first_local) {
            self.pass.duplicate("name", "bound", name, self.body.locals[first].span);
            return PatternKind::Wildcard;
        }
        let local = match binding.shared.get(&name.symbol) {
            Some(&local) => {
                let earlier = self.body.local_types[local.index()];
                if !self.pass.solver.unify(ty, earlier) {
                    let title = format!("`{}` has different types in these alternatives", self.pass.word(name.symbol));
                    let [ty, earlier] = self.contrast([ty, earlier]).texts;
                    let report = Diagnostic::new(Code::Mismatch, name.span, title).label(format!("`{ty}` here"));
                    self.report(report.also(self.body.locals[local].span, format!("`{earlier}` here")));
                }
                local
            }
            None => self.add_local(name, ty, binding.binder),
        };
        self.bring_into_scope(name.symbol, local);
        PatternKind::Bind(local)
    }

    /// Reports a lone constructor in a `let` or a parameter that cannot match a `ty`, and tells whether it did. It was
    /// most likely meant as a new name.
    #[cold]
    fn reports_constructor_as_name(&mut self, name: ast::Name, resolution: Resolution, ty: Ty) -> bool {
        let Resolution::Constructor(data, variant) = resolution else { return false };
        let instance = self.instance_of(data);
        let code = match self.pass.solver.unify(instance, ty) {
            false => Code::Mismatch,
            true if self.pass.data[data].variants[variant as usize].fields.is_empty() => return false,
            true => Code::ArgumentCount,
        };
        let word = self.pass.word(name.symbol);
        let title = format!("`{word}` is a constructor of `{}`, and cannot name a value", self.pass.data[data].name);
        self.report(Diagnostic::new(code, name.span, title).hint(for_constructor_as_name(word)));
        true
    }

    #[cold]
    fn not_a_constructor(&mut self, name: ast::Name, subject: Ty) {
        if self.reports_null_for_json(name, subject) {
            return;
        }
        if !self.is_declared(name.symbol) {
            self.pass.unknown(self.module, &[Namespace::Constructor], name, &[]);
            return;
        }
        let word = self.pass.word(name.symbol);
        let report = Diagnostic::new(Code::UnknownName, name.span, format!("`{word}` is a value, not a constructor"));
        self.report(report.hint(format!("compare with it in a guard: `x if x == {word}`")));
    }

    #[inline(never)]
    fn constructor_pattern(
        &mut self,
        resolution: Resolution,
        items: &[ast::PatternId],
        subject: Scrutinee,
        binding: &mut PatternScope,
    ) -> PatternKind {
        let Resolution::Constructor(data, variant) = resolution else {
            return PatternKind::Tuple(self.subpatterns(items, &[], subject, binding));
        };
        let types = self.field_types(data, variant, items.len(), subject);
        let mut fields = self.subpatterns(items, &types, subject, binding);
        if items.is_empty() && types[..] == [Ty::UNIT] {
            fields.push(self.add_pattern(PatternKind::Wildcard, Ty::UNIT, subject.span));
        }
        PatternKind::Variant(data, variant, fields)
    }

    /// The types of a constructor's fields in `subject`, or none after an error. `Ok()` is `Ok(())`.
    #[inline(never)]
    fn field_types(&mut self, data: DataId, variant: u32, given: usize, subject: Scrutinee) -> Tys {
        if !self.narrow_to(data, subject.ty, subject.span) || self.reports_missing_braces(data, variant, subject.span) {
            return Tys::new();
        }
        let count = self.pass.data[data].variants[variant as usize].fields.len();
        let types: Tys = (0..count).map(|index| self.field_type(data, variant, index, subject.ty)).collect();
        let unit_call = given == 0 && count == 1 && self.pass.sources.text(subject.span).ends_with(')');
        if unit_call && self.pass.solver.unify(types[0], Ty::UNIT) {
            return Tys::from_elem(Ty::UNIT, 1);
        }
        if count == given {
            return types;
        }
        let name = &self.pass.data[data].variants[variant as usize].name;
        let title = format!("`{name}` has {}, but this pattern has {given}", counted(count, "field"));
        let hint = match count {
            0 => format!("write `{name}` alone"),
            _ => format!("write `_` for a field that does not matter: `{name}(_{})`", ", _".repeat(count.min(9) - 1)),
        };
        self.report(Diagnostic::new(Code::ArgumentCount, subject.span, title).hint(hint));
        Tys::new()
    }

    /// Makes the subject of a pattern an instance of `data`. It gives `false` after an error.
    fn narrow_to(&mut self, data: DataId, ty: Ty, span: Span) -> bool {
        if !self.pass.solver.is(ty, Head::Named(data)) {
            let found = self.instance_of(data);
            if !self.pass.solver.unify(found, ty) {
                self.pattern_mismatch(found, ty, span);
            }
        }
        self.pass.solver.is(ty, Head::Named(data))
    }

    #[inline(never)]
    fn record_pattern(
        &mut self,
        name: Option<&ast::Path>,
        written: &[(ast::Name, ast::PatternId)],
        whole: Ty,
        subject: Scrutinee,
        binding: &mut PatternScope,
    ) -> PatternId {
        let (mut ty, span) = (subject.ty, subject.span);
        let named = name.and_then(|path| self.named_variant(path, Some(ty), !written.is_empty()));
        if name.is_some() && !named.is_some_and(|(data, _)| self.narrow_to(data, ty, span)) {
            ty = Ty::ERROR;
        }
        let variant = named.map(|(_, variant)| variant);
        self.pass.solver.restrict(ty, Class::OWNED);
        let (names, items): (Vec<ast::Name>, Vec<ast::PatternId>) = written.iter().copied().unzip();
        let types: Tys = names.iter().map(|name| self.expected_field(ty, variant, name.symbol)).collect();
        let items = self.subpatterns(&items, &types, subject, binding);
        let pattern = self.add_pattern(PatternKind::Tuple(items), whole, span);
        self.solve_or_defer(Deferred::Fields(Fields {
            usage: RecordUse::Pattern(pattern),
            ty,
            variant,
            names,
            types,
            span,
        }));
        pattern
    }

    #[inline(never)]
    fn alternatives(&mut self, choices: &[ast::PatternId], ty: Ty, binding: &mut PatternScope) -> PatternKind {
        let scope = self.body.bound.len();
        let (mut patterns, mut first) = (Vec::with_capacity(choices.len()), None);
        for &choice in choices {
            patterns.push(self.pattern(choice, ty, binding));
            let mut names: Vec<Symbol> = self.body.bound[scope..].iter().map(|&(name, _)| name).collect();
            binding.shared.extend(names.iter().filter_map(|&name| Some((name, self.local(name)?))));
            self.pass.solver.spend(names.len());
            self.end_scope(scope);
            ephapax_runtime::collections::sort_by(&mut names, Ord::cmp);
            match &first {
                None => first = Some(names),
                Some(first) if *first != names => self.uneven(first, &names, choices[0], choice),
                Some(_) => {}
            }
        }
        for name in first.unwrap_or_default() {
            self.bring_into_scope(name, binding.shared[&name]);
        }
        PatternKind::Alternatives(patterns)
    }

    #[cold]
    fn uneven(
        &mut self,
        first: &[Symbol],
        other: &[Symbol],
        first_choice: ast::PatternId,
        other_choice: ast::PatternId,
    ) {
        let lacking =
            |has: &[Symbol], lacks: &[Symbol]| has.iter().copied().find(|name| lacks.binary_search(name).is_err());
        let (name, lacks, has) = match (lacking(first, other), lacking(other, first)) {
            (Some(name), _) => (name, other_choice, first_choice),
            (_, Some(name)) => (name, first_choice, other_choice),
            _ => return,
        };
        let title = format!("`{}` is not bound in every alternative", self.pass.word(name));
        let mut report =
            Diagnostic::new(Code::UnevenAlternatives, self.tree.patterns[lacks].span, title).label("not bound here");
        let are_words = [lacks, has].iter().all(|&choice| matches!(self.tree.patterns[choice].kind, Written::Name(_)));
        if are_words && first.len() == other.len() {
            report = report.hint("`|` separates alternatives; the rest of a list is matched by `[first, ..rest]`");
        }
        self.report(report.also(self.tree.patterns[has].span, "bound here"));
    }
}
