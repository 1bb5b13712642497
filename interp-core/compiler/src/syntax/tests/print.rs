//! Prints a tree with all its grouping made visible.

use alloc::{format, string::String, vec::Vec};

use ephapax_runtime::source::{SourceMap, Span};

use crate::syntax::ast::*;

pub struct Printer<'a> {
    pub file: &'a File,
    pub sources: &'a SourceMap,
}

fn joined<T>(items: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(separator)
}

impl Printer<'_> {
    fn text(&self, span: Span) -> String {
        self.sources.text(span).into()
    }

    /// The bodies of the functions and constants, and then the statements of an input.
    pub fn all(&self) -> String {
        let bodies = self.file.items.iter().filter_map(|item| match &item.kind {
            ItemKind::Function(function) => function.body,
            ItemKind::Constant { value, .. } => Some(*value),
            ItemKind::Type(_) => None,
        });
        let mut parts: Vec<_> = bodies.map(|body| self.expr(body)).collect();
        parts.extend(self.file.statements.iter().map(|statement| self.statement(statement)));
        parts.extend(self.file.result.map(|result| self.expr(result)));
        parts.join(" ## ")
    }

    fn statement(&self, statement: &Statement) -> String {
        match *statement {
            Statement::Let { pattern, value, .. } => {
                format!("let {} = {};", self.text(self.file.patterns[pattern].span), self.expr(value))
            }
            Statement::Expr { expr, semicolon } => format!("{}{}", self.expr(expr), if semicolon { ";" } else { "," }),
        }
    }

    fn list(&self, items: &[ExprId]) -> String {
        joined(items, ", ", |&item| self.expr(item))
    }

    fn expr(&self, id: ExprId) -> String {
        let Expr { kind, span } = &self.file.exprs[id];
        let optional = |id: &Option<ExprId>| id.map(|id| self.expr(id)).unwrap_or_default();
        match kind {
            ExprKind::Literal(Literal::Unit) => "()".into(),
            ExprKind::Literal(_) | ExprKind::Name(_) => self.text(*span),
            ExprKind::NoArgument => String::new(),
            ExprKind::Inject { right, value, .. } => format!("inject({right}, {})", self.expr(*value)),
            ExprKind::Interpolation(parts) => format!("text({})", self.list(parts)),
            ExprKind::Call(callee, arguments) | ExprKind::Pipe(callee, arguments) => {
                format!("{}({})", self.expr(*callee), self.list(arguments))
            }
            ExprKind::Lambda { result: None, body, .. } => format!("(fn {})", self.expr(*body)),
            ExprKind::Lambda { body, .. } => format!("(typed fn {})", self.expr(*body)),
            ExprKind::Tuple(items) => format!("({})", self.list(items)),
            ExprKind::List(items) => format!("[{}]", self.list(items)),
            ExprKind::Record { base, fields, .. } => {
                format!("<{}|{}>", optional(base), joined(fields, ", ", |field| self.expr(field.1)))
            }
            ExprKind::Field(value, name) => format!("{}.{}", self.expr(*value), self.text(name.span)),
            ExprKind::Projection(value, position) => format!("{}#{position}", self.expr(*value)),
            ExprKind::Index { list, index } => format!("{}[{}]", self.expr(*list), self.expr(*index)),
            ExprKind::Negate(value) => format!("(-{})", self.expr(*value)),
            ExprKind::Not(value) => format!("(!{})", self.expr(*value)),
            ExprKind::Chain { first, links } => {
                let link = |link: &ChainOperation| format!("{} {}", self.text(link.span), self.expr(link.operand));
                format!("({} {})", self.expr(*first), joined(links, " ", link))
            }
            ExprKind::Cast(value, _) => format!("(cast {})", self.expr(*value)),
            ExprKind::Borrow { place, .. } => format!("(&{})", self.expr(*place)),
            ExprKind::InRegion(_, value) => format!("(new {})", self.expr(*value)),
            ExprKind::Region(_, body) => format!("(region {})", self.expr(*body)),
            ExprKind::Block { statements, result } => {
                format!(
                    "{{{}{}}}",
                    joined(statements, "", |statement| self.statement(statement) + " "),
                    optional(result)
                )
            }
            ExprKind::If { arms, otherwise } => {
                let arms = joined(arms, " elif ", |arm| format!("{} then {}", self.expr(arm.0), self.expr(arm.1)));
                format!("(if {arms} else {})", optional(otherwise))
            }
            ExprKind::Match { subject, arms } => {
                format!("(match {} | {})", self.expr(*subject), joined(arms, " | ", |arm| self.expr(arm.body)))
            }
            ExprKind::Try(value) => format!("{}?", self.expr(*value)),
            ExprKind::Return(value) => format!("(return {})", self.expr(*value)),
        }
    }
}
