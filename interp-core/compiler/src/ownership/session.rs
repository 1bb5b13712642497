//! The bindings of a session. They outlive the input that made them, so they need not be consumed by its end.
//!
//! ```text
//! > let coin = Coin       // accepted: a later input may spend it
//! > let coin = Coin       // refused: nothing could name the first coin any more
//! > parse(s)?; drop(coin) // refused: only a run would tell whether `coin` is left
//! ```

use alloc::{format, vec::Vec};

use ephapax_runtime::{
    collections::{HashMap, sort_by_key},
    source::Span,
};

use super::{
    bindings::{Binding, BindingState},
    walk::Walk,
};
use crate::{
    diagnostic::{Code, Diagnostic},
    typed::{Binder, Contents, ContentsTable, Global, GlobalId},
};

/// What one body does with the bindings of the session.
#[derive(Default)]
pub struct SessionUses {
    /// For each binding that is mentioned, its index in [`Walk::bindings`].
    indices: HashMap<GlobalId, usize>,
    /// The restricted ones among them that earlier inputs have not consumed.
    restricted: Vec<SessionUse>,
    /// The places at which the input can end: `return`, `?`, and its last expression.
    exits: Vec<Span>,
}

struct SessionUse {
    global: GlobalId,
    binding: usize,
    /// Where a path to one of the exits consumes it.
    consumed: Option<Span>,
    /// How many of the exits it is consumed at, from the first on without a gap.
    leading_exits: usize,
}

impl Walk<'_, '_, '_> {
    /// The index in [`Walk::bindings`] of a global, unless that is a constant.
    pub fn session_binding(&mut self, id: GlobalId) -> Option<usize> {
        let global = &self.program.globals[id];
        if global.initializer.is_some() {
            return None;
        }
        Some(*self.session.indices.entry(id).or_insert_with(|| {
            let binder = if global.exactly_once { Binder::ExactlyOnce } else { Binder::Let };
            let mut binding = Binding::new(&global.name, global.span, self.table.ownership(global.ty), binder);
            binding.state = global.consumed.map_or(BindingState::Available, BindingState::Consumed);
            // To a declared function it is as an outer name is to a closure.
            binding.closure_depth = if self.is_input { 0 } else { u16::MAX };
            let index = self.bindings.len();
            if binding.is_restricted() && global.consumed.is_none() {
                let unused = SessionUse { global: id, binding: index, consumed: None, leading_exits: 0 };
                self.session.restricted.push(unused);
            }
            self.bindings.push(binding);
            index
        }))
    }

    /// Call it where the current path ends the input, to note what that path has consumed.
    pub fn leave_input(&mut self, span: Span) {
        if !self.poller.step(self.session.restricted.len()) {
            return;
        }
        for used in &mut self.session.restricted {
            if let BindingState::Consumed(place) = self.bindings[used.binding].state {
                used.consumed = Some(place);
                used.leading_exits += usize::from(used.leading_exits == self.session.exits.len());
            }
        }
        self.session.exits.push(span);
    }

    /// Once the input has been walked, checks that its exits agree, and returns the bindings that it consumes.
    pub fn consumed_globals(&mut self) -> Vec<(GlobalId, Span)> {
        let mut consumed = Vec::new();
        for used in core::mem::take(&mut self.session.restricted) {
            let Some(place) = used.consumed else { continue };
            if let Some(&lacking) = self.session.exits.get(used.leading_exits) {
                self.consumed_on_some_paths(used.binding, place, lacking);
            }
            consumed.push((used.global, place));
        }
        sort_by_key(&mut consumed, |&(id, _)| id);
        consumed
    }
}

/// The error, if any, for a binding that is not consumed, and whose name is defined again at `span`.
pub fn lost_by_shadowing(global: &Global, table: &ContentsTable, span: Span) -> Option<Diagnostic> {
    let binding = Binding::new(&global.name, global.span, table.ownership(global.ty), Binder::Let);
    (global.initializer.is_none() && binding.obligation == Contents::LINEAR).then(|| {
        Diagnostic::new(Code::NotConsumed, span, format!("this hides `{}` before it is consumed", global.name))
            .also(global.span, binding.rule())
            .hint(binding.how_to_consume())
    })
}
