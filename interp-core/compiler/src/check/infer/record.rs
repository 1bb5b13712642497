//! Records: building, updating and taking them apart. Which record is meant follows from the expected type, or else
//! from the names of the fields.

use alloc::{format, string::String, vec, vec::Vec};

use ephapax_runtime::{collections::HashMap, source::Span};

use super::{Expected, Inference, Reason, deferred::Deferred};
use crate::{
    check::{
        environment::{Namespace, Resolution, Visibility},
        solver::{Ty, TypeHead, Tys},
        suggest,
    },
    diagnostic::{Code, Diagnostic},
    syntax::{Symbol, ast},
    typed::{DataId, DataKind, ExprId, ExprKind, Head, PatternId, PatternKind},
};

/// Fields of the record `ty`, with the types that they were checked at.
pub(super) struct Fields {
    pub usage: RecordUse,
    pub ty: Ty,
    pub names: Vec<ast::Name>,
    pub types: Tys,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(super) enum RecordUse {
    Literal(ExprId),
    Update(ExprId),
    /// Until it is completed, the node is a tuple of the fields as written.
    Pattern(PatternId),
}

impl Inference<'_, '_> {
    #[inline(never)]
    pub(super) fn record(
        &mut self,
        name: Option<&ast::Path>,
        base: Option<ast::ExprId>,
        written: &[(ast::Name, ast::ExprId)],
        expected: Option<Expected>,
        span: Span,
    ) -> ExprId {
        let names: Vec<ast::Name> = written.iter().map(|field| field.0).collect();
        let ty = self.record_type(name, base.is_none().then_some(&names), expected);
        let base = base.map(|base| self.expr(base, Reason::Unstated.of(ty)));
        let (mut fields, mut types) = (Vec::with_capacity(written.len()), Tys::new());
        for &(name, value) in written {
            let field = self.expected_field(ty, name.symbol);
            fields.push((0, self.expr(value, Reason::Unstated.of(field))));
            types.push(field);
        }
        let expr = self.add(ExprKind::Record { base, fields }, ty, span);
        let usage = if base.is_some() { RecordUse::Update(expr) } else { RecordUse::Literal(expr) };
        self.solve_or_defer(Deferred::Fields(Fields { usage, ty, names, types, span }));
        expr
    }

    #[inline(never)]
    fn record_type(&mut self, name: Option<&ast::Path>, all: Option<&[ast::Name]>, expected: Option<Expected>) -> Ty {
        let expected = expected.map(|expected| self.pass.solver.peel(expected.ty).1);
        let data = match name {
            Some(path) => self.named_record(path),
            None => match expected.filter(|&ty| ty == Ty::ERROR || self.record_of(ty).is_some()) {
                Some(ty) => return ty,
                None => match all.map(|names| self.records_with(names, true)).as_deref() {
                    Some(&[only]) => Some(only),
                    _ => return self.owned(),
                },
            },
        };
        let ty = data.map_or(Ty::ERROR, |data| self.instance_of(data));
        expected.into_iter().for_each(|expected| self.unify_early(ty, expected));
        ty
    }

    pub(super) fn instance_of(&mut self, data: DataId) -> Ty {
        let arguments = self.data_arguments(data);
        self.pass.solver.make(Head::Named(data), &arguments)
    }

    /// The `Point` of `Point { … }`. It reports a failure.
    pub(super) fn named_record(&mut self, path: &ast::Path) -> Option<DataId> {
        let record = match self.pass.path(self.module, Namespace::Type, &path.qualifiers, path.name) {
            Resolution::Data(data) => Some(data).filter(|&data| self.pass.data[data].kind == DataKind::Record),
            Resolution::Alias(alias) => self.record_of(self.pass.env.aliases[alias].ty.into()),
            _ => return None,
        };
        if record.is_none() {
            let title = format!("`{}` is not a record", self.pass.word(path.name.symbol));
            self.report(Diagnostic::new(Code::Mismatch, path.span(), title));
        }
        record
    }

