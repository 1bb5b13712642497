//! Operators: `|>`, binary, `as`, prefix and postfix.
//!
//! Binary operators are parsed with a stack of open chains, as in the shunting-yard algorithm. An operator that binds
//! tighter than the last opens a chain, and any other closes chains or extends the last. So `a + b * c - d` becomes the
//! chain `a + … - d`, which has the chain `b * c` as its second operand.

use alloc::{vec, vec::Vec};

use ephapax_runtime::source::Span;

use super::{Parsed, Parser};
use crate::syntax::{
    Symbol,
    ast::{ChainOperation, ExprId, ExprKind, Operator, PatternKind, Statement},
    token::TokenKind,
};

/// A chain whose last operator still lacks its right operand.
struct OpenChain {
    start: u32,
    first: ExprId,
    links: Vec<ChainOperation>,
    operator: Operator,
    span: Span,
}

/// A run of suffixes, casts or stages. Each wraps the one before it, so a long run is cut into `let`s to keep the tree low.
#[derive(Default)]
struct Suffixes {
    count: u32,
    earlier: Vec<Statement>,
}

const SUFFIXES_PER_STATEMENT: u32 = 64;

fn precedence(operator: Operator) -> u8 {
    use Operator::*;
    match operator {
        Or => 1,
        And => 2,
        Equal | NotEqual => 3,
        Less | LessOrEqual | Greater | GreaterOrEqual => 4,
        Add | Subtract | Concat => 5,
        Multiply | Divide | Remainder => 6,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let start = self.start();
        let first = self.prefixed()?;
        self.operators_after(first, start)
    }

    /// The rest of an expression whose first operand began at `start`.
    #[inline(never)]
    pub(super) fn operators_after(&mut self, mut operand: ExprId, mut start: u32) -> Parsed<ExprId> {
        let (mut chains, first) = (Vec::new(), start);
        loop {
            if let Some(whole) = self.reduce(&mut chains, operand, start)? {
                return if self.at_pipe() { self.pipeline(whole, first) } else { Ok(whole) };
            }
            start = self.start();
            let is_open_ended =
                self.previous().starts_line && matches!(self.kind(), TokenKind::Let | TokenKind::Region);
            operand = if is_open_ended { self.operand_on_its_line()? } else { self.prefixed()? };
        }
    }

    pub(super) fn at_pipe(&self) -> bool {
        self.is(TokenKind::Pipe) && self.operator_continues()
    }

    /// The stages after `value`, which began at `start`.
    #[inline(never)]
    fn pipeline(&mut self, mut value: ExprId, start: u32) -> Parsed<ExprId> {
        let mut run = Suffixes::default();
        while self.at_pipe() {
            self.check_continuation();
            self.advance();
            let stage = if self.previous().starts_line { self.operand_on_its_line()? } else { self.prefixed()? };
            value = self.add_stage(&mut run, value, stage)?;
        }
        if self.binary_operator().is_some() || self.at_cast() {
            return Err(self.operator_after_stage());
        }
        self.close_suffixes(run, value, start)
    }

    /// Gives `value` to the `stage` that was just parsed. A `?` at its end applies to the result, and a stage in
    /// parentheses is a function, even if it is a call.
    #[inline(never)]
    fn add_stage(&mut self, run: &mut Suffixes, value: ExprId, mut stage: ExprId) -> Parsed<ExprId> {
        let (mut last, mut tries) = (self.at - 1, Vec::new());
        while let (TokenKind::Question, &ExprKind::Try(inner)) = (self.tokens[last].kind, &self.file.exprs[stage].kind)
        {
            tries.push(self.file.exprs[stage].span);
            (stage, last) = (inner, last - 1);
        }
        let (span, mut arguments) = (self.file.exprs[stage].span, vec![value]);
        if let ExprKind::Call(callee, written) = &self.file.exprs[stage].kind
            && span.end == self.tokens[last].span.end
        {
            let is_empty = matches!(self.file.exprs[written[0]].kind, ExprKind::NoArgument);
            arguments.extend(&written[usize::from(is_empty)..]);
            stage = *callee;
        }
        let mut result = self.add_suffix(run, ExprKind::Pipe(stage, arguments), span)?;
        while let Some(span) = tries.pop() {
            result = self.add_suffix(run, ExprKind::Try(result), span)?;
        }
        Ok(result)
    }

    /// A `let`, a `region` or a stage after an operator that leads a line. Like an `if`, it ends at the next such
    /// operator.
    #[inline(never)]
    fn operand_on_its_line(&mut self) -> Parsed<ExprId> {
        let margin = self.previous().indent.saturating_add(1);
        let outer = core::mem::replace(&mut self.layout.operator_margin, margin);
        let operand = self.prefixed()?;
        self.layout.operator_margin = outer;
        Ok(operand)
    }

    /// Takes the operator after an operand, and closes the chains that bind tighter. Without an operator, it returns
    /// the whole expression.
    #[inline(never)]
    fn reduce(&mut self, chains: &mut Vec<OpenChain>, operand: ExprId, mut start: u32) -> Parsed<Option<ExprId>> {
        let mut operand = if self.at_cast() { self.casts(operand, start)? } else { operand };
        let next = self.binary_operator();
        if next.is_some() {
            self.check_continuation();
        }
        let tightness = next.map_or(0, precedence);
        while let Some(mut chain) = chains.pop_if(|chain| precedence(chain.operator) >= tightness) {
            chain.links.push(ChainOperation { operator: chain.operator, span: chain.span, operand });
            if let Some(operator) = next
                && chains.last().is_none_or(|outer| precedence(outer.operator) < tightness)
            {
                chains.push(OpenChain { operator, span: self.advance(), ..chain });
                return Ok(None);
            }
            start = chain.start;
            operand = self.add(ExprKind::Chain { first: chain.first, links: chain.links }, start)?;
        }
        match next {
            Some(operator) => {
                chains.push(OpenChain { start, first: operand, links: Vec::new(), operator, span: self.advance() });
                Ok(None)
            }
            None if matches!(self.kind(), TokenKind::Equals | TokenKind::Update) => Err(self.assignment(start)),
            None => Ok(Some(operand)),
        }
    }

    pub(super) fn binary_operator(&self) -> Option<Operator> {
        let operator = match self.kind() {
            TokenKind::OrOr => Operator::Or,
            TokenKind::AndAnd => Operator::And,
            TokenKind::EqualEqual => Operator::Equal,
            TokenKind::NotEqual => Operator::NotEqual,
            TokenKind::Less => Operator::Less,
            TokenKind::LessEqual => Operator::LessOrEqual,
            TokenKind::Greater => Operator::Greater,
            TokenKind::GreaterEqual => Operator::GreaterOrEqual,
            TokenKind::Plus => Operator::Add,
            TokenKind::Minus => Operator::Subtract,
            TokenKind::PlusPlus => Operator::Concat,
            TokenKind::Star => Operator::Multiply,
            TokenKind::Slash => Operator::Divide,
            TokenKind::Percent => Operator::Remainder,
            _ => return None,
        };
        self.operator_continues().then_some(operator)
    }

    fn at_cast(&self) -> bool {
        let is_a_name = || self.is_bound(Symbol::AS) || self.ahead(1).kind != TokenKind::Word;
        self.peek().is_word(Symbol::AS) && self.operator_continues() && !(self.after_line_break() && is_a_name())
    }

    fn casts(&mut self, mut value: ExprId, start: u32) -> Parsed<ExprId> {
        let mut run = Suffixes::default();
        while self.at_cast() {
            self.check_continuation();
            self.advance();
            let target = self.type_name()?;
            value = self.add_suffix(&mut run, ExprKind::Cast(value, target), self.since(start))?;
        }
        self.close_suffixes(run, value, start)
    }

    /// An operand with its prefix and postfix operators.
    fn prefixed(&mut self) -> Parsed<ExprId> {
        self.descend()?;
        let start = self.start();
        let expr = match self.kind() {
            TokenKind::Minus | TokenKind::Bang | TokenKind::Ampersand if !self.at_negative_number() => self.prefix()?,
            _ => {
                let primary = self.primary()?;
                if self.at_suffix() { self.suffixes(primary, start)? } else { primary }
            }
        };
        self.depth -= 1;
        Ok(expr)
    }

    fn at_negative_number(&self) -> bool {
        self.is(TokenKind::Minus) && self.ahead(1).kind == TokenKind::Number
    }

    #[inline(never)]
    fn prefix(&mut self) -> Parsed<ExprId> {
        let operator = self.kind();
        let start = self.advance().start;
        let before_operand =
            matches!(self.ahead(1).kind, TokenKind::Word | TokenKind::OpenParen | TokenKind::OpenBracket)
                || matches!(
                    self.ahead(1).kind,
                    TokenKind::Number | TokenKind::String | TokenKind::StringHead | TokenKind::OpenBrace
                );
        let mutable = operator == TokenKind::Ampersand
            && before_operand
            && !self.is_bound(Symbol::MUT)
            && self.eat_word(Symbol::MUT);
        let operand = self.prefixed()?;
        let kind = match operator {
            TokenKind::Minus => ExprKind::Negate(operand),
            TokenKind::Bang => ExprKind::Not(operand),
            _ => ExprKind::Borrow { mutable, place: operand },
        };
        self.add(kind, start)
    }

    fn at_suffix(&self) -> bool {
        match self.kind() {
            TokenKind::OpenParen | TokenKind::OpenBracket => !self.after_line_break(),
            TokenKind::Dot | TokenKind::Question => self.operator_continues(),
            _ => false,
        }
    }

    #[inline(never)]
    fn suffixes(&mut self, mut value: ExprId, start: u32) -> Parsed<ExprId> {
        let mut run = Suffixes::default();
        while self.at_suffix() {
            self.check_continuation();
            let kind = match self.kind() {
                TokenKind::OpenParen => ExprKind::Call(value, self.arguments()?),
                TokenKind::OpenBracket => {
                    ExprKind::Index { list: value, index: self.enclosed(TokenKind::CloseBracket)? }
                }
                _ if self.eat(TokenKind::Question) => ExprKind::Try(value),
                _ => self.member(value)?,
            };
            value = self.add_suffix(&mut run, kind, self.since(start))?;
        }
        self.close_suffixes(run, value, start)
    }

    /// The arguments of `(a, b)(c)`, which are those of one call.
    fn arguments(&mut self) -> Parsed<Vec<ExprId>> {
        let mut all = Vec::new();
        while self.is(TokenKind::OpenParen) && !self.after_line_break() {
            if !all.is_empty() {
                self.check_continuation();
            }
            let start = self.start();
            let mut group = self.delimited(TokenKind::CloseParen, Self::statements)?;
            if group.is_empty() {
                group.push(self.add(ExprKind::NoArgument, start)?);
            }
            if all.is_empty() { all = group } else { all.append(&mut group) }
        }
        Ok(all)
    }

    /// `.name` or `.0`.
    #[inline(never)]
    fn member(&mut self, value: ExprId) -> Parsed<ExprKind> {
        self.advance();
        if self.is(TokenKind::Number)
            && let Ok(position) = self.text(self.peek().span).parse()
        {
            self.advance();
            return Ok(ExprKind::Projection(value, position));
        }
        Ok(ExprKind::Field(value, self.any_word("the name or the position of a field")?))
    }

    #[inline(never)]
    fn add_suffix(&mut self, run: &mut Suffixes, kind: ExprKind, span: Span) -> Parsed<ExprId> {
        let value = self.add_at(kind, span)?;
        run.count += 1;
        if !run.count.is_multiple_of(SUFFIXES_PER_STATEMENT) {
            return Ok(value);
        }
        let pattern = self.add_pattern(PatternKind::Name(Symbol::TEMPORARY), span.start);
        run.earlier.push(Statement::Let { exactly_once: false, pattern, ty: None, value });
        self.add_at(ExprKind::Name(Symbol::TEMPORARY), span)
    }

    fn close_suffixes(&mut self, run: Suffixes, last: ExprId, start: u32) -> Parsed<ExprId> {
        if run.earlier.is_empty() {
            return Ok(last);
        }
        self.add(ExprKind::Block { statements: run.earlier, result: Some(last) }, start)
    }
}
