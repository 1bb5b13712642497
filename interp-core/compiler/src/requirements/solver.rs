//! Passes requirements from callees to their generic callers, and reports the instantiations that do not meet them.
//!
//! If `f<T>` mentions `g` at `[T]`, then `f` requires of `T` what `g` requires of its parameter. Functions may be
//! mutually recursive, so a work list runs to a fixed point: when a function's requirements grow, each mention of it
//! is looked at again. Requirements only grow and are finite, so this ends.

use alloc::{format, string::String, vec, vec::Vec};
use core::mem;

use ephapax_runtime::{collections::HashMap, source::Span};
use smallvec::SmallVec;

use super::{Requirement, Requirements, Usage, Violation, incomparable, some_value, unborrowed};
use crate::{
    diagnostic::{Code, Diagnostic},
    interrupt::InterruptPoller,
    typed::{Contents, ContentsTable, Definition, ExprId, Function, FunctionId, Head, Program, Type, TypeId, Types},
};

/// A mention of a generic function, with its type arguments.
pub struct Instantiation {
    pub caller: FunctionId,
    pub expr: ExprId,
    pub span: Span,
    pub callee: FunctionId,
    pub arguments: SmallVec<[TypeId; 4]>,
    /// Whether the caller has no type errors. Only then is it held to the rules of ownership.
    pub well_typed: bool,
    /// Whether a call in the callee may turn out to be a partial application here. The ownership check finds that.
    pub may_apply_partially: bool,
}

/// The requirements of the generic functions of a program. In a session, later inputs build on those of earlier ones.
#[derive(Default)]
pub struct RequirementSolver {
    by_function: HashMap<FunctionId, Requirements>,
}

impl RequirementSolver {
    /// The requirements of a function so far, for a check of its body to add to.
    pub fn of(
        &mut self,
        id: FunctionId,
        function: &Function,
        types: &Types,
        table: &ContentsTable,
    ) -> &mut Requirements {
        self.by_function.entry(id).or_insert_with(|| Requirements::declared(function, types, table))
    }

    /// Call it after a rollback, to forget the functions and bodies that `program` no longer has.
    pub fn roll_back_to(&mut self, program: &Program) {
        let is_checked = |function: &Function| !matches!(function.definition, Definition::Pending);
        self.by_function.retain(|id, _| program.functions.get(id.index()).is_some_and(is_checked));
    }

    /// Completes the requirements of the callers. Call it once their bodies have been checked.
    pub fn solve(
        &mut self,
        program: &Program,
        table: &ContentsTable,
        instantiations: &[Instantiation],
        poller: &mut InterruptPoller,
    ) {
        let mut by_callee: HashMap<FunctionId, Vec<usize>> = HashMap::default();
        let mut work = Vec::new();
        for (index, &Instantiation { caller, callee, .. }) in instantiations.iter().enumerate().rev() {
            self.of(callee, &program.functions[callee], &program.types, table);
            if !program.functions[caller].type_params.is_empty() {
                by_callee.entry(callee).or_default().push(index);
                work.push(index);
            }
        }
        let mut queued = vec![true; instantiations.len()];
        while let Some(index) = work.pop() {
            let instantiation = &instantiations[index];
            queued[index] = false;
            if !poller.step(instantiation.arguments.len()) {
                return;
            }
            if self.inherit(program, table, instantiation) {
                let mentions = by_callee.get(&instantiation.caller).into_iter().flatten();
                work.extend(mentions.filter(|&&mention| !mem::replace(&mut queued[mention], true)));
            }
        }
    }

    /// Adds to the caller's requirements what the callee's mean for its type parameters, and tells whether they grew.
    fn inherit(&mut self, program: &Program, table: &ContentsTable, at: &Instantiation) -> bool {
        let callee = self.by_function[&at.callee].clone();
        let caller = self.of(at.caller, &program.functions[at.caller], &program.types, table);
        let in_caller = |contents: Contents| contents.substitute(&at.arguments, &|ty| table[ty].all());
        let mut grew = false;
        for requirement in callee.list.iter().filter(|requirement| at.is_held_to(requirement)) {
            grew |= caller.add(in_caller(requirement.params), requirement.usage, at.span);
        }
        for call in callee.open_calls.iter().filter(|_| at.may_apply_partially) {
            let held = in_caller(call.held);
            grew |= match *unborrowed(&program.types, at.arguments[call.result as usize]) {
                Type::Function(..) => caller.add(held, Usage::Ownership(Violation::HeldByPartialCall), at.span),
                Type::Param(result) => caller.add_open_call(result, held, at.span),
                _ => false,
            };
        }
        grew
    }

