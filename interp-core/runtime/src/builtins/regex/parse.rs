//! From a pattern to its instructions, in one walk of its syntax tree that does not recurse.
//!
//! The code of a node is appended when the node is left. For `(?:ab){2,3}` that is `a b`, which the repetition then
//! takes off the end and puts back as `a b a b Split a b`.

use alloc::{
    string::{String, ToString},
    vec,
    vec::Vec,
};
use core::ops::Range;

use regex_syntax::{
    ast::{self, AssertionKind, Ast, ErrorKind, Flag, GroupKind, RepetitionKind, RepetitionRange},
    hir::ClassUnicode as Class,
};

use super::{
    budget::{Budget, Compiled, PatternError},
    classes::{self, Brackets, RANGE_SIZE},
    instr::{Instr, Kind},
};
use crate::collections::HashMap;

/// The parser cannot be interrupted, so this bounds its time.
const LONGEST_PATTERN: usize = 1 << 16;
const MOST_INSTRUCTIONS: u64 = 100_000;
/// What the syntax tree takes for each byte of the pattern.
const TREE_SIZE: usize = 192;

pub(super) struct Program {
    pub code: Vec<Instr>,
    /// The distinct sets that the code names, each as ascending ranges of characters with both their ends.
    pub sets: Vec<Vec<(u32, u32)>>,
    /// The sets that assertions tell from other characters.
    pub kinds: Vec<(Kind, u32)>,
    /// Of each group, from group 0, which is the whole match. Most are empty.
    pub names: Vec<String>,
}

pub(super) fn parse(pattern: &str, budget: &mut Budget) -> Compiled<Program> {
    crate::not_in_lean_build();
    if pattern.len() > LONGEST_PATTERN {
        return Err(PatternError::invalid("the pattern is longer than 65,536 bytes", 0..pattern.len(), None));
    }
    budget.hold(pattern.len(), TREE_SIZE)?;
    budget.spend(500 + 16 * pattern.len())?;
    let tree = ast::parse::ParserBuilder::new().empty_min_range(true).build().parse(pattern).map_err(|error| {
        let place = place(error.span());
        PatternError::invalid(&error.kind().to_string(), place.clone(), hint(error.kind(), &pattern[place.start..]))
    })?;
    let program = Program { code: Vec::new(), sets: Vec::new(), kinds: Vec::new(), names: vec![String::new()] };
    let (flags, brackets) = (Flags::default(), Brackets::default());
    ast::visit(&tree, Emitter { program, budget, set_numbers: HashMap::default(), flags, open: Vec::new(), brackets })
}

fn place(span: &ast::Span) -> Range<usize> {
    span.start.offset..span.end.offset
}

fn hint(error: &ErrorKind, rest: &str) -> Option<&'static str> {
    Some(match error {
        ErrorKind::UnsupportedBackreference | ErrorKind::UnsupportedLookAround => {
            "a search takes linear time, which rules this out; capture the text in a group, and test it afterwards"
        }
        ErrorKind::EscapeUnrecognized if rest.starts_with("\\Z") => "the end of the text is `\\z` or `$`",
        ErrorKind::GroupUnclosed
        | ErrorKind::GroupUnopened
        | ErrorKind::ClassUnclosed
        | ErrorKind::RepetitionMissing
        | ErrorKind::RepetitionCountDecimalEmpty
        | ErrorKind::RepetitionCountUnclosed => {
            "to match the character itself, put a backslash before it, which in a string is `\\\\`"
        }
        _ => return None,
    })
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    multi_line: bool,
    dot_takes_all: bool,
    swaps_greed: bool,
    crlf: bool,
}

impl Flags {
    fn apply(&mut self, written: &ast::Flags) -> Compiled<()> {
        if written.flag_state(Flag::Unicode) == Some(false) {
            let hint = "for ASCII alone, write `[0-9]` or `[[:word:]]`";
            return Err(PatternError::invalid("Unicode cannot be turned off", place(&written.span), Some(hint)));
        }
        for (flag, state) in [
            (Flag::CaseInsensitive, &mut self.ignores_case),
            (Flag::MultiLine, &mut self.multi_line),
            (Flag::DotMatchesNewLine, &mut self.dot_takes_all),
            (Flag::SwapGreed, &mut self.swaps_greed),
            (Flag::CRLF, &mut self.crlf),
        ] {
            *state = written.flag_state(flag).unwrap_or(*state);
        }
        Ok(())
    }

    fn holds(self, assertion: &AssertionKind, before: Kind, after: Kind) -> bool {
        use {AssertionKind::*, Kind::*};
        let ends_line = |kind| kind == Edge || kind == LineFeed || self.crlf && kind == Return;
        let splits_crlf = self.crlf && (before, after) == (Return, LineFeed);
        match assertion {
            StartLine if self.multi_line => ends_line(before) && !splits_crlf,
            EndLine if self.multi_line => ends_line(after) && !splits_crlf,
            StartLine | StartText => before == Edge,
            EndLine | EndText => after == Edge,
            WordBoundary => (before == Word) != (after == Word),
            NotWordBoundary => (before == Word) == (after == Word),
            WordBoundaryStart | WordBoundaryStartAngle => before != Word && after == Word,
            WordBoundaryEnd | WordBoundaryEndAngle => before == Word && after != Word,
            WordBoundaryStartHalf => before != Word,
            WordBoundaryEndHalf => after != Word,
        }
    }
}

