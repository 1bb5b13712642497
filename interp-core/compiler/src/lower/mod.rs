//! Lowering: from the typed tree to bytecode.
//!
//! 1. [`build`] makes IR for each instance of a function that the roots can reach.
//! 2. [`optimise`] inlines, folds and unboxes, callees before callers.
//! 3. [`counting`] decides which parameters are borrowed, and makes every reference count explicit.
//! 4. [`emit`] picks registers and instructions, for the functions that are still needed.

mod budget;
mod build;
mod call_graph;
mod counting;
mod emit;
mod instances;
mod ir;
mod library;
mod mono;
mod optimise;
mod sites;
mod sparse_set;

use alloc::{string::String, vec, vec::Vec};

use ephapax_runtime::{
    bytecode::{Callee, Entry, Image, ShapeId},
    collections::HashMap,
    source::Span,
};

use self::{
    budget::WorkBudget,
    instances::FuncInstance,
    ir::{Convention, Func, FuncId, FuncKind},
    mono::{MonoId, Monos, Substitution},
    sites::DebugLocs,
};
use crate::typed::{FunctionId, GlobalId, Program, TypeId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Optimised,
    /// Keeps the program's own calls and locals, and marks each step.
    Stepping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// `what` is a noun phrase, for "… is too complex".
    TooComplex {
        span: Span,
        what: &'static str,
    },
    Interrupted,
}

/// Remembers what an image already holds, so that a session lowers each function once.
#[derive(Debug, Default)]
pub struct Lowerer {
    mode: Mode,
    monos: Monos,
    locs: DebugLocs,
    funcs: Vec<Func>,
    instances: HashMap<FuncInstance, FuncId>,
    globals: HashMap<GlobalId, u32>,
    /// The global and the image's string for each long literal.
    literals: HashMap<String, (u32, u32)>,
    /// The global for each literal regular expression.
    regexes: HashMap<String, u32>,
    externs: HashMap<FunctionId, u32>,
    /// The shapes of a session's bindings, by global.
    bindings: HashMap<u32, ShapeId>,
    emitted: u32,
}

/// The sizes of a [`Lowerer`]'s and its image's tables at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {
    monos: usize,
    locs: usize,
    funcs: usize,
    emitted: u32,
    code: usize,
    shapes: usize,
    strings: usize,
    globals: usize,
    externs: usize,
    names: usize,
    sites: usize,
    locations: usize,
    marks: usize,
}

/// What the passes of one [`Lowerer::lower`] share.
struct LowerContext<'a> {
    program: &'a Program,
    tables: &'a mut Lowerer,
    image: &'a mut Image,
    budget: WorkBudget<'a>,
    /// What each type is, outside any generic function.
    plain_types: Vec<Option<MonoId>>,
    unbuilt: Vec<(FuncId, FuncInstance)>,
    /// How many more statements inlining may add.
    inline_allowance: usize,
}

impl Lowerer {
    pub fn new(mode: Mode) -> Self {
        Lowerer { mode, ..Lowerer::default() }
    }

