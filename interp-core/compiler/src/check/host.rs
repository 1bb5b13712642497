//! The host's declarations, which a program may use without writing them.
//!
//! They are the module `host`, whose names are looked for last. It is loaded only when a program needs one of them, so
//! a program that declares all that it uses does not depend on it at all.

use alloc::{string::String, sync::Arc};

use ephapax_runtime::collections::HashSet;

use super::{
    Checker,
    environment::{Module, ModuleId},
    pass::Pass,
};
use crate::{
    diagnostic::Diagnostics,
    syntax::{self, Symbol},
};

pub const HOST: &str = "host";

#[derive(Default)]
pub struct HostDeclarations {
    text: String,
    /// Those of the text outside comments, once a name has been looked for.
    words: Option<HashSet<String>>,
    pub loaded: Option<ModuleId>,
}

impl Checker {
    /// Call it before any file is checked, with types and an `extern` block that imports nothing.
    pub fn declare_host(&mut self, text: String) {
        self.env.host = HostDeclarations { text, ..HostDeclarations::default() };
    }
}

impl Pass<'_> {
    /// The host's module, if code in `from` may find this name or field there.
    pub fn host_module_with(&mut self, from: ModuleId, name: Symbol) -> Option<ModuleId> {
        let HostDeclarations { text, words, .. } = &mut self.env.host;
        let words = words.get_or_insert_with(|| {
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_')).map(String::from).collect()
        });
        words.contains(&self.names[name]).then(|| self.host_module(from))?
    }

    /// The host's module, if there is one and code in `from` may use it.
    pub fn host_module(&mut self, from: ModuleId) -> Option<ModuleId> {
        if self.env.host.text.is_empty() || self.env.modules[from].standard {
            return None;
        }
        Some(self.env.host.loaded.unwrap_or_else(|| self.load_host()))
    }

    fn load_host(&mut self) -> ModuleId {
        let file = self.sources.add("<host>", self.env.host.text.as_bytes());
        let mut diagnostics = Diagnostics::default();
        let tree = syntax::parse(&self.sources[file], HOST_NESTING, self.names, &mut diagnostics, &mut || false);
        diagnostics.sorted().into_iter().for_each(|diagnostic| self.report(diagnostic.clone()));
        let id = ModuleId::new(self.env.modules.len());
        self.env.host.loaded = Some(id);
        self.env.modules.push(Module { path: HOST.into(), file, ..Module::default() });
        if !diagnostics.has_errors() {
            self.declare(id, Arc::new(tree));
        }
        id
    }
}

/// It is parsed in the middle of a body, when much of the stack may be in use.
const HOST_NESTING: u16 = 64;