/// A group, a repetition or an alternation whose parts are being emitted.
struct Open {
    /// Where its code starts, or that of its current branch.
    start: usize,
    outer_flags: Flags,
    later_branches: usize,
    /// The jumps from its earlier branches to its end.
    exits: Vec<usize>,
}

struct Emitter<'a, 'pay> {
    program: Program,
    budget: &'a mut Budget<'pay>,
    set_numbers: HashMap<Vec<(u32, u32)>, u32>,
    flags: Flags,
    open: Vec<Open>,
    brackets: Brackets,
}

impl Emitter<'_, '_> {
    fn emit(&mut self, instr: Instr) {
        self.program.code.push(instr);
    }

    fn set_number(&mut self, class: &Class) -> Compiled<u32> {
        self.budget.spend(40 + 2 * class.ranges().len())?;
        let ranges: Vec<(u32, u32)> = class.iter().map(|range| (range.start().into(), range.end().into())).collect();
        if let Some(&number) = self.set_numbers.get(&ranges) {
            return Ok(number);
        }
        self.budget.hold(8 + ranges.len(), RANGE_SIZE)?;
        let number = self.program.sets.len() as u32;
        self.program.sets.push(ranges.clone());
        self.set_numbers.insert(ranges, number);
        Ok(number)
    }

    fn character(&mut self, class: &Class) -> Compiled<()> {
        self.set_number(class).map(|set| self.emit(Instr::Char(set)))
    }

    fn assertion(&mut self, written: &ast::Assertion) -> Compiled<()> {
        use AssertionKind::*;
        let flags = self.flags;
        self.emit(Instr::Look(Kind::pairs(&|before, after| flags.holds(&written.kind, before, after))));
        self.budget.spend(100)?;
        let needed: &[Kind] = match written.kind {
            StartLine | EndLine if flags.multi_line => &[Kind::LineFeed, Kind::Return],
            StartLine | EndLine | StartText | EndText => &[],
            _ => &[Kind::Word],
        };
        for &kind in needed {
            let class = match kind {
                _ if self.program.kinds.iter().any(|known| known.0 == kind) => continue,
                Kind::LineFeed => classes::range('\n', '\n'),
                Kind::Return => classes::range('\r', '\r'),
                _ => {
                    let word = ast::ClassPerl { span: written.span, kind: ast::ClassPerlKind::Word, negated: false };
                    classes::perl(&word, self.budget)?
                }
            };
            let set = self.set_number(&class)?;
            self.program.kinds.push((kind, set));
        }
        Ok(())
    }

    fn dot(&self) -> Class {
        let mut class = if self.flags.dot_takes_all { Class::empty() } else { classes::range('\n', '\n') };
        if self.flags.crlf && !self.flags.dot_takes_all {
            class.union(&classes::range('\r', '\r'));
        }
        class.negate();
        class
    }

    fn repeat(&mut self, written: &ast::Repetition, start: usize) -> Compiled<()> {
        if let Ast::Repetition(_) = *written.ast {
            // Elsewhere `a*+` is possessive, which would match other texts than `(?:a*)+` does.
            let hint = "there are no possessive repetitions; to repeat a repetition, put it in `(?:…)`";
            return Err(PatternError::invalid("a repetition follows another", place(&written.op.span), Some(hint)));
        }
        let (least, most) = match written.op.kind {
            RepetitionKind::ZeroOrOne => (0, Some(1)),
            RepetitionKind::ZeroOrMore => (0, None),
            RepetitionKind::OneOrMore => (1, None),
            RepetitionKind::Range(RepetitionRange::Exactly(count)) => (count, Some(count)),
            RepetitionKind::Range(RepetitionRange::AtLeast(least)) => (least, None),
            RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => (least, Some(most)),
        };
        let body = self.program.code.split_off(start);
        let optional = most.map_or(1, |most| most - least);
        let size = u64::from(least) * body.len() as u64 + u64::from(optional) * (body.len() as u64 + 1);
        if body.is_empty() {
            return Ok(());
        } else if start as u64 + size > MOST_INSTRUCTIONS {
            let (problem, hint) = ("the repetitions come to over 100,000 steps", "use `*` or `+`, and test the length");
            return Err(PatternError::invalid(problem, place(&written.span), Some(hint)));
        }
        self.budget.spend(40 + body.len() + 2 * size as usize)?;
        let (code, length) = (&mut self.program.code, body.len() as i32);
        let is_greedy = written.greedy != self.flags.swaps_greed;
        let [enter, again] = if is_greedy { [Instr::Split, Instr::Loop] } else { [Instr::Loop, Instr::Split] };
        (0..least).for_each(|_| code.extend_from_slice(&body));
        match (most, &body[..]) {
            (None, &[Instr::Char(set)]) if is_greedy => code.push(Instr::Star(set)),
            (None, _) => {
                if least == 0 {
                    code.push(enter(length + 2));
                    code.extend_from_slice(&body);
                }
                code.push(again(-length));
            }
            (Some(_), _) => {
                for left in (1..=optional as i32).rev() {
                    code.push(enter(left * (length + 1)));
                    code.extend_from_slice(&body);
                }
            }
        }
        Ok(())
    }
}

