//! Reads code back into functions and instructions. Any words are safe to give it, and fusion does not show.

use super::{AnyOperand, Callee, FunctionHeader, Instr, Op, sequence};

/// An instruction in its place. Offsets count words.
#[derive(Clone, Copy, Debug)]
pub struct Decoded<'code> {
    pub offset: u32,
    pub op: Op,
    /// The opcode as it is stored, and the operands.
    pub words: &'code [u32],
}

/// The instruction at `offset`, if a whole one is there.
pub fn decode(code: &[u32], offset: u32) -> Option<Decoded<'_>> {
    let words = code.get(offset as usize..)?;
    let op = sequence(*words.first()?)?[0];
    let mut length: usize = 1;
    for kind in op.kinds() {
        length = length.checked_add(kind.length(*words.get(length)?))?;
    }
    Some(Decoded { offset, op, words: words.get(..length)? })
}

/// The instructions from `offset` on, for as long as they decode.
pub fn decode_from(code: &[u32], offset: u32) -> impl Iterator<Item = Decoded<'_>> {
    core::iter::successors(decode(code, offset), move |previous| decode(code, previous.end()))
}

impl<'code> Decoded<'code> {
    /// The offset of the next instruction.
    pub fn end(self) -> u32 {
        self.offset + self.words.len() as u32
    }

    pub fn instr(self) -> Instr<'code> {
        Instr::read(self.op, &mut &self.words[1..])
    }

    pub fn operands(self) -> impl Iterator<Item = AnyOperand<'code>> {
        let mut words = &self.words[1..];
        self.op.kinds().iter().map(move |kind| kind.read(&mut words))
    }

    /// The offset that a branch of this instruction over `distance` bytes goes to.
    pub fn target(self, distance: i32) -> u32 {
        self.end().wrapping_add_signed(distance / 4)
    }
}

/// A function in its place.
#[derive(Clone, Copy, Debug)]
pub struct Function<'code> {
    pub callee: Callee,
    pub header: FunctionHeader,
    /// All the code up to the function's end.
    code: &'code [u32],
}

impl<'code> Function<'code> {
    pub fn at(code: &'code [u32], callee: Callee) -> Option<Self> {
        let header = FunctionHeader::from_words(*code.get(callee.0 as usize..)?.first_chunk()?);
        let end = callee.0.checked_add(FunctionHeader::WORDS as u32)?.checked_add(header.length)?;
        Some(Self { callee, header, code: code.get(..end as usize)? })
    }

    /// The function at `first` and those after it.
    pub fn all(code: &'code [u32], first: Callee) -> impl Iterator<Item = Self> {
        core::iter::successors(Self::at(code, first), move |previous| Self::at(code, Callee(previous.end())))
    }

    /// The offset of its first instruction.
    pub fn start(self) -> u32 {
        self.callee.0 + FunctionHeader::WORDS as u32
    }

    pub fn end(self) -> u32 {
        self.code.len() as u32
    }

    pub fn registers(self) -> u32 {
        self.header.frame_size / 8
    }

    pub fn instructions(self) -> impl Iterator<Item = Decoded<'code>> {
        decode_from(self.code, self.start())
    }
}
