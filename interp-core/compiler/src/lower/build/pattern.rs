//! Pattern matching, compiled to a backtracking automaton.
//!
//! Neighbouring arms that test the same value's constructor share one switch, and an arm that fails falls through to
//! the next. No arm is ever copied, so the code is as long as the patterns are.
//!
//! ```text
//! match o { Some(0) => A, None => B, _ => C }
//!
//! Switch o:  Some: n = Field(o);  Branch Eq(n, 0) to A, else C
//!            None: B
//! ```

use alloc::{collections::VecDeque, vec, vec::Vec};

use ephapax_runtime::{bytecode::Builtin, collections::HashMap};
use smallvec::{SmallVec, smallvec};

use super::{Builder, Dest};
use crate::{
    lower::{
        ir::{Atom, Atoms, BlockId, Exit, Op, Test},
        mono::VariantLayout,
    },
    typed::{Arm, ExprId, LocalId, PatternId, PatternKind},
};

/// How far into a row's tests to look for one that it can share with the rows above.
const LOOK_AHEAD: usize = 8;

/// A part of the matched value.
#[derive(Clone, Copy)]
struct Part {
    /// The same in each row that looks at this part.
    id: u32,
    value: Atom,
}

/// An arm, with what is left to test for it.
#[derive(Default)]
struct Row {
    arm: usize,
    /// The next test is the last.
    tests: SmallVec<[(Part, PatternId); 2]>,
    bound: SmallVec<[LocalId; 4]>,
    /// Each `..rest`, with its list and the number of items before it. It is made only once the whole row has matched.
    rests: Vec<(LocalId, Atom, i64)>,
}

/// A row with its patterns for the fields of a constructor that it matches.
type Opened<'p> = (Row, &'p [PatternId]);

/// Rows to try in order. `block` is where that starts, or the current block. With no `fail`, one is sure to match.
struct Subproblem {
    block: Option<BlockId>,
    rows: VecDeque<Row>,
    fail: Option<BlockId>,
}

#[derive(Default)]
struct Matcher {
    /// The next subproblem is the last, which puts the blocks in source order.
    subproblems: Vec<Subproblem>,
    parts: u32,
}

impl Matcher {
    fn part(&mut self, value: Atom) -> Part {
        self.parts += 1;
        Part { id: self.parts, value }
    }

    /// Queues the rows that are tried when earlier ones fail, and tells where those go then.
    fn fallback(&mut self, builder: &mut Builder, rest: VecDeque<Row>, fail: Option<BlockId>) -> Option<BlockId> {
        if rest.is_empty() {
            return fail;
        }
        let block = Some(builder.new_block());
        self.subproblems.push(Subproblem { block, rows: rest, fail });
        block
    }
}

/// A row that has matched in the current block, and where to go if its guard fails.
struct Matched {
    row: Row,
    fail: Option<BlockId>,
}

