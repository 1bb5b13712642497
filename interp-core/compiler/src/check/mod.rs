//! From syntax trees to the typed tree: modules, names and type inference.
//!
//! The checker does no I/O. [`Checker::begin`] parses a file, the caller answers [`Unit::wanted`] with
//! [`Checker::supply`] until nothing is wanted, and [`Checker::finish`] checks it all in one pass:
//!
//! 1. `declare` fills each module's scope, imports first;
//! 2. `infer` checks each body with the `solver`, and those of the standard library as they are reached;
//! 3. `whole` checks what needs every body, and then coverage, ownership and the requirements of generic functions
//!    have their turn. A type error keeps only its own function from those.

mod contents;
mod dbg;
mod declare;
mod environment;
mod host;
mod infer;
mod lookup;
mod pass;
mod queries;
mod regex_literals;
mod session;
mod show;
mod solver;
mod suggest;
mod unit;
mod whole;
mod written;

use alloc::{boxed::Box, string::String, vec, vec::Vec};

use ephapax_runtime::source::{SourceMap, Span};

pub use environment::Checkpoint;
use environment::{DataInfo, Environment, SUM};
use pass::{Pass, Stop};
pub use unit::Unit;

use crate::{
    coverage,
    diagnostic::Diagnostics,
    interrupt::InterruptPoller,
    ownership::OwnershipCheck,
    requirements::{Instantiation, RequirementSolver, check_conversions},
    stdlib,
    syntax::{Names, Symbol},
    typed::{
        Containment, ContentsTable, Data, DataKind, Definition, FunctionId, GlobalId, Head, Linearity, Program,
        Summary, Variant,
    },
};

/// All that has been checked so far: a program, or the inputs of a session.
pub struct Checker {
    pub program: Program,
    pub sources: SourceMap,
    max_nesting: u16,
    names: Names,
    env: Box<Environment>,
    contents: ContentsTable,
    requirements: RequirementSolver,
}

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    /// Declarations only. A session may load several, and later ones hide the names of earlier ones.
    Program,
    /// Declarations, `let`s and expressions. What the `let`s bind stays for later inputs.
    Input,
    /// Like an input, but the last: a `let!` must be consumed within it.
    Expression,
}

/// A unit that was accepted.
#[derive(Debug, Default)]
pub struct Checked {
    pub warnings: Diagnostics,
    /// Takes `()`, runs the statements of an input or an expression, and gives its value. It is missing if there
    /// are only declarations.
    pub run: Option<FunctionId>,
    /// Whether the input ends in an expression.
    pub has_value: bool,
    /// The bindings that `run` fills, in order.
    pub bindings: Vec<GlobalId>,
    /// The bindings that `run` consumes. The caller passes them to [`Checker::consume`] once it has run.
    pub consumed: Vec<(GlobalId, Span)>,
}

/// What type inference leaves for the checks that read the typed tree.
struct Inferred {
    /// The functions that got a body with no type error of its own.
    well_typed: Vec<FunctionId>,
    instantiations: Vec<Instantiation>,
}

/// Why a unit was not accepted. The caller renders what it needs and then rolls back.
#[derive(Debug)]
pub enum Failure {
    Refused(Diagnostics),
    Interrupted,
}

impl Default for Checker {
    /// It knows only `A + B`. Even the prelude is loaded when it is first needed.
    fn default() -> Self {
        let (mut program, mut env) = (Program::default(), Box::new(Environment::new()));
        let sides = [0, 1].map(|index| program.types.compose(Head::Param(index), &[]));
        let sum = program.types.compose(Head::Named(SUM), &sides);
        let variant = |(name, side): (&str, _)| Variant {
            name: name.into(),
            fields: vec![side],
            field_names: Vec::new(),
            json: Default::default(),
        };
        program.data.push(Data {
            name: "Sum".into(),
            span: Span::default(),
            kind: DataKind::Sum,
            opaque: false,
            linearity: Linearity::Unrestricted,
            type_params: ["A", "B"].map(String::from).into(),
            variants: ["inl", "inr"].into_iter().zip(sides).map(variant).collect(),
            summary: Summary { params: vec![Containment::OWNED; 2], ..Summary::default() },
        });
        env.data.push(DataInfo {
            constructors: sides.map(|side| program.types.compose(Head::Function, &[side, sum])).into(),
            members: [Symbol::INL, Symbol::INR].into_iter().zip(0..).collect(),
            ..DataInfo::default()
        });
        Self {
            program,
            sources: SourceMap::default(),
            max_nesting: crate::syntax::MAX_NESTING,
            names: Names::default(),
            env,
            contents: ContentsTable::default(),
            requirements: RequirementSolver::default(),
        }
    }
}

impl Checker {
    /// Refuses source that nests more deeply than this. Every stage recurses on nesting, so call it if the stack is small.
    pub fn limit_nesting(&mut self, levels: u16) {
        self.max_nesting = self.max_nesting.min(levels);
    }

