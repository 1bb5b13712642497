//! The small functions that have no source of their own.
//!
//! In `List.map(xs, Some)` a constructor is a value, so it gets a function, in effect `fn(x) => Some(x)`. So does a
//! built-in or an extern. Others compute a constant and store it, or unpack a closure's captures and call its function.

use alloc::{boxed::Box, vec::Vec};

use ephapax_runtime::{
    bytecode::{
        Repr,
        value::{self, CellLayout},
    },
    source::Span,
};

use super::{Builder, Dest, call::CallSite};
use crate::{
    lower::{
        ir::{Atom, Atoms, Body, Convention, Ctor, Exit, Func, FuncId, Op},
        mono::{self, Mono, MonoId, Substitution},
        sites::DebugLoc,
    },
    typed::{FunctionId, GlobalId, Literal, TypeId},
};

/// The cell of a closure over the first parameters of a function.
pub struct ClosureLayout {
    pub tag: u32,
    pub cell: CellLayout,
    /// Of each bound parameter.
    pub slots: Vec<u16>,
}

impl ClosureLayout {
    pub const TOO_LARGE: &'static str = "a closure with more than 16,000 captures";

    pub fn new(function: &Body, bound: usize) -> Option<Self> {
        let (captures, open) = function.params().split_at_checked(bound)?;
        let counted: Vec<bool> = captures.iter().map(|&param| function.is_counted(param)).collect();
        let (cell, slots) = mono::arrange(&counted, 1)?;
        Some(ClosureLayout { tag: value::cell_tag(open.len() as u32), cell, slots })
    }
}

/// Each of these gives the location that traces show for the glue.
impl Builder<'_, '_> {
    fn declaration(&mut self, name: &str, span: Span) -> DebugLoc {
        let name = self.add_name(name.into());
        self.cx.tables.locs.written(span, name, true)
    }

    pub(super) fn forwarder(&mut self, id: FunctionId, types: Box<[MonoId]>) -> DebugLoc {
        let function = &self.cx.program.functions[id];
        self.types = Substitution::new(types.clone());
        let args = self.params(function.params.iter().copied());
        let site = CallSite { result: self.mono(function.result), tail: true, span: function.span };
        let result = self.call_exactly(id, types, &args, site);
        self.deliver(result, Dest::Return);
        self.declaration(&function.name, function.span)
    }

    pub(super) fn constructor(&mut self, ty: MonoId, variant: u32) -> DebugLoc {
        let (layout, entry) = (self.cx.layout(ty), self.block());
        let shape = &layout.variants[variant as usize];
        let fields = shape.fields.iter().map(|&(_, slot)| self.func.body.new_param(entry, shape.ctor.is_counted(slot)));
        let fields: Atoms = fields.collect();
        let result = self.construct(ty, variant, &fields, Span::default());
        self.deliver(result, Dest::Return);
        let Mono::Named(data, _) = self.cx.tables.monos[ty] else { return DebugLoc::NONE };
        let data = &self.cx.program.data[data];
        self.declaration(&data.variants[variant as usize].name, data.span)
    }

    /// A session's binding is filled before it is read, so its function is never run.
    pub(super) fn fill(&mut self, id: GlobalId) -> DebugLoc {
        let global = &self.cx.program.globals[id];
        let loc = self.declaration(&global.name, global.span);
        let Some(initializer) = global.initializer else { return loc };
        let site = CallSite { result: self.mono(global.ty), tail: false, span: global.span };
        let value = self.call_exactly(initializer, [].into(), &[Atom::UNIT], site);
        let slot = self.cx.global_slot(id);
        let stored = self.compute(Op::SetGlobal(slot), &[value], false);
        self.deliver(stored, Dest::Return);
        loc
    }

    pub(super) fn fill_regex(&mut self, of: FunctionId, pattern: &str) -> DebugLoc {
        let function = &self.cx.program.functions[of];
        let site = CallSite { result: self.mono(function.result), tail: false, span: function.span };
        let text = self.literal(&Literal::String(pattern.into()), TypeId::STRING, site.span);
        let value = self.call_exactly(of, [].into(), &[text], site);
        let slot = self.cx.regex_slot(pattern);
        let stored = self.compute(Op::SetGlobal(slot), &[value], false);
        self.deliver(stored, Dest::Return);
        self.declaration(&function.name, function.span)
    }

    pub(super) fn closure_entry(&mut self, func: FuncId, bound: usize, curried: bool) -> DebugLoc {
        let Func { body: target, loc, .. } = &self.cx.tables.funcs[func];
        let loc = *loc;
        let Some(layout) = ClosureLayout::new(target, bound) else {
            self.cx.budget.refuse(ClosureLayout::TOO_LARGE);
            return loc;
        };
        let entry = self.block();
        let open = &target.params()[bound..];
        let taken = if curried { &open[..1] } else { open };
        let given: Atoms =
            taken.iter().map(|&param| self.func.body.new_param(entry, target.is_counted(param))).collect();
        let closure = self.func.body.new_param(entry, true);
        let ctor = Ctor { tag: layout.tag, repr: Repr::Cell(layout.cell), only: false };
        let captures =
            layout.slots.iter().map(|&slot| self.compute(Op::Field(ctor, slot), &[closure], ctor.is_counted(slot)));
        let args: Atoms = captures.chain(given).collect();
        if curried {
            let longer = self.compute(Op::Closure(func), &args, true);
            self.deliver(longer, Dest::Return);
        } else {
            self.exit(Exit::TailCall(Op::Call(func, Convention::Borrowing), args));
        }
        loc
    }
}
