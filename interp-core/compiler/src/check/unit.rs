//! Gathers a file and the modules that it imports, each parsed once.
//!
//! The checker reads no files, so it asks for them in rounds. After [`Checker::begin`] on a file with `import a`,
//! [`Unit::wanted`] is `["a"]`. If the file that is supplied for `a` imports `b`, the next round wants `["b"]`.

use alloc::{format, string::String, vec, vec::Vec};

use ephapax_runtime::{collections::HashMap, source::FileId};

use super::{Checker, UnitKind, lookup::standard_index, suggest};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    stdlib,
    syntax::{self, ast},
};

/// A file, with the modules that it needs, between parsing and checking.
pub struct Unit {
    pub(super) kind: UnitKind,
    /// The entry file comes first.
    pub(super) files: Vec<ParsedFile>,
    /// For each path that was asked for, its place in `files` if it has a file.
    pub(super) by_path: HashMap<String, Option<usize>>,
    by_name: HashMap<String, usize>,
    wanted: Vec<String>,
    pub(super) diagnostics: Diagnostics,
    /// Whether the caller stopped the parsing of a file.
    pub(super) interrupted: bool,
}

pub(super) struct ParsedFile {
    /// The path under which it was first imported.
    pub path: String,
    pub id: FileId,
    pub tree: ast::File,
}

impl Unit {
    /// The modules, named as in `a/b`, whose files [`Checker::supply`] needs next.
    pub fn wanted(&self) -> &[String] {
        if self.interrupted { &[] } else { &self.wanted }
    }

    /// Answers [`Unit::wanted`] when several `files` declare one of its modules. The unit will be refused.
    pub fn refuse_ambiguous(&mut self, module: &str, files: &[String]) {
        self.wanted.clear();
        let mut imports = self.files.iter().flat_map(|file| &file.tree.imports);
        let span = imports.find(|import| import.path.text == module).map(|import| import.path.span);
        let names = suggest::list_of(&mut files.iter().map(|file| format!("`{file}`")));
        let title = format!("the module `{module}` is declared by {} files", files.len());
        let error = Diagnostic::new(Code::AmbiguousModule, span.unwrap_or_default(), format!("{title}: {names}"));
        self.diagnostics
            .push(error.hint("keep one: change the `module` line of any other, or move it out of the folder"));
    }

    pub(super) fn file_of(&self, import: &ast::Import) -> Option<usize> {
        self.by_path.get(&import.path.text).copied().flatten()
    }

    /// The files, each after those that it imports. It reports missing modules and cycles.
    pub(super) fn import_order(&mut self) -> Vec<usize> {
        #[derive(Clone, Copy)]
        enum Visit {
            Unseen,
            OnPath(usize),
            Done,
        }
        let mut states = vec![Visit::Unseen; self.files.len()];
        let (mut order, mut path) = (Vec::new(), vec![(0, 0)]);
        states[0] = Visit::OnPath(0);
        while let Some((file, next)) = path.last_mut().filter(|_| !self.diagnostics.is_full()) {
            let Some(import) = self.files[*file].tree.imports.get(*next) else {
                states[*file] = Visit::Done;
                order.push(*file);
                path.pop();
                continue;
            };
            *next += 1;
            match self.file_of(import).map(|imported| (imported, states[imported])) {
                None if standard_index(&import.path.text).is_none() => self.diagnostics.push(missing(&import.path)),
                None | Some((_, Visit::Done)) => {}
                Some((imported, Visit::Unseen)) => {
                    states[imported] = Visit::OnPath(path.len());
                    path.push((imported, 0));
                }
                Some((_, Visit::OnPath(start))) => self.diagnostics.push(self.cycle(&import.path, &path[start + 1..])),
            }
        }
        order
    }

    fn cycle(&self, closing: &ast::ModulePath, through: &[(usize, usize)]) -> Diagnostic {
        const SHOWN: usize = 8;
        let mut chain = closing.text.clone();
        for &(file, _) in through.iter().take(SHOWN) {
            chain += &format!(" -> {}", self.files[file].path);
        }
        let more = if through.len() > SHOWN { " -> …" } else { "" };
        Diagnostic::new(Code::ImportCycle, closing.span, format!("import cycle: {chain}{more} -> {}", closing.text))
            .label("this import closes the cycle")
            .hint("move what these modules share into a module of its own")
    }
}

fn missing(path: &ast::ModulePath) -> Diagnostic {
    let name = &path.text;
    let hint = match suggest::closest(name, &mut stdlib::MODULES.iter().copied()) {
        Some(standard) => format!("did you mean the standard module `{standard}`? It needs no import"),
        None => format!("it would be `{name}.eph` under the entry file's folder, or a file there with `module {name}`"),
    };
    Diagnostic::new(Code::UnknownModule, path.span, format!("cannot find the module `{name}`")).hint(hint)
}

impl Checker {
    /// Parses the entry file of a program, or one input of a session.
    pub fn begin(&mut self, name: &str, bytes: &[u8], kind: UnitKind, interrupted: &mut dyn FnMut() -> bool) -> Unit {
        let mut unit = Unit {
            kind,
            files: Vec::new(),
            by_path: HashMap::default(),
            by_name: HashMap::default(),
            wanted: Vec::new(),
            diagnostics: Diagnostics::default(),
            interrupted: false,
        };
        self.parse_into(&mut unit, "", name, bytes, kind, interrupted);
        unit
    }

    /// Answers [`Unit::wanted`], in its order, with the name and bytes of each module's file. A module that has no
    /// file may still be a standard one. Two answers with the same name are the same file.
    pub fn supply(&mut self, unit: &mut Unit, files: &[Option<(&str, &[u8])>], interrupted: &mut dyn FnMut() -> bool) {
        for (path, file) in core::mem::take(&mut unit.wanted).into_iter().zip(files) {
            let Some((name, bytes)) = *file else { continue };
            let known = unit.by_name.get(name).copied();
            let index =
                known.unwrap_or_else(|| self.parse_into(unit, &path, name, bytes, UnitKind::Program, interrupted));
            unit.by_path.insert(path, Some(index));
        }
    }

    fn parse_into(
        &mut self,
        unit: &mut Unit,
        path: &str,
        name: &str,
        bytes: &[u8],
        kind: UnitKind,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> usize {
        let id = self.sources.add(name, bytes);
        let parse = if kind == UnitKind::Program { syntax::parse } else { syntax::parse_input };
        let tree = parse(&self.sources[id], self.max_nesting, &mut self.names, &mut unit.diagnostics, &mut || {
            unit.interrupted = unit.interrupted || interrupted();
            unit.interrupted
        });
        for import in &tree.imports {
            if !unit.by_path.contains_key(&import.path.text) {
                unit.by_path.insert(import.path.text.clone(), None);
                unit.wanted.push(import.path.text.clone());
            }
        }
        unit.by_name.insert(name.into(), unit.files.len());
        unit.files.push(ParsedFile { path: path.into(), id, tree });
        unit.files.len() - 1
    }
}
