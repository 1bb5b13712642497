//! Fills a module's scope: its imports, then its types, then the signatures of its functions and constants.
//!
//! No body is looked at, so declarations may come in any order. `type Shape = Circle(F64)` adds `Shape` to the namespace
//! of types and `Circle` to that of constructors, where it hides an imported `Circle`.

mod functions;
mod json;
mod types;

use alloc::{format, string::String, sync::Arc, vec::Vec};

use ephapax_runtime::source::Span;

use super::{
    environment::{Entry, ModuleId, Namespace, Resolution, Visibility},
    pass::{Pass, Stop},
};
use crate::{
    diagnostic::{Code, Diagnostic},
    syntax::{Symbol, ast},
    typed::RegionId,
};

/// How many type parameters a declaration may have, and how many regions. Both are searched in order.
const MAX_PARAMETERS: usize = 255;

/// A module while it is being declared.
struct Declaring<'a> {
    module: ModuleId,
    tree: &'a ast::File,
    standard: bool,
    /// Whether nothing in it is `pub`.
    exports_all: bool,
}

impl Declaring<'_> {
    fn visibility(&self, item: &ast::Item) -> Visibility {
        if self.exports_all || item.public || item.namespace.is_some() && !self.standard {
            Visibility::Exported
        } else {
            Visibility::Private
        }
    }
}