    /// After [`solve`](Self::solve), the error for the first requirement that an instantiation does not meet. `show`
    /// writes a type that stands in the caller.
    pub fn unmet(
        &self,
        program: &Program,
        table: &ContentsTable,
        at: &Instantiation,
        show: &dyn Fn(TypeId) -> String,
    ) -> Option<Diagnostic> {
        let (requirements, callee) = (self.by_function.get(&at.callee)?, &program.functions[at.callee]);
        for (index, &argument) in at.arguments.iter().enumerate() {
            for requirement in &requirements.list {
                // The ownership check has an error of its own for a borrow as a type argument.
                let contents = match requirement.usage {
                    Usage::Ownership(_) => table[argument].owned,
                    _ => table[argument].all(),
                };
                let found = contents & requirement.usage.forbidden();
                let fails = match (requirement.usage, program.types.facts(argument).head) {
                    (Usage::Number, head) => !head.is_number() && !matches!(head, Head::Param(_) | Head::Error),
                    _ => !found.is_empty(),
                };
                if fails && requirement.params.contains(Contents::param(index)) && at.is_held_to(requirement) {
                    return Some(requirement.error(callee, index, &show(argument), found, at.span));
                }
            }
        }
        requirements.open_calls.iter().filter(|_| at.may_apply_partially).find_map(|call| {
            let held = call.held.substitute(&at.arguments, &|ty| table[ty].all()) & Contents::RESTRICTED;
            let result = call.result as usize;
            let gives_function = matches!(unborrowed(&program.types, at.arguments[result]), Type::Function(..));
            (gives_function && !held.is_empty()).then(|| {
                let error = Violation::HeldByPartialCall.error(at.span, some_value(held));
                let error = error.label(format!("its `{}` is a function type here", callee.type_params[result]));
                point_into(callee, error, call.span, "so this call may lack arguments")
            })
        })
    }
}

impl Instantiation {
    fn is_held_to(&self, requirement: &Requirement) -> bool {
        self.well_typed || !matches!(requirement.usage, Usage::Ownership(_))
    }
}

impl Requirement {
    /// At `span`, the argument for the type parameter at `index` is the type `shown`, which contains `found`.
    #[cold]
    fn error(&self, callee: &Function, index: usize, shown: &str, found: Contents, span: Span) -> Diagnostic {
        let (name, param) = (&callee.name, &callee.type_params[index]);
        let error = match self.usage {
            Usage::Equality | Usage::Order => incomparable(shown, found, span)
                .label(format!("`{name}` compares its `{param}`, which is `{shown}` here")),
            Usage::Number => {
                let error =
                    Diagnostic::new(Code::BadOperand, span, format!("`{name}` works on numbers, not on `{shown}`"))
                        .label(format!("its `{param}` is `{shown}` here"));
                let error = if shown == "()" { error.hint("if nothing decides the type, state it") } else { error };
                return point_into(callee, error, self.span, &format!("this uses a `{param}` as a number"));
            }
            Usage::BorrowCoercion => {
                let title = format!("`{name}` cannot be used at `{shown}`, which is linear or affine");
                Diagnostic::new(Code::Ownership, span, title).label(format!("its `{param}` must be unrestricted")).hint(
                    format!(
                        "`{name}` may copy or lose a `{param}`: it lets one and a borrow of it stand for each other"
                    ),
                )
            }
            Usage::Ownership(violation) => {
                let action = violation.describe(&format!("a value of type `{param}`"));
                let error =
                    Diagnostic::new(Code::Ownership, span, format!("`{name}` cannot take {}", some_value(found)))
                        .label(format!("its `{param}` is {} here", found.adjective()))
                        .hint(format!("`{name}` {action}, so `{param}` must be unrestricted"));
                return point_into(callee, error, self.span, &format!("this {action}"));
            }
        };
        point_into(callee, error, callee.span, "declared here")
    }
}

/// Adds a label in the callee, unless that is in the standard library, whose source the user does not see.
fn point_into(callee: &Function, error: Diagnostic, span: Span, text: &str) -> Diagnostic {
    if callee.standard { error } else { error.also(span, text) }
}
