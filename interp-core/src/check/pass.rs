//! One run of the checker over a unit: what its stages share, and their order.

use alloc::{format, string::String, sync::Arc, vec, vec::Vec};

use super::{
    Checked, Checker, Kind, Unit,
    environment::{Environment, Module, ModuleId},
    infer::{self, Scratch},
    show::{Layers, Printer},
    solver::{Excess, Solver, Ty},
    whole::Facts,
};
use crate::{
    diagnostic::{Code, Diagnostic, MAX_KEPT, Severity},
    source::{SourceMap, Span},
    syntax::{Names, Symbol},
    typed::{Data, Definition, Function, FunctionId, Global, MAX_TYPE_DEPTH, MAX_TYPE_SIZE},
};

/// Steps between two polls of the caller: about a millisecond.
pub const POLL_INTERVAL: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Interrupted,
    TooManyErrors,
    TooComplex,
}

pub struct Pass<'a> {
    pub solver: Solver<'a>,
    pub data: &'a mut Vec<Data>,
    pub functions: &'a mut Vec<Function>,
    pub globals: &'a mut Vec<Global>,
    pub sources: &'a mut SourceMap,
    pub names: &'a mut Names,
    pub env: &'a mut Environment,
    pub reports: Reports,
    /// The functions from here on were declared by this pass.
    pub first_function: usize,
    /// The functions whose bodies are needed.
    pub queue: Vec<FunctionId>,
    /// The functions that got a body without errors.
    pub finished: Vec<FunctionId>,
    pub facts: Facts,
    pub scratch: Scratch,
    pub stop: Option<Stop>,
    interrupted: &'a mut dyn FnMut() -> bool,
    until_poll: u32,
}

/// Diagnostics that can be taken back, for a body that has to be checked again.
#[derive(Default)]
pub struct Reports {
    pub list: Vec<Diagnostic>,
    pub errors: usize,
}

impl Reports {
    pub fn wants_warnings(&self) -> bool {
        self.list.len() - self.errors < MAX_KEPT
    }

    pub fn truncate(&mut self, count: usize) {
        self.errors -= self.list.drain(count..).filter(|report| report.severity() == Severity::Error).count();
    }
}

impl<'a> Pass<'a> {
    pub fn new(checker: &'a mut Checker, source_bytes: usize, interrupted: &'a mut dyn FnMut() -> bool) -> Self {
        let Checker { program, sources, names, env } = checker;
        Self {
            solver: Solver::new(&mut program.types, source_bytes),
            first_function: program.functions.len(),
            data: &mut program.data,
            functions: &mut program.functions,
            globals: &mut program.globals,
            sources,
            names,
            env,
            reports: Reports::default(),
            queue: Vec::new(),
            finished: Vec::new(),
            facts: Facts::default(),
            scratch: Scratch::default(),
            stop: None,
            interrupted,
            until_poll: POLL_INTERVAL,
        }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        let is_error = diagnostic.severity() == Severity::Error;
        // Once the solver has given up, its answers mean nothing.
        if self.stop.is_none() && self.solver.excess.is_none() && (is_error || self.reports.wants_warnings()) {
            self.reports.errors += usize::from(is_error);
            self.reports.list.push(diagnostic);
            if self.reports.errors > MAX_KEPT {
                self.stop = Some(Stop::TooManyErrors);
            }
        }
    }

    /// Counts a step of work at `span`, and tells whether the pass goes on.
    #[inline]
    pub fn step(&mut self, span: Span) -> bool {
        self.until_poll -= 1;
        if self.until_poll == 0 || self.solver.excess.is_some() {
            self.consider_stopping(span);
        }
        self.stop.is_none()
    }

