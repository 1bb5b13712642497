//! The types that `Json.decode` and `Csv.decode` give.

use alloc::{format, vec::Vec};

use super::Inference;
use crate::{
    check::solver::{Ty, TypeHead},
    diagnostic::{Code, Diagnostic},
    typed::{Contents, ExprKind, MAX_TYPE_DEPTH},
};

impl Inference<'_, '_> {
    /// What is decoded depends on its type alone, so no part of that may be left to a default.
    pub(super) fn check_decoded_types(&mut self) {
        for index in 0..self.body.instances.len() {
            let expr = self.body.instances[index].0;
            let ExprKind::Function(callee, _) = self.body.exprs[expr].kind else { continue };
            let decoded = self.pass.functions[callee].contract.decoded;
            if decoded.is_empty() || self.has_errors() {
                continue;
            }
            let arguments = self.body.instances[index].1.iter().enumerate();
            let mut unvisited: Vec<Ty> =
                arguments.filter(|&(at, _)| decoded.contains(Contents::param(at))).map(|(_, &ty)| ty).collect();
            // A type that contains itself has an error of its own.
            for _ in 0..MAX_TYPE_DEPTH {
                let Some(ty) = unvisited.pop().filter(|_| self.pass.solver.spend(1)) else { break };
                let ty = self.pass.solver.find(ty);
                match self.pass.solver.shape(ty) {
                    TypeHead::Open(class) if class.is_free() => {
                        let title = format!("cannot tell which type `{}` is to give", self.pass.functions[callee].name);
                        let report = Diagnostic::new(Code::Undecided, self.span(expr), title);
                        self.report(report.hint("state it, as in `let orders: [Order] = …`"));
                        break;
                    }
                    TypeHead::Known(_) if ty.interned().is_none() => unvisited.extend(self.pass.solver.parts(ty)),
                    _ => {}
                }
            }
        }
    }
}
