//! Tells each mention of `dbg` its place.
//!
//! `dbg` becomes the prelude's `dbg_at` with its first argument given, so `dbg(a + b)` is
//! `dbg_at("[main.eph:3:9] a + b = ")(a + b)`, and `List.map(xs, dbg)` works too.

use alloc::{format, string::String, vec, vec::Vec};

use ephapax_runtime::source::{SourceMap, harmless};

use crate::{
    interrupt::InterruptPoller,
    typed::{Body, Definition, Expr, ExprId, ExprKind, FunctionId, Literal, Program, TypeId},
};

/// A longer argument is not quoted.
const LONGEST_QUOTE: usize = 60;

pub fn add_places(program: &mut Program, sources: &SourceMap, functions: &[FunctionId], poller: &mut InterruptPoller) {
    let named = |name| program.functions.iter().position(|it| it.standard && it.name == name).map(FunctionId::new);
    // The library's bodies are checked only once they are mentioned.
    let is_used = |&id: &FunctionId| matches!(program.functions[id].definition, Definition::Body(_));
    let Some(dbg) = named("dbg").filter(is_used) else { return };
    let Some(dbg_at) = named("dbg_at") else { return };
    for &function in functions {
        if let Definition::Body(body) = &mut program.functions[function].definition {
            rewrite(body, dbg, dbg_at, sources, poller);
        }
    }
}

fn rewrite(body: &mut Body, dbg: FunctionId, dbg_at: FunctionId, sources: &SourceMap, poller: &mut InterruptPoller) {
    let mut arguments: Vec<Option<ExprId>> = vec![None; body.exprs.len()];
    for expr in &body.exprs {
        if let ExprKind::Call(callee, given) = &expr.kind {
            arguments[callee.index()] = given.first().copied();
        }
    }
    for (index, argument) in arguments.into_iter().enumerate() {
        let Expr { kind: ExprKind::Function(function, types), ty, span } = &body.exprs[index] else { continue };
        if *function != dbg {
            continue;
        }
        // Finding a column reads its line, which may be the whole program.
        let place = sources.location(*span);
        if !poller.step(place.as_ref().map_or(0, |at| at.column as usize / 64) + 1) {
            return;
        }
        let place = place.map(|at| format!("[{}:{}:{}] ", harmless(&at.file), at.line, at.column));
        let argument = argument.map(|id| &body.exprs[id]).filter(|it| !matches!(it.kind, ExprKind::Literal(_)));
        let quote = argument.map(|argument| sources.text(argument.span));
        let quote = quote.filter(|text| text.len() <= LONGEST_QUOTE && !text.contains('\n'));
        let label: String = place.into_iter().chain(quote.map(|text| harmless(text) + " = ")).collect();
        let callee = Expr { kind: ExprKind::Function(dbg_at, types.clone()), ty: *ty, span: *span };
        let label = Expr { kind: ExprKind::Literal(Literal::String(label)), ty: TypeId::STRING, span: *span };
        let first = body.exprs.len();
        body.exprs.extend([callee, label]);
        body.exprs[index].kind = ExprKind::Call(ExprId::new(first), vec![ExprId::new(first + 1)]);
    }
}
