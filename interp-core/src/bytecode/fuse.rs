//! Superinstructions: a common sequence runs with one dispatch.
//!
//! Only the opcode of a sequence's first instruction changes. All other words stay, so a branch into the middle
//! needs no care, and the fused handler is just the plain handlers one after the other.

use alloc::{vec, vec::Vec};

use super::{Op, decode_from};

/// Calls a macro with its own tokens followed by the fused sequences.
///
/// Choose sequences from the machine's `Counts`. A branch may stand anywhere in one, a call only at its end.
macro_rules! with_fusions {
    ($callback:ident! { $($before:tt)* }) => {
        $callback! {
            $($before)*
            // Calls and returns.
            [Add32K Call] [Move Call] [Field Call] [Const Call] [Move Move Call] [Move Add32K Call] [Add32K Move Call]
            [Field Move Call] [Move CallClosure] [Move TailCall]
            [Add32 Return] [Add32K Return] [Add64 Return] [Const Return] [Rem32K Return] [Unpack Return]
            [New1 Return] [New2 Return] [New3 Return] [New Return] [Drop Return] [Add32 Add32K Return]
            [IfLtK Return] [IfGeK Return] [IfEqK Return] [IfNeK Return] [IfNeK Const Return] [UnlessTag Const Return]
            // Moves.
            [Move Move] [Move Move Move] [Move Jump] [Move Move Jump] [Const Const] [Const Move] [Move Const]
            [Const Jump]
            // Taking data apart.
            [UnlessTag Field] [UnlessTag Field Field] [IfTag Field] [IfTag Field Field] [UnlessTag Unpack]
            [Field Field] [Field Field Field] [Field Release] [Field Field Release] [Field Field Field Release]
            [Field Dup] [Dup Move] [Dup Dup] [Drop Drop] [GetWhole Dup] [GetWhole Field] [Literal Dup]
            // Loops and tests.
            [Add32K Jump] [Add32K IfLt] [Add32K IfLe] [Add32K IfNe] [Add32K IfNeK] [Add32K IfLtK] [Add32K IfGeK]
            [Add32 IfLe] [Add32 IfLt] [Add32 Add32K] [Add32K Add32K] [AndK IfNeK] [AndK IfEqK] [Rem32K IfEqK]
            [Rem32K IfNeK] [Length IfLe] [Length IfLt] [GetByte IfEqK] [GetByte IfNeK]
            [PushHalf Add32K IfLt] [PushWhole Add32K IfLt] [Const SetByte]
            // Arithmetic.
            [Mul32 Add32] [Mul32 Add32K] [Mul32K Add32] [Mul32K Add32K] [Add32 Rem32K] [Mul32 Rem32K]
            [Mul64K Add64K] [Mul64K Add64] [Add64 Rem64K]
            [FMul FAdd] [FMul FSub] [FMul FMul] [FSub FAdd] [FAdd FAdd] [FSub FSub] [FMul FMul FAdd] [Const FMul]
        }
    };
}
pub(crate) use with_fusions;

macro_rules! table {
    ($([$($op:ident)+])*) => { &[$(&[$(Op::$op),+]),*] };
}

/// The fused sequences. Their opcodes follow those of the plain instructions.
pub const FUSIONS: &[&[Op]] = with_fusions!(table! {});

/// The instructions that an opcode runs: one, unless it is fused.
pub fn sequence(opcode: u32) -> Option<&'static [Op]> {
    match (opcode as usize).checked_sub(Op::ALL.len()) {
        None => Some(core::slice::from_ref(&Op::ALL[opcode as usize])),
        Some(fusion) => FUSIONS.get(fusion).copied(),
    }
}

/// The inverse of [`sequence`], for use while compiling.
pub(crate) const fn opcode(ops: &[Op]) -> u32 {
    if let [op] = ops {
        return *op as u32;
    }
    let (mut fusion, mut same) = (0, 0);
    while same < ops.len() {
        if FUSIONS[fusion].len() == ops.len() && FUSIONS[fusion][same] as u32 == ops[same] as u32 {
            same += 1;
        } else {
            (fusion, same) = (fusion + 1, 0);
        }
    }
    (Op::ALL.len() + fusion) as u32
}

/// Fuses a finished function's instructions, which exclude its header, so that a straight run through them
/// dispatches as seldom as it can.
pub fn fuse(instructions: &mut [u32]) {
    let (offsets, ops): (Vec<u32>, Vec<Op>) = decode_from(instructions, 0).map(|at| (at.offset, at.op)).unzip();
    let mut dispatches = vec![0u32; ops.len() + 1];
    for first in (0..ops.len()).rev() {
        let (mut best, mut length) = (ops[first] as usize, 1);
        for (index, fusion) in FUSIONS.iter().enumerate() {
            let fits = fusion[0] == ops[first] && ops[first..].starts_with(fusion);
            // Of two equal choices the longer wins, since a branch may leave before the rest is reached.
            if fits && (dispatches[first + fusion.len()], length) < (dispatches[first + length], fusion.len()) {
                (best, length) = (Op::ALL.len() + index, fusion.len());
            }
        }
        dispatches[first] = dispatches[first + length] + 1;
        instructions[offsets[first] as usize] = best as u32;
    }
}