impl Pass<'_> {
    pub fn declare(&mut self, module: ModuleId, tree: Arc<ast::File>) {
        self.env.modules[module].tree = Some(tree.clone());
        self.env.modules[module].scope.reserve(tree.items.len());
        for (import, imported) in tree.imports.iter().zip(self.env.modules[module].imports.clone()) {
            if self.step(import.path.span) {
                self.import(module, import, imported);
            }
        }
        let (standard, exports_all) = (self.env.modules[module].standard, !tree.items.iter().any(|item| item.public));
        let declaring = Declaring { module, tree: &tree, standard, exports_all };
        self.declare_types(&declaring);
        self.declare_values(&declaring);
    }

    fn import(&mut self, module: ModuleId, import: &ast::Import, from: ModuleId) {
        let name = import.alias.unwrap_or(import.path.last);
        self.import_name(module, Namespace::Module, name.symbol, Resolution::Module(from), name.span);
        if let Some(only) = &import.only {
            return only.iter().for_each(|&name| self.import_one(module, from, name));
        }
        let scope = &self.env.modules[from].scope;
        self.solver.spend(scope.len());
        let exported = scope.iter().filter(|(_, entry)| entry.visibility == Visibility::Exported);
        let exports: Vec<_> = exported.map(|(&key, entry)| (key, entry.resolution)).collect();
        // Who writes `as` means to qualify, so such an import gives only the bare names that hide nothing.
        let prelude = import.alias.map(|_| self.prelude());
        for ((space, name), resolution) in exports {
            let hides = |prelude| {
                // A module's own `dbg` is meant to stand in for the prelude's.
                let hides_prelude = &self.names[name] != "dbg" && self.member(module, prelude, space, name).is_some();
                self.env.entry(module, space, name).is_some() || hides_prelude
            };
            if !prelude.is_some_and(hides) {
                self.import_name(module, space, name, resolution, import.path.span);
            }
        }
    }

    fn import_one(&mut self, module: ModuleId, from: ModuleId, name: ast::Name) {
        const SPACES: [Namespace; 3] = [Namespace::Value, Namespace::Constructor, Namespace::Type];
        let resolutions = SPACES.map(|space| self.member(module, from, space, name.symbol));
        let missing = resolutions == [None; 3];
        if missing {
            self.report(self.no_member(from, &SPACES, name));
        }
        for (space, resolution) in SPACES.into_iter().zip(resolutions) {
            let broken = missing && (space != Namespace::Constructor || self.names.is_capitalised(name.symbol));
            if let Some(resolution) = resolution.or(broken.then_some(Resolution::Broken)) {
                self.import_name(module, space, name.symbol, resolution, name.span);
            }
        }
        if let Some(data) = resolutions[2].and_then(|resolution| self.sum_of(resolution)) {
            let constructors = self.env.data[data.index()].members.clone();
            self.solver.spend(constructors.len());
            for (constructor, variant) in constructors {
                self.import_name(
                    module,
                    Namespace::Constructor,
                    constructor,
                    Resolution::Constructor(data, variant),
                    name.span,
                );
            }
        }
    }

    fn import_name(&mut self, module: ModuleId, space: Namespace, name: Symbol, resolution: Resolution, span: Span) {
        self.env.define(module, space, name, Entry { resolution, visibility: Visibility::Imported, span });
    }

    /// A declaration hides an import, or a name from an earlier input, but not another of its own file.
    fn declare_name(
        &mut self,
        at: &Declaring,
        item: &ast::Item,
        space: Namespace,
        name: ast::Name,
        resolution: Resolution,
    ) {
        let is_hidden = space == Namespace::Constructor && self.is_opaque(at, item);
        let visibility = if is_hidden { Visibility::Private } else { at.visibility(item) };
        let entry = Entry { resolution, visibility, span: name.span };
        let file_start = self.sources[self.env.modules[at.module].file].start;
        if let Some(hidden) = self.env.define(at.module, space, name.symbol, entry)
            && hidden.visibility != Visibility::Imported
            && hidden.span.start >= file_start
        {
            // A host's enums often share a word, such as `Other`. The later one needs its type's name.
            if space == Namespace::Constructor && self.env.host.loaded == Some(at.module) {
                self.env.define(at.module, space, name.symbol, hidden);
                return;
            }
            self.env.define(at.module, space, name.symbol, Entry { resolution: Resolution::Broken, ..hidden });
            self.duplicate(space.noun(), "declared", name, hidden.span);
        }
    }

    fn is_opaque(&self, at: &Declaring, item: &ast::Item) -> bool {
        at.standard && item.attributes.iter().any(|attribute| &self.names[attribute.name.symbol] == "opaque")
    }

    #[cold]
    pub fn duplicate(&mut self, noun: &str, verb: &str, name: ast::Name, first: Span) {
        let title = format!("the {noun} `{}` is {verb} twice", self.word(name.symbol));
        let report = Diagnostic::new(Code::Duplicate, name.span, title).label(format!("{verb} again here"));
        self.report(report.also(first, format!("first {verb} here")));
    }

    fn type_parameters(&mut self, params: &[ast::Name]) -> Vec<String> {
        if let Some(extra) = params.get(MAX_PARAMETERS) {
            self.too_many("type parameters", extra.span);
        }
        for (index, &param) in params.iter().enumerate().take(MAX_PARAMETERS) {
            if let Some(first) = params[..index].iter().find(|other| other.symbol == param.symbol) {
                self.duplicate("type parameter", "declared", param, first.span);
            }
        }
        params.iter().map(|param| self.names[param.symbol].into()).collect()
    }

    #[cold]
    fn too_many(&mut self, what: &str, span: Span) {
        let title = format!("this declaration is too complex: it has over {MAX_PARAMETERS} {what}");
        self.report(Diagnostic::new(Code::TooComplex, span, title));
        self.stop.get_or_insert(Stop::Refused);
    }

    #[cold]
    fn unknown_attribute(&mut self, name: ast::Name) {
        let title = format!("`@{}` is not an attribute of this declaration", self.word(name.symbol));
        let report = Diagnostic::new(Code::BadDeclaration, name.span, title);
        self.report(report.hint(
            "a function with a body may be `@test`, `@tail_recursive` or `@wrapping`; `@json` is for sums, records, \
             constructors and fields",
        ));
    }
}

/// Adds `region` to a short list, unless it is there or the list is past its limit.
fn note_region(regions: &mut Vec<RegionId>, region: RegionId) {
    if regions.len() <= MAX_PARAMETERS && !regions.contains(&region) {
        regions.push(region);
    }
}
