//! Passing over the value of a field that the type does not have.
//!
//! The value is checked as `Json.parse` would check it, but nothing is built. All that must be remembered is which
//! brackets are open: after `[{"a": [1`, the innermost one ends in `]`, and the stack has `]` and `}`.

use core::mem;

use super::{
    lexer::{Lexer, ReadResult, Token, finite_float},
    tag::Brackets,
};
use crate::{execution::Context, values::stack::WorkStack};

#[inline(always)]
pub(super) fn skip_value(cx: &mut Context, lexer: &mut Lexer) -> ReadResult<()> {
    if lexer.plain_string(cx)?.is_some() { Ok(()) } else { skip_any(cx, lexer, None) }
}

/// As [`skip_value`]. It notes the value's arrays and objects in `brackets`.
#[inline(never)]
pub(super) fn skip_any(cx: &mut Context, lexer: &mut Lexer, brackets: Option<&mut Brackets>) -> ReadResult<()> {
    let mut outer = WorkStack::new();
    let skipped = skip_nested(cx, lexer, &mut outer, brackets);
    if skipped.as_ref().err().is_none_or(|fault| fault.is_recoverable()) {
        outer.release(cx.memory());
    }
    skipped
}

#[inline(always)]
fn skip_nested(
    cx: &mut Context,
    lexer: &mut Lexer,
    outer: &mut WorkStack<1>,
    mut brackets: Option<&mut Brackets>,
) -> ReadResult<()> {
    let memory = cx.memory();
    let (mut innermost, mut first) = (None::<u8>, false);
    loop {
        if lexer.plain_string(cx)?.is_none() && lexer.short_integer(cx, i64::MAX)?.is_none() {
            match lexer.token(cx)? {
                Token::Null | Token::Bool(_) => {}
                Token::Number(text, _) => _ = finite_float(cx, text)?,
                Token::Text(string) => memory.drop(string),
                opening @ (Token::Array | Token::Object) => {
                    if let Some(close) = innermost.replace(if matches!(opening, Token::Array) { b']' } else { b'}' }) {
                        outer.push(cx, [close.into()])?;
                    }
                    if let Some(brackets) = &mut brackets {
                        brackets.open(cx, lexer.position() - 1)?;
                    }
                    first = true;
                }
            }
        }
        while let Some(close) = innermost
            && !lexer.has_member(cx, close, mem::take(&mut first))?
        {
            cx.charge(1)?;
            if let Some(brackets) = &mut brackets {
                brackets.close(memory, lexer.position());
            }
            innermost = outer.pop(memory).map(|[close]| close as u8);
        }
        match innermost {
            None => return Ok(()),
            Some(b'}') if lexer.plain_key(cx)?.is_none() => memory.drop(lexer.key(cx)?),
            Some(_) => {}
        }
    }
}
