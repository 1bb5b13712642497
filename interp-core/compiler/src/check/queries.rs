//! What a host asks about a checked program: its entry points, its types as text, and its names.

use alloc::{format, string::String, vec::Vec};

use ephapax_runtime::source::Span;

use super::{
    Checker,
    environment::{ModuleId, Namespace, Resolution, Visibility},
    lookup::PRELUDE,
    pass::Pass,
    show::{Layers, TypePrinter},
    suggest,
};
use crate::{
    diagnostic::{Code, Diagnostic},
    stdlib,
    typed::{Definition, FunctionId, TypeId},
};

impl Checker {
    /// The function that a run starts from. It takes `()`.
    pub fn main(&self) -> Result<FunctionId, Diagnostic> {
        let id = self.callable("main")?;
        let function = &self.program.functions[id];
        if function.params == [TypeId::UNIT] {
            return Ok(id);
        }
        let report = Diagnostic::new(Code::NoEntry, function.span, "`main` cannot take parameters");
        Err(report.hint("`Argv.args()` gives the program's arguments"))
    }

    /// The function of this name in the entry file, if a host can call it: it has a body and is not generic.
    pub fn callable(&self, name: &str) -> Result<FunctionId, Diagnostic> {
        let entry = self.names.find(name).and_then(|symbol| self.env.entry(ModuleId::TOP, Namespace::Value, symbol));
        let Some(entry) = entry.filter(|entry| entry.visibility != Visibility::Imported) else {
            return Err(self.no_function(name));
        };
        let fault = match entry.resolution {
            Resolution::Function(id) => match self.obstacle(id) {
                Some(fault) => fault,
                None => return Ok(id),
            },
            _ => "it is not declared with `fn`",
        };
        Err(Diagnostic::new(Code::NoEntry, entry.span, format!("`{name}` cannot be run: {fault}")))
    }

