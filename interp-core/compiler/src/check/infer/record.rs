//! Records: building, updating and taking them apart. Which record is meant follows from the expected type, or else
//! from the names of the fields. A constructor with named fields is built and matched by the same code, as a variant
//! other than the first.

use alloc::{format, string::String, vec, vec::Vec};

use ephapax_runtime::{collections::HashMap, source::Span};

use super::{Expected, Inference, Reason, deferred::Deferred};
use crate::{
    check::{
        environment::{ModuleId, Namespace, Resolution, Visibility},
        lookup::Qualifier,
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
    /// The variant that a name before the braces chose. Without one, `ty` has to have only one.
    pub variant: Option<u32>,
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
        let (ty, variant) = self.record_type(name, base.is_none().then_some(&names), expected);
        let base = base.map(|base| self.expr(base, Reason::Unstated.of(ty)));
        let (mut fields, mut types) = (Vec::with_capacity(written.len()), Tys::new());
        for &(name, value) in written {
            let field = self.expected_field(ty, variant, name.symbol);
            fields.push((0, self.expr(value, Reason::Unstated.of(field))));
            types.push(field);
        }
        let expr = self.add(ExprKind::Record { variant: variant.unwrap_or(0), base, fields }, ty, span);
        let usage = if base.is_some() { RecordUse::Update(expr) } else { RecordUse::Literal(expr) };
        self.solve_or_defer(Deferred::Fields(Fields { usage, ty, variant, names, types, span }));
        expr
    }

    #[inline(never)]
    fn record_type(
        &mut self,
        name: Option<&ast::Path>,
        all: Option<&[ast::Name]>,
        expected: Option<Expected>,
    ) -> (Ty, Option<u32>) {
        let expected = expected.map(|expected| self.pass.solver.peel(expected.ty).1);
        let found = match name {
            Some(path) => self.named_variant(path, expected, true),
            None => match expected.filter(|&ty| ty == Ty::ERROR || self.record_of(ty).is_some()) {
                Some(ty) => return (ty, None),
                None => match all.map(|names| self.records_with(names, true)).as_deref() {
                    Some(&[only]) => Some((only, 0)),
                    _ => return (self.owned(), None),
                },
            },
        };
        let Some((data, variant)) = found else { return (Ty::ERROR, None) };
        let ty = self.instance_of(data);
        expected.into_iter().for_each(|expected| self.unify_early(ty, expected));
        (ty, Some(variant))
    }

    pub(super) fn instance_of(&mut self, data: DataId) -> Ty {
        let arguments = self.data_arguments(data);
        self.pass.solver.make(Head::Named(data), &arguments)
    }

    /// What the name of `Name { … }` means, where a value of type `wanted` is due. It reports a failure.
    ///
    /// A constructor with named fields wins over a record of the same name, unless that record is wanted. Any other
    /// constructor can only be matched, by `Name { .. }`.
    pub(super) fn named_variant(
        &mut self,
        path: &ast::Path,
        wanted: Option<Ty>,
        lists_fields: bool,
    ) -> Option<(DataId, u32)> {
        let [constructor, ty] = [Namespace::Constructor, Namespace::Type].map(|space| self.find_path(space, path));
        let record = match ty {
            Some(Resolution::Data(data)) => Some(data),
            Some(Resolution::Alias(alias)) => self.record_of(self.pass.env.aliases[alias].ty.into()),
            _ => None,
        };
        let record = record.filter(|&data| self.pass.data[data].kind == DataKind::Record);
        let mut is_wanted = |data| wanted.is_some_and(|ty| self.pass.solver.is(ty, Head::Named(data)));
        let wants_record = record.is_some_and(&mut is_wanted);
        if let Some(Resolution::Constructor(data, variant)) = constructor.filter(|_| !wants_record) {
            let competes = record.is_some() && !is_wanted(data);
            let declared = &self.pass.data[data].variants[variant as usize];
            if !declared.field_names.is_empty() || !lists_fields && !competes {
                return Some((data, variant));
            }
            if record.is_none() {
                let name = &declared.name;
                let (title, hint) = match declared.fields.len() {
                    0 => (format!("`{name}` has no fields"), format!("write `{name}` alone")),
                    _ => (
                        format!("the fields of `{name}` have no names"),
                        format!("write them in parentheses: `{name}(…)`"),
                    ),
                };
                self.report(Diagnostic::new(Code::Mismatch, path.span(), title).hint(hint));
                return None;
            }
        }
        if record.is_some() || [constructor, ty].contains(&Some(Resolution::Broken)) {
            return record.map(|data| (data, 0));
        }
        if ty.is_some() {
            let title = format!("`{}` is not a record", self.pass.word(path.name.symbol));
            self.report(Diagnostic::new(Code::Mismatch, path.span(), title));
        } else {
            // This reports it, and suggests names of the kind that is more likely meant.
            let first = path
                .qualifiers
                .first()
                .and_then(|first| self.pass.qualifier(self.module, first.symbol, path.name.symbol));
            let is_sum = wanted.is_some_and(|ty| self.has_named_constructor(ty))
                || path.qualifiers.len() > 1
                || matches!(first, Some(Qualifier::Data(_)));
            let space = if is_sum { Namespace::Constructor } else { Namespace::Type };
            self.pass.path(self.module, space, &path.qualifiers, path.name);
        }
        None
    }

    /// What a path means in one namespace, without a report if it means nothing there.
    fn find_path(&mut self, space: Namespace, path: &ast::Path) -> Option<Resolution> {
        let name = path.name.symbol;
        let qualifier = match *path.qualifiers {
            [] => return self.pass.lookup(self.module, &[space], name),
            [first] => self.pass.qualifier(self.module, first.symbol, name)?,
            [module, ty] => self.sum_in_module(module.symbol, ty.symbol)?,
            _ => return None,
        };
        self.pass.find_qualified(self.module, qualifier, &[space], name)
    }

    /// The type, if it has one variant and that has named fields. A sum of one such constructor serves as a record.
    pub(super) fn record_of(&self, ty: Ty) -> Option<DataId> {
        let TypeHead::Known(Head::Named(data)) = self.pass.solver.view(ty) else { return None };
        matches!(&self.pass.data[data].variants[..], [only] if !only.field_names.is_empty()).then_some(data)
    }

    /// The type and the variant whose fields are meant.
    fn variant_of(&self, ty: Ty, chosen: Option<u32>) -> Option<(DataId, u32)> {
        match (chosen, self.pass.solver.view(ty)) {
            (Some(variant), TypeHead::Known(Head::Named(data))) => Some((data, variant)),
            _ => self.record_of(ty).map(|data| (data, 0)),
        }
    }

    fn has_named_constructor(&self, ty: Ty) -> bool {
        matches!(self.pass.solver.view(ty), TypeHead::Known(Head::Named(data))
            if self.pass.data[data].kind == DataKind::Sum && !self.pass.env.data[data.index()].fields.is_empty())
    }

    /// A constructor of the sum `ty` that has this field.
    pub(super) fn constructor_with(&self, ty: Ty, field: Symbol) -> Option<&str> {
        let TypeHead::Known(Head::Named(data)) = self.pass.solver.view(ty) else { return None };
        let mut variants = (0..).zip(&self.pass.data[data].variants);
        variants.find(|&(index, _)| self.field_index(data, index, field).is_some()).map(|(_, it)| it.name.as_str())
    }

    /// Reports a constructor with named fields that is used without braces, and tells whether it did.
    pub(super) fn reports_missing_braces(&mut self, data: DataId, variant: u32, span: Span) -> bool {
        let declared = &self.pass.data[data].variants[variant as usize];
        let (name, Some(first)) = (&declared.name, declared.field_names.first()) else { return false };
        let more = if declared.field_names.len() > 1 { ", …" } else { "" };
        let report = Diagnostic::new(Code::Mismatch, span, format!("`{name}` has named fields")).hint(format!(
            "write them in braces, as in `{name} {{ {first}: …{more} }}`; the pattern `{name} {{ .. }}` ignores them"
        ));
        self.report(report);
        true
    }

    pub(super) fn field_index(&self, data: DataId, variant: u32, name: Symbol) -> Option<u32> {
        self.pass.env.data[data.index()].fields.get(&(variant, name)).copied()
    }

    /// The type of a field in `ty`, which is an instance of `data`.
    pub(super) fn field_type(&mut self, data: DataId, variant: u32, index: usize, ty: Ty) -> Ty {
        let (declared, arguments) =
            (self.pass.data[data].variants[variant as usize].fields[index], self.pass.solver.parts(ty));
        self.pass.solver.substitute(declared, &arguments, &self.pass.env.data[data.index()].regions)
    }

    pub(super) fn expected_field(&mut self, ty: Ty, variant: Option<u32>, name: Symbol) -> Ty {
        let owner = self.variant_of(ty, variant);
        match owner.zip(owner.and_then(|(data, variant)| self.field_index(data, variant, name))) {
            Some(((data, variant), index)) => self.field_type(data, variant, index as usize, ty),
            None if matches!(self.pass.solver.shape(ty), TypeHead::Open(_)) => self.owned(),
            None => Ty::ERROR,
        }
    }

    /// The records in scope that have these fields, and no others if `exactly`. A module's own win over imported ones.
    pub(super) fn records_with(&mut self, names: &[ast::Name], exactly: bool) -> Vec<DataId> {
        let found = self.records_in(self.module, names, exactly);
        let field = names.first().filter(|_| found.is_empty());
        let host = field.and_then(|field| self.pass.host_module_with(self.module, field.symbol));
        host.map_or(found, |host| self.records_in(host, names, exactly))
    }

    fn records_in(&mut self, module: ModuleId, names: &[ast::Name], exactly: bool) -> Vec<DataId> {
        let env = &*self.pass.env;
        let having = |name: &ast::Name| env.records_with.get(&name.symbol).map_or(&[][..], Vec::as_slice);
        let fewest = names.iter().map(having).min_by_key(|records| records.len()).unwrap_or_default();
        let (mut own, mut imported) = (Vec::new(), Vec::new());
        for &record in fewest.iter().take_while(|_| self.pass.solver.spend(names.len())) {
            let info = &env.data[record.index()];
            if (exactly && info.fields.len() != names.len())
                || !names.iter().all(|name| info.fields.contains_key(&(0, name.symbol)))
            {
                continue;
            }
            match env
                .entry(module, Namespace::Type, info.name)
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
        let Fields { usage, ty, variant, ref names, ref types, span } = *fields;
        let Some((data, variant)) = self.variant_of(ty, variant) else {
            let title = format!("expected `{}`, found a record", self.show(ty));
            let hint = match (names.first().and_then(|name| self.constructor_with(ty, name.symbol)), usage) {
                (Some(name), RecordUse::Update(_)) => {
                    Some(format!("`with` copies only a record; match `{name} {{ … }}`, and build a new one"))
                }
                (Some(name), _) => Some(format!("write the constructor before the braces: `{name} {{ … }}`")),
                (None, _) => self.braces_hint(ty).map(String::from),
            };
            return self.report(Diagnostic { hint, ..Diagnostic::new(Code::Mismatch, span, title) });
        };
        let (mut indices, mut seen) = (Vec::with_capacity(names.len()), HashMap::default());
        for (&name, &checked_at) in names.iter().zip(types) {
            let Some(index) = self.field_index(data, variant, name.symbol) else {
                return self.no_such_field(data, variant, ty, name);
            };
            if let Some(first) = seen.insert(index, name.span) {
                return self.pass.duplicate("field", "given", name, first);
            }
            let declared = self.field_type(data, variant, index as usize, ty);
            if !self.fits(checked_at, declared, name.span) {
                let (word, [declared, found]) =
                    (self.pass.word(name.symbol), self.contrast([declared, checked_at]).texts);
                let title = format!("the field `{word}` has type `{declared}`, not `{found}`");
                self.report(Diagnostic::new(Code::Mismatch, name.span, title));
            }
            indices.push(index);
        }
        let declared = &self.pass.data[data].variants[variant as usize].field_names;
        match usage {
            RecordUse::Literal(_) if seen.len() < declared.len() => {
                let declared = (0..).zip(declared);
                let missing = suggest::listing(
                    &mut declared.filter(|(index, _)| !seen.contains_key(index)).map(|field| field.1.as_str()),
                );
                let title = format!("this `{}` lacks {missing}", self.show_variant(data, variant, ty));
                let report = Diagnostic::new(Code::Field, span, title);
                self.report(report.also(self.pass.data[data].span, "declared here"));
            }
            RecordUse::Literal(expr) | RecordUse::Update(expr) => {
                if let ExprKind::Record { fields, .. } = &mut self.body.exprs[expr].kind {
                    fields.iter_mut().zip(indices).for_each(|(field, index)| field.0 = index);
                }
            }
            RecordUse::Pattern(pattern) => self.complete_pattern(pattern, data, variant, &indices, span),
        }
    }

    /// Puts the fields in declared order, with a wildcard for each that is left out.
    fn complete_pattern(&mut self, pattern: PatternId, data: DataId, variant: u32, indices: &[u32], span: Span) {
        let mut slots = vec![None; self.pass.data[data].variants[variant as usize].fields.len()];
        if let PatternKind::Tuple(written) = &self.body.patterns[pattern].kind {
            indices.iter().zip(written).for_each(|(&index, &field)| slots[index as usize] = Some(field));
        }
        if !self.pass.solver.spend(4 * slots.len()) {
            return;
        }
        let (borrow, ty) = self.pass.solver.peel(self.body.pattern_types[pattern.index()]);
        let fields = slots.into_iter().enumerate().map(|(index, slot)| {
            slot.unwrap_or_else(|| {
                let field = self.field_type(data, variant, index, ty);
                let field = self.part_of_borrow(borrow, field);
                self.add_pattern(PatternKind::Wildcard, field, span)
            })
        });
        self.body.patterns[pattern].kind = PatternKind::Variant(data, variant, fields.collect());
    }

    /// A record goes by its type `ty`, and a constructor by its name.
    fn show_variant(&self, data: DataId, variant: u32, ty: Ty) -> String {
        let data = &self.pass.data[data];
        if data.kind == DataKind::Record { self.show(ty) } else { data.variants[variant as usize].name.clone() }
    }

    #[cold]
    pub(super) fn no_such_field(&mut self, data: DataId, variant: u32, ty: Ty, name: ast::Name) {
        let (word, record) = (self.pass.word(name.symbol), &self.pass.data[data]);
        let fields = || record.variants[variant as usize].field_names.iter().map(String::as_str);
        let hint = suggest::did_you_mean(word, &mut fields());
        let report = Diagnostic::new(
            Code::Field,
            name.span,
            format!("`{}` has no field `{word}`", self.show_variant(data, variant, ty)),
        )
        .hint(hint.unwrap_or_else(|| format!("it has {}", suggest::listing(&mut fields()))));
        self.report(report);
    }
}