    /// Adds the roots, which must not be generic, and all that they reach to the image. A refusal changes nothing.
    pub fn lower(
        &mut self,
        program: &Program,
        roots: &[FunctionId],
        image: &mut Image,
        interrupted: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<Entry>, Refusal> {
        let before = self.checkpoint(image);
        let mut context = LowerContext {
            program,
            tables: self,
            image,
            budget: WorkBudget::new(interrupted),
            plain_types: vec![None; program.types.count()],
            unbuilt: Vec::new(),
            inline_allowance: optimise::FREE_INLINING,
        };
        context.lower(roots).inspect_err(|_| self.rollback(before, image))
    }

    /// The image's global that holds a session's binding, and its shape.
    pub fn global(&self, binding: GlobalId) -> Option<(u32, ShapeId)> {
        let slot = *self.globals.get(&binding)?;
        Some((slot, *self.bindings.get(&slot)?))
    }

    /// The image's global for a constant or a binding, if any code uses it.
    pub fn slot(&self, global: GlobalId) -> Option<u32> {
        self.globals.get(&global).copied()
    }

    /// The image's globals that hold long literals, in ascending order.
    pub fn literal_slots(&self) -> Vec<u32> {
        let mut slots: Vec<u32> = self.literals.values().map(|&(slot, _)| slot).collect();
        ephapax_runtime::collections::sort_by(&mut slots, Ord::cmp);
        slots
    }

    pub fn checkpoint(&self, image: &Image) -> Checkpoint {
        Checkpoint {
            monos: self.monos.count(),
            locs: self.locs.count(),
            funcs: self.funcs.len(),
            emitted: self.emitted,
            code: image.code.len(),
            shapes: image.shapes.len(),
            strings: image.strings.len(),
            globals: image.globals.len(),
            externs: image.externs.len(),
            names: image.debug.names.len(),
            sites: image.debug.sites.len(),
            locations: image.debug.locations.len(),
            marks: image.debug.marks.len(),
        }
    }

    pub fn rollback(&mut self, to: Checkpoint, image: &mut Image) {
        self.monos.truncate(to.monos, to.shapes);
        self.locs.truncate(to.locs);
        self.funcs.truncate(to.funcs);
        for address in self.funcs.iter_mut().flat_map(|func| &mut func.addresses) {
            *address = address.filter(|&address| (address as usize) < to.code);
        }
        self.instances.retain(|_, func| func.index() < to.funcs);
        self.globals.retain(|_, slot| (*slot as usize) < to.globals);
        self.bindings.retain(|slot, _| (*slot as usize) < to.globals);
        self.literals.retain(|_, (slot, _)| (*slot as usize) < to.globals);
        self.regexes.retain(|_, slot| (*slot as usize) < to.globals);
        self.externs.retain(|_, index| (*index as usize) < to.externs);
        self.emitted = to.emitted;
        image.code.truncate(to.code);
        image.shapes.truncate(to.shapes);
        image.strings.truncate(to.strings);
        image.globals.truncate(to.globals);
        image.externs.truncate(to.externs);
        image.debug.names.truncate(to.names);
        image.debug.sites.truncate(to.sites);
        image.debug.locations.truncate(to.locations);
        image.debug.marks.truncate(to.marks);
    }
}

impl LowerContext<'_> {
    fn lower(&mut self, roots: &[FunctionId]) -> Result<Vec<Entry>, Refusal> {
        let first_new = self.tables.funcs.len();
        let funcs: Vec<FuncId> =
            roots.iter().map(|&root| self.instance(FuncInstance::Function(root, [].into()))).collect();
        self.build_instances()?;
        for group in call_graph::groups(&mut self.tables.funcs, first_new, &mut self.budget) {
            optimise::optimise(self, group)?;
        }
        emit::emit(self, &funcs)?;
        let entries = roots.iter().zip(funcs).map(|(&root, func)| self.entry(root, func)).collect();
        self.budget.check()?;
        Ok(entries)
    }

    fn entry(&mut self, root: FunctionId, func: FuncId) -> Entry {
        let function = &self.program.functions[root];
        let params = self.passed_params(function).iter().map(|&param| self.plain_shape(param)).collect();
        let result = self.plain_shape(function.result);
        let func = &self.tables.funcs[func];
        let callee = Callee(func.addresses[Convention::Owning as usize].unwrap_or_default());
        self.budget.spend(func.externs.words() * 8);
        Entry {
            name: function.name.clone(),
            callee,
            params,
            bound: Vec::new(),
            result,
            externs: func.externs.iter().collect(),
        }
    }

    /// Makes a function the place that a refusal points to, if the user wrote it.
    fn set_refusal_span(&mut self, id: FuncId) {
        let func = &self.tables.funcs[id];
        if func.kind == FuncKind::Program {
            self.budget.span = self.tables.locs.span(func.loc);
        }
    }

    fn plain_shape(&mut self, ty: TypeId) -> ShapeId {
        let mono = self.resolve(ty, &mut Substitution::default());
        self.shape(mono)
    }
}
