//! Proves that linear values are used exactly once, that borrows do not outlive their owners, and that nothing
//! escapes its region.
//!
//! Each body is walked once, in the order of evaluation, with the state of each name at hand:
//!
//! ```text
//! let coin = Coin     // `coin` is available, and must be consumed
//! peek(&coin)         // a loan of it, which ends with the call
//! spend(coin)         // consumed
//! spend(coin)         // an error
//! ```
//!
//! What a body does to values of its type parameters is no error yet. It is added to the function's
//! [`requirements`](crate::requirements), which are checked where the type arguments are known.

mod bindings;
mod borrows;
mod calls;
mod flow;
mod loan_paths;
mod session;
mod walk;

use alloc::vec::Vec;

use ephapax_runtime::{collections::HashSet, source::Span};
pub use session::lost_by_shadowing;

use self::{bindings::Binding, walk::Walk};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    interrupt::InterruptPoller,
    requirements::{RequirementSolver, Requirements, Violation, some_value},
    typed::{Contents, ContentsTable, Data, Definition, ExprId, FunctionId, GlobalId, Local, Program},
};

/// The ownership check of one program, or of one input of a session.
pub struct OwnershipCheck<'a, 'p> {
    pub program: &'a Program,
    pub table: &'a ContentsTable,
    pub diagnostics: &'a mut Diagnostics,
    pub poller: &'a mut InterruptPoller<'p>,
}

/// What the check of the bodies finds besides errors.
#[derive(Default)]
pub struct OwnershipResults {
    /// The bindings of the session that the input consumes, each with the place.
    pub consumed: Vec<(GlobalId, Span)>,
    /// The mentions of generic functions at which a call in the callee may be a partial application.
    pub may_apply_partially: HashSet<(FunctionId, ExprId)>,
}

impl OwnershipCheck<'_, '_> {
    /// Checks functions that have no type errors of their own, constants' initializers among them. `input` is the one
    /// that runs the statements of a session's input.
    ///
    /// An error elsewhere may leave a value here without a type. Such a value counts as unrestricted, which every rule
    /// allows, so it causes no further error.
    pub fn bodies(
        &mut self,
        functions: &[FunctionId],
        input: Option<FunctionId>,
        solver: &mut RequirementSolver,
    ) -> OwnershipResults {
        let mut results = OwnershipResults::default();
        for &id in functions {
            let function = &self.program.functions[id];
            let Definition::Body(body) = &function.definition else { continue };
            if function.contract.trusted.is_some() || self.diagnostics.is_full() {
                continue;
            }
            let requirements = match function.type_params.is_empty() {
                true => &mut Requirements::default(),
                false => solver.of(id, function, &self.program.types, self.table),
            };
            let mut walk = Walk::new(self, body, requirements, input == Some(id));
            walk.top_level(function);
            results.consumed.append(&mut walk.consumed_globals());
            results.may_apply_partially.extend(walk.may_apply_partially.iter().map(|&expr| (id, expr)));
        }
        results
    }

    /// Checks the types of the constants, of the fields and of the extern results that were declared.
    pub fn declarations(&mut self, data: &[Data], first_function: usize, first_global: usize) {
        let Self { program, table, diagnostics, .. } = self;
        for constant in program.globals[first_global..].iter().filter(|global| global.initializer.is_some()) {
            let contents = table[constant.ty].owned & Contents::RESTRICTED;
            if !contents.is_empty() {
                let title = alloc::format!("a constant cannot hold {}", some_value(contents));
                let hint = "all its uses share it; write a function that makes a new value each time";
                diagnostics.push(Diagnostic::new(Code::Ownership, constant.span, title).hint(hint));
            }
        }
        let mut refuse = |contents: Contents, violation: Violation, span| {
            if contents.intersects(Contents::RESTRICTED) {
                diagnostics.push(violation.error(span, some_value(contents)));
            }
        };
        for data in data {
            let fields = data.variants.iter().flat_map(|variant| &variant.fields);
            refuse(fields.map(|&field| table[field].lent).collect(), Violation::BorrowStored, data.span);
        }
        for function in &program.functions[first_function..] {
            if let Definition::Extern { .. } = function.definition {
                refuse(table[function.result].lent, Violation::BorrowReturned, function.span);
            }
        }
    }
}

/// Gives a test of whether using a name consumes it, for an editor to mark such names.
pub fn restriction(program: &Program) -> impl Fn(&Local) -> bool + use<> {
    let mut table = ContentsTable::default();
    table.extend(&program.types, &program.data);
    move |local| Binding::of_local(local, &table).is_restricted()
}
