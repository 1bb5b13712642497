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
            // Calls.
            [CheckedAdd32K Call] [Add64K Call] [Move Call] [Field Call] [Const Call] [Move Move Call]
            [Move CheckedAdd32K Call] [CheckedAdd32K Move Call] [Move Add64K Call] [Add64K Move Call]
            [Field Move Call] [Field Field Call] [Field Field Move Call] [Const Move Call] [Move Const Move Call]
            [Move Move Move Call] [Move CallClosure] [Move TailCall] [Move Move TailCall]
            [Const Builtin] [Dup Builtin] [Drop Builtin] [Literal Builtin] [Rem32K Builtin] [GetWhole Builtin]
            // Returns.
            [CheckedAdd32 Return] [CheckedAdd32K Return] [CheckedAdd64 Return] [Const Return] [Rem32K Return]
            [Unpack Return] [New1 Return] [New2 Return] [New3 Return] [New Return] [Drop Return] [New2 Retag Return]
            [IfLtK Return] [IfGeK Return] [IfEqK Return] [IfNeK Return] [IfNeK Const Return] [UnlessTag Return]
            [UnlessTag Const Return]
            // Moves.
            [Move Move] [Move Move Move] [Move Jump] [Move Move Jump] [Const Const] [Const Move] [Move Const]
            [Const Jump] [CheckedAdd32K Move] [Add64K Move]
            // Taking data apart.
            [UnlessTag Field] [UnlessTag Field Field] [IfTag Field] [IfTag Field Field] [UnlessTag Unpack]
            [Field Field] [Field Field Field] [Field Field Field Field] [Field Release] [Field Field Release]
            [Field Field Field Release] [Retag Field Field Release] [Field UnlessTag] [Field Dup] [Field Drop]
            [Field CheckedAdd32] [Field CheckedAdd32K] [Field FSub] [Field FMul] [Field FAdd]
            [WrapTo32 Unpack] [WrapTo32 CheckedAdd32] [Unpack CheckedAdd32] [Dup Move] [Dup Dup] [Drop Drop] [Literal Dup]
            // Lists and strings.
            [GetWhole Dup] [GetWhole Field] [GetWhole Field Field] [GetHalf GetHalf] [GetHalf CheckedAdd32]
            [GetHalf CheckedAdd32K] [GetHalf CheckedMul32] [CheckedAdd32K GetHalf] [CheckedAdd32K GetWhole]
            [Add64K GetHalf] [Add64K GetWhole] [CheckedAdd32 GetHalf] [CheckedAdd32 GetWhole] [Const GetWhole]
            [GetByte IfEqK] [GetByte IfNeK] [GetHalf IfLtK] [GetHalf IfLe] [GetHalf IfLt] [GetHalf IfNe]
            [Length IfLe] [Length IfLt] [StringLength IfLe] [StringLength IfLe StringByte] [Const SetByte]
            [New2 PushWhole] [GetWhole GetWhole] [Take Field] [Release New2] [Release New3]
            // Tests.
            [AndK IfNeK] [AndK IfEqK] [Rem32K IfEqK] [Rem32K IfNeK] [IfLtK IfGeK] [IfEq IfEq] [CheckedSub32 IfEq]
            [CheckedSub32 IfLe] [CheckedAdd32 IfLe] [CheckedAdd32 IfLt] [CheckedAdd32 IfEq] [FAdd IfFLt] [Const IfLe]
            // The ends of loops. A counter that is tested with `<` needs no check.
            [Add64K Jump] [Add64K IfLt] [Add64K IfLe] [Add64K IfNeK] [Add64K IfLtK] [Add64K IfGeK]
            [CheckedAdd32K Jump] [CheckedAdd32K IfLe] [CheckedAdd32K IfNe] [CheckedAdd32K IfNeK] [CheckedAdd64K IfNeK]
            [DivPow2 IfNeK] [Move UnlessTag] [Move IfNeK] [Move IfNe] [Move IfLt] [CheckedAdd32K Move UnlessTag]
            [CheckedAdd32 Add64K IfLt] [CheckedAdd64 Add64K IfLt] [CheckedAdd32K Add64K IfLt] [FAdd Add64K IfLt]
            [CheckedAdd32 CheckedAdd32K IfNeK] [FAdd CheckedAdd32K IfNeK] [PushHalf Add64K IfLt] [PushWhole Add64K IfLt]
            [PutHalf Add64K IfLt] [PutWhole Add64K IfLt] [SetByte CheckedAdd32 IfLe] [SetHalf Add64K]
            // Checked arithmetic.
            [CheckedAdd32 CheckedAdd32] [CheckedAdd32 CheckedAdd32K] [CheckedAdd32K CheckedAdd32K]
            [CheckedSub32 CheckedAdd32] [CheckedMul32 CheckedAdd32] [CheckedMul32 CheckedAdd32K]
            [CheckedMul32K CheckedAdd32] [CheckedMul32K CheckedAdd32K] [CheckedAdd32 Rem32K] [CheckedMul32 Rem32K]
            [CheckedMul32K CheckedAdd32 Rem32K] [CheckedMul32K CheckedAdd32K Rem32K] [Rem32K CheckedAdd32]
            [CheckedAdd64 CheckedAdd64] [CheckedMul64 CheckedAdd64] [CheckedMul64K CheckedAdd64K]
            [CheckedMul64K CheckedAdd64] [CheckedAdd64 Rem64K] [CheckedMul64 Rem64K] [CheckedMul64K Rem64K]
            // Arithmetic that wraps, or cannot overflow.
            [Add64 Rem32K] [Rem32K Add64] [Mul64K Add64 Rem32K] [Mul64K Add64K Rem32K] [Add64 GetHalf] [Add64 IfLe]
            [Add64 Add64K IfLt] [Add64K Add64K IfLt] [Add32 Add64K IfLt]
            [Mul32K Add32] [Mul32K Add32K] [Add64 Add64] [Mul64 Add64] [Mul64K Add64K] [Mul64K Add64] [Add64 Rem64K]
            [Mul64 Rem64K] [Mul64K Rem64K] [Rem64K WrapTo32]
            // Floats.
            [FMul FAdd] [FMul FSub] [FMul FMul] [FSub FAdd] [FSub FMul] [FAdd FMul] [FAdd FAdd] [FSub FSub] [FDiv FAdd]
            [FMul FMul FAdd] [FMul FAdd FMul FAdd] [Const FMul] [IntToF64 FMul] [IntToF64 FDiv]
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
#[inline]
pub fn sequence(opcode: u32) -> Option<&'static [Op]> {
    match (opcode as usize).checked_sub(Op::ALL.len()) {
        None => Some(core::slice::from_ref(&Op::ALL[opcode as usize])),
        Some(fusion) => FUSIONS.get(fusion).copied(),
    }
}

