//! What the parser says when it cannot go on. Habits from other languages get a hint on what to write here.

use alloc::{format, string::String};

use ephapax_runtime::source::{Flaw, MAX_SOURCE_BYTES, SourceFile, Span};

use super::{Parsed, Parser, Reported};
use crate::{
    diagnostic::{Code, Diagnostic},
    syntax::{
        Symbol,
        ast::Name,
        lexer::{INTERPOLATION, PLAIN_DOLLAR},
        token::TokenKind,
    },
};

const REBIND: &str = "values never change: bind a new one, as in `let x = x + 1`, pass it on with `|>`, or give it \
                      to a recursive call";
const REST: &str = "the rest of a list is matched by `[first, ..rest]`, with two dots before the name";
const SLICE: &str =
    "a part of a string is `String.slice(s, from, to)`, and a part of a list `List.slice(xs, from, to)`";
const MAP: &str = "a map is `Map.from_entries([(\"a\", 1)])`; the fields of a record have bare names, as in `{ a: 1 }`";

pub fn unreadable(source: &SourceFile, flaw: Flaw) -> Diagnostic {
    match flaw {
        Flaw::NotUtf8(span, byte) => Diagnostic::new(Code::NotUtf8, span, "this file is not valid UTF-8")
            .label(format!("the byte 0x{byte:02X} cannot stand here"))
            .hint(match byte {
                0xfe | 0xff if span.start == source.start => "it looks like UTF-16; save it as UTF-8",
                _ => "it may be in an older encoding, such as Latin-1; save it as UTF-8",
            }),
        Flaw::TooLarge => {
            Diagnostic::new(Code::PastLimit, Span::new(source.start, source.start), "the source is too large")
                .hint(format!("a file may have up to {} MiB", MAX_SOURCE_BYTES >> 20))
        }
    }
}