impl<'a> Builder<'_, 'a> {
    /// Binds a pattern that cannot fail.
    #[inline(never)]
    pub(super) fn bind(&mut self, pattern: PatternId, value: Atom) {
        if let PatternKind::Bind(local) = self.source.patterns[pattern].kind {
            self.set_local(local, value);
            return self.bring_into_scope(&[local]);
        }
        let bound = self.match_one(pattern, value, None);
        self.bring_into_scope(&bound);
    }

    /// Goes on in a block where the pattern has matched.
    fn match_one(&mut self, pattern: PatternId, value: Atom, fail: Option<BlockId>) -> SmallVec<[LocalId; 4]> {
        let mut matcher = self.matcher(value, [pattern].into_iter(), fail);
        self.next_match(&mut matcher).map(|matched| matched.row.bound).unwrap_or_default()
    }

    #[inline(never)]
    pub(super) fn match_arms(&mut self, subject: ExprId, arms: &[Arm], dest: Dest) {
        let value = self.value(subject);
        let mut matcher = self.matcher(value, arms.iter().map(|arm| arm.pattern), None);
        let scope = self.func.scope.len();
        while let Some((arm, fail)) = self.next_arm(&mut matcher) {
            if let Some(guard) = arms[arm].guard {
                let holds = self.new_block();
                let fails = fail.unwrap_or(holds);
                self.step(guard, Dest::Branch([holds, fails]));
                self.start(holds);
            }
            self.step(arms[arm].body, dest);
            self.func.scope.truncate(scope);
        }
    }

    #[inline(never)]
    fn next_arm(&mut self, matcher: &mut Matcher) -> Option<(usize, Option<BlockId>)> {
        let Matched { row, fail } = self.next_match(matcher)?;
        self.bring_into_scope(&row.bound);
        Some((row.arm, fail))
    }

    #[inline(never)]
    fn matcher(&mut self, value: Atom, patterns: impl Iterator<Item = PatternId>, fail: Option<BlockId>) -> Matcher {
        let mut matcher = Matcher::default();
        let whole = matcher.part(value);
        let rows = patterns.enumerate().map(|(arm, pattern)| {
            let mut row = Row { arm, ..Row::default() };
            self.add_test(&mut row, whole, pattern);
            row
        });
        matcher.subproblems.push(Subproblem { block: None, rows: rows.collect(), fail });
        matcher
    }

    fn add_test(&mut self, row: &mut Row, part: Part, pattern: PatternId) {
        match self.source.patterns[pattern].kind {
            PatternKind::Wildcard => {}
            PatternKind::Bind(local) => {
                self.set_local(local, part.value);
                row.bound.push(local);
            }
            _ => row.tests.push((part, pattern)),
        }
    }

    /// Emits tests until some row has matched.
    fn next_match(&mut self, matcher: &mut Matcher) -> Option<Matched> {
        while let Some(Subproblem { block, mut rows, fail }) =
            matcher.subproblems.pop().filter(|_| !self.cx.budget.is_spent())
        {
            block.into_iter().for_each(|block| self.start(block));
            let mut row = rows.pop_front()?;
            if let Some(&(part, pattern)) = row.tests.last()
                && self.constructor_of(pattern).is_some()
            {
                rows.push_front(row);
                self.switch(matcher, part, pattern, rows, fail);
                continue;
            }
            let fail = matcher.fallback(self, rows, fail);
            let Some((part, pattern)) = row.tests.pop() else {
                self.bind_rests(&mut row);
                return Some(Matched { row, fail });
            };
            match &self.source.patterns[pattern].kind {
                PatternKind::Alternatives(alternatives) => self.any_of(&mut row, part.value, alternatives, fail),
                _ => self.compare(matcher, &mut row, part.value, pattern, fail),
            }
            matcher.subproblems.push(Subproblem { block: None, rows: [row].into(), fail });
        }
        None
    }

    #[inline(never)]
    fn bind_rests(&mut self, row: &mut Row) {
        for (local, list, skipped) in row.rests.drain(..) {
            let (ty, span) = (self.mono(self.source.locals[local].ty), self.source.locals[local].span);
            let rest = match skipped {
                0 => list,
                _ => self.builtin(Builtin::ListRest, &[list, Atom::int(skipped)], ty, true, span),
            };
            self.set_local(local, rest);
            row.bound.push(local);
        }
    }

    /// The variant and the field patterns of a tuple, record or constructor pattern.
    fn constructor_of(&self, pattern: PatternId) -> Option<(u32, &'a [PatternId])> {
        match &self.source.patterns[pattern].kind {
            PatternKind::Tuple(items) => Some((0, items)),
            PatternKind::Variant(_, variant, fields) => Some((*variant, fields)),
            _ => None,
        }
    }

    /// Takes out a row's test of a part's constructor.
    fn take_constructor(&self, row: &mut Row, part: Part) -> Option<(u32, &'a [PatternId])> {
        let from_end = row.tests.iter().rev().take(LOOK_AHEAD).position(|(tested, _)| tested.id == part.id)?;
        let at = row.tests.len() - 1 - from_end;
        let constructor = self.constructor_of(row.tests[at].1)?;
        row.tests.remove(at);
        Some(constructor)
    }

    /// Branches on a part's constructor, for the leading rows that all test it.
    #[inline(never)]
    fn switch(
        &mut self,
        matcher: &mut Matcher,
        part: Part,
        like: PatternId,
        mut rows: VecDeque<Row>,
        fail: Option<BlockId>,
    ) {
        let ty = self.mono(self.source.patterns[like].ty);
        let layout = self.cx.layout(ty);
        let mut cases: Vec<(u32, Vec<Opened>)> = Vec::new();
        let mut case_of: HashMap<u32, usize> = HashMap::default();
        while let Some((variant, fields)) = rows.front_mut().and_then(|row| self.take_constructor(row, part)) {
            let case = *case_of.entry(variant).or_insert_with(|| {
                cases.push((variant, Vec::new()));
                cases.len() - 1
            });
            cases[case].1.extend(rows.pop_front().map(|row| (row, fields)));
        }
        let fail = matcher.fallback(self, rows, fail);

        let variants = layout.variants.len();
        let mut tags: Vec<u32> = cases.iter().map(|(variant, _)| layout.variants[*variant as usize].ctor.tag).collect();
        let mut targets: Vec<BlockId> = cases.iter().map(|_| self.new_block()).collect();
        let blocks = targets.clone();
        if let Some(fail) = fail.filter(|_| cases.len() < variants) {
            targets.push(fail);
            if variants == 2 {
                // Naming the other variant lets later passes see that it may need no counting.
                tags.push(layout.variants[1 - cases[0].0 as usize].ctor.tag);
            }
        }
        self.exit(match targets[..] {
            [only] => Exit::Jump(only, Atoms::new()),
            _ => Exit::Switch { value: part.value, tags, targets, variants: variants as u32 },
        });
        for ((variant, rows), block) in cases.into_iter().zip(blocks).rev() {
            // The block is filled now, and gets its position when its job runs.
            self.start(block);
            let rows = self.unpack(matcher, part.value, &layout.variants[variant as usize], rows);
            self.func.order.pop();
            matcher.subproblems.push(Subproblem { block: Some(block), rows, fail });
        }
    }

    /// Reads the fields that some row looks at, and gives each row its tests of them.
    fn unpack(
        &mut self,
        matcher: &mut Matcher,
        owner: Atom,
        variant: &VariantLayout,
        rows: Vec<Opened>,
    ) -> VecDeque<Row> {
        let patterns = &self.source.patterns;
        let parts = (0..variant.fields.len()).map(|index| {
            let is_read = rows.iter().any(|(_, fields)| !matches!(patterns[fields[index]].kind, PatternKind::Wildcard));
            matcher.part(if is_read { self.field(owner, variant, index) } else { Atom::UNIT })
        });
        let parts: Vec<Part> = parts.collect();
        let rows = rows.into_iter().map(|(mut row, fields)| {
            parts.iter().zip(fields).rev().for_each(|(&part, &pattern)| self.add_test(&mut row, part, pattern));
            row
        });
        rows.collect()
    }

    /// Tests a literal, or a list's length.
    #[inline(never)]
    fn compare(&mut self, matcher: &mut Matcher, row: &mut Row, value: Atom, id: PatternId, fail: Option<BlockId>) {
        let pattern = &self.source.patterns[id];
        let ty = self.mono(pattern.ty);
        match &pattern.kind {
            PatternKind::Literal(literal) if fail.is_some() => {
                let literal = self.literal(literal, pattern.ty, pattern.span);
                let equal = self.equal([value, literal], ty, pattern.span);
                self.require(Test::Eq, [equal, Atom::TRUE], fail);
            }
            PatternKind::List { items, open, rest } => {
                let length = self.compute(Op::Length, &[value], false);
                let count = items.len() as i64;
                row.rests.extend(rest.map(|rest| (rest, value, count)));
                match open {
                    true => self.require(Test::Lt, [Atom::int(count - 1), length], fail),
                    false => self.require(Test::Eq, [length, Atom::int(count)], fail),
                }
                for (index, &item) in items.iter().enumerate().rev() {
                    if !matches!(self.source.patterns[item].kind, PatternKind::Wildcard) {
                        let part = matcher.part(self.item(ty, smallvec![value, Atom::int(index as i64)], pattern.span));
                        self.add_test(row, part, item);
                    }
                }
            }
            _ => {}
        }
    }

    fn require(&mut self, test: Test, args: [Atom; 2], fail: Option<BlockId>) {
        if let Some(fail) = fail {
            let holds = self.new_block();
            self.exit(Exit::Branch(test, args, [holds, fail]));
            self.start(holds);
        }
    }

    /// Tries alternatives in turn. They meet in a block whose parameters are the names that each binds.
    #[inline(never)]
    fn any_of(&mut self, row: &mut Row, value: Atom, alternatives: &[PatternId], fail: Option<BlockId>) {
        let join = self.new_block();
        let mut names = vec![];
        for (index, &alternative) in alternatives.iter().enumerate() {
            let next = (index + 1 < alternatives.len()).then(|| self.new_block());
            let bound = self.match_one(alternative, value, next.or(fail));
            if index == 0 {
                names = bound.into_vec();
            }
            let values = names.iter().map(|local| self.locals[local.index()].0).collect();
            self.exit(Exit::Jump(join, values));
            self.start(next.unwrap_or(join));
        }
        for local in names {
            let counted = self.is_counted(self.source.locals[local].ty);
            let param = self.func.body.new_param(join, counted);
            self.set_local(local, param);
            row.bound.push(local);
        }
    }
}
