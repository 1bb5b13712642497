//! The instructions of a pattern. `(a|b+)c` is:
//!
//! ```text
//! 0 Save 2      2 Char a      4 Char b      6 Save 3      8 Match
//! 1 Split +3    3 Jump +3     5 Star b      7 Char c
//! ```
//!
//! Jumps are relative, so a counted repetition is a copy. Where there are two ways on, the first is preferred, and
//! the match is that of the most preferred path from the leftmost start, as in Perl and Python.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Instr {
    /// Takes a character of this set.
    Char(u32),
    /// Takes a character of this set and stays here, or else goes on.
    Star(u32),
    /// Goes on, or else jumps.
    Split(i32),
    /// Jumps, or else goes on.
    Loop(i32),
    Jump(i32),
    /// Notes the position. Slots `2 * n` and `2 * n + 1` are the start and the end of group `n`.
    Save(u32),
    /// Goes on in the surroundings whose [`Kind::pair`] is among these bits.
    Look(u32),
    Match,
}

impl Instr {
    pub fn to_word(self) -> u32 {
        let (code, operand) = match self {
            Instr::Char(set) => (0, set),
            Instr::Star(set) => (1, set),
            Instr::Split(offset) => (2, offset as u32),
            Instr::Loop(offset) => (3, offset as u32),
            Instr::Jump(offset) => (4, offset as u32),
            Instr::Save(slot) => (5, slot),
            Instr::Look(pairs) => (6, pairs),
            Instr::Match => (7, 0),
        };
        operand << 3 | code
    }

    #[inline(always)]
    pub fn from_word(word: u32) -> Self {
        let (operand, offset) = (word >> 3, word as i32 >> 3);
        match word & 7 {
            0 => Instr::Char(operand),
            1 => Instr::Star(operand),
            2 => Instr::Split(offset),
            3 => Instr::Loop(offset),
            4 => Instr::Jump(offset),
            5 => Instr::Save(operand),
            6 => Instr::Look(operand),
            _ => Instr::Match,
        }
    }
}

/// All that an assertion such as `^` or `\b` can know of what stands beside a position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The start or the end of the text.
    Edge,
    Other,
    Word,
    LineFeed,
    Return,
}

impl Kind {
    pub const ALL: [Kind; 5] = [Kind::Edge, Kind::Other, Kind::Word, Kind::LineFeed, Kind::Return];

    /// The bit for the position between two kinds, which are given as numbers.
    #[inline(always)]
    pub fn pair(before: u32, after: u32) -> u32 {
        1 << (before * Kind::ALL.len() as u32 + after)
    }

    /// The bits for the positions that pass a test.
    pub fn pairs(test: &dyn Fn(Kind, Kind) -> bool) -> u32 {
        let all = Kind::ALL.into_iter().flat_map(|before| Kind::ALL.map(|after| (before, after)));
        all.filter(|&(before, after)| test(before, after)).map(|(a, b)| Kind::pair(a as u32, b as u32)).sum()
    }
}
