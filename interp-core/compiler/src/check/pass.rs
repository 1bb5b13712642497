//! One run of the checker over a unit: what its stages share, and their order.

use alloc::{format, string::String, sync::Arc, vec, vec::Vec};

use ephapax_runtime::source::{SourceMap, Span};
use smallvec::{SmallVec, smallvec};

use super::{
    Checked, Checker, Unit, UnitKind,
    environment::{Environment, Module, ModuleId},
    infer::{self, Scratch},
    show::{Layers, TypePrinter},
    solver::{ExceededLimit, Solver, Ty},
    whole::BodyNotes,
};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    requirements::RequirementSolver,
    syntax::{Names, Symbol},
    typed::{ContentsTable, Data, Definition, Function, FunctionId, Global, MAX_TYPE_DEPTH, MAX_TYPE_SIZE},
};

/// The work between two polls of the caller, in the solver's units: about a millisecond.
const POLL_INTERVAL: u64 = 1 << 16;

/// What a node of the syntax tree counts as, towards the next poll.
const STEP_WORK: u64 = 16;

/// Why a pass ended early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Interrupted,
    Refused,
}

/// The [`Checker`]'s tables, borrowed one by one so that a stage can change several at once, and the state of this run.
pub struct Pass<'a> {
    pub solver: Solver<'a>,
    pub data: &'a mut Vec<Data>,
    pub functions: &'a mut Vec<Function>,
    pub globals: &'a mut Vec<Global>,
    pub sources: &'a mut SourceMap,
    pub names: &'a mut Names,
    pub env: &'a mut Environment,
    pub contents: &'a mut ContentsTable,
    pub requirements: &'a mut RequirementSolver,
    pub diagnostics: Diagnostics,
    /// The functions from here on were declared by this pass.
    pub first_function: usize,
    /// The functions whose bodies are needed.
    pub queue: Vec<FunctionId>,
    /// The functions that got a body with no type error of its own.
    pub well_typed: Vec<FunctionId>,
    pub notes: BodyNotes,
    pub scratch: Scratch,
    pub stop: Option<Stop>,
    interrupted: &'a mut dyn FnMut() -> bool,
    /// The caller is polled when the solver has spent this much. Each step brings that closer.
    next_poll: u64,
}

impl<'a> Pass<'a> {
    pub fn new(checker: &'a mut Checker, source_bytes: usize, interrupted: &'a mut dyn FnMut() -> bool) -> Self {
        let Checker { program, sources, names, env, contents, requirements, .. } = checker;
        Self {
            solver: Solver::new(&mut program.types, source_bytes),
            first_function: program.functions.len(),
            data: &mut program.data,
            functions: &mut program.functions,
            globals: &mut program.globals,
            sources,
            names,
            env,
            contents,
            requirements,
            diagnostics: Diagnostics::default(),
            queue: Vec::new(),
            well_typed: Vec::new(),
            notes: BodyNotes::default(),
            scratch: Scratch::default(),
            stop: None,
            interrupted,
            next_poll: POLL_INTERVAL,
        }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        // Once the solver has given up, its answers mean nothing.
        if self.stop.is_none() && self.solver.exceeded.is_none() {
            self.diagnostics.push(diagnostic);
            self.stop = self.diagnostics.is_full().then_some(Stop::Refused);
        }
    }

    /// Counts a step of work at `span`, and tells whether the pass goes on.
    #[inline]
    pub fn step(&mut self, span: Span) -> bool {
        self.next_poll = self.next_poll.saturating_sub(STEP_WORK);
        if self.solver.spent >= self.next_poll || self.solver.exceeded.is_some() {
            self.consider_stopping(span);
        }
        self.stop.is_none()
    }

    #[cold]
    fn consider_stopping(&mut self, span: Span) {
        self.next_poll = self.solver.spent + POLL_INTERVAL;
        let (title, hint) = match self.solver.exceeded {
            _ if self.stop.is_some() => return,
            None => return self.stop = (self.interrupted)().then_some(Stop::Interrupted),
            Some(ExceededLimit::Depth) => {
                ("this type is too complex", format!("it nests over {MAX_TYPE_DEPTH} levels deep"))
            }
            Some(ExceededLimit::Size) => {
                ("this type is too complex", format!("written out, it has over {MAX_TYPE_SIZE} parts"))
            }
            Some(ExceededLimit::Work) => {
                ("this program is too complex", "its types are far larger than its source".into())
            }
        };
        let hint = format!("{hint}; a declared type counts as one part, however much it holds");
        self.diagnostics.push(Diagnostic::new(Code::TooComplex, span, title).hint(hint));
        self.stop = Some(Stop::Refused);
    }

    /// A name, for a message.
    pub fn word(&self, name: Symbol) -> &str {
        super::suggest::shorten(&self.names[name])
    }

    /// Shows a type that stands in a declaration with these type parameters.
    pub fn show(&self, ty: Ty, type_params: &[String]) -> String {
        let layers = Layers::Inferred(&self.solver);
        TypePrinter { layers, data: self.data, env: self.env, names: self.names, type_params }.show(ty)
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
        if unit.kind != UnitKind::Program {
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

    /// Checks the queue, which grows as bodies mention functions of the library.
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
        let mut stack: SmallVec<[FunctionId; 4]> = smallvec![function];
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
