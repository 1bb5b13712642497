//! Builds one string for a whole chain of `++`, or none if it is only printed.
//!
//! In `out ++ (name ++ ": " ++ to_string(n))`, three of the four strings are each read once and dropped. The operations
//! that make them form a tree, whose leaves are the *pieces*. The tree is replaced, where its root stands, by:
//!
//! ```text
//! a = Append(out, name, 6);  b = Append(a, ": ", 4);  AppendInteger(b, n, 0)
//! ```
//!
//! The last argument guesses how many bytes will follow, so that a cell that has to be made has room for them. Under a
//! `print` or a `println`, each piece is printed instead.

use alloc::{string::String, vec, vec::Vec};
use core::mem;

use ephapax_runtime::bytecode::{Builtin, value::inline_length};
use smallvec::smallvec;

use crate::lower::ir::{Atom, Body, Op, Stmt, Var, vars};

/// All of a tree's pieces are alive at once, so a longer chain is done in parts.
const MOST_PIECES: usize = 32;
/// The guesses at a piece's length, and the most that they may add up to.
const INTEGER_BYTES: u32 = 4;
const STRING_BYTES: u32 = 8;
const MOST_BYTES: u32 = 256;
const EMPTY: Atom = Atom::Const(1);

#[derive(Clone, Copy)]
enum Piece {
    Text(Atom),
    Integer(Atom),
}

fn builtin(stmt: &Stmt) -> Option<Builtin> {
    if let Op::Builtin(builtin, _) = stmt.op { Some(builtin) } else { None }
}

fn joins_or_prints(stmt: &Stmt) -> bool {
    matches!(builtin(stmt), Some(Builtin::StringConcat | Builtin::PrintText | Builtin::PrintlnText))
}

/// `strings` are the program's long literals.
pub fn append_pieces(body: &mut Body, strings: &[String]) {
    let is_inner = |stmt: &Stmt| matches!(builtin(stmt), Some(Builtin::StringConcat | Builtin::IntToString));
    if !body.stmts().any(is_inner) || body.stmts().filter(|it| is_inner(it) || joins_or_prints(it)).count() < 2 {
        return;
    }
    let (loops, uses) = (body.gather_loops(), body.use_counts());
    // For a string that is read once, by `++` or a print: the loop in which that is.
    let (mut joined_in, mut guesses) = (vec![None; body.var_count()], vec![STRING_BYTES; body.var_count()]);
    for (block, innermost) in body.blocks.iter().zip(&loops) {
        for stmt in &block.stmts {
            if let Op::Literal { string, .. } = stmt.op {
                guesses[stmt.dst.index()] = strings[string as usize].len().min(MOST_BYTES as usize) as u32;
            }
            let once = vars(&stmt.args).filter(|var| joins_or_prints(stmt) && uses[var.index()] == 1);
            once.for_each(|var| joined_in[var.index()] = Some(*innermost));
        }
    }
    let mut pending: Vec<Option<Vec<Piece>>> = vec![None; body.var_count()];
    for id in body.block_ids() {
        for stmt in mem::take(&mut body.blocks[id].stmts) {
            // Work is never moved into a loop, nor out of one.
            let may_wait = joined_in[stmt.dst.index()] == Some(loops[id.index()]);
            let mut pieces_of = |arg: &Atom| {
                arg.var().and_then(|var| pending[var.index()].take()).unwrap_or_else(|| vec![Piece::Text(*arg)])
            };
            let pieces: Vec<Piece> = match builtin(&stmt) {
                Some(Builtin::IntToString) if may_wait => vec![Piece::Integer(stmt.args[0])],
                _ if joins_or_prints(&stmt) => stmt.args.iter().flat_map(&mut pieces_of).collect(),
                _ => {
                    body.blocks[id].stmts.push(stmt);
                    continue;
                }
            };
            if may_wait && pieces.len() < MOST_PIECES {
                pending[stmt.dst.index()] = Some(pieces);
            } else {
                let replacement = replace(body, &stmt, pieces, &guesses);
                body.blocks[id].stmts.extend(replacement);
            }
        }
    }
}

/// The statements that stand for the tree under `root`. The last defines its variable.
fn replace(body: &mut Body, root: &Stmt, mut pieces: Vec<Piece>, guesses: &[u32]) -> Vec<Stmt> {
    let Op::Builtin(action, shape) = root.op else { return Vec::new() };
    pieces.retain(|piece| !matches!(piece, Piece::Text(EMPTY)));
    let joins = action == Builtin::StringConcat;
    let mut string = EMPTY;
    if let [Piece::Text(first), _, ..] = pieces[..]
        && joins
    {
        string = first;
        pieces.remove(0);
    }
    if pieces.is_empty() {
        pieces.push(Piece::Text(EMPTY));
    }
    let guess = |piece: &Piece| match *piece {
        Piece::Text(Atom::Const(slot)) => inline_length(slot),
        Piece::Text(Atom::Var(var)) => guesses[var.index()],
        Piece::Integer(_) => INTEGER_BYTES,
    };
    let mut more: u32 = pieces.iter().map(guess).sum();
    let statement = |(index, piece): (usize, &Piece)| {
        let is_last = index + 1 == pieces.len();
        let ends_line = is_last && action == Builtin::PrintlnText;
        more -= guess(piece);
        let room = Atom::Const(more.min(MOST_BYTES).into());
        let (builtin, args) = match *piece {
            Piece::Text(text) if joins && is_last => (Builtin::StringConcat, smallvec![string, text]),
            Piece::Text(text) if joins => (Builtin::StringAppend, smallvec![string, text, room]),
            Piece::Integer(number) if joins && string == EMPTY => (Builtin::IntToString, smallvec![number]),
            Piece::Integer(number) if joins => (Builtin::StringAppendInteger, smallvec![string, number, room]),
            Piece::Text(text) if ends_line => (Builtin::PrintlnText, smallvec![text]),
            Piece::Text(text) => (Builtin::PrintText, smallvec![text]),
            Piece::Integer(number) if ends_line => (Builtin::PrintlnInteger, smallvec![number]),
            Piece::Integer(number) => (Builtin::PrintInteger, smallvec![number]),
        };
        let dst: Var = if is_last { root.dst } else { body.new_var(joins) };
        string = Atom::Var(dst);
        Stmt { dst, op: Op::Builtin(builtin, shape), args, loc: root.loc }
    };
    pieces.iter().enumerate().map(statement).collect()
}
