//! The type at a place. In `let n = List.len(xs)`, that is `n: I32` on the name, and the list's type on `xs`.

use alloc::{format, string::String, vec::Vec};

use ephapax_runtime::source::{SourceFile, Span};

use super::{bodies, covers};
use crate::{
    check::Checker,
    typed::{Body, ExprKind, Function, PatternKind, Program, TypeId},
};

/// Something in a body that has a type.
#[derive(Clone, Copy)]
struct TypedNode<'a> {
    span: Span,
    name: Option<&'a str>,
    ty: TypeId,
}

/// The innermost name, pattern or expression that covers `offset`, as `name: Type` or `Type`.
pub fn type_at(checker: &Checker, file: &SourceFile, offset: u32) -> Option<(Span, String)> {
    bodies(&checker.program, file).find_map(|(function, body)| {
        let show = |ty| checker.show_type_in(ty, &function.type_params);
        // The `()` that `fn f()` takes is not written, and stands at the function's name.
        match innermost(&checker.program, body, offset)
            .filter(|typed| typed.name.is_some() || typed.span != function.span)
        {
            Some(TypedNode { ty: TypeId::ERROR, .. }) => None,
            Some(TypedNode { span, name: Some(name), ty }) => Some((span, format!("{name}: {}", show(ty)))),
            Some(TypedNode { span, name: None, ty }) => Some((span, show(ty))),
            None => covers(function.span, offset).then(|| (function.span, signature(function, &show))),
        }
    })
}

fn innermost<'a>(program: &'a Program, body: &'a Body, offset: u32) -> Option<TypedNode<'a>> {
    let locals = body.locals.iter().map(|local| TypedNode { span: local.span, name: Some(&local.name), ty: local.ty });
    let patterns = body.patterns.iter().filter(|pattern| !matches!(pattern.kind, PatternKind::Bind(_)));
    let patterns = patterns.map(|pattern| TypedNode { span: pattern.span, name: None, ty: pattern.ty });
    let exprs = body.exprs.iter().map(|expr| {
        let name = match expr.kind {
            ExprKind::Local(local) => Some(&*body.locals[local].name),
            ExprKind::Global(global) => Some(&*program.globals[global].name),
            ExprKind::Function(function, _) => Some(&*program.functions[function].name),
            _ => None,
        };
        TypedNode { span: expr.span, name, ty: expr.ty }
    });
    let around = locals.chain(exprs).chain(patterns).filter(|typed| covers(typed.span, offset));
    around.min_by_key(|typed| typed.span.end - typed.span.start)
}

fn signature(function: &Function, show: &dyn Fn(TypeId) -> String) -> String {
    let params: Vec<String> =
        function.params.iter().filter(|_| function.params != [TypeId::UNIT]).map(|&ty| show(ty)).collect();
    format!("fn {}({}) -> {}", function.name, params.join(", "), show(function.result))
}