impl Parser<'_> {
    pub(super) fn stop(&mut self, error: Diagnostic) -> Reported {
        // The lexer has reported an invalid token, and an unclosed string or comment that ends the text.
        let already_reported = self.is(TokenKind::Invalid) || self.is(TokenKind::EndOfFile) && self.ends_early;
        if !already_reported {
            self.diagnostics.push(error);
        }
        self.ends_early |= self.is(TokenKind::EndOfFile);
        self.given_up |= self.diagnostics.is_full();
        Reported
    }

    /// "expected …, found …" at the current token, unless what came before explains it better.
    fn expected(&self, expected: &str) -> Diagnostic {
        if let Some(error) = self.foreign_construct() {
            return error;
        }
        let token = self.peek();
        let text = self.text(token.span);
        let (found, span) = match token.kind {
            TokenKind::EndOfFile => ("the end of the text".into(), self.since(self.previous().span.end)),
            TokenKind::String | TokenKind::StringHead => ("a string".into(), token.span),
            TokenKind::StringMiddle | TokenKind::StringTail => {
                ("`}`".into(), Span::new(token.span.start, token.span.start + 1))
            }
            _ if text.len() > 40 => ("a long word".into(), token.span),
            _ => (format!("`{text}`"), token.span),
        };
        let mut error = Diagnostic::new(Code::Syntax, span, format!("expected {expected}, found {found}"));
        error.hint = self.foreign_syntax_hint().map(String::from);
        error
    }

    /// A loop or an effect, if one of those words led to the current token.
    fn foreign_construct(&self) -> Option<Diagnostic> {
        let position = self.foreign_word?;
        let (word, token) = (&self.tokens[position], self.peek());
        let adjacent = position + 1 == self.at && token.kind.starts_expression() && !token.starts_line;
        let at_with = token.is_word(Symbol::WITH) || self.previous().is_word(Symbol::WITH);
        let same_line = || !self.tokens[position + 1..=self.at].iter().any(|token| token.starts_line);
        let at_loop_part = matches!(token.kind, TokenKind::OpenBrace | TokenKind::In) || token.is_word(Symbol::DO);
        let name = self.text(word.span);
        let hint = match word.symbol {
            Symbol::PERFORM | Symbol::HANDLE if adjacent || at_with => {
                let error = Diagnostic::new(Code::Unsupported, word.span, format!("`{name}` is not supported"));
                return Some(
                    error.hint("there are no effect handlers; return a `Result`, or declare an `extern` function"),
                );
            }
            Symbol::PERFORM | Symbol::HANDLE => return None,
            _ if !(adjacent || at_loop_part && same_line()) => return None,
            Symbol::FOR => {
                "write `items |> List.each(fn(item) => …)`; to build a value, `items |> List.map(fn(item) => …)` or \
                 `items |> List.fold(start, fn(total, item) => …)`; `List.range(0, n)` counts"
            }
            _ => {
                "write a recursive function; a call in tail position uses no stack: \
                 `fn count(i: I32, n: I32): I32 = if i < n then count(i + 1, n) else i`"
            }
        };
        Some(Diagnostic::new(Code::Imperative, word.span, format!("there is no `{name}` loop")).hint(hint))
    }

    /// A hint for what other languages write at the current token or just before it.
    fn foreign_syntax_hint(&self) -> Option<&'static str> {
        let (before, token, after) = (self.previous(), self.peek(), self.ahead(1));
        let (before_text, text) = (self.text(before.span), self.text(token.span));
        let innermost = self.open_bracket().map(|at| self.tokens[at].kind);
        let is_in_string = matches!(innermost, Some(TokenKind::StringHead | TokenKind::StringMiddle));
        let is_in_list = innermost == Some(TokenKind::OpenBracket) && !self.is_in_index();
        let is_string = matches!(token.kind, TokenKind::String | TokenKind::StringHead);
        Some(match (before_text, text) {
            (_, ":") if is_in_string && after.kind != TokenKind::Colon => {
                "`${…}` takes no format: call a function, such as `F64.fixed(x, 2)` or `String.pad_start`; for the \
                 text `${`, write `\\${`"
            }
            _ if is_in_string => PLAIN_DOLLAR,
            ("f" | "F" | "s", _) if is_string && before.touches(token) => INTERPOLATION,
            (",", "*") | (_, "@") if is_in_list => REST,
            (_, "..")
                if is_in_list
                    && before.kind == TokenKind::Word
                    && matches!(after.kind, TokenKind::CloseBracket | TokenKind::Dot) =>
            {
                REST
            }
            (_, ":") if after.kind == TokenKind::Colon && !before_text.starts_with(char::is_uppercase) => {
                "there is no `::` for lists: match with `[first, ..rest]`, and build with `[first] ++ rest`"
            }
            (":", ":") => "a module's names follow a dot, as in `List.len`",
            (_, ":") if after.kind != TokenKind::Colon && self.is_in_index() => SLICE,
            (_, ":" | "=>") if self.is_after_map_key() => MAP,
            (_, ":")
                if self.at >= 2
                    && self.tokens[self.at - 2].kind == TokenKind::OpenBrace
                    && after.kind != TokenKind::Colon =>
            {
                "these braces make a block; a record inside it has braces of its own, as in `{ { x: 1 } }`"
            }
            (_, ":") if after.kind == TokenKind::Colon => "a module's names follow a dot, as in `List.len`",
            ("<", "<") | (">", ">") => "shifts are functions: `I32.shl(x, n)`, `I32.shr(x, n)`",
            (_, "|>") => "`|>` stands between a value and a function: `x |> f(a)` is `f(x, a)`",
            ("(" | "," | "=", "|" | "||") => "a closure is written `fn(x) => x + 1`",
            (_, "&" | "|") if !token.starts_line => {
                "write `&&` or `||` for truth values, and `I32.and` or `I32.or` for bits"
            }
            (_, "..") => self.hint_for_dots(),
            (_, "!") if before.touches(token) => "there are no macros; write `println(\"n = ${n}\")`",
            (_, "and" | "or") | ("not", _) => "the logical operators are `&&`, `||` and `!`",
            ("==" | "!=", "=") => "equality is `==`, and its opposite `!=`",
            (_, "elif" | "elsif" | "elseif") | ("elif" | "elsif" | "elseif", _) => "write `else if`",
            (_, "with") => "the arms of a `match` stand in braces, or between `of` and `end`",
            ("var" | "const" | "val", _) | (_, "var" | "const" | "val") => "a name is bound by `let`",
            (_, "def" | "func" | "function" | "fun") => "a function is declared with `fn`",
            (_, "struct") => "a record is declared as `type Point = { x: F64, y: F64 }`",
            (_, "enum") => "a sum is declared as `type Shape = Circle(F64) | Square(F64)`",
            (_, "use" | "open" | "require" | "from") => "a module is brought in by `import name`",
            (_, "impl" | "trait" | "class") => {
                "there are no methods; declare plain functions that take the value first, and call them as `x |> f(a)`"
            }
            ("rec", _) => "a function that is declared with `fn` may call itself",
            ("++", _) if self.at >= 2 && self.tokens[self.at - 2].touches(before) => REBIND,
            (_, "=>") => "a closure is written `fn(x) => x + 1`",
            (_, "@") => "only strings live in regions: `String@r` is the type, and `String.new@r(\"…\")` makes one",
            _ if before.kind == TokenKind::Word && !token.starts_line && token.kind.starts_expression() => {
                "the arguments of a call stand in parentheses, as in `f(x)`"
            }
            _ => return None,
        })
    }

    /// What `..` or `...` stands for in other languages depends on the bracket around it.
    fn hint_for_dots(&self) -> &'static str {
        let starts_item =
            matches!(self.previous().kind, TokenKind::Comma) || self.open_bracket() == self.at.checked_sub(1);
        let before_arrow = (2..4).any(|count| matches!(self.ahead(count).kind, TokenKind::FatArrow | TokenKind::Arrow));
        match self.open_bracket().map(|at| self.tokens[at].kind) {
            _ if self.is_in_index() => SLICE,
            Some(TokenKind::OpenBrace) if starts_item => "a copy of a record with other fields is `{ s with x = 1 }`",
            Some(TokenKind::OpenBracket) if starts_item => {
                "join lists with `++`, as in `xs ++ [x]` or `[first] ++ rest`"
            }
            Some(TokenKind::OpenParen) if starts_item => "a function takes a fixed number of arguments; pass a list",
            _ if before_arrow => "match a range with a guard, as in `n if n >= 1 && n <= 9`",
            _ => "a range of numbers is `List.range(from, to)`",
        }
    }

    /// The position of the innermost bracket that is open at the current token.
    fn open_bracket(&self) -> Option<usize> {
        let mut depth = 0;
        self.tokens[..self.at].iter().rposition(|token| {
            match token.kind {
                TokenKind::StringMiddle if depth == 0 => return true,
                TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace | TokenKind::StringTail => {
                    depth += 1
                }
                TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace | TokenKind::StringHead => {
                    depth -= 1
                }
                _ => {}
            }
            depth < 0
        })
    }

    /// Whether the current token is directly inside the brackets of `xs[…]`.
    fn is_in_index(&self) -> bool {
        let Some(at @ 1..) = self.open_bracket() else { return false };
        let (before, bracket) = (&self.tokens[at - 1], &self.tokens[at]);
        bracket.kind == TokenKind::OpenBracket
            && !bracket.starts_line
            && matches!(
                before.kind,
                TokenKind::Word
                    | TokenKind::String
                    | TokenKind::StringTail
                    | TokenKind::CloseParen
                    | TokenKind::CloseBracket
                    | TokenKind::Question
            )
    }

    /// Whether `{ "key"` or `{ 1` stands before the current token.
    fn is_after_map_key(&self) -> bool {
        matches!(self.previous().kind, TokenKind::String | TokenKind::Number)
            && self.at.checked_sub(2).is_some_and(|at| self.tokens[at].kind == TokenKind::OpenBrace)
    }

    #[cold]
    pub(super) fn unexpected(&mut self, expected: &str) -> Reported {
        self.stop(self.expected(expected))
    }

    /// As [`Self::unexpected`], with a second place and a hint for when nothing better is known.
    fn unexpected_with(&mut self, expected: &str, also: Option<(Span, &str)>, hint: Option<&str>) -> Reported {
        let mut error = self.expected(expected);
        if let (Code::Syntax, Some((span, text))) = (error.code, also) {
            error = error.also(span, text);
        }
        error.hint = error.hint.or(hint.map(String::from));
        self.stop(error)
    }

    #[cold]
    pub(super) fn not_a_name(&mut self, expected: &str) -> Reported {
        let is_reserved = self.kind().is_reserved() && !self.peek().starts_line;
        let hint = format!("`{}` is a reserved word; choose another name", self.text(self.peek().span));
        self.unexpected_with(expected, None, is_reserved.then_some(&hint))
    }

    #[cold]
    pub(super) fn not_a_declaration(&mut self) -> Reported {
        let hint = match self.peek().indent {
            _ if !self.kind().starts_expression() => None,
            0 => Some("code runs from `fn main() { … }`"),
            _ => Some("a body of several lines stands in braces, or starts on a line of its own and keeps its column"),
        };
        self.unexpected_with("a declaration", None, hint)
    }

    #[cold]
    pub(super) fn unclosed(&mut self, open: Span, close: TokenKind) -> Reported {
        let expected = match close {
            TokenKind::CloseParen => "`,` or `)`",
            TokenKind::CloseBracket => "`,` or `]`",
            TokenKind::CloseBrace => "`,` or `}`",
            _ => "`,` or `>`",
        };
        let repeats = close == TokenKind::CloseBracket && self.is(TokenKind::Semicolon);
        let hint = repeats.then_some("commas separate items, and `List.repeat(x, n)` repeats one");
        let starts_item = self.peek().starts_line && self.at_statement();
        let hint = hint.or(starts_item.then_some("a line break does not separate items here; write a comma"));
        self.unexpected_with(expected, Some((open, "opened here")), hint)
    }

    #[cold]
    pub(super) fn unclosed_block(&mut self, open: Span) -> Reported {
        let hint = (self.at_declaration() && self.peek().indent > 0)
            .then_some("declarations stand at the top level; a local function is `let f = fn(x) => …`");
        self.unexpected_with("`}`", Some((open, "this block is still open")), hint)
    }

    #[cold]
    pub(super) fn unclosed_extern(&mut self, open: Span) -> Reported {
        self.unexpected_with("`fn`, `type` or `}`", Some((open, "opened here")), None)
    }

    #[cold]
    pub(super) fn missing_else(&mut self, keyword: Span, indent: u16) -> Reported {
        if self.at_line_under(indent) {
            return self.stop(self.line_under_body());
        }
        let hint = "only with braces may `else` be left out: `if c { … }`";
        self.unexpected_with("`else`", Some((keyword, "for this `if`")), Some(hint))
    }

    #[cold]
    pub(super) fn missing_end(&mut self, keyword: Span) -> Reported {
        let hint = "each arm starts with `|`, and `end` follows the last";
        self.unexpected_with("`|` or `end`", Some((keyword, "the arms of this are still open")), Some(hint))
    }

    #[cold]
    pub(super) fn named_lambda(&mut self) -> Reported {
        let hint = "named functions stand at the top level; a local one is `let f = fn(x) => …`";
        let error = self.expected("`(`").hint(hint);
        self.stop(error)
    }

    #[cold]
    pub(super) fn something_after_rest(&mut self, close: TokenKind) -> Reported {
        let (title, hint) = match (close, self.kind()) {
            (TokenKind::CloseBrace, _) => (
                "`..` must come last, and takes no name in a record",
                "leave out the fields that do not matter, and read them from the record itself",
            ),
            (_, TokenKind::Dot) => ("`...` has one dot too many", REST),
            _ if self.previous().kind != TokenKind::Comma => ("only a name may follow `..`", REST),
            _ => ("`..` must come last", "the last item is `List.last(xs)`, and `List.pop(xs)` splits it off"),
        };
        self.stop(Diagnostic::new(Code::Syntax, self.peek().span, title).hint(hint))
    }

    #[cold]
    pub(super) fn unclosed_interpolation(&mut self, open: Span) -> Reported {
        self.unexpected_with("`}`", Some((open, "opened here")), None)
    }

    /// At the first part of a string that must be plain text.
    #[cold]
    pub(super) fn misplaced_interpolation(&mut self) -> Reported {
        let end = self.peek().span.end;
        let error = Diagnostic::new(Code::Syntax, Span::new(end - 2, end), "only an expression can have `${…}` in it");
        self.stop(error.hint("for the text `${`, write `\\${`; in a `match`, compare in a guard: `s if s == \"…\"`"))
    }

    #[cold]
    pub(super) fn operator_after_stage(&mut self) -> Reported {
        let (span, operator) = (self.peek().span, self.text(self.peek().span));
        let error = Diagnostic::new(Code::Syntax, span, format!("`{operator}` would apply to the function after `|>`"));
        let hint = format!("`|>` is the loosest operator; put the pipeline in parentheses: `(x |> f) {operator} …`");
        self.stop(error.hint(hint))
    }

    #[cold]
    pub(super) fn bound_on_type_param(&mut self) -> Reported {
        let error = Diagnostic::new(Code::Syntax, self.peek().span, "a type parameter takes no bounds");
        self.stop(error.hint("that a function compares, shows or copies its values is inferred"))
    }

    #[cold]
    pub(super) fn named_fields_in_parentheses(&mut self, constructor: Name) -> Reported {
        let error = Diagnostic::new(Code::Syntax, self.ahead(1).span, "fields in parentheses have no names");
        let (constructor, field) = (self.text(constructor.span), self.text(self.ahead(1).span));
        self.stop(error.hint(format!("named fields stand in braces: `{constructor} {{ {field}: … }}`")))
    }

    #[cold]
    pub(super) fn lower_case_constructor(&mut self, name: Name) -> Reported {
        let error = Diagnostic::new(Code::Syntax, name.span, "a constructor with named fields starts with a capital");
        self.stop(
            error.hint(
                "a record is `type Point = { x: F64 }`, and a sum `type Event = Refund { amount: I32 } | Cancel`",
            ),
        )
    }

    /// The current token is a `=` or a `+=` after the expression that began at `start`.
    #[cold]
    pub(super) fn assignment(&mut self, start: u32) -> Reported {
        let span = Span::new(start, self.peek().span.end);
        if self.layout.in_head && self.is(TokenKind::Equals) {
            return self
                .stop(Diagnostic::new(Code::Syntax, self.peek().span, "`=` does not compare").hint("write `==`"));
        }
        if let Some(error) = self.foreign_construct() {
            return self.stop(error);
        }
        let hint = match (self.tokens[self.at.saturating_sub(2)].kind, self.previous().kind) {
            (_, TokenKind::CloseBracket) => "values never change: write `let xs = List.set(xs, i, value)`",
            _ if self.is_after_map_key() => MAP,
            (TokenKind::Dot, _) => "values never change: write `let p = { p with field = value }`",
            _ => REBIND,
        };
        self.stop(Diagnostic::new(Code::Imperative, span, "there is no assignment").hint(hint))
    }

    pub(super) fn refuse_mutable(&mut self) -> Parsed<()> {
        if !(self.peek().is_word(Symbol::MUT) && self.ahead(1).kind == TokenKind::Word) {
            return Ok(());
        }
        Err(self.stop(Diagnostic::new(Code::Imperative, self.peek().span, "there are no `mut` variables").hint(REBIND)))
    }

    /// At the `let` of `if let`: refuses Rust's `if let Some(x) = …`, but not `if let x = … in …`.
    #[cold]
    pub(super) fn refuse_if_let(&mut self) -> Parsed<()> {
        if !matches!(self.text(self.ahead(1).span), "Some" | "None" | "Ok" | "Err") {
            return Ok(());
        }
        let error = Diagnostic::new(Code::Syntax, self.peek().span, "there is no `if let`");
        Err(self.stop(error.hint("write `match value { Some(x) => …, None => … }`")))
    }

    #[cold]
    pub(super) fn raw_foreign_call(&mut self) -> Reported {
        let error = Diagnostic::new(Code::Unsupported, self.peek().span, "`__ffi` is not supported");
        self.stop(error.hint("declare the function in an `extern \"host\" { … }` block, and let the host register it"))
    }

    pub(super) fn refuse_attribute(&mut self, name: Name) {
        let text = self.text(name.span);
        if matches!(text, "total" | "pure" | "comptime") {
            let error = Diagnostic::new(Code::Unsupported, name.span, format!("`@{text}` is not supported"));
            self.diagnostics
                .push(error.hint("nothing would check it, so remove it; only `@tail_recursive` is checked"));
        }
    }

    #[cold]
    pub(super) fn too_deep(&mut self, span: Span) -> Reported {
        self.given_up = true;
        let hint = format!(
            "the limit is {} levels; name the inner parts with `let`, or make them functions",
            self.max_nesting
        );
        self.diagnostics.push(Diagnostic::new(Code::PastLimit, span, "this is nested too deeply").hint(hint));
        Reported
    }
}