    fn obstacle(&self, id: FunctionId) -> Option<&'static str> {
        let function = &self.program.functions[id];
        match function.definition {
            Definition::Body(_) => (!function.type_params.is_empty()).then_some("it is generic"),
            _ => Some("it has no body"),
        }
    }

    fn no_function(&self, name: &str) -> Diagnostic {
        let file = self.env.modules[ModuleId::TOP].file;
        let start = if file.index() < self.sources.count() { self.sources[file].start } else { 0 };
        let callables = self.callables();
        let names = || callables.iter().map(|&id| self.program.functions[id].name.as_str());
        let hint = suggest::did_you_mean(name, &mut names()).or_else(|| match name {
            "main" => Some("a program starts at `fn main() { … }`".into()),
            _ => (!callables.is_empty()).then(|| format!("it has {}", suggest::listing(&mut names()))),
        });
        let title = format!("this program has no function `{}`", suggest::shorten(name));
        Diagnostic { hint, ..Diagnostic::new(Code::NoEntry, Span::new(start, start), title) }
    }

    /// Every function that [`Checker::callable`] finds, in source order. `Function::name` is its name.
    pub fn callables(&self) -> Vec<FunctionId> {
        let own =
            self.env.modules[ModuleId::TOP].scope.values().filter(|entry| entry.visibility != Visibility::Imported);
        let functions =
            own.filter_map(|entry| if let Resolution::Function(id) = entry.resolution { Some(id) } else { None });
        let mut callables: Vec<FunctionId> = functions.filter(|&id| self.obstacle(id).is_none()).collect();
        ephapax_runtime::collections::sort_by(&mut callables, Ord::cmp);
        callables
    }

    /// The `///` lines before the declaration of the name at `span`, without their slashes.
    pub fn doc_comment(&self, span: Span) -> String {
        let Some(file) = self.sources.file_of(span) else { return String::new() };
        let before = &file.text[..(span.start - file.start) as usize];
        let mut lines = before.split(['\n', '\r']).rev().map(str::trim_start).filter(|line| !line.is_empty());
        // Another declaration may start earlier on the name's line.
        let is_prefix = |word: &str| word.starts_with('@') || matches!(word, "pub" | "fn");
        let leads_its_line = lines.next().is_some_and(|own| own.split_whitespace().all(is_prefix));
        let above = lines.filter(|line| !line.starts_with('@') || line.contains("fn ")).take_while(|_| leads_its_line);
        let mut doc: Vec<_> = above
            .map_while(|line| line.strip_prefix("///"))
            .map(|it| it.strip_prefix(' ').unwrap_or(it).trim_end())
            .collect();
        doc.reverse();
        doc.join("\n")
    }

    /// A type as a program would write it, shortened if it is huge.
    pub fn show_type(&self, ty: TypeId) -> String {
        self.show_type_in(ty, &[])
    }

    /// The same for a type that stands in a function with these type parameters.
    pub fn show_type_in(&self, ty: TypeId, type_params: &[String]) -> String {
        let layers = Layers::Interned(&self.program.types);
        TypePrinter { layers, data: &self.program.data, env: &self.env, names: &self.names, type_params }
            .show(ty.into())
    }

    /// The type of the generic function or constructor that `expression` names, with its type parameters left open.
    pub fn show_generic(&mut self, expression: &str) -> Option<String> {
        const SPACES: [Namespace; 2] = [Namespace::Constructor, Namespace::Value];
        self.query(&mut |pass| {
            let resolution = match expression.trim().split_once('.') {
                Some((module, name)) => {
                    let (module, name) = (pass.names.intern(module), pass.names.intern(name));
                    let module = pass.module_named(ModuleId::TOP, module)?;
                    SPACES.into_iter().find_map(|space| pass.member(ModuleId::TOP, module, space, name))?
                }
                None => {
                    let name = pass.names.intern(expression.trim());
                    pass.lookup(ModuleId::TOP, &SPACES, name)?
                }
            };
            let (ty, params) = match resolution {
                Resolution::Function(id) => (pass.env.signatures[id.index()].ty, &pass.functions[id].type_params),
                Resolution::Constructor(data, variant) => {
                    (pass.env.data[data.index()].constructors[variant as usize], &pass.data[data].type_params)
                }
                _ => return None,
            };
            (!params.is_empty()).then(|| pass.show(ty.into(), params))
        })
    }

    /// The names in scope that start with `prefix`, which may be qualified (`List.fo`), in order.
    pub fn completions(&mut self, prefix: &str) -> Vec<String> {
        const SPACES: [Namespace; 4] = [Namespace::Value, Namespace::Constructor, Namespace::Type, Namespace::Module];
        let found = self.query(&mut |pass| {
            let Some((qualifier, _)) = prefix.split_once('.') else {
                let (prelude, host) = (pass.prelude(), pass.host_module(ModuleId::TOP));
                let mut words = pass.names_in(ModuleId::TOP, &SPACES, false);
                words.extend([prelude].into_iter().chain(host).flat_map(|it| pass.names_in(it, &SPACES, true)));
                words.extend(stdlib::MODULES.iter().filter(|&&module| module != PRELUDE));
                return Some(words.into_iter().map(String::from).collect::<Vec<_>>());
            };
            let name = pass.names.intern(qualifier);
            let module = pass.module_named(ModuleId::TOP, name)?;
            Some(pass.names_in(module, &SPACES, true).into_iter().map(|word| format!("{qualifier}.{word}")).collect())
        });
        let mut words = found.unwrap_or_default();
        words.retain(|word| word.starts_with(prefix));
        ephapax_runtime::collections::sort_by(&mut words, Ord::cmp);
        words.dedup();
        words
    }

    /// Answers a question that may load standard modules, and leaves no trace.
    fn query<T>(&mut self, question: &mut dyn FnMut(&mut Pass) -> T) -> T {
        let checkpoint = self.checkpoint();
        let answer = question(&mut Pass::new(self, 0, &mut || false));
        self.rollback(checkpoint);
        answer
    }
}
