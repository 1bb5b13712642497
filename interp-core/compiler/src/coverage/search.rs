//! Looks for a value that no pattern matches, by splitting a matrix of patterns on its first column.
//!
//! Each arm is a row. A split makes one submatrix for each constructor, of the rows that accept it, with the
//! constructor's fields as new columns. A submatrix without rows is a missing value:
//!
//! ```text
//! Some(true)     Some → true     true  → covered
//! None                           false → no rows: `Some(false)` is missing
//!                None → covered
//! ```
//!
//! This is Maranget's algorithm with a stack of its own and rows that share their tails. The problem is NP-hard, so
//! the work has a budget.

use alloc::{vec, vec::Vec};

use ephapax_runtime::collections::HashMap;

use super::witness::{Case, Choice};
use crate::typed::{Body, Literal, PatternId, PatternKind, Program};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchGoal {
    MissingValue,
    /// Also fills [`MatrixSearch::reached`]. It has a smaller budget.
    ReachedRows,
}

pub enum SearchResult<'a> {
    Covered,
    /// The parts of a missing value, outermost and leftmost first. Any value will do for the parts left out.
    Missing(Vec<Choice<'a>>),
    TooComplex,
}

/// A pattern, with the rest of its row.
#[derive(Clone, Copy)]
struct Cell {
    /// `None` matches anything.
    pattern: Option<PatternId>,
    /// Of a list pattern: how many of its items stand in earlier cells.
    skipped: u32,
    next: MatrixRow,
}

#[derive(Clone, Copy, PartialEq)]
struct MatrixRow {
    /// The pattern that it came from.
    origin: u32,
    /// Its first cell, or `END` once it matches anything.
    cell: u32,
}

const END: u32 = u32::MAX;

/// The rows that can match a value, given the choices made for its first parts.
struct Submatrix<'a> {
    rows: Vec<MatrixRow>,
    earlier_choices: usize,
    choice: Option<Choice<'a>>,
}

/// The rows that test for one case, and those that do not care, in their order.
struct Group<'a> {
    case: Case<'a>,
    arity: usize,
    rows: Vec<MatrixRow>,
}

pub struct MatrixSearch<'a> {
    program: &'a Program,
    body: &'a Body,
    cells: Vec<Cell>,
    budget: usize,
    /// For each pattern, whether it is the first to match some value.
    pub reached: Vec<bool>,
}

impl<'a> MatrixSearch<'a> {
    pub fn new(program: &'a Program, body: &'a Body) -> Self {
        Self { program, body, cells: Vec::new(), budget: 0, reached: Vec::new() }
    }

