//! From syntax trees to the typed tree: modules, names and type inference.
//!
//! The checker does no I/O. [`Checker::begin`] parses a file, the caller answers [`Unit::wanted`] with
//! [`Checker::supply`] until nothing is wanted, and [`Checker::finish`] checks it all.

use alloc::{string::String, vec::Vec};

use crate::{
    diagnostic::{Diagnostic, Diagnostics},
    source::{SourceMap, Span},
    typed::{FunctionId, GlobalId, Program, TypeId},
};

/// All that has been checked so far: a program, or the inputs of a session.
#[derive(Default)]
pub struct Checker {
    pub program: Program,
    pub sources: SourceMap,
}

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Declarations only. A session may load several, and later ones hide the names of earlier ones.
    Program,
    /// Declarations, `let`s and expressions. What the `let`s bind stays for later inputs.
    Input,
    /// Like an input, but the last: a `let!` must be consumed within it.
    Expression,
}

/// A file, with the modules that it needs, between parsing and checking.
pub struct Unit {
    wanted: Vec<String>,
}

impl Unit {
    /// The modules, named as in `a/b`, whose files [`Checker::supply`] needs next.
    pub fn wanted(&self) -> &[String] {
        &self.wanted
    }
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

/// Why a unit was not accepted. The caller renders what it needs and then rolls back.
#[derive(Debug)]
pub enum Failure {
    Refused(Diagnostics),
    Interrupted,
}

/// A state to which [`Checker::rollback`] can return.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {}

impl Checker {
    /// Parses the entry file of a program, or one input of a session.
    pub fn begin(&mut self, _name: &str, _bytes: &[u8], _kind: Kind) -> Unit {
        unimplemented!()
    }

    /// Answers [`Unit::wanted`], in its order, with the name and bytes of each module's file. A module that has no
    /// file may still be a standard one. Two answers with the same name are the same file.
    pub fn supply(&mut self, _unit: &mut Unit, _files: &[Option<(&str, &[u8])>]) {
        unimplemented!()
    }

    pub fn finish(&mut self, _unit: Unit, _interrupted: &mut dyn FnMut() -> bool) -> Result<Checked, Failure> {
        unimplemented!()
    }

    /// Checks a file that imports only standard modules.
    pub fn check(&mut self, _name: &str, _text: &str, _kind: Kind) -> Result<Checked, Failure> {
        unimplemented!()
    }

    /// The function that a run starts from. It takes `()`.
    pub fn main(&self) -> Result<FunctionId, Diagnostic> {
        unimplemented!()
    }

    /// The function of this name in the entry file, if a host can call it: it has a body and is not generic.
    pub fn callable(&self, _name: &str) -> Result<FunctionId, Diagnostic> {
        unimplemented!()
    }

    /// Every function that [`Checker::callable`] finds, in source order. `Function::name` is its name.
    pub fn callables(&self) -> Vec<FunctionId> {
        unimplemented!()
    }

    /// A type as a program would write it, shortened if it is huge.
    pub fn show_type(&self, _ty: TypeId) -> String {
        unimplemented!()
    }

    /// The type of the generic function that `expression` names, with its type parameters left open.
    pub fn show_generic(&mut self, _expression: &str) -> Option<String> {
        unimplemented!()
    }

    /// The names in scope that start with `prefix`, which may be qualified (`List.fo`), in order.
    pub fn completions(&mut self, _prefix: &str) -> Vec<String> {
        unimplemented!()
    }

    /// Records that a binding of a session is gone. After a failed run, call it after the rollback.
    pub fn consume(&mut self, _binding: GlobalId, _place: Span) {
        unimplemented!()
    }

    pub fn checkpoint(&self) -> Checkpoint {
        unimplemented!()
    }

    /// Forgets everything since the checkpoint: names, types, functions and sources.
    pub fn rollback(&mut self, _checkpoint: Checkpoint) {
        unimplemented!()
    }
}
