//! What a name means: first in a module's scope, then among the built-in names, then the host's. The library is loaded as it is named.

use alloc::{format, string::String, sync::Arc, vec::Vec};

use super::{
    environment::{Module, ModuleId, Namespace, Resolution, SUM, Visibility},
    host::HOST,
    pass::Pass,
    suggest,
};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    stdlib,
    syntax::{self, Symbol, ast::Name},
    typed::{DataId, DataKind, Head},
};

pub const PRELUDE: &str = "prelude";

/// The place in `stdlib::MODULES` of a module that programs can name.
pub fn standard_index(name: &str) -> Option<usize> {
    stdlib::MODULES.iter().position(|&module| module == name).filter(|_| name != PRELUDE)
}

/// What stands before a dot.
#[derive(Clone, Copy)]
pub enum Qualifier {
    Module(ModuleId),
    /// A type, as in `Shape.Circle`.
    Data(DataId),
}

impl Pass<'_> {
    pub fn standard_module(&mut self, name: &str) -> Option<ModuleId> {
        standard_index(name).map(|index| self.load_standard(index))
    }

    pub fn prelude(&mut self) -> ModuleId {
        self.load_standard(stdlib::MODULES.iter().position(|&module| module == PRELUDE).unwrap_or_default())
    }

    pub fn load_standard(&mut self, index: usize) -> ModuleId {
        if let Some(loaded) = self.env.standard[index] {
            return loaded;
        }
        let name = stdlib::MODULES[index];
        let file = self.sources.add_static(&format!("std/{name}.eph"), stdlib::source(name).unwrap_or_default());
        let mut diagnostics = Diagnostics::default();
        let tree = syntax::parse(&self.sources[file], syntax::MAX_NESTING, self.names, &mut diagnostics, &mut || false);
        diagnostics.sorted().into_iter().for_each(|diagnostic| self.report(diagnostic.clone()));
        let id = ModuleId::new(self.env.modules.len());
        self.env.standard[index] = Some(id);
        self.env.modules.push(Module { path: name.into(), standard: true, file, ..Module::default() });
        let imports = tree.imports.iter().filter_map(|import| self.standard_module(&import.path.text)).collect();
        self.env.modules[id].imports = imports;
        self.declare(id, Arc::new(tree));
        id
    }

    /// What `module` itself declares, as far as code in `from` may see it.
    pub fn member(&self, from: ModuleId, module: ModuleId, space: Namespace, name: Symbol) -> Option<Resolution> {
        let entry = self.env.entry(module, space, name)?;
        let in_library = self.env.modules[from].standard && self.env.modules[module].standard;
        (entry.visibility == Visibility::Exported || (entry.visibility == Visibility::Private && in_library))
            .then_some(entry.resolution)
    }

    /// A bare name, which may be in any of `spaces`. The first of them wins.
    pub fn lookup(&mut self, from: ModuleId, spaces: &[Namespace], name: Symbol) -> Option<Resolution> {
        self.lookup_without_host(from, spaces, name).or_else(|| {
            let is_pattern_name = spaces == [Namespace::Constructor] && !self.names.is_capitalised(name);
            let host = if is_pattern_name { None } else { self.host_module_with(from, name) }?;
            spaces.iter().find_map(|&space| self.member(from, host, space, name))
        })
    }

    fn lookup_without_host(&mut self, from: ModuleId, spaces: &[Namespace], name: Symbol) -> Option<Resolution> {
        if let Some(entry) = spaces.iter().find_map(|&space| self.env.entry(from, space, name)) {
            return Some(entry.resolution);
        }
        if spaces[0] == Namespace::Constructor && (name == Symbol::INL || name == Symbol::INR) {
            return Some(Resolution::Constructor(SUM, u32::from(name == Symbol::INR)));
        }
        if spaces == [Namespace::Constructor] && !self.names.is_capitalised(name) {
            return None;
        }
        let prelude = self.prelude();
        if let Some(resolution) = spaces.iter().find_map(|&space| self.member(from, prelude, space, name)) {
            return Some(resolution);
        }
        // A standard module's type of the same name, such as `Json`, needs no qualifier.
        let module = standard_index(&self.names[name]).filter(|_| spaces == [Namespace::Type])?;
        let module = self.load_standard(module);
        self.member(from, module, Namespace::Type, name)
    }

    /// An imported module, or else a standard one or the host's.
    pub fn module_named(&mut self, from: ModuleId, name: Symbol) -> Option<ModuleId> {
        match self.env.entry(from, Namespace::Module, name).map(|entry| entry.resolution) {
            Some(Resolution::Module(module)) => Some(module),
            _ if &self.names[name] == HOST => self.host_module(from),
            _ => standard_index(&self.names[name]).map(|index| self.load_standard(index)),
        }
    }

    /// The sum that a type's name, or an alias of it, stands for.
    pub fn sum_of(&self, resolution: Resolution) -> Option<DataId> {
        let head = match resolution {
            Resolution::Data(data) => Head::Named(data),
            Resolution::Alias(alias) => self.solver.types.facts(self.env.aliases[alias].ty).head,
            _ => return None,
        };
        let Head::Named(data) = head else { return None };
        (self.data[data].kind != DataKind::Record && !self.data[data].opaque).then_some(data)
    }

    /// What `first` is in `first.next`. A type wins over a module only if `next` is one of its constructors.
    pub fn qualifier(&mut self, from: ModuleId, first: Symbol, next: Symbol) -> Option<Qualifier> {
        let own = self.env.entry(from, Namespace::Type, first).and_then(|entry| self.sum_of(entry.resolution));
        if let Some(data) = own.filter(|data| self.env.data[data.index()].members.contains_key(&next)) {
            return Some(Qualifier::Data(data));
        }
        let module = self.module_named(from, first);
        let declared = |module| {
            [Namespace::Value, Namespace::Constructor, Namespace::Type].map(|s| self.env.entry(module, s, next))
        };
        if let Some(module) = module.filter(|&module| declared(module).iter().any(Option::is_some)) {
            return Some(Qualifier::Module(module));
        }
        if !self.names.is_capitalised(first) {
            return module.map(Qualifier::Module);
        }
        match (self.lookup(from, &[Namespace::Type], first).and_then(|resolution| self.sum_of(resolution)), module) {
            (Some(data), None) => Some(Qualifier::Data(data)),
            (Some(data), _) if self.names.is_capitalised(next) => Some(Qualifier::Data(data)),
            _ => module.map(Qualifier::Module),
        }
    }

    /// `qualifier.name`.
    pub fn find_qualified(
        &self,
        from: ModuleId,
        qualifier: Qualifier,
        spaces: &[Namespace],
        name: Symbol,
    ) -> Option<Resolution> {
        match qualifier {
            Qualifier::Module(module) => spaces.iter().find_map(|&space| self.member(from, module, space, name)),
            Qualifier::Data(data) => {
                let variant = self.env.data[data.index()].members.get(&name);
                variant
                    .filter(|_| spaces[0] == Namespace::Constructor)
                    .map(|&variant| Resolution::Constructor(data, variant))
            }
        }
    }

    /// The same, but it reports a failure.
    pub fn qualified(&mut self, from: ModuleId, qualifier: Qualifier, spaces: &[Namespace], name: Name) -> Resolution {
        self.find_qualified(from, qualifier, spaces, name.symbol).unwrap_or_else(|| {
            let report = match qualifier {
                Qualifier::Module(module) => self.no_member(module, spaces, name),
                Qualifier::Data(data) => self.no_constructor(data, name),
            };
            self.report(report);
            Resolution::Broken
        })
    }

    /// `a.b.name` in a type or a pattern. It reports a failure.
    pub fn path(&mut self, from: ModuleId, space: Namespace, qualifiers: &[Name], name: Name) -> Resolution {
        let Some((&first, rest)) = qualifiers.split_first() else {
            return self.lookup(from, &[space], name.symbol).unwrap_or_else(|| self.unknown(from, &[space], name, &[]));
        };
        let qualifier = match space {
            Namespace::Type => self.module_named(from, first.symbol).map(Qualifier::Module),
            _ => self.qualifier(from, first.symbol, rest.first().unwrap_or(&name).symbol),
        };
        let Some(mut qualifier) = qualifier else { return self.unknown(from, &[Namespace::Module], first, &[]) };
        for &inner in rest {
            let resolution = self.qualified(from, qualifier, &[Namespace::Type], inner);
            match self.sum_of(resolution) {
                Some(data) => qualifier = Qualifier::Data(data),
                None if resolution == Resolution::Broken => return resolution,
                None => return self.unknown(from, &[Namespace::Module], inner, &[]),
            }
        }
        self.qualified(from, qualifier, &[space], name)
    }

    /// The names of `module` in these spaces, in no order.
    pub fn names_in(&self, module: ModuleId, spaces: &[Namespace], exported_only: bool) -> Vec<&str> {
        let visible = |visibility| visibility == Visibility::Exported || !exported_only;
        let scope = self.env.modules[module].scope.iter();
        let found = scope.filter(|((space, _), entry)| spaces.contains(space) && visible(entry.visibility));
        found.map(|(&(_, name), _)| &self.names[name]).collect()
    }

    pub fn no_member(&self, module: ModuleId, spaces: &[Namespace], name: Name) -> Diagnostic {
        let (path, word) = (&self.env.modules[module].path, self.word(name.symbol));
        let declared = spaces.iter().find_map(|&space| self.env.entry(module, space, name.symbol));
        if let Some(entry) = declared.filter(|entry| entry.visibility == Visibility::Private) {
            let report = Diagnostic::new(Code::Private, name.span, format!("`{word}` is private to `{path}`"));
            return report.also(entry.span, "declared here, without `pub`");
        }
        let exports = self.names_in(module, spaces, true);
        let synonyms = [suggest::synonym(word), (word == "add").then_some("insert")];
        let synonym = synonyms.into_iter().flatten().find(|other| exports.contains(other));
        let mut report = Diagnostic::new(Code::UnknownName, name.span, format!("the module `{path}` has no `{word}`"));
        report.hint = synonym
            .map(|other| format!("did you mean `{other}`?"))
            .or_else(|| suggest::for_qualified_bare_name(word))
            .or_else(|| suggest::did_you_mean(word, &mut exports.into_iter()));
        report
    }

    fn no_constructor(&self, data: DataId, name: Name) -> Diagnostic {
        let (data, word) = (&self.data[data], self.word(name.symbol));
        let variants = || data.variants.iter().map(|variant| variant.name.as_str());
        let hint = suggest::did_you_mean(word, &mut variants());
        Diagnostic::new(Code::UnknownName, name.span, format!("the type `{}` has no constructor `{word}`", data.name))
            .hint(hint.unwrap_or_else(|| format!("it has {}", suggest::listing(&mut variants()))))
    }

    /// Reports that `name` is in none of `spaces`, nor among the `nearby` locals or type parameters.
    #[cold]
    pub fn unknown(&mut self, from: ModuleId, spaces: &[Namespace], name: Name, nearby: &[Symbol]) -> Resolution {
        if self.stop.is_some() {
            return Resolution::Broken;
        }
        let space = match spaces {
            &[only] => only,
            _ if self.names.is_capitalised(name.symbol) && self.names[name.symbol].contains(char::is_lowercase) => {
                Namespace::Constructor
            }
            _ => Namespace::Value,
        };
        let title = format!("unknown {} `{}`", space.noun(), self.word(name.symbol));
        let mut report = Diagnostic::new(Code::UnknownName, name.span, title).label("not in scope");
        // As in a string that was meant for a shell: "${HOME}".
        let file = self.sources.file_of(name.span);
        let is_in_string =
            file.is_some_and(|file| file.text[..(name.span.start - file.start) as usize].ends_with("${"));
        report.hint = match self.guess(from, spaces, name.symbol, nearby) {
            Some(guess) if is_in_string => Some(format!("{guess} (for the text `${{`, write `\\${{`)")),
            None if is_in_string => Some(syntax::PLAIN_DOLLAR.into()),
            guess => guess,
        };
        self.report(report);
        Resolution::Broken
    }

    fn guess(&mut self, from: ModuleId, spaces: &[Namespace], name: Symbol, nearby: &[Symbol]) -> Option<String> {
        let (prelude, word) = (self.prelude(), &String::from(self.word(name)));
        let foreign = if spaces == [Namespace::Type] { suggest::for_foreign_type } else { suggest::for_foreign_value };
        let declaring = |pass: &Self, module: ModuleId| {
            let entry = spaces.iter().find_map(|&space| pass.env.entry(module, space, name))?;
            Some(entry.visibility).filter(|&visibility| visibility != Visibility::Imported)
        };
        for &module in &self.env.modules[from].imports {
            let path = &self.env.modules[module].path;
            match declaring(self, module) {
                Some(Visibility::Private) => return Some(format!("`{path}` declares it, but without `pub`")),
                Some(_) => return Some(format!("`{path}` exports it: add it to the list of the import")),
                None => {}
            }
        }
        if let Some(hint) = foreign(word) {
            return Some(hint.into());
        }
        if spaces[0] == Namespace::Constructor
            && let Some(Resolution::Data(data)) = self.lookup(from, &[Namespace::Type], name)
        {
            let data = &self.data[data];
            return Some(match data.kind {
                _ if data.opaque => format!("`{word}` is a type: the functions of the module `{word}` make one"),
                DataKind::Record => format!("`{word}` is a record: write its fields in braces, as in `{{ x = 1 }}`"),
                DataKind::Handle => format!("`{word}` is an extern type: only an extern function can make one"),
                _ => {
                    let variants = suggest::listing(&mut data.variants.iter().map(|variant| variant.name.as_str()));
                    format!("`{word}` is a type, with {variants}")
                }
            });
        }
        let host = self.host_module(from);
        let mut candidates = self.names_in(from, spaces, false);
        candidates.extend(host.into_iter().flat_map(|host| self.names_in(host, spaces, true)));
        candidates.extend(self.names_in(prelude, spaces, true));
        candidates.extend(nearby.iter().map(|&symbol| &self.names[symbol]));
        match spaces {
            [Namespace::Module] => candidates.extend(stdlib::MODULES),
            [Namespace::Type] => candidates.extend([
                "Bool", "I32", "I64", "F32", "F64", "Decimal", "Date", "Time", "String", "List", "Map", "Json",
            ]),
            _ => {}
        }
        if let Some(hint) = suggest::did_you_mean(word, &mut candidates.into_iter()) {
            return Some(hint);
        }
        if spaces == [Namespace::Module] {
            return Some(format!("if it is a file of yours, write `import {word}`"));
        }
        if spaces == [Namespace::Type] && word.chars().count() == 1 {
            return Some(format!("declare a type parameter after the name, as in `fn name<{word}>(…)`"));
        }
        let mut homes = Vec::new();
        for (index, module) in stdlib::MODULES.iter().enumerate() {
            let id = self.load_standard(index);
            homes.extend((declaring(self, id) == Some(Visibility::Exported)).then(|| format!("`{module}.{word}`")));
        }
        (!homes.is_empty()).then(|| format!("did you mean {}?", homes.join(" or ")))
    }
}