    pub fn run(&mut self, patterns: &[PatternId], goal: SearchGoal) -> SearchResult<'a> {
        self.budget = match goal {
            SearchGoal::MissingValue => self.size(patterns).saturating_mul(64).clamp(1 << 18, 1 << 24),
            SearchGoal::ReachedRows => self.size(patterns) * 16,
        };
        self.cells.clear();
        self.reached = vec![false; patterns.len()];
        let rows =
            (0..).zip(patterns).map(|(origin, &pattern)| self.push(Some(pattern), 0, MatrixRow { origin, cell: END }));
        let mut tasks = vec![Submatrix { rows: rows.collect(), earlier_choices: 0, choice: None }];
        let mut choices = Vec::new();
        while let Some(Submatrix { mut rows, earlier_choices, choice }) = tasks.pop() {
            choices.truncate(earlier_choices);
            choices.extend(choice);
            match rows.iter().position(|row| row.cell == END) {
                None if rows.is_empty() => return SearchResult::Missing(choices),
                None => {}
                Some(_) if goal == SearchGoal::MissingValue => continue,
                Some(0) => {
                    self.reached[rows[0].origin as usize] = true;
                    continue;
                }
                Some(last) => rows.truncate(last + 1),
            }
            if self.split(&rows, goal, choices.len(), &mut tasks).is_none() {
                return SearchResult::TooComplex;
            }
        }
        SearchResult::Covered
    }

    /// The number of nodes in the patterns.
    fn size(&self, patterns: &[PatternId]) -> usize {
        let parts = |&pattern: &PatternId| match &self.body.patterns[pattern].kind {
            PatternKind::Tuple(parts) | PatternKind::Variant(_, _, parts) => self.size(parts),
            PatternKind::List { items: parts, .. } | PatternKind::Alternatives(parts) => self.size(parts),
            _ => 0,
        };
        patterns.len() + patterns.iter().map(parts).sum::<usize>()
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(work)?;
        Some(())
    }

    /// `next` with one more cell in front.
    fn push(&mut self, pattern: Option<PatternId>, skipped: u32, next: MatrixRow) -> MatrixRow {
        let pattern = pattern.filter(|&pattern| match &self.body.patterns[pattern].kind {
            PatternKind::Wildcard | PatternKind::Bind(_) => false,
            PatternKind::List { items, open: true, .. } => items.len() > skipped as usize,
            _ => true,
        });
        if pattern.is_none() && next.cell == END {
            return next;
        }
        self.cells.push(Cell { pattern, skipped, next });
        MatrixRow { origin: next.origin, cell: self.cells.len() as u32 - 1 }
    }

    /// The first cell of each row, with a row for each alternative.
    fn first_cells(&mut self, rows: &[MatrixRow]) -> Option<Vec<Cell>> {
        let mut cells = Vec::with_capacity(rows.len());
        let mut pending = Vec::new();
        for &row in rows {
            let mut current = Some(row);
            while let Some(row) = current {
                self.spend(1)?;
                let anything = Cell { pattern: None, skipped: 0, next: row };
                let cell = self.cells.get(row.cell as usize).copied().unwrap_or(anything);
                match cell.pattern.map(|pattern| &self.body.patterns[pattern].kind) {
                    Some(PatternKind::Alternatives(each)) => {
                        pending.extend(each.iter().rev().map(|&one| self.push(Some(one), 0, cell.next)));
                    }
                    _ => cells.push(cell),
                }
                current = pending.pop();
            }
        }
        Some(cells)
    }

    /// What a cell tests for, and the patterns of the parts. The rest of a list is one more part.
    fn test(&self, cell: Cell) -> Option<(Case<'a>, &'a [PatternId])> {
        Some(match &self.body.patterns[cell.pattern?].kind {
            PatternKind::Wildcard | PatternKind::Bind(_) | PatternKind::Alternatives(_) => return None,
            PatternKind::Literal(Literal::Unit) => (Case::Tuple(0), &[]),
            PatternKind::Literal(Literal::Bool(value)) => (Case::Bool(*value), &[]),
            PatternKind::Literal(Literal::Int(value)) => (Case::Int(*value), &[]),
            PatternKind::Literal(Literal::Float(value)) => (Case::float(*value), &[]),
            PatternKind::Literal(Literal::Decimal(value)) => (Case::Decimal(value), &[]),
            PatternKind::Literal(Literal::String(text)) => (Case::String(text), &[]),
            PatternKind::Tuple(items) => (Case::Tuple(items.len() as u32), items),
            PatternKind::Variant(data, index, fields) => (Case::Variant(*data, *index), fields),
            PatternKind::List { items, .. } => match items.get(cell.skipped as usize) {
                Some(item) => (Case::Item, core::slice::from_ref(item)),
                None => (Case::EndOfList, &[]),
            },
        })
    }

    /// Adds a task for each case that the first column tests for, and one for the values that it does not.
    fn split(
        &mut self,
        rows: &[MatrixRow],
        goal: SearchGoal,
        earlier_choices: usize,
        tasks: &mut Vec<Submatrix<'a>>,
    ) -> Option<()> {
        let cells = self.first_cells(rows)?;
        let mut groups: Vec<Group> = Vec::new();
        let mut positions = HashMap::default();
        for (case, parts) in cells.iter().filter_map(|&cell| self.test(cell)) {
            positions.entry(case).or_insert_with(|| {
                groups.push(Group { case, arity: parts.len() + usize::from(case == Case::Item), rows: Vec::new() });
                groups.len() - 1
            });
        }
        let untested = match groups.first() {
            Some(group) => group.case.sibling(self.program, &|case| !positions.contains_key(&case)),
            None => Some(Choice::Anything),
        };
        // If the untested values are covered, the rows that do so cover the rest too.
        if untested.is_none() || goal == SearchGoal::ReachedRows {
            for &cell in &cells {
                match self.test(cell) {
                    Some((case, parts)) => self.add_test(&mut groups[positions[&case]], cell, parts)?,
                    None => groups.iter_mut().try_for_each(|group| self.add_wildcards(group, cell.next))?,
                }
            }
            // Alternatives such as `true | false` leave the same rows for each case.
            groups.dedup_by(|later, earlier| later.rows == earlier.rows);
            let task = |group: Group<'a>| Submatrix {
                rows: group.rows,
                earlier_choices,
                choice: Some(Choice::Open(group.case)),
            };
            tasks.extend(groups.into_iter().rev().map(task));
        }
        if untested.is_some() {
            let rows = cells.iter().filter(|cell| cell.pattern.is_none()).map(|cell| cell.next).collect();
            tasks.push(Submatrix { rows, earlier_choices, choice: untested });
        }
        Some(())
    }

    fn add_test(&mut self, group: &mut Group, cell: Cell, parts: &[PatternId]) -> Option<()> {
        self.spend(group.arity)?;
        let rest =
            if group.case == Case::Item { self.push(cell.pattern, cell.skipped + 1, cell.next) } else { cell.next };
        group.rows.push(parts.iter().rfold(rest, |row, &part| self.push(Some(part), 0, row)));
        Some(())
    }

    fn add_wildcards(&mut self, group: &mut Group, rest: MatrixRow) -> Option<()> {
        self.spend(group.arity + 1)?;
        group.rows.push((0..group.arity).fold(rest, |row, _| self.push(None, 0, row)));
        Some(())
    }
}
