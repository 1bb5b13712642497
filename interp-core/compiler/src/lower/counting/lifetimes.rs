//! What keeps each variable's cell alive.
//!
//! After `row = Get(rows, i); name = Field(row, 0)`, the owners of `name` are `row` and `rows`. While either is live,
//! `name` needs no reference of its own. If `rows` is a borrowed parameter, all three outlive the call, and none is
//! tracked at all.

use alloc::{vec, vec::Vec};

use ephapax_runtime::bytecode::Repr;

use crate::lower::{
    budget::WorkBudget,
    ir::{Atom, Body, Ctor, Exit, Op, Var},
};

/// A part that is read through more owners than this takes a reference at once, which keeps all searches short.
const MAX_OWNERS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RefClass {
    /// Never a cell.
    Plain,
    /// Outlives the call: a borrowed parameter, a global, or a part of one.
    Borrowed,
    /// Holds a reference of its own, except while a value that it is a part of is alive.
    Tracked,
}

#[derive(Clone, Copy)]
pub struct Lifetime {
    pub class: RefClass,
    /// The tracked variable that it was read from.
    pub owner: Option<Var>,
    /// The variant and the slot, if it is a field.
    pub field: Option<(Ctor, u16)>,
    /// How many variables were read from it, directly or not.
    pub all_parts: u32,
    first_part: Option<Var>,
    next_part: Option<Var>,
}

pub struct Lifetimes(Vec<Lifetime>);

impl core::ops::Index<Var> for Lifetimes {
    type Output = Lifetime;
    fn index(&self, var: Var) -> &Lifetime {
        &self.0[var.index()]
    }
}

/// Whether an operation gives a value without a reference to it.
pub fn lends(op: Op) -> bool {
    matches!(op, Op::Field(..) | Op::Get(_) | Op::Item(_))
}

impl Lifetimes {
    pub fn new(body: &Body, borrowed: &[bool], budget: &mut WorkBudget) -> Self {
        let plain = Lifetime {
            class: RefClass::Plain,
            owner: None,
            field: None,
            all_parts: 0,
            first_part: None,
            next_part: None,
        };
        let mut lifetimes = Lifetimes(vec![plain; body.var_count()]);
        // A block's parameter is borrowed until some edge is seen to pass it a value that is not.
        for &param in body.blocks.iter().flat_map(|block| &block.params).filter(|&&param| body.is_counted(param)) {
            lifetimes.0[param.index()].class = RefClass::Borrowed;
        }
        for (at, &param) in body.params().iter().enumerate() {
            if body.is_counted(param) && borrowed.get(at) != Some(&true) {
                lifetimes.0[param.index()].class = RefClass::Tracked;
            }
        }
        while lifetimes.classify(body) && !budget.is_spent() {
            budget.spend(body.var_count());
        }
        lifetimes.link_parts(body);
        lifetimes
    }

    /// Tells whether a loop needs another look.
    fn classify(&mut self, body: &Body) -> bool {
        let mut again = false;
        for id in body.block_ids() {
            for stmt in body.blocks[id].stmts.iter().filter(|stmt| body.is_counted(stmt.dst)) {
                self.0[stmt.dst.index()].class = match stmt.op {
                    Op::New(Ctor { repr: Repr::Packed, .. }) => RefClass::Plain,
                    Op::Global { .. } | Op::Literal { .. } => RefClass::Borrowed,
                    op if lends(op) && self.class(stmt.args[0]) != RefClass::Tracked => RefClass::Borrowed,
                    _ => RefClass::Tracked,
                };
            }
            if let Exit::Jump(target, args) = &body.blocks[id].exit {
                for (&arg, &param) in args.iter().zip(&body.blocks[*target].params) {
                    if self.class(arg) == RefClass::Tracked && self[param].class == RefClass::Borrowed {
                        self.0[param.index()].class = RefClass::Tracked;
                        again |= *target <= id;
                    }
                }
            }
        }
        again
    }

    fn link_parts(&mut self, body: &Body) {
        for stmt in body.stmts().filter(|stmt| lends(stmt.op)) {
            if let (RefClass::Tracked, Atom::Var(owner)) = (self[stmt.dst].class, stmt.args[0])
                && self.owners(owner).count() < MAX_OWNERS
            {
                let next_part = self.0[owner.index()].first_part.replace(stmt.dst);
                let field = if let Op::Field(ctor, slot) = stmt.op { Some((ctor, slot)) } else { None };
                self.0[stmt.dst.index()] = Lifetime { owner: Some(owner), field, next_part, ..self[stmt.dst] };
                let mut above = Some(owner);
                while let Some(lifetime) = above.map(|var| &mut self.0[var.index()]) {
                    lifetime.all_parts += 1;
                    above = lifetime.owner;
                }
            }
        }
    }

    pub fn class(&self, atom: Atom) -> RefClass {
        atom.var().map_or(RefClass::Plain, |var| self[var].class)
    }

    pub fn is_tracked(&self, var: Var) -> bool {
        self[var].class == RefClass::Tracked
    }

    /// What it was read from, what that was read from, and so on.
    pub fn owners(&self, var: Var) -> impl Iterator<Item = Var> + '_ {
        core::iter::successors(self[var].owner, |&owner| self[owner].owner)
    }

    /// The variables that were read straight from it.
    pub fn parts(&self, var: Var) -> impl Iterator<Item = Var> + '_ {
        core::iter::successors(self[var].first_part, |&part| self[part].next_part)
    }
}
