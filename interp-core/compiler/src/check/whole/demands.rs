//! What an expression asks of a type: that it can be compared, ordered, copied or calculated with.
//!
//! In `fn f<T>(x: T, g: I32 -> I32): Bool = (x, g) == (x, g)`, the function in the pair is an error at once, and `==` on
//! `T` is added to the [`requirements`](crate::requirements) of `f`.

use alloc::format;

use ephapax_runtime::source::Span;

use crate::{
    check::{pass::Pass, solver::BorrowMismatch},
    diagnostic::{Code, Diagnostic},
    requirements::{Usage, incomparable},
    typed::{Contents, FunctionId, TypeId},
};

#[derive(Clone, Copy)]
pub enum Demand {
    Equality,
    Order,
    Number,
    /// A value stands for a borrow of it, or the other way round.
    BorrowCoercion(BorrowMismatch),
}

impl Pass<'_> {
    /// Checks a demand in the body of `owner`. Call it once `ty` is final.
    pub fn demand(&mut self, owner: FunctionId, ty: TypeId, demand: Demand, span: Span) {
        let usage = match demand {
            Demand::Equality => Usage::Equality,
            Demand::Order => Usage::Order,
            Demand::Number => Usage::Number,
            Demand::BorrowCoercion(_) => Usage::BorrowCoercion,
        };
        let contents = self.contents(ty);
        if contents.intersects(Contents::PARAMS) {
            let requirements = self.requirements.of(owner, &self.functions[owner], self.solver.types, self.contents);
            requirements.add(contents, usage, span);
        }
        let found = contents & usage.forbidden();
        if !self.step(span) || found.is_empty() {
            return;
        }
        let shown = self.show(ty.into(), &self.functions[owner].type_params);
        let Demand::BorrowCoercion(mismatch) = demand else { return self.report(incomparable(&shown, found, span)) };
        let (title, hint) = match mismatch {
            BorrowMismatch::BorrowForValue => (
                format!("expected `{shown}`, found only a borrow of it"),
                "pass the value itself, or take a `&` parameter",
            ),
            BorrowMismatch::ValueForBorrow => {
                (format!("expected a borrow of `{shown}`, found the value"), "lend it with `&`")
            }
            BorrowMismatch::SharedForMutable => {
                (format!("`&{shown}` and `&mut {shown}` are different borrows"), "lend it as is expected")
            }
            BorrowMismatch::StoredBorrow => (
                format!("a borrow of `{shown}` cannot be stored, returned or be a type argument"),
                "pass it to a `&` parameter, or use the value itself",
            ),
        };
        let report = Diagnostic::new(Code::Ownership, span, title).label(format!("`{shown}` is linear or affine"));
        self.report(report.hint(hint));
    }
}
