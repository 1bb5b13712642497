//! Makes IR from the typed tree, for one instance of a function and the lambdas inside it.
//!
//! A local is just a name for an atom, since nothing is assigned, so the result is in SSA form from the start. An
//! expression is built either for its value or towards a [`Dest`]. In `if a && b then f(x) else 0`, as a function's
//! body, the condition is built towards two blocks, so no `Bool` is made; and `f(x)` towards the return, so it is a
//! tail call.
//!
//! A lambda becomes a function of its own, whose first parameters are the variables that it captures.

mod call;
mod control;
mod decimal;
mod expr;
mod glue;
mod intrinsic;
mod operator;
mod pattern;
mod stepping;

use alloc::{boxed::Box, format, vec, vec::Vec};
use core::mem;

use ephapax_runtime::{collections::HashMap, source::Span};
use smallvec::smallvec;

pub use self::glue::ClosureLayout;
use super::{
    LowerContext, Mode, budget,
    instances::FuncInstance,
    ir::{Atom, Atoms, BlockId, Body, Exit, Func, FuncId, FuncKind, Op, Overflow, Test, Var},
    mono::{MonoId, Substitution},
    sites::DebugLoc,
};
use crate::typed::{self, Definition, ExprId, FunctionId, LocalId, PatternId, TypeId};

/// What to do with the value of an expression.
#[derive(Clone, Copy)]
enum Dest {
    Return,
    /// Pass it to a block of one parameter.
    Jump(BlockId),
    /// Go to the first block if it is true, and else to the second.
    Branch([BlockId; 2]),
}

/// A function under construction.
#[derive(Default)]
struct PartialFunc {
    body: Body,
    /// The blocks in the order in which they were started. The last is being filled.
    order: Vec<BlockId>,
    /// For a lambda, the enclosing function's variables that it captures, and its own for them.
    captures: Vec<(Var, Var)>,
    captured: HashMap<Var, Var>,
    /// The locals in scope, when stepping.
    scope: Vec<LocalId>,
}

struct Builder<'b, 'a> {
    cx: &'b mut LowerContext<'a>,
    source: &'a typed::Body,
    types: Substitution,
    /// The function's name among the image's, for traces.
    name: u32,
    lambda_name: Option<u32>,
    standard: bool,
    /// For the operators written in the function and its lambdas.
    overflow: Overflow,
    /// The instance, and the block to which a tail call of it jumps.
    own_loop: Option<(FuncId, BlockId)>,
    func: PartialFunc,
    /// The functions around the lambda that is being built.
    enclosing: Vec<PartialFunc>,
    /// The value of each local, and how many lambdas deep it was bound.
    locals: Vec<(Atom, usize)>,
}

static NO_SOURCE: typed::Body =
    typed::Body { params: Vec::new(), root: ExprId(0), exprs: Vec::new(), patterns: Vec::new(), locals: Vec::new() };

pub fn build(cx: &mut LowerContext, id: FuncId, instance: FuncInstance) -> Func {
    let mut builder = Builder {
        cx,
        source: &NO_SOURCE,
        types: Substitution::default(),
        name: 0,
        lambda_name: None,
        standard: true,
        overflow: Overflow::Traps,
        own_loop: None,
        func: PartialFunc::default(),
        enclosing: Vec::new(),
        locals: Vec::new(),
    };
    builder.start_new();
    let loc = match instance {
        FuncInstance::Function(function, types) => return builder.function(id, function, types),
        FuncInstance::Forwarder(function, types) => builder.forwarder(function, types),
        FuncInstance::Constructor(ty, variant) => builder.constructor(ty, variant),
        FuncInstance::Fill(global) => builder.fill(global),
        FuncInstance::FillRegex(of, pattern) => builder.fill_regex(of, &pattern),
        FuncInstance::ClosureEntry { func, bound, curried } => builder.closure_entry(func, bound as usize, curried),
        // The optimiser copies these from other functions.
        FuncInstance::Specialised { .. } => DebugLoc::NONE,
    };
    builder.func.finish(FuncKind::Glue, loc)
}

impl PartialFunc {
    fn finish(mut self, kind: FuncKind, loc: DebugLoc) -> Func {
        self.body.reorder(&self.order);
        let borrowed = vec![false; self.body.params().len()];
        Func { body: self.body, kind, loc, borrowed, ..Func::default() }
    }