/// The opcode of the first instruction that an opcode runs.
#[inline(always)]
pub(crate) fn plain_opcode(opcode: u32) -> u32 {
    sequence(opcode).map_or(Op::Unreachable, |ops| ops[0]) as u32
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

/// Up to eight instructions, a byte for each, with the first in the lowest. An empty place is 0.
type Packed = u64;

const _: () = assert!(Op::ALL.len() < 255, "an instruction must fit a byte");

const fn prepend(op: Op, rest: Packed) -> Packed {
    rest << 8 | (op as Packed + 1)
}

/// A fused sequence, as [`fuse`] looks for it.
#[derive(Clone, Copy)]
struct Candidate {
    ops: Packed,
    length: u8,
    /// The index of the next one that starts with the same instruction.
    next: Option<u16>,
}

/// For each instruction, the index of the first sequence that starts with it; and all the sequences.
static CANDIDATES: ([Option<u16>; Op::ALL.len()], [Candidate; FUSIONS.len()]) = {
    let (mut firsts, mut all) = ([None; Op::ALL.len()], [Candidate { ops: 0, length: 0, next: None }; FUSIONS.len()]);
    let mut index = 0;
    while index < FUSIONS.len() {
        let (mut rest, mut ops) = (FUSIONS[index], 0);
        assert!(rest.len() <= size_of::<Packed>(), "a fused sequence is too long");
        while let [before @ .., last] = rest {
            (rest, ops) = (before, prepend(*last, ops));
        }
        let next = firsts[FUSIONS[index][0] as usize].replace(index as u16);
        all[index] = Candidate { ops, length: FUSIONS[index].len() as u8, next };
        index += 1;
    }
    (firsts, all)
};

/// Fuses a finished function's instructions, which exclude its header, so that a straight run through them
/// dispatches as seldom as it can.
pub fn fuse(instructions: &mut [u32]) {
    let (firsts, candidates) = &CANDIDATES;
    let mut ops = Vec::with_capacity(instructions.len() / 2);
    ops.extend(decode_from(instructions, 0).map(|at| (at.offset, at.op)));
    let mut dispatches = vec![0u32; ops.len() + 1];
    let mut ahead = 0;
    for (first, &(offset, op)) in ops.iter().enumerate().rev() {
        ahead = prepend(op, ahead);
        let (mut best, mut best_length) = (op as usize, 1);
        let mut next = firsts[op as usize];
        while let Some(index) = next.map(usize::from) {
            let candidate = candidates[index];
            let length = usize::from(candidate.length);
            let fits = (candidate.ops ^ ahead) << (Packed::BITS as usize - 8 * length) == 0;
            // Of two equal choices the longer wins, since a branch may leave before the rest is reached.
            if fits && (dispatches[first + length], best_length) < (dispatches[first + best_length], length) {
                (best, best_length) = (Op::ALL.len() + index, length);
            }
            next = candidate.next;
        }
        dispatches[first] = dispatches[first + best_length] + 1;
        instructions[offset as usize] = best as u32;
    }
}