    /// Checks a unit that wants no more modules.
    pub fn finish(&mut self, mut unit: Unit, interrupted: &mut dyn FnMut() -> bool) -> Result<Checked, Failure> {
        if unit.interrupted {
            return Err(Failure::Interrupted);
        }
        let order = if unit.diagnostics.has_errors() { Vec::new() } else { unit.import_order() };
        let diagnostics = core::mem::take(&mut unit.diagnostics);
        if diagnostics.has_errors() {
            return Err(Failure::Refused(diagnostics));
        }
        let source_bytes = unit.files.iter().map(|file| self.sources[file.id].text.len()).sum();
        self.run_pass(source_bytes, diagnostics, interrupted, &mut |pass| pass.check_unit(&mut unit, &order))
    }

    /// Checks a file that imports only standard modules.
    pub fn check(&mut self, name: &str, text: &str, kind: UnitKind) -> Result<Checked, Failure> {
        let unit = self.begin(name, text.as_bytes(), kind, &mut || false);
        self.finish(unit, &mut || false)
    }

    /// Checks every body of the standard library, where a program checks only those that it reaches.
    pub fn check_library(&mut self) -> Result<Checked, Failure> {
        self.run_pass(0, Diagnostics::default(), &mut || false, &mut |pass| {
            (0..stdlib::MODULES.len()).for_each(|index| _ = pass.load_standard(index));
            pass.queue.extend((0..pass.functions.len()).map(FunctionId::new));
            pass.check_bodies();
            pass.check_whole(&Checked::default());
            Checked::default()
        })
    }

    fn run_pass(
        &mut self,
        source_bytes: usize,
        diagnostics: Diagnostics,
        interrupted: &mut dyn FnMut() -> bool,
        work: &mut dyn FnMut(&mut Pass) -> Checked,
    ) -> Result<Checked, Failure> {
        let before = self.checkpoint();
        let mut pass = Pass::new(self, source_bytes, interrupted);
        pass.diagnostics = diagnostics;
        let mut checked = work(&mut pass);
        let Pass { mut diagnostics, well_typed, notes, stop, .. } = pass;

        match stop {
            Some(Stop::Interrupted) => return Err(Failure::Interrupted),
            Some(Stop::Refused) => return Err(Failure::Refused(diagnostics)),
            None => {}
        }
        let mut poller = InterruptPoller::new(interrupted);
        let inferred = Inferred { well_typed, instantiations: notes.instantiations };
        self.check_typed_tree(before, inferred, &mut checked, &mut diagnostics, &mut poller);
        if poller.is_stopped() {
            return Err(Failure::Interrupted);
        }
        if diagnostics.has_errors() {
            Err(Failure::Refused(diagnostics))
        } else {
            Ok(Checked { warnings: diagnostics, ..checked })
        }
    }

    /// Checks coverage, ownership and requirements in what has been added since `before`.
    fn check_typed_tree(
        &mut self,
        before: Checkpoint,
        Inferred { well_typed, mut instantiations }: Inferred,
        checked: &mut Checked,
        diagnostics: &mut Diagnostics,
        poller: &mut InterruptPoller,
    ) {
        self.contents.extend(&self.program.types, &self.program.data);
        let (program, table) = (&self.program, &self.contents);
        for &function in &well_typed {
            if let Definition::Body(body) = &program.functions[function].definition
                && poller.step(body.exprs.len())
            {
                coverage::check(program, body, diagnostics);
            }
        }

        let mut ownership = OwnershipCheck { program, table, diagnostics, poller };
        ownership.declarations(&program.data[before.data..], before.functions, before.globals);
        let results = ownership.bodies(&well_typed, checked.run, &mut self.requirements);
        checked.consumed = results.consumed;
        // What an input with a type error consumes is not known.
        if checked.run.is_none_or(|run| well_typed.contains(&run)) {
            self.check_shadowing(before.journal, checked, diagnostics);
        }

        for at in &mut instantiations {
            at.may_apply_partially = results.may_apply_partially.contains(&(at.caller, at.expr));
        }
        self.requirements.solve(program, table, &instantiations, poller);
        for at in &instantiations {
            if diagnostics.is_full() || !poller.step(at.arguments.len()) {
                break;
            }
            let show = |ty| self.show_type_in(ty, &program.functions[at.caller].type_params);
            if let Some(error) = self.requirements.unmet(program, table, at, &show) {
                diagnostics.push(error);
            }
        }
        regex_literals::check(program, &self.sources, &well_typed, diagnostics, poller);
        dbg::add_places(&mut self.program, &self.sources, &well_typed, poller);
        for refusal in check_conversions(&mut self.program, &well_typed, poller) {
            if !diagnostics.is_full() {
                diagnostics.push(refusal.error(&self.program, &|ty, params| self.show_type_in(ty, params)));
            }
        }
    }
}
