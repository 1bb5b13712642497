//! What generic functions need of their type arguments, and whether each use of them meets that.

use alloc::{format, vec, vec::Vec};

use ephapax_runtime::{collections::HashMap, source::Span};

use super::{
    breach::{Breach, some_value},
    holdings::{Kinds, Table},
};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    typed::{Definition, Function, FunctionId, Program, Type, TypeId},
};

#[derive(Clone, Copy, Debug)]
struct Reason {
    params: Kinds,
    breach: Breach,
    span: Span,
}

/// If the type parameter `result` is a function type, the call at `span` may be a partial application that holds
/// values of these kinds.
#[derive(Clone, Copy, Debug)]
struct OpenCall {
    result: u32,
    held: Kinds,
    span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// The type parameters that must be unrestricted, and the first reason for each.
    unrestricted: Kinds,
    reasons: Vec<Reason>,
    open_calls: Vec<OpenCall>,
}

impl Needs {
    /// Notes that the type parameters among `kinds` must be unrestricted, and tells whether that is news.
    pub fn require(&mut self, kinds: Kinds, breach: Breach, span: Span) -> bool {
        let params = (kinds & Kinds::PARAMS).without(self.unrestricted);
        if !params.is_empty() {
            self.unrestricted |= params;
            self.reasons.push(Reason { params, breach, span });
        }
        !params.is_empty()
    }

    /// Notes an [`OpenCall`], and tells whether that is news.
    pub fn open_call(&mut self, result: u32, held: Kinds, span: Span) -> bool {
        let known = self.open_calls.iter().filter(|call| call.result == result);
        let held = known.fold(held, |held, call| held.without(call.held));
        if !held.is_empty() {
            self.open_calls.push(OpenCall { result, held, span });
        }
        !held.is_empty()
    }

    /// The needs of a function whose body is missing or trusted.
    pub fn declared(function: &Function, program: &Program, table: &Table) -> Self {
        let mut needs = Self::default();
        let contract = &function.contract;
        if contract.borrows || matches!(function.definition, Definition::Pending) {
            return needs;
        }
        for index in 0..function.type_params.len() {
            if !contract.trusted.as_ref().is_some_and(|trusted| trusted.contains(&(index as u32))) {
                needs.require(Kinds::param(index), Breach::Opaque, function.span);
            }
        }
        // It may call the functions that it is passed.
        for &param in &function.params {
            let (mut result, mut held) = (param, Kinds::NONE);
            while let Type::Function(argument, rest) = program.types[result] {
                (result, held) = (rest, held | table[argument].all());
            }
            if let Type::Param(result) = program.types[result] {
                needs.open_call(result, held, function.span);
            }
        }
        needs
    }
}

/// A function and a borrow of it stand for each other, so a result is a function if this is.
pub fn unborrowed(program: &Program, mut ty: TypeId) -> &Type {
    while let Type::Borrow { target, .. } = program.types[ty] {
        ty = target;
    }
    &program.types[ty]
}

/// A mention of a generic function.
pub struct Instance<'a> {
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub arguments: &'a [TypeId],
    /// Whether it is a call whose arguments show that no [`OpenCall`] of the callee is partial.
    pub calls_run: bool,
    pub span: Span,
}

/// The needs of the functions that are being checked, and of those without bodies that they mention.
pub struct Solver<'a> {
    pub program: &'a Program,
    pub table: &'a Table,
    /// Of the functions that an earlier check settled.
    pub earlier: &'a HashMap<FunctionId, Needs>,
    pub needs: HashMap<FunctionId, Needs>,
}

impl Solver<'_> {
    /// Passes needs from callees to callers until nothing changes, and then reports those that are not met.
    pub fn settle(&mut self, instances: &[Instance], diagnostics: &mut Diagnostics) {
        let mut by_callee: HashMap<FunctionId, Vec<&Instance>> = HashMap::default();
        let mut pending = vec![];
        for instance in instances.iter().rev() {
            let callee = &self.program.functions[instance.callee];
            let declared = || Needs::declared(callee, self.program, self.table);
            let earlier = || self.earlier.get(&instance.callee).cloned().unwrap_or_else(declared);
            self.needs.entry(instance.callee).or_insert_with(earlier);
            if !self.program.functions[instance.caller].type_params.is_empty() {
                by_callee.entry(instance.callee).or_default().push(instance);
                pending.push(instance);
            }
        }
        while let Some(instance) = pending.pop() {
            if self.inherit(instance) {
                pending.extend(by_callee.get(&instance.caller).into_iter().flatten());
            }
        }
        for instance in instances {
            if let Some(error) = self.unmet(instance) {
                diagnostics.push(error);
            }
        }
    }

    fn at(&self, instance: &Instance, kinds: Kinds) -> Kinds {
        kinds.substitute(instance.arguments, &|ty| self.table[ty].all())
    }

    /// Adds to the needs of the caller what one instance asks of its type parameters, and tells whether they grew.
    fn inherit(&mut self, instance: &Instance) -> bool {
        let callee = self.needs[&instance.callee].clone();
        let mut caller = self.needs.remove(&instance.caller).unwrap_or_default();
        let mut grew = false;
        for reason in &callee.reasons {
            grew |= caller.require(self.at(instance, reason.params), reason.breach, instance.span);
        }
        for call in callee.open_calls.iter().filter(|_| !instance.calls_run) {
            let held = self.at(instance, call.held);
            grew |= match *unborrowed(self.program, instance.arguments[call.result as usize]) {
                Type::Function(..) => caller.require(held, Breach::HeldByPartialCall, instance.span),
                Type::Param(result) => caller.open_call(result, held, instance.span),
                _ => false,
            };
        }
        self.needs.insert(instance.caller, caller);
        grew
    }

    fn unmet(&self, instance: &Instance) -> Option<Diagnostic> {
        let (needs, callee) = (&self.needs[&instance.callee], &self.program.functions[instance.callee]);
        let name = &callee.name;
        let explained = |error: Diagnostic, span, text| if callee.standard { error } else { error.also(span, text) };
        for (index, (&argument, param)) in instance.arguments.iter().zip(&callee.type_params).enumerate() {
            let kinds = self.table[argument].owned & Kinds::RESTRICTED;
            let mut reasons = needs.reasons.iter().filter(|_| !kinds.is_empty());
            if let Some(reason) = reasons.find(|reason| reason.params.meets(Kinds::param(index))) {
                let title = format!("`{name}` cannot take {}", some_value(kinds));
                let deed = reason.breach.describe(&format!("a value of type `{param}`"));
                let error = Diagnostic::new(Code::Ownership, instance.span, title)
                    .label(format!("its `{param}` is {} here", kinds.adjective()))
                    .hint(format!("`{name}` {deed}, so `{param}` must be unrestricted"));
                return Some(explained(error, reason.span, format!("this {deed}")));
            }
        }
        needs.open_calls.iter().filter(|_| !instance.calls_run).find_map(|call| {
            let held = self.at(instance, call.held) & Kinds::RESTRICTED;
            let gives_function =
                matches!(unborrowed(self.program, instance.arguments[call.result as usize]), Type::Function(..));
            (gives_function && !held.is_empty()).then(|| {
                let result = &callee.type_params[call.result as usize];
                let error = Breach::HeldByPartialCall.error(instance.span, some_value(held));
                let error = error.label(format!("its `{result}` is a function type here"));
                explained(error, call.span, "so this call may lack arguments".into())
            })
        })
    }
}