    pub(super) fn record_of(&self, ty: Ty) -> Option<DataId> {
        let TypeHead::Known(Head::Named(data)) = self.pass.solver.view(ty) else { return None };
        (self.pass.data[data].kind == DataKind::Record).then_some(data)
    }

    pub(super) fn field_index(&self, data: DataId, name: Symbol) -> Option<u32> {
        self.pass.env.data[data.index()].members.get(&name).copied()
    }

    /// The type of a field in `ty`, which is an instance of `data`.
    pub(super) fn field_type(&mut self, data: DataId, variant: u32, index: usize, ty: Ty) -> Ty {
        let (declared, arguments) =
            (self.pass.data[data].variants[variant as usize].fields[index], self.pass.solver.parts(ty));
        self.pass.solver.substitute(declared, &arguments, &self.pass.env.data[data.index()].regions)
    }

    pub(super) fn expected_field(&mut self, ty: Ty, name: Symbol) -> Ty {
        match self.record_of(ty).and_then(|data| Some((data, self.field_index(data, name)?))) {
            Some((data, index)) => self.field_type(data, 0, index as usize, ty),
            None if matches!(self.pass.solver.shape(ty), TypeHead::Open(_)) => self.owned(),
            None => Ty::ERROR,
        }
    }

    /// The records in scope that have these fields, and no others if `exactly`. A module's own win over imported ones.
    pub(super) fn records_with(&mut self, names: &[ast::Name], exactly: bool) -> Vec<DataId> {
        let env = &*self.pass.env;
        let having = |name: &ast::Name| env.records_with.get(&name.symbol).map_or(&[][..], Vec::as_slice);
        let fewest = names.iter().map(having).min_by_key(|records| records.len()).unwrap_or_default();
        let (mut own, mut imported) = (Vec::new(), Vec::new());
        for &record in fewest.iter().take_while(|_| self.pass.solver.spend(names.len())) {
            let info = &env.data[record.index()];
            if (exactly && info.members.len() != names.len())
                || !names.iter().all(|name| info.members.contains_key(&name.symbol))
            {
                continue;
            }
            match env
                .entry(self.module, Namespace::Type, info.name)
                .filter(|entry| entry.resolution == Resolution::Data(record))
            {
                Some(entry) if entry.visibility == Visibility::Imported => imported.push(record),
                Some(_) => own.push(record),
                None => {}
            }
        }
        if own.is_empty() { imported } else { own }
    }

    /// The one record in scope that these fields can belong to, when nothing else tells. It reports a failure.
    pub(super) fn guess_record(&mut self, names: &[ast::Name], span: Span) -> Ty {
        let mut records = self.records_with(names, true);
        if records.is_empty() {
            records = self.records_with(names, false);
        }
        if records.is_empty() {
            // Most likely one field is misspelt, which is best said of the record that has another.
            records = names
                .chunks(1)
                .take(4)
                .map(|name| self.records_with(name, false))
                .find(|found| found.len() == 1)
                .unwrap_or_default();
        }
        if let [only] = records[..] {
            return self.instance_of(only);
        }
        let fields = suggest::listing(&mut names.iter().map(|name| &self.pass.names[name.symbol]));
        let report = if records.is_empty() {
            let known = &mut self.pass.env.records_with.keys().map(|&field| &self.pass.names[field]);
            let hint = names.first().and_then(|name| suggest::did_you_mean(&self.pass.names[name.symbol], known));
            Diagnostic::new(Code::Field, span, format!("no record in scope has {fields}")).hint(
                hint.unwrap_or_else(|| {
                    "a record's type is declared first, as in `type Point = { x: F64, y: F64 }`".into()
                }),
            )
        } else {
            let records = suggest::listing(&mut records.iter().map(|&record| self.pass.data[record].name.as_str()));
            Diagnostic::new(Code::Undecided, span, "cannot tell which record this is")
                .label(format!("{records} have {fields}"))
                .hint("state its type")
        };
        self.report(report);
        Ty::ERROR
    }

