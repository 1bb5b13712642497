//! What code asks of a type: that it can be compared, ordered or copied. Asked of a type parameter, that becomes a
//! requirement of the function, and is asked again wherever the function is used.

use alloc::{format, vec, vec::Vec};

use ephapax_runtime::source::Span;

use super::Instance;
use crate::{
    check::{pass::Pass, solver::Mistake},
    diagnostic::{Code, Diagnostic},
    graph::Graph,
    typed::{Contents, FunctionId, TypeId},
};

#[derive(Clone, Copy)]
pub enum Demand {
    Equality,
    Order,
    StandIn(Mistake),
}

impl Pass<'_> {
    /// Returns what `ty` contains of the `forbidden`, and whether `owner` now requires more than it did.
    fn forbid(&mut self, owner: FunctionId, ty: TypeId, forbidden: Contents) -> (Contents, bool) {
        let mut params = Vec::new();
        let found = self.contents(ty, &mut params) & forbidden;
        let mut grew = false;
        for (param, _) in params {
            let trusted =
                self.functions[owner].contract.trusted.as_ref().is_some_and(|trusted| trusted.contains(&param));
            let more = if trusted { forbidden & Contents::UNORDERED } else { forbidden };
            let required = &mut self.env.signatures[owner.index()].forbidden[param as usize];
            grew |= !required.includes(more);
            *required |= more;
        }
        (found, grew)
    }

    pub fn demand(&mut self, owner: FunctionId, ty: TypeId, demand: Demand, span: Span) {
        let forbidden = match demand {
            Demand::Equality => Contents::UNEQUAL,
            Demand::Order => Contents::UNORDERED,
            Demand::StandIn(_) => Contents::RESTRICTED,
        };
        let found = self.forbid(owner, ty, forbidden).0;
        if !self.step(span) || found.is_empty() {
            return;
        }
        let shown = self.show(ty.into(), &self.functions[owner].type_params);
        let Demand::StandIn(mistake) = demand else { return self.report(incomparable(&shown, found, span)) };
        let (title, hint) = match mistake {
            Mistake::BorrowForValue => (
                format!("expected `{shown}`, found only a borrow of it"),
                "pass the value itself, or take a `&` parameter",
            ),
            Mistake::ValueForBorrow => (format!("expected a borrow of `{shown}`, found the value"), "lend it with `&`"),
            Mistake::SharedForMutable => {
                (format!("`&{shown}` and `&mut {shown}` are different borrows"), "lend it as is expected")
            }
            Mistake::StoredBorrow => (
                format!("a borrow of `{shown}` cannot be stored, returned or be a type argument"),
                "pass it to a `&` parameter, or use the value itself",
            ),
        };
        let report = Diagnostic::new(Code::Ownership, span, title).label(format!("`{shown}` is linear or affine"));
        self.report(report.hint(hint));
    }

    /// Requirements flow from callees to callers until none grows. Each can grow only a few times.
    pub(super) fn check_instances(&mut self) {
        let instances = core::mem::take(&mut self.facts.instances);
        if instances.is_empty() {
            return;
        }
        let uses: Vec<(u32, u32)> = instances.iter().map(|instance| instance.callee.0).zip(0..).collect();
        let uses = Graph::new(self.functions.len(), &uses);
        let mut work: Vec<u32> = (0..instances.len() as u32).rev().collect();
        let mut refused = vec![false; instances.len()];
        while let Some(index) = work.pop().map(|index| index as usize) {
            let (instance, mut grew) = (&instances[index], false);
            self.solver.spend(instance.arguments.len());
            if !self.step(instance.span) {
                return;
            }
            for (param, &argument) in instance.arguments.iter().enumerate() {
                let forbidden = self.env.signatures[instance.callee.index()].forbidden[param];
                if forbidden.is_empty() {
                    continue;
                }
                let (found, more) = self.forbid(instance.caller, argument, forbidden);
                grew |= more;
                if !found.is_empty() && !core::mem::replace(&mut refused[index], true) {
                    self.refuse_instance(instance, param, found);
                }
            }
            if grew {
                work.extend(uses.successors(instance.caller.index()));
            }
        }
    }

    #[cold]
    fn refuse_instance(&mut self, instance: &Instance, param: usize, found: Contents) {
        let shown = self.show(instance.arguments[param].into(), &self.functions[instance.caller].type_params);
        let callee = &self.functions[instance.callee];
        let (name, param) = (&callee.name, &callee.type_params[param]);
        let mut report = if Contents::RESTRICTED.includes(found) {
            Diagnostic::new(
                Code::Ownership,
                instance.span,
                format!("`{name}` cannot be used at `{shown}`, which is linear or affine"),
            )
            .label(format!("its `{param}` must be unrestricted"))
            .hint(format!("`{name}` may copy or lose a `{param}`: it lets one and a borrow of it stand for each other"))
        } else {
            incomparable(&shown, found, instance.span)
                .label(format!("`{name}` compares its `{param}`, which is `{shown}` here"))
        };
        if !callee.standard {
            report = report.also(callee.span, "declared here");
        }
        self.report(report);
    }
}

fn incomparable(shown: &str, found: Contents, span: Span) -> Diagnostic {
    let (verb, why) = match found {
        _ if found.includes(Contents::FUNCTION) => ("compared", "functions cannot be compared, nor can what holds one"),
        _ if found.includes(Contents::HANDLE) => {
            ("compared", "extern handles cannot be compared, nor can what holds one")
        }
        _ => ("ordered", "maps have `==` but no order, and neither has what holds one"),
    };
    Diagnostic::new(Code::NotComparable, span, format!("values of `{shown}` cannot be {verb}")).hint(why)
}
