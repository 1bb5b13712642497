//! Where each name that may be used at most once is bound, borrowed and consumed.
//!
//! In `let c = Coin; peek(&c); spend(c)`, the three mentions of `c` have those three roles in turn.

use alloc::{vec, vec::Vec};

use ephapax_runtime::{
    collections::sort_by_key,
    source::{SourceFile, Span},
};
use serde::{Deserialize, Serialize};

use super::bodies;
use crate::{
    ownership,
    typed::{Body, ExprId, ExprKind, Local, Program},
};

/// More would only slow an editor down.
const MAX_MARKS: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Bound,
    Borrowed,
    Consumed,
}

/// A name, and its mentions in source order.
pub type Owner<'a> = (&'a Local, Vec<(Role, Span)>);

pub fn owners<'a>(program: &'a Program, file: &SourceFile) -> Vec<Owner<'a>> {
    let is_restricted = ownership::restriction(program);
    let mut room = MAX_MARKS;
    let mut owners = Vec::new();
    for (_, body) in bodies(program, file) {
        let mut marks: Vec<Vec<(Role, Span)>> = vec![Vec::new(); body.locals.len()];
        let lent = lent_names(body);
        let bindings = body.locals.iter().enumerate().map(|(index, local)| (index, Role::Bound, local.span));
        let mentions = body.exprs.iter().zip(lent).filter_map(|(expr, lent)| match expr.kind {
            ExprKind::Local(local) => {
                Some((local.index(), if lent { Role::Borrowed } else { Role::Consumed }, expr.span))
            }
            _ => None,
        });
        for (local, role, span) in bindings.chain(mentions) {
            if room > 0 && is_restricted(&body.locals[local]) {
                room -= 1;
                marks[local].push((role, span));
            }
        }
        marks.iter_mut().for_each(|marks| sort_by_key(marks, |&(_, span)| span));
        owners.extend(body.locals.iter().zip(marks).filter(|(_, marks)| !marks.is_empty()));
    }
    owners
}

/// For each expression, whether it is the `x` of `&x`, `&x.field` or `&x[i]`.
fn lent_names(body: &Body) -> Vec<bool> {
    let mut lent = vec![false; body.exprs.len()];
    for expr in &body.exprs {
        if let ExprKind::Borrow { place, .. } = expr.kind {
            lent[whole_of(body, place).index()] = true;
        }
    }
    lent
}

fn whole_of(body: &Body, mut part: ExprId) -> ExprId {
    while let ExprKind::Field(whole, _) | ExprKind::Index { list: whole, .. } = body.exprs[part].kind {
        part = whole;
    }
    part
}
