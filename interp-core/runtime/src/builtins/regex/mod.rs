//! Regular expressions.
//!
//! `regex-syntax` parses a pattern and has the Unicode tables. The automata are made here, because they must pay fuel
//! as they grow, be the same on every platform, and lie in one list of bytes that a search only reads. That lets a
//! `Regex` be a frozen constant.
//!
//! | to compile | |
//! |---|---|
//! | `parse`, `classes` | make a program of `Instr`uctions, over sets of characters |
//! | `alphabet` | groups the characters that no set tells apart |
//! | `dfa` | makes as much of a DFA as a budget allows |
//! | `automaton` | lays all that out as bytes |
//!
//! | to search | |
//! |---|---|
//! | `filter` | skips to a likely place |
//! | `search` | runs the DFA from there until a match is certain or the DFA ends |
//! | `backtrack` | finds the match and its groups there, unless that takes too long |
//! | `pike` | takes over if it does, so that the time is linear |
//! | `functions`, `template` | are the built-ins |

mod alphabet;
mod automaton;
mod backtrack;
mod budget;
mod classes;
mod dfa;
mod filter;
pub(super) mod functions;
mod instr;
mod parse;
mod pike;
mod scratch;
mod search;
mod template;

use alloc::vec::Vec;

pub use budget::{Invalid, PatternError};

use self::{alphabet::Alphabet, budget::Budget};
use crate::execution::Fallible;

/// Finds all that would keep a pattern from compiling. `pay` is given the fuel for each step.
pub fn check_pattern(pattern: &str, pay: &mut dyn FnMut(u32) -> Fallible<()>) -> Result<(), PatternError> {
    let mut pay = |fuel, _| pay(fuel);
    let mut budget = Budget::new(pattern, &mut pay);
    Alphabet::new(&parse::parse(pattern, &mut budget)?, &mut budget).map(drop)
}

fn compile(pattern: &str, budget: &mut Budget) -> Result<Vec<u8>, PatternError> {
    let program = parse::parse(pattern, budget)?;
    let alphabet = Alphabet::new(&program, budget)?;
    budget.lift_limits();
    let dfa = dfa::build(&program, &alphabet, budget)?;
    automaton::write(&program, &alphabet, &dfa, budget)
}