    /// The lambda's own variable for one of the enclosing function's.
    fn capture(&mut self, outer: Var, counted: bool) -> Var {
        *self.captured.entry(outer).or_insert_with(|| {
            let inner = self.body.new_var(counted);
            self.captures.push((outer, inner));
            inner
        })
    }
}

impl<'a> Builder<'_, 'a> {
    fn function(mut self, id: FuncId, function: FunctionId, types: Box<[MonoId]>) -> Func {
        let declared = &self.cx.program.functions[function];
        let Definition::Body(source) = &declared.definition else {
            let loc = self.forwarder(function, types);
            return self.func.finish(FuncKind::Glue, loc);
        };
        self.source = source;
        self.types = Substitution::new(types);
        self.locals = vec![(Atom::UNIT, 0); source.locals.len()];
        self.standard = declared.standard;
        self.overflow = if declared.wrapping { Overflow::Wraps } else { Overflow::Traps };
        self.name = self.add_name(declared.name.clone());
        if !declared.standard {
            self.cx.budget.span = declared.span;
        }
        let loc = self.loc(declared.span);

        let entry = self.block();
        let head = self.start_new();
        self.own_loop = Some((id, head));
        let params = self.params(self.cx.passed_params(declared).iter().copied());
        self.body(&source.params, params, source.root);
        self.enter_loop(entry, head);
        self.func.finish(if declared.standard { FuncKind::Library } else { FuncKind::Program }, loc)
    }

    fn body(&mut self, patterns: &[PatternId], params: Atoms, root: ExprId) {
        for (index, &pattern) in patterns.iter().enumerate() {
            self.bind(pattern, params.get(index).copied().unwrap_or(Atom::UNIT));
        }
        self.step(root, Dest::Return);
    }

    /// Gives the function its parameters. Those that every self tail call passes on unchanged stay out of the loop.
    fn enter_loop(&mut self, entry: BlockId, head: BlockId) {
        let body = &mut self.func.body;
        let params = mem::take(&mut body.blocks[head].params);
        let mut changes = vec![false; params.len()];
        for block in &body.blocks {
            if let Exit::Jump(target, args) = &block.exit
                && *target == head
            {
                args.iter().zip(&params).zip(&mut changes).for_each(|((arg, &p), c)| *c |= *arg != Atom::Var(p));
            }
        }
        for block in &mut body.blocks {
            if let Exit::Jump(target, args) = &mut block.exit
                && *target == head
            {
                *args = args.iter().zip(&changes).filter(|(_, changes)| **changes).map(|(arg, _)| *arg).collect();
            }
        }
        let mut first_values = Atoms::new();
        for (param, changes) in params.into_iter().zip(changes) {
            if changes {
                first_values.push(body.new_param(entry, body.is_counted(param)));
            }
            body.blocks[if changes { head } else { entry }].params.push(param);
        }
        body.blocks[entry].exit = Exit::Jump(head, first_values);
    }

    #[inline(never)]
    fn lambda(&mut self, patterns: &[PatternId], root: ExprId, span: Span) -> Atom {
        let id = FuncId::new(self.cx.tables.funcs.len());
        self.cx.tables.funcs.push(Func::default());
        let outer_name = self.enter_lambda();
        let source = self.source;
        let params = self.params(patterns.iter().map(|&pattern| source.patterns[pattern].ty));
        self.body(patterns, params, root);
        self.leave_lambda(id, outer_name, span)
    }

    #[inline(never)]
    fn enter_lambda(&mut self) -> u32 {
        self.cx.budget.spend(10 * budget::STATEMENT);
        let name = self.lambda_name.unwrap_or_else(|| {
            let name = format!("lambda in {}", self.cx.image.debug.names[self.name as usize]);
            self.add_name(name)
        });
        self.lambda_name = Some(name);
        self.enclosing.push(mem::take(&mut self.func));
        self.start_new();
        mem::replace(&mut self.name, name)
    }

    #[inline(never)]
    fn leave_lambda(&mut self, id: FuncId, outer_name: u32, span: Span) -> Atom {
        let loc = self.loc(span);
        self.name = outer_name;
        let mut func = mem::replace(&mut self.func, self.enclosing.pop().unwrap_or_default());
        let captures = mem::take(&mut func.captures);
        func.body.blocks[0].params.splice(0..0, captures.iter().map(|&(_, inner)| inner));
        self.cx.tables.funcs[id] = func.finish(FuncKind::Lambda, loc);
        self.emit(Op::Closure(id), captures.iter().map(|&(outer, _)| Atom::Var(outer)).collect(), true, span)
    }

    fn params(&mut self, types: impl Iterator<Item = TypeId>) -> Atoms {
        let block = self.block();
        types
            .map(|ty| {
                let counted = self.is_counted(ty);
                self.func.body.new_param(block, counted)
            })
            .collect()
    }

    fn local(&mut self, local: LocalId) -> Atom {
        let (value, level) = self.locals[local.index()];
        let Atom::Var(mut var) = value else { return value };
        if let Some((binder, between)) = self.enclosing[level..].split_first_mut() {
            self.cx.budget.spend(between.len() * 4);
            let counted = binder.body.is_counted(var);
            for func in between.iter_mut().chain([&mut self.func]) {
                var = func.capture(var, counted);
            }
        }
        Atom::Var(var)
    }

    fn set_local(&mut self, local: LocalId, value: Atom) {
        self.locals[local.index()] = (value, self.enclosing.len());
    }

    fn add_name(&mut self, name: alloc::string::String) -> u32 {
        self.cx.budget.spend(name.len() / 4);
        self.cx.image.debug.names.push(name);
        self.cx.image.debug.names.len() as u32 - 1
    }

    fn is_stepping(&self) -> bool {
        self.cx.tables.mode == Mode::Stepping && !self.standard
    }

    fn mono(&mut self, ty: TypeId) -> MonoId {
        self.cx.resolve(ty, &mut self.types)
    }

    fn mono_of(&mut self, expr: ExprId) -> MonoId {
        self.mono(self.source.exprs[expr].ty)
    }

    fn is_counted(&mut self, ty: TypeId) -> bool {
        let mono = self.mono(ty);
        self.cx.is_counted(mono)
    }

    /// Glue has no source, so its operations have no location.
    fn loc(&mut self, span: Span) -> DebugLoc {
        if self.source.exprs.is_empty() {
            return DebugLoc::NONE;
        }
        self.cx.tables.locs.written(span, self.name, self.standard)
    }

    fn block(&self) -> BlockId {
        self.func.order.last().copied().unwrap_or_default()
    }

    fn new_block(&mut self) -> BlockId {
        self.cx.budget.spend(budget::STATEMENT);
        self.func.body.new_block()
    }

    fn start(&mut self, block: BlockId) {
        self.func.order.push(block);
    }

    fn start_new(&mut self) -> BlockId {
        let block = self.new_block();
        self.start(block);
        block
    }

    /// Adds an operation that can fail, or needs memory.
    fn emit(&mut self, op: Op, args: Atoms, counted: bool, span: Span) -> Atom {
        let loc = self.loc(span);
        self.emit_at(op, args, counted, loc)
    }

    /// Adds an operation that cannot fail.
    fn compute(&mut self, op: Op, args: &[Atom], counted: bool) -> Atom {
        self.emit_at(op, args.into(), counted, DebugLoc::NONE)
    }

    fn emit_at(&mut self, op: Op, args: Atoms, counted: bool, loc: DebugLoc) -> Atom {
        self.cx.budget.spend(budget::STATEMENT + args.len());
        let block = self.block();
        Atom::Var(self.func.body.push(block, op, args, counted, loc))
    }

    fn exit(&mut self, exit: Exit) {
        let block = self.block();
        self.func.body.blocks[block].exit = exit;
    }

    fn exit_at(&mut self, exit: Exit, span: Span) {
        let block = self.block();
        self.func.body.blocks[block].loc = self.loc(span);
        self.exit(exit);
    }

    /// Ends the block by sending a value to its destination.
    fn deliver(&mut self, value: Atom, dest: Dest) {
        self.exit(match dest {
            Dest::Return => Exit::Return(value),
            Dest::Jump(target) => Exit::Jump(target, smallvec![value]),
            Dest::Branch([yes, no]) => Exit::Branch(Test::Eq, [value, Atom::FALSE], [no, yes]),
        });
    }

    /// Goes on, after an exit, in a block that nothing reaches. Gives a value for the expression that never ends.
    fn diverge(&mut self) -> Atom {
        self.start_new();
        Atom::UNIT
    }

    /// A block that takes one value, for the branches of an expression to meet in.
    fn new_join(&mut self, counted: bool) -> (BlockId, Atom) {
        let join = self.new_block();
        (join, self.func.body.new_param(join, counted))
    }
}
