//! Fills a module's scope: its imports, then its types, then the signatures of its functions and constants.

mod functions;
mod types;

use alloc::{format, string::String, sync::Arc, vec::Vec};

use ephapax_runtime::source::Span;

use super::{
    environment::{Entry, Meaning, ModuleId, Origin, Space},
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
    fn origin(&self, item: &ast::Item) -> Origin {
        if self.exports_all || item.public || item.namespace.is_some() { Origin::Exported } else { Origin::Private }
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
        self.bring(module, Space::Module, name.symbol, Meaning::Module(from), name.span);
        if let Some(only) = &import.only {
            return only.iter().for_each(|&name| self.import_one(module, from, name));
        }
        let scope = &self.env.modules[from].scope;
        self.solver.spend(scope.len());
        let exported = scope.iter().filter(|(_, entry)| entry.origin == Origin::Exported);
        let exports: Vec<_> = exported.map(|(&key, entry)| (key, entry.meaning)).collect();
        // Who writes `as` means to qualify, so such an import gives only the bare names that hide nothing.
        let prelude = import.alias.map(|_| self.prelude());
        for ((space, name), meaning) in exports {
            let hides = |prelude| {
                self.env.entry(module, space, name).is_some() || self.member(module, prelude, space, name).is_some()
            };
            if !prelude.is_some_and(hides) {
                self.bring(module, space, name, meaning, import.path.span);
            }
        }
    }

    fn import_one(&mut self, module: ModuleId, from: ModuleId, name: ast::Name) {
        const SPACES: [Space; 3] = [Space::Value, Space::Constructor, Space::Type];
        let meanings = SPACES.map(|space| self.member(module, from, space, name.symbol));
        let missing = meanings == [None; 3];
        if missing {
            self.report(self.no_member(from, &SPACES, name));
        }
        for (space, meaning) in SPACES.into_iter().zip(meanings) {
            let broken = missing && (space != Space::Constructor || self.names.is_capitalised(name.symbol));
            if let Some(meaning) = meaning.or(broken.then_some(Meaning::Broken)) {
                self.bring(module, space, name.symbol, meaning, name.span);
            }
        }
        if let Some(data) = meanings[2].and_then(|meaning| self.sum_of(meaning)) {
            let constructors = self.env.data[data.index()].members.clone();
            self.solver.spend(constructors.len());
            for (constructor, variant) in constructors {
                self.bring(module, Space::Constructor, constructor, Meaning::Constructor(data, variant), name.span);
            }
        }
    }

    fn bring(&mut self, module: ModuleId, space: Space, name: Symbol, meaning: Meaning, span: Span) {
        self.env.define(module, space, name, Entry { meaning, origin: Origin::Imported, span });
    }

    /// A declaration hides an import, or a name from an earlier input, but not another of its own file.
    fn declare_name(&mut self, at: &Declaring, item: &ast::Item, space: Space, name: ast::Name, meaning: Meaning) {
        let entry = Entry { meaning, origin: at.origin(item), span: name.span };
        let file_start = self.sources[self.env.modules[at.module].file].start;
        if let Some(hidden) = self.env.define(at.module, space, name.symbol, entry)
            && hidden.origin != Origin::Imported
            && hidden.span.start >= file_start
        {
            self.env.define(at.module, space, name.symbol, Entry { meaning: Meaning::Broken, ..hidden });
            self.duplicate(space.noun(), "declared", name, hidden.span);
        }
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
        self.report(report.hint("a function with a body may be `@tail_recursive` or `@wrapping`"));
    }
}

/// Adds `region` to a short list, unless it is there or the list is past its limit.
fn note_region(regions: &mut Vec<RegionId>, region: RegionId) {
    if regions.len() <= MAX_PARAMETERS && !regions.contains(&region) {
        regions.push(region);
    }
}