    /// Checks the fields now that the type is known, and puts their indices into the typed tree.
    pub(super) fn complete_fields(&mut self, fields: &Fields) {
        let Fields { usage, ty, ref names, ref types, span } = *fields;
        let Some(data) = self.record_of(ty) else {
            let title = format!("expected `{}`, found a record", self.show(ty));
            let hint = self.braces_hint(ty).map(String::from);
            return self.report(Diagnostic { hint, ..Diagnostic::new(Code::Mismatch, span, title) });
        };
        let (mut indices, mut seen) = (Vec::with_capacity(names.len()), HashMap::default());
        for (&name, &checked_at) in names.iter().zip(types) {
            let Some(index) = self.field_index(data, name.symbol) else {
                return self.no_such_field(data, ty, name);
            };
            if let Some(first) = seen.insert(index, name.span) {
                return self.pass.duplicate("field", "given", name, first);
            }
            let declared = self.field_type(data, 0, index as usize, ty);
            if !self.fits(checked_at, declared, name.span) {
                let (word, [declared, found]) =
                    (self.pass.word(name.symbol), self.contrast([declared, checked_at]).texts);
                let title = format!("the field `{word}` has type `{declared}`, not `{found}`");
                self.report(Diagnostic::new(Code::Mismatch, name.span, title));
            }
            indices.push(index);
        }
        match usage {
            RecordUse::Literal(_) if seen.len() < self.pass.data[data].variants[0].fields.len() => {
                let declared = (0..).zip(&self.pass.data[data].variants[0].field_names);
                let missing = suggest::listing(
                    &mut declared.filter(|(index, _)| !seen.contains_key(index)).map(|field| field.1.as_str()),
                );
                let report = Diagnostic::new(Code::Field, span, format!("this `{}` lacks {missing}", self.show(ty)));
                self.report(report.also(self.pass.data[data].span, "declared here"));
            }
            RecordUse::Literal(expr) | RecordUse::Update(expr) => {
                if let ExprKind::Record { fields, .. } = &mut self.body.exprs[expr].kind {
                    fields.iter_mut().zip(indices).for_each(|(field, index)| field.0 = index);
                }
            }
            RecordUse::Pattern(pattern) => self.complete_pattern(pattern, data, &indices, span),
        }
    }

    /// Puts the fields in declared order, with a wildcard for each that is left out.
    fn complete_pattern(&mut self, pattern: PatternId, data: DataId, indices: &[u32], span: Span) {
        let mut slots = vec![None; self.pass.data[data].variants[0].fields.len()];
        if let PatternKind::Tuple(written) = &self.body.patterns[pattern].kind {
            indices.iter().zip(written).for_each(|(&index, &field)| slots[index as usize] = Some(field));
        }
        if !self.pass.solver.spend(4 * slots.len()) {
            return;
        }
        let (borrow, ty) = self.pass.solver.peel(self.body.pattern_types[pattern.index()]);
        let fields = slots.into_iter().enumerate().map(|(index, slot)| {
            slot.unwrap_or_else(|| {
                let field = self.field_type(data, 0, index, ty);
                let field = self.part_of_borrow(borrow, field);
                self.add_pattern(PatternKind::Wildcard, field, span)
            })
        });
        self.body.patterns[pattern].kind = PatternKind::Variant(data, 0, fields.collect());
    }

    #[cold]
    pub(super) fn no_such_field(&mut self, data: DataId, ty: Ty, name: ast::Name) {
        let (word, record) = (self.pass.word(name.symbol), &self.pass.data[data]);
        let fields = || record.variants[0].field_names.iter().map(String::as_str);
        let hint = suggest::did_you_mean(word, &mut fields());
        let report = Diagnostic::new(Code::Field, name.span, format!("`{}` has no field `{word}`", self.show(ty)))
            .hint(hint.unwrap_or_else(|| format!("it has {}", suggest::listing(&mut fields()))));
        self.report(report);
    }
}
