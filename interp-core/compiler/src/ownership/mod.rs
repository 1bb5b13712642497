//! Proves that linear values are used exactly once, that borrows do not outlive their owners, and that nothing
//! escapes its region.
//!
//! Each body is walked once, in the order of evaluation. What it does to values of its type parameters becomes its
//! [`needs`], which are then passed up the call graph and judged where the type arguments are known.

mod bindings;
mod borrows;
mod breach;
mod calls;
mod flow;
mod holdings;
mod needs;
mod places;
mod walk;

use alloc::vec::Vec;

use ephapax_runtime::{
    collections::{HashMap, HashSet},
    source::Span,
};

use self::{
    bindings::Binding,
    breach::{Breach, some_value},
    holdings::{Kinds, Table},
    needs::{Needs, Solver},
    walk::Walk,
};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    pace::Pace,
    typed::{Definition, Function, FunctionId, GlobalId, Local, Program},
};

/// What earlier checks of a growing program have found, for later ones to build on.
#[derive(Default)]
pub struct Findings {
    table: Table,
    /// How many declared types have been checked.
    checked_data: usize,
    /// Of each generic function whose body has been checked.
    needs: HashMap<FunctionId, Needs>,
}

impl Findings {
    /// Forgets the types, declarations and bodies that `program` no longer has.
    pub fn roll_back_to(&mut self, program: &Program) {
        self.table.truncate(program.types.count());
        self.checked_data = self.checked_data.min(program.data.len());
        let has_body = |function: &Function| matches!(function.definition, Definition::Body(_));
        self.needs.retain(|id, _| program.functions.get(id.index()).is_some_and(has_body));
    }
}

/// Checks the functions that were given a body since the last call, constants' initializers among them. None of them
/// may have type errors. `input` is the one that runs the statements of a session's input.
///
/// Returns the bindings of the session that `input` consumes, each with the place. The caller records those in
/// `Global::consumed` once the input has run.
pub fn check(
    program: &Program,
    findings: &mut Findings,
    functions: &[FunctionId],
    input: Option<FunctionId>,
    diagnostics: &mut Diagnostics,
    pace: &mut Pace,
) -> Vec<(GlobalId, Span)> {
    findings.table.extend(program);
    let first_data = core::mem::replace(&mut findings.checked_data, program.data.len());
    let table = &findings.table;
    check_declarations(program, functions, first_data, table, diagnostics);
    let mut solver = Solver { program, table, earlier: &findings.needs, needs: HashMap::default() };
    let mut instances = Vec::new();
    let mut consumed = Vec::new();
    for &id in functions {
        let function = &program.functions[id];
        let needs = match &function.definition {
            Definition::Body(body) if function.contract.trusted.is_none() && !diagnostics.is_full() => {
                let mut walk = Walk::new(program, table, id, body, &mut instances, diagnostics, pace);
                walk.is_input = input == Some(id);
                walk.function();
                consumed.append(&mut walk.consumed_globals());
                walk.needs
            }
            _ => Needs::declared(function, program, table),
        };
        if !function.type_params.is_empty() {
            solver.needs.insert(id, needs);
        }
    }
    solver.settle(&instances, diagnostics);
    let mut needs = solver.needs;
    findings.needs.extend(functions.iter().filter_map(|id| needs.remove_entry(id)));
    consumed
}

/// Tells of a name whether using it consumes it.
pub fn restriction(program: &Program) -> impl Fn(&Local) -> bool + use<> {
    let mut table = Table::default();
    table.extend(program);
    move |local| Binding::of_local(local, table[local.ty]).is_restricted()
}

/// Checks the types of constants, of fields and of extern results.
fn check_declarations(
    program: &Program,
    functions: &[FunctionId],
    first_data: usize,
    table: &Table,
    diagnostics: &mut Diagnostics,
) {
    let functions: HashSet<FunctionId> = functions.iter().copied().collect();
    for constant in program.globals.iter().filter(|global| global.initializer.is_some_and(|id| functions.contains(&id)))
    {
        let kinds = table[constant.ty].owned & Kinds::RESTRICTED;
        if !kinds.is_empty() {
            let title = alloc::format!("a constant cannot hold {}", some_value(kinds));
            let hint = "all its uses share it; write a function that makes a new value each time";
            diagnostics.push(Diagnostic::new(Code::Ownership, constant.span, title).hint(hint));
        }
    }
    let mut refuse = |kinds: Kinds, breach: Breach, span| {
        if kinds.meets(Kinds::RESTRICTED) {
            diagnostics.push(breach.error(span, some_value(kinds)));
        }
    };
    for data in &program.data[first_data..] {
        let fields = data.variants.iter().flat_map(|variant| &variant.fields);
        refuse(fields.fold(Kinds::NONE, |lent, &field| lent | table[field].lent), Breach::BorrowStored, data.span);
    }
    for function in program.functions.iter().filter(|function| matches!(function.definition, Definition::Extern { .. }))
    {
        refuse(table[function.result].lent, Breach::BorrowReturned, function.span);
    }
}
