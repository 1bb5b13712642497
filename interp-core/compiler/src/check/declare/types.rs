//! Sums, records, aliases and extern types.

use alloc::{format, string::String, vec, vec::Vec};

use ephapax_runtime::collections::{HashMap, HashSet};

use super::{Declaring, MAX_PARAMETERS, note_region};
use crate::{
    check::{
        environment::{Alias, AliasId, DataInfo, Namespace, Resolution, Visibility, declared_region},
        pass::Pass,
        solver::Tys,
        written::{self, TypeContext, TypePosition},
    },
    diagnostic::{Code, Diagnostic},
    graph::Graph,
    syntax::{
        Symbol,
        ast::{self, ItemKind, TypeDefinition, TypeKind},
    },
    typed::{Containment, Data, DataId, DataKind, Head, Linearity, RegionId, Summary, TypeId, Variant},
};

struct Declared<'a> {
    item: &'a ast::Item,
    declaration: &'a ast::TypeDeclaration,
    form: Form<'a>,
    resolution: Resolution,
}

#[derive(Clone, Copy)]
enum Form<'a> {
    Sum(&'a [ast::Variant]),
    Record(&'a [ast::Field]),
    Alias(ast::TypeId),
    Handle,
}

impl Form<'_> {
    fn written_types(self) -> Vec<ast::TypeId> {
        match self {
            Self::Sum(variants) => variants.iter().flat_map(ast::Variant::field_types).collect(),
            Self::Record(fields) => fields.iter().map(|field| field.ty).collect(),
            Self::Alias(ty) => vec![ty],
            Self::Handle => Vec::new(),
        }
    }
}

impl<'a> Declared<'a> {
    fn context(&self, at: &Declaring<'a>) -> TypeContext<'a> {
        let place = TypePosition::Declaration { written: &[] };
        TypeContext { module: at.module, tree: at.tree, type_params: &self.declaration.type_params, place }
    }
}

impl Pass<'_> {
    pub(super) fn declare_types(&mut self, at: &Declaring) {
        let mut types = self.classify(at);
        // Nothing here loads another module, so this module's data are numbered without gaps.
        let first_data = self.data.len();
        for declared in &mut types {
            declared.resolution = self.allocate(at, declared);
            self.declare_name(at, declared.item, Namespace::Type, declared.item.name, declared.resolution);
        }
        let own_data = first_data..self.data.len();
        if types.is_empty() || self.stop.is_some() {
            return;
        }
        let mentions = self.find_hidden_regions(at, &types);
        self.expand_aliases(at, &types, &mentions);
        for declared in &types {
            if let Resolution::Data(data) = declared.resolution
                && self.step(declared.item.name.span)
            {
                self.fill_data(at, declared, data);
            }
        }
        if self.stop.is_none() {
            for declared in &types {
                if let (Resolution::Data(data), Form::Sum(variants)) = (declared.resolution, declared.form) {
                    self.check_tagged_fields(data, variants);
                }
            }
            self.check_data_recursion(own_data.clone());
            self.find_contents(own_data);
        }
    }