    #[cold]
    fn consider_stopping(&mut self, span: Span) {
        self.until_poll = POLL_INTERVAL;
        let (title, hint) = match self.solver.excess {
            _ if self.stop.is_some() => return,
            None => return self.stop = (self.interrupted)().then_some(Stop::Interrupted),
            Some(Excess::Depth) => ("this type is too complex", format!("it nests over {MAX_TYPE_DEPTH} levels deep")),
            Some(Excess::Size) => {
                ("this type is too complex", format!("written out, it has over {MAX_TYPE_SIZE} parts"))
            }
            Some(Excess::Work) => ("this program is too complex", "its types are far larger than its source".into()),
        };
        let hint = format!("{hint}; a declared type counts as one part, however much it holds");
        self.reports.list.push(Diagnostic::new(Code::TooComplex, span, title).hint(hint));
        self.reports.errors += 1;
        self.stop = Some(Stop::TooComplex);
    }

    /// A name, for a message.
    pub fn word(&self, name: Symbol) -> &str {
        super::suggest::shorten(&self.names[name])
    }

    /// Shows a type that stands in a declaration with these type parameters.
    pub fn show(&self, ty: Ty, type_params: &[String]) -> String {
        let layers = Layers::Inferred(&self.solver);
        Printer { layers, data: self.data, env: self.env, names: self.names, type_params }.show(ty)
    }

    /// Declares the files of `unit` in `order`, and checks their bodies and those of the library that they reach.
    pub fn check_unit(&mut self, unit: &mut Unit, order: &[usize]) -> Checked {
        let first_module = self.env.modules.len();
        let mut modules = vec![ModuleId::TOP; unit.files.len()];
        for &index in order {
            let tree = Arc::new(core::mem::take(&mut unit.files[index].tree));
            let resolved = tree.imports.iter().map(|import| match unit.file_of(import) {
                Some(file) => Some(modules[file]),
                None => self.standard_module(&import.path.text),
            });
            let imports: Vec<ModuleId> = resolved.flatten().collect();
            let file = &unit.files[index];
            let module = Module { path: file.path.clone(), file: file.id, imports, ..Module::default() };
            if index == 0 {
                let top = &mut self.env.modules[ModuleId::TOP];
                (top.file, top.imports) = (module.file, module.imports);
            } else if let Some(known) = self.same_module(&module, first_module) {
                modules[index] = known;
                continue;
            } else {
                modules[index] = ModuleId::new(self.env.modules.len());
                self.env.modules.push(module);
            }
            self.declare(modules[index], tree);
        }

        let mut checked = Checked::default();
        if unit.kind != Kind::Program {
            infer::check_input(self, unit.kind, &mut checked);
        }
        self.check_bodies();
        self.check_whole(&checked);
        let start = self.sources[unit.files[0].id].start;
        self.step(Span::new(start, start));
        for module in modules {
            self.env.modules[module].tree = None;
        }
        checked
    }

    /// A module that an earlier input imported keeps its types, unless it or what it imports has changed.
    fn same_module(&self, module: &Module, among: usize) -> Option<ModuleId> {
        let source = &self.sources[module.file];
        let same = |other: &Module| {
            let other_source = &self.sources[other.file];
            other_source.name == source.name && other.imports == module.imports && other_source.text == source.text
        };
        (1..among).rev().map(ModuleId::new).find(|&id| same(&self.env.modules[id]))
    }

    pub fn check_bodies(&mut self) {
        let mut next = 0;
        while let Some(&function) = self.queue.get(next) {
            self.check_with_constants(function);
            next += 1;
        }
        self.queue.clear();
    }

    /// A body that meets constants whose types are not inferred yet is checked again after them, so at most twice.
    pub fn check_with_constants(&mut self, function: FunctionId) {
        let mut stack: smallvec::SmallVec<[FunctionId; 4]> = smallvec::smallvec![function];
        while let Some(&function) = stack.last().filter(|_| self.stop.is_none()) {
            let pending = matches!(self.functions[function].definition, Definition::Pending);
            let needed = if pending { infer::check_function(self, function) } else { Vec::new() };
            if needed.is_empty() {
                stack.pop();
            }
            stack.extend(needed.into_iter().rev());
        }
    }
}
