//! The signatures of functions and constants.

use alloc::{format, string::String, vec, vec::Vec};

use ephapax_runtime::{bytecode::Declarer, source::Span};

use super::{Declaring, MAX_PARAMETERS, note_region};
use crate::{
    check::{
        environment::{ModuleId, Namespace, Resolution, Signature, SpecialTyping, declared_region},
        lookup::PRELUDE,
        pass::Pass,
        solver::Tys,
        written::{self, TypeContext, TypePosition},
    },
    diagnostic::{Code, Diagnostic},
    syntax::ast::{self, AttributeArgument, ItemKind, TypeKind},
    typed::{
        Contents, Contract, Conversion, DataKind, Definition, Function, FunctionId, Global, GlobalId, Head, RegionId,
        TypeId,
    },
};

impl Pass<'_> {
    pub(super) fn declare_values(&mut self, at: &Declaring) {
        let names_regions = at.tree.types.iter().any(|ty| matches!(ty.kind, TypeKind::RegionString(_)));
        let mut functions = Vec::new();
        for (index, item) in (0..).zip(&at.tree.items) {
            let signature = Signature { module: at.module, item: index, ..Signature::default() };
            let resolution = match &item.kind {
                _ if !self.step(item.name.span) => return,
                ItemKind::Type(_) => continue,
                ItemKind::Function(function) => {
                    let written = if names_regions { written_regions(at.tree, function) } else { Vec::new() };
                    let id = self.declare_function(at, item, function, signature, written);
                    functions.push(id);
                    Resolution::Function(id)
                }
                ItemKind::Constant { ty, .. } => Resolution::Global(self.declare_constant(at, item, *ty, signature)),
            };
            self.declare_name(at, item, Namespace::Value, item.name, resolution);
        }
        if !at.standard {
            self.queue.extend(functions);
        }
    }

    /// The name that traces show.
    fn qualified_name(&self, module: ModuleId, name: ast::Name) -> String {
        let (module, word) = (&self.env.modules[module], &self.names[name.symbol]);
        match module.path.rsplit('/').next().unwrap_or_default() {
            "" => word.into(),
            PRELUDE if module.standard => word.into(),
            last => [last, word].join("."),
        }
    }

    /// Adds a function that takes `()`: a constant's initializer, or the statements of an input.
    pub fn add_thunk(&mut self, name: String, span: Span, result: TypeId, signature: Signature) -> FunctionId {
        let function = Function {
            name,
            span,
            standard: self.env.modules[signature.module].standard,
            type_params: Vec::new(),
            params: vec![TypeId::UNIT],
            result,
            definition: Definition::Pending,
            contract: Contract::default(),
            wrapping: false,
            test: false,
        };
        self.add_function(function, signature)
    }

    fn add_function(&mut self, function: Function, signature: Signature) -> FunctionId {
        self.functions.push(function);
        self.env.signatures.push(signature);
        FunctionId::new(self.functions.len() - 1)
    }

    fn declare_constant(
        &mut self,
        at: &Declaring,
        item: &ast::Item,
        written: Option<ast::TypeId>,
        signature: Signature,
    ) -> GlobalId {
        item.attributes.iter().for_each(|attribute| self.unknown_attribute(attribute.name));
        let place = TypePosition::Declaration { written: &[] };
        let context = TypeContext { module: at.module, tree: at.tree, type_params: &[], place };
        let ty = written.map_or(TypeId::ERROR, |written| self.declared_type(&context, written));
        let (name, span) = (self.qualified_name(at.module, item.name), item.name.span);
        let id = GlobalId::new(self.globals.len());
        let signature = Signature { constant: Some(id), untyped: written.is_none(), ..signature };
        let initializer = self.add_thunk(name.clone(), span, ty, signature);
        self.globals.push(Global {
            name,
            span,
            ty,
            initializer: Some(initializer),
            exactly_once: false,
            consumed: None,
        });
        if !at.standard {
            self.queue.push(initializer);
        }
        id
    }

    fn declare_function(
        &mut self,
        at: &Declaring,
        item: &ast::Item,
        declared: &ast::Function,
        mut signature: Signature,
        written: Vec<RegionId>,
    ) -> FunctionId {
        let type_params = self.type_parameters(&declared.type_params);
        let place = TypePosition::Declaration { written: &written };
        let mut context = TypeContext { module: at.module, tree: at.tree, type_params: &declared.type_params, place };
        let result = declared.result.map_or(TypeId::UNIT, |result| self.declared_type(&context, result));
        let gives_regions = self.solver.types.facts(result).has_region;
        if !gives_regions {
            context.place = TypePosition::Declaration { written: &[] };
        }
        let written_params = declared.params.iter().filter_map(|param| param.ty);
        let mut params: Vec<TypeId> = written_params.clone().map(|ty| self.declared_type(&context, ty)).collect();
        if params.is_empty() {
            params.push(TypeId::UNIT);
        }
        let ty = self.solver.function(&params.iter().map(|&param| param.into()).collect::<Tys>(), result.into());
        signature.ty = ty.interned().unwrap_or(TypeId::ERROR);
        signature.param_spans = written_params.map(|ty| at.tree.types[ty].span).collect();
        (signature.tied_regions, signature.regions) = (written.len(), written);
        if self.solver.types.facts(signature.ty).has_region {
            self.solver.each_variable(signature.ty, &mut |head| {
                if let Head::Region(region) = head {
                    note_region(&mut signature.regions, region);
                }
            });
        }
        if gives_regions {
            signature.tied_regions = signature.regions.len();
        }
        if signature.regions.len() > MAX_PARAMETERS {
            self.too_many("regions", item.name.span);
        }
        self.step(item.name.span);

        let name = self.qualified_name(at.module, item.name);
        let definition = match &item.namespace {
            Some(namespace) => {
                if let Some(param) = declared.type_params.first() {
                    let report =
                        Diagnostic::new(Code::BadDeclaration, param.span, "an extern function cannot be generic");
                    self.report(report.hint("the host registers each function with one signature"));
                }
                let declared_by = match self.env.host.loaded {
                    _ if at.standard => Declarer::Library,
                    Some(host) if host == at.module => Declarer::Host,
                    _ => Declarer::Program,
                };
                Definition::Extern {
                    namespace: namespace.clone(),
                    name: self.names[item.name.symbol].into(),
                    declared_by,
                }
            }
            None if declared.body.is_none() => Definition::Builtin,
            None => Definition::Pending,
        };
        let contract = self.read_attributes(at, item, declared, &mut signature);
        let [wrapping, test] = ["wrapping", "test"]
            .map(|word| item.attributes.iter().any(|attribute| &self.names[attribute.name.symbol] == word));
        if test {
            self.check_test(at, declared, result);
        }
        let (span, standard) = (item.name.span, at.standard);
        self.add_function(
            Function { name, span, standard, type_params, params, result, definition, contract, wrapping, test },
            signature,
        )
    }

    /// A test is called with nothing, and passes unless it ends in a runtime error or gives an `Err`.
    fn check_test(&mut self, at: &Declaring, declared: &ast::Function, result: TypeId) {
        let first_param = declared.params.first().map(|param| at.tree.patterns[param.pattern].span);
        if let Some(span) = declared.type_params.first().map(|param| param.span).or(first_param) {
            let report = Diagnostic::new(Code::BadDeclaration, span, "a test takes no parameters");
            self.report(report.hint("call a function that has them from the test"));
        }
        let is_verdict = match self.solver.types.facts(result).head {
            Head::Unit | Head::Error => true,
            Head::Named(data) => self.data[data].kind == DataKind::Result,
            _ => false,
        };
        if let Some(written) = declared.result.filter(|_| !is_verdict) {
            let span = at.tree.types[written].span;
            let report = Diagnostic::new(Code::BadDeclaration, span, "a test gives `()` or a `Result`");
            self.report(report.hint("check a value with `assert(condition)` or `assert_eq(left, right)`"));
        }
    }

    fn read_attributes(
        &mut self,
        at: &Declaring,
        item: &ast::Item,
        declared: &ast::Function,
        signature: &mut Signature,
    ) -> Contract {
        let mut contract = Contract::default();
        for attribute in &item.attributes {
            let is_named = |&index: &usize| {
                let name = declared.type_params[index].symbol;
                attribute.arguments.is_empty()
                    || attribute
                        .arguments
                        .iter()
                        .any(|argument| matches!(argument, AttributeArgument::Name(it) if it.symbol == name))
            };
            let named = (0..declared.type_params.len()).filter(is_named).map(Contents::param);
            match &self.names[attribute.name.symbol] {
                word @ ("test" | "tail_recursive" | "wrapping") if !attribute.arguments.is_empty() => {
                    let title = format!("`@{word}` takes no arguments");
                    self.report(Diagnostic::new(Code::BadDeclaration, attribute.name.span, title));
                }
                "tail_recursive" if declared.body.is_some() => signature.tail_recursive = true,
                "test" | "wrapping" if declared.body.is_some() => {}
                "builtin" if at.standard => {}
                "borrows" if at.standard => contract.borrows = true,
                "linear" if at.standard => contract.trusted = Some(named.collect()),
                "compares" if at.standard => contract.compared.extend(named),
                "orders" if at.standard => contract.ordered.extend(named),
                "numeric" if at.standard => contract.numeric.extend(named),
                "decodes" if at.standard => contract.decoded.extend(named),
                word @ ("json_value" | "csv_row") if at.standard => {
                    let conversion = if word == "csv_row" { Conversion::CsvRow } else { Conversion::Json };
                    let params = (0..declared.type_params.len()).filter(is_named);
                    contract.conversions.extend(params.map(|index| (index as u32, conversion)));
                }
                "keeps_region" if at.standard => signature.special = Some(SpecialTyping::Concat),
                "builtin" => {
                    let title = format!("`{}` cannot be `@builtin`", self.word(item.name.symbol));
                    let report = Diagnostic::new(Code::BadDeclaration, attribute.name.span, title);
                    self.report(report.hint("a function of the host is declared in an `extern` block"));
                }
                _ => self.unknown_attribute(attribute.name),
            }
        }
        contract
    }
}

fn written_regions(tree: &ast::File, function: &ast::Function) -> Vec<RegionId> {
    let mut regions = Vec::new();
    let types = function.params.iter().filter_map(|param| param.ty).chain(function.result).collect();
    written::walk(tree, types, &mut |kind| {
        if let TypeKind::RegionString(name) = kind {
            note_region(&mut regions, declared_region(name.symbol));
        }
    });
    regions
}