    fn classify<'t>(&mut self, at: &Declaring<'t>) -> Vec<Declared<'t>> {
        let declarations = at.tree.items.iter().filter_map(|item| match &item.kind {
            ItemKind::Type(declaration) => Some((item, declaration)),
            _ => None,
        });
        let own: HashSet<Symbol> = declarations.clone().map(|(item, _)| item.name.symbol).collect();
        let mut types = Vec::new();
        for (item, declaration) in declarations {
            let form = match &declaration.definition {
                TypeDefinition::Sum(variants) => Form::Sum(variants),
                TypeDefinition::Record(fields) => Form::Record(fields),
                TypeDefinition::Alias(ty) => Form::Alias(*ty),
                TypeDefinition::Opaque => Form::Handle,
                TypeDefinition::ConstructorOrAlias(variant, ty) => {
                    let name = variant.name.symbol;
                    // `Date(I32, I32, I32)` can only be a constructor.
                    let is_meant = |(head, _)| {
                        variant.field_types().is_empty() || !matches!(head, Head::Decimal | Head::Date | Head::Time)
                    };
                    // The types of standard modules but `Json` are left out, so that a new module changes no program.
                    let names_a_type = own.contains(&name)
                        || written::built_in(&self.names[name]).is_some_and(is_meant)
                        || &self.names[name] == "Json"
                        || self.env.entry(at.module, Namespace::Type, name).is_some()
                        || {
                            let prelude = self.prelude();
                            self.member(at.module, prelude, Namespace::Type, name).is_some()
                        };
                    let is_alias = names_a_type && name != item.name.symbol;
                    if is_alias { Form::Alias(*ty) } else { Form::Sum(core::slice::from_ref(variant)) }
                }
            };
            if !self.is_opaque(at, item) {
                self.check_type_attributes(item, form);
            }
            types.push(Declared { item, declaration, form, resolution: Resolution::Broken });
        }
        types
    }

    /// Only `@json` may stand on a sum or a record, and on its constructors and fields.
    fn check_type_attributes(&mut self, item: &ast::Item, form: Form) {
        let (variants, fields): (&[ast::Variant], &[ast::Field]) = match form {
            Form::Sum(variants) => (variants, &[]),
            Form::Record(fields) => (&[], fields),
            Form::Alias(_) | Form::Handle => {
                return item.attributes.iter().for_each(|attribute| self.unknown_attribute(attribute.name));
            }
        };
        let fields = fields.iter().chain(variants.iter().flat_map(ast::Variant::named_fields));
        let of_parts = variants.iter().map(|variant| &variant.attributes).chain(fields.map(|field| &field.attributes));
        for attribute in item.attributes.iter().chain(of_parts.flatten()) {
            if &self.names[attribute.name.symbol] != "json" {
                self.unknown_attribute(attribute.name);
            }
        }
    }

    /// Notes the named fields of a variant, and gives their names.
    fn declare_fields(&mut self, info: &mut DataInfo, variant: u32, fields: &[ast::Field]) -> Vec<String> {
        for (index, field) in (0..).zip(fields) {
            if let Some(first) = info.fields.insert((variant, field.name.symbol), index) {
                self.duplicate("field", "declared", field.name, fields[first as usize].name.span);
            }
        }
        fields.iter().map(|field| self.names[field.name.symbol].into()).collect()
    }

    fn allocate(&mut self, at: &Declaring, declared: &Declared) -> Resolution {
        let (name, linearity) = (declared.item.name, declared.declaration.linearity);
        let type_params = self.type_parameters(&declared.declaration.type_params);
        let kind = match (declared.form, &self.names[name.symbol]) {
            (Form::Sum(_), "Option") if at.standard => DataKind::Option,
            (Form::Sum(_), "Result") if at.standard => DataKind::Result,
            (Form::Sum(_), "Json") if at.standard => DataKind::Json,
            (Form::Sum(_), "Set") if at.standard => DataKind::Set,
            (Form::Sum(_), "Regex") if at.standard => DataKind::Regex,
            (Form::Sum(_), _) => DataKind::Sum,
            (Form::Record(_), _) => DataKind::Record,
            (Form::Handle, _) => DataKind::Handle,
            (Form::Alias(_), word) => {
                if linearity != Linearity::Unrestricted {
                    let report =
                        Diagnostic::new(Code::BadDeclaration, name.span, "an alias cannot be linear or affine");
                    self.report(report.hint(format!("wrap the type in a constructor: `{word} = {word}(…)`")));
                }
                self.env.aliases.push(Alias { params: type_params.len(), regions: Vec::new(), ty: TypeId::ERROR });
                return Resolution::Alias(AliasId::new(self.env.aliases.len() - 1));
            }
        };
        if kind == DataKind::Handle && !type_params.is_empty() {
            self.report(Diagnostic::new(Code::BadDeclaration, name.span, "an extern type cannot be generic"));
        }
        let id = DataId::new(self.data.len());
        let mut info = DataInfo { name: name.symbol, ..DataInfo::default() };
        let (mut variants, opaque) = (Vec::new(), self.is_opaque(at, declared.item));
        if let Form::Sum(declared_variants) = declared.form {
            for (index, variant) in (0..).zip(declared_variants) {
                self.declare_name(
                    at,
                    declared.item,
                    Namespace::Constructor,
                    variant.name,
                    Resolution::Constructor(id, index),
                );
                info.members.insert(variant.name.symbol, index);
                let name = self.names[variant.name.symbol].into();
                let field_names = self.declare_fields(&mut info, index, variant.named_fields());
                variants.push(Variant { name, fields: Vec::new(), field_names, json: Default::default() });
            }
        }
        let text = String::from(&self.names[name.symbol]);
        if let Form::Record(fields) = declared.form {
            let field_names = self.declare_fields(&mut info, 0, fields);
            for &(_, field) in info.fields.keys() {
                self.env.records_with.entry(field).or_default().push(id);
            }
            variants.push(Variant { name: text.clone(), fields: Vec::new(), field_names, json: Default::default() });
        }
        let summary = Summary { params: vec![Containment::default(); type_params.len()], ..Summary::default() };
        self.data.push(Data { name: text, span: name.span, kind, opaque, linearity, type_params, variants, summary });
        self.env.data.push(info);
        match declared.form {
            Form::Sum(variants) => self.name_sum_in_json(id, declared.item, variants),
            Form::Record(fields) => self.name_record_in_json(id, declared.item, fields),
            Form::Alias(_) | Form::Handle => {}
        }
        Resolution::Data(id)
    }

    fn hidden_regions(&mut self, resolution: Resolution) -> Option<&mut Vec<RegionId>> {
        match resolution {
            Resolution::Data(data) => Some(&mut self.env.data[data.index()].regions),
            Resolution::Alias(alias) => Some(&mut self.env.aliases[alias].regions),
            _ => None,
        }
    }

    /// A type's hidden parameters are the regions that it names, and those of the types that it mentions. Returns
    /// which of `types` mention which.
    fn find_hidden_regions(&mut self, at: &Declaring, types: &[Declared]) -> Vec<(u32, u32)> {
        let own: HashMap<Symbol, u32> = types.iter().map(|declared| declared.item.name.symbol).zip(0..).collect();
        let (mut mentions, mut regions) = (Vec::new(), vec![Vec::new(); types.len()]);
        for (index, declared) in types.iter().enumerate() {
            written::walk(at.tree, declared.form.written_types(), &mut |kind| match kind {
                TypeKind::RegionString(name) => note_region(&mut regions[index], declared_region(name.symbol)),
                TypeKind::Named(path, _) => {
                    let name = path.name.symbol;
                    let is_param = declared.declaration.type_params.iter().any(|param| param.symbol == name);
                    let home = match (path.qualifiers.first(), own.get(&name)) {
                        (None, _) if is_param => return,
                        (None, Some(&other)) => return mentions.push((index as u32, other)),
                        (None, None) => Some(at.module),
                        (Some(module), _) => self.module_named(at.module, module.symbol),
                    };
                    let entry = home.and_then(|home| self.env.entry(home, Namespace::Type, name));
                    let entry =
                        entry.filter(|entry| home == Some(at.module) || entry.visibility != Visibility::Imported);
                    if let Some(inherited) = entry.and_then(|entry| self.hidden_regions(entry.resolution)) {
                        inherited.iter().for_each(|&region| note_region(&mut regions[index], region));
                    }
                }
                _ => {}
            });
        }
        if regions.iter().all(Vec::is_empty) {
            return mentions;
        }
        let graph = Graph::new(types.len(), &mentions);
        for group in graph.components().groups() {
            let mut shared = Vec::new();
            for &source in
                group.iter().flat_map(|member| [member].into_iter().chain(graph.successors(*member as usize)))
            {
                if self.solver.spend(regions[source as usize].len() * (1 + shared.len() / 16)) {
                    regions[source as usize].iter().for_each(|&region| note_region(&mut shared, region));
                }
            }
            if shared.len() > MAX_PARAMETERS {
                self.too_many("regions", types[group[0] as usize].item.name.span);
            }
            for &member in group {
                regions[member as usize].clone_from(&shared);
                self.hidden_regions(types[member as usize].resolution)
                    .into_iter()
                    .for_each(|own| own.clone_from(&shared));
            }
        }
        mentions
    }

    /// Each alias is expanded after those that it mentions.
    fn expand_aliases(&mut self, at: &Declaring, types: &[Declared], mentions: &[(u32, u32)]) {
        let is_alias = |index: u32| matches!(types[index as usize].form, Form::Alias(_));
        let edges: Vec<_> = mentions.iter().copied().filter(|&(from, to)| is_alias(from) && is_alias(to)).collect();
        let graph = Graph::new(types.len(), &edges);
        for group in graph.components().groups() {
            let first = group.iter().copied().min().unwrap_or_default();
            let declared = &types[first as usize];
            let (Form::Alias(written), Resolution::Alias(alias)) = (declared.form, declared.resolution) else {
                continue;
            };
            if group.len() > 1 || graph.successors(first as usize).contains(&first) {
                let name = declared.item.name;
                let title = format!("the alias `{}` depends on itself", self.word(name.symbol));
                let report = Diagnostic::new(Code::SelfDependent, name.span, title);
                self.report(report.hint("a type that contains itself needs a constructor, or to be a record"));
            } else if self.stop.is_none() {
                self.env.aliases[alias].ty = self.declared_type(&declared.context(at), written);
            }
        }
    }

    fn fill_data(&mut self, at: &Declaring, declared: &Declared, data: DataId) {
        let context = declared.context(at);
        if let Form::Record(fields) = declared.form {
            self.data[data].variants[0].fields =
                fields.iter().map(|field| self.declared_type(&context, field.ty)).collect();
        }
        let Form::Sum(variants) = declared.form else { return };
        let params = (0..context.type_params.len() as u32).map(Head::Param);
        let heads: Vec<Head> =
            params.chain(self.env.data[data.index()].regions.iter().copied().map(Head::Region)).collect();
        let arguments: Tys = heads.into_iter().map(|head| self.solver.make(head, &[])).collect();
        let own_type = self.solver.make(Head::Named(data), &arguments);
        for (index, variant) in variants.iter().enumerate() {
            let fields: Vec<TypeId> =
                variant.field_types().into_iter().map(|field| self.declared_type(&context, field)).collect();
            let constructor =
                self.solver.function(&fields.iter().map(|&field| field.into()).collect::<Tys>(), own_type);
            self.step(variant.name.span);
            self.env.data[data.index()].constructors.push(constructor.interned().unwrap_or(TypeId::ERROR));
            self.data[data].variants[index].fields = fields;
        }
    }
}