impl ast::Visitor for Emitter<'_, '_> {
    type Output = Program;
    type Err = PatternError;

    fn finish(mut self) -> Compiled<Program> {
        self.emit(Instr::Match);
        self.budget.hold(self.program.code.len(), 16)?;
        Ok(self.program)
    }

    fn visit_pre(&mut self, node: &Ast) -> Compiled<()> {
        let start = self.program.code.len();
        let mut open = Open { start, outer_flags: self.flags, later_branches: 0, exits: Vec::new() };
        match node {
            Ast::Group(group) => {
                match &group.kind {
                    GroupKind::NonCapturing(flags) => self.flags.apply(flags)?,
                    GroupKind::CaptureIndex(_) => self.program.names.push(String::new()),
                    GroupKind::CaptureName { name, .. } => self.program.names.push(name.name.clone()),
                }
                self.program.code.extend(group.capture_index().map(|group| Instr::Save(2 * group)));
            }
            Ast::Alternation(alternation) => {
                open.later_branches = alternation.asts.len() - 1;
                self.emit(Instr::Split(0));
            }
            Ast::Repetition(_) => {}
            Ast::ClassBracketed(_) => {
                self.brackets.open();
                return Ok(());
            }
            _ => return Ok(()),
        }
        self.open.push(open);
        self.budget.spend(40)
    }

    fn visit_alternation_in(&mut self) -> Compiled<()> {
        let (Some(open), code) = (self.open.last_mut(), &mut self.program.code) else { return Ok(()) };
        open.exits.push(code.len());
        code.push(Instr::Jump(0));
        code[open.start] = Instr::Split((code.len() - open.start) as i32);
        (open.start, open.later_branches) = (code.len(), open.later_branches - 1);
        code.extend((open.later_branches > 0).then_some(Instr::Split(0)));
        self.budget.spend(10)
    }

    fn visit_post(&mut self, node: &Ast) -> Compiled<()> {
        let ignores_case = self.flags.ignores_case;
        let class = match node {
            Ast::Empty(_) | Ast::Concat(_) => return Ok(()),
            Ast::Flags(set) => return self.flags.apply(&set.flags),
            Ast::Assertion(assertion) => return self.assertion(assertion),
            Ast::Literal(literal) => {
                let mut class = classes::range(literal.c, literal.c);
                if ignores_case {
                    classes::fold_case(&mut class, self.budget)?;
                }
                class
            }
            Ast::Dot(_) => self.dot(),
            Ast::ClassUnicode(named) => classes::unicode(named, ignores_case, self.budget)?,
            Ast::ClassPerl(named) => classes::perl(named, self.budget)?,
            Ast::ClassBracketed(bracket) => self.brackets.close(bracket.negated, self.budget)?,
            Ast::Repetition(_) | Ast::Group(_) | Ast::Alternation(_) => {
                let (Some(open), code) = (self.open.pop(), &mut self.program.code) else { return Ok(()) };
                match node {
                    Ast::Repetition(repetition) => self.repeat(repetition, open.start)?,
                    Ast::Group(group) => {
                        self.flags = open.outer_flags;
                        code.extend(group.capture_index().map(|group| Instr::Save(2 * group + 1)));
                    }
                    _ => open.exits.iter().for_each(|&exit| code[exit] = Instr::Jump((code.len() - exit) as i32)),
                }
                return Ok(());
            }
        };
        self.character(&class)
    }

    fn visit_class_set_item_pre(&mut self, item: &ast::ClassSetItem) -> Compiled<()> {
        if let ast::ClassSetItem::Bracketed(_) = item {
            self.brackets.open();
        }
        Ok(())
    }

    fn visit_class_set_item_post(&mut self, item: &ast::ClassSetItem) -> Compiled<()> {
        self.brackets.add_item(item, self.flags.ignores_case, self.budget)
    }

    fn visit_class_set_binary_op_pre(&mut self, _: &ast::ClassSetBinaryOp) -> Compiled<()> {
        self.brackets.open();
        Ok(())
    }

    fn visit_class_set_binary_op_in(&mut self, _: &ast::ClassSetBinaryOp) -> Compiled<()> {
        self.brackets.open();
        Ok(())
    }

    fn visit_class_set_binary_op_post(&mut self, operation: &ast::ClassSetBinaryOp) -> Compiled<()> {
        self.brackets.combine(operation.kind, self.budget)
    }
}
