//! Finds chains of tests of one number against nearby constants, which a jump table can replace.
//!
//! `match n { 0 => A, 1 | 2 => B, 4 => C, _ => D }` is built as four tests. It is emitted as one `Cases` instruction
//! with the rows `A, B, B, D, C`, followed by a jump to `D`.

use alloc::{vec, vec::Vec};

use ephapax_runtime::collections::HashMap;

use super::constants::small;
use crate::lower::ir::{Atom, BlockId, Body, Exit, Test};

const MIN_CASES: usize = 4;
/// The most rows that a table may have for each of its cases.
const MAX_SPREAD: i64 = 16;

pub struct Cases {
    pub value: Atom,
    pub low: i32,
    pub rows: Vec<BlockId>,
    pub otherwise: BlockId,
}

fn case(exit: &Exit) -> Option<(Atom, i32, [BlockId; 2])> {
    let Exit::Branch(Test::Eq, [value, constant], targets) = exit else { return None };
    Some((*value, small(*constant)?, *targets))
}

/// Gives the table for the first block of each chain, and tells which blocks the tables stand in for.
pub fn find_cases(body: &Body) -> (HashMap<BlockId, Cases>, Vec<bool>) {
    let mut tables = HashMap::default();
    let mut replaced = vec![false; body.blocks.len()];
    if body.blocks.len() < 2 * MIN_CASES || body.blocks.iter().filter_map(|block| case(&block.exit)).count() < MIN_CASES
    {
        return (tables, replaced);
    }
    let sources = body.predecessors();
    let mut in_chain = replaced.clone();
    for first in body.block_ids() {
        let Some((value, k, [hit, mut otherwise])) =
            case(&body.blocks[first].exit).filter(|_| !in_chain[first.index()])
        else {
            continue;
        };
        let (mut chain, mut low, mut high) = (vec![(first, k, hit)], k, k);
        while let Some((same, k, [hit, miss])) = case(&body.blocks[otherwise].exit)
            && same == value
            && body.blocks[otherwise].stmts.is_empty()
            && sources[otherwise.index()].len() == 1
        {
            in_chain[otherwise.index()] = true;
            chain.push((otherwise, k, hit));
            (low, high, otherwise) = (low.min(k), high.max(k), miss);
        }
        let spread = i64::from(high) - i64::from(low);
        if chain.len() < MIN_CASES || spread >= MAX_SPREAD * chain.len() as i64 {
            continue;
        }
        let mut rows = vec![otherwise; spread as usize + 1];
        for &(block, k, hit) in chain.iter().rev() {
            rows[k.abs_diff(low) as usize] = hit;
            replaced[block.index()] = block != first;
        }
        tables.insert(first, Cases { value, low, rows, otherwise });
    }
    (tables, replaced)
}
