//! The intermediate form: monomorphic functions as blocks in SSA form, with parameters in place of phi nodes.
//!
//! `fn total(n: I32, acc: I32): I32 = if n == 0 then acc else total(n - 1, acc + n)` is:
//!
//! ```text
//! b0(n0, acc0):  Jump b1(n0, acc0)
//! b1(n, acc):    Branch Eq(n, 0) to b2, else b3
//! b2:            Return acc
//! b3:            m = Add(n, -1);  sum = Add(acc, n);  Jump b1(m, sum)
//! ```
//!
//! Blocks are kept in an order in which every edge goes forward, except a `Jump` back to the head of a loop. Loops come
//! only from self tail calls. Passes are therefore plain sweeps, and none recurses on the length of a function.

mod body;
mod loops;
mod op;
mod survey;
mod sweep;

use alloc::vec::Vec;

use ephapax_runtime::collections::index_type;

pub use body::*;
pub use loops::*;
pub use op::*;
pub use survey::*;

use super::{sites::DebugLoc, sparse_set::SparseSet};

index_type!(FuncId => Func);

/// One instance of a function, a lambda, or glue that lowering made.
#[derive(Debug, Default)]
pub struct Func {
    pub body: Body,
    pub kind: FuncKind,
    pub loc: DebugLoc,
    /// Whether it can call itself. The library's self tail calls do not count: they are just its way to write loops.
    pub recursive: bool,
    /// Whether a loop, a recursion or a lambda can reach it, so that it may run often.
    pub hot: bool,
    /// Its size once it is optimised.
    pub size: Option<usize>,
    /// How many levels of calls were inlined into it.
    pub inline_depth: u32,
    /// How many specialisations it is away from a function of the source.
    pub generation: u8,
    /// A bit for each parameter that it calls.
    pub applied: u32,
    /// For each parameter, whether [`Convention::Borrowing`] leaves it with the caller.
    pub borrowed: Vec<bool>,
    /// What a call of it may do. It is the most until the function is optimised.
    pub effect: Effect,
    /// The image's externs that it can reach.
    pub externs: SparseSet,
    /// Where the code for each [`Convention`] starts, once it is needed.
    pub addresses: [Option<u32>; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FuncKind {
    Program,
    Library,
    /// Its captures are its first parameters.
    Lambda,
    #[default]
    Glue,
}

/// What running some code may do besides giving its result, from the least to the most. Limits do not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// It may end in a runtime error, or never end.
    MayFail,
    /// It may print, read input or call the host.
    #[default]
    Visible,
}

/// Who gives up the references to a function's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Convention {
    /// The caller keeps those that the function only reads.
    Borrowing,
    /// The function takes them all. Tail calls need this, since no caller is left to give them up.
    Owning,
}
