//! A compiled pattern as bytes, and a view that reads them where they lie.
//!
//! The bytes are little-endian words: a header, the class of each ASCII character, the filter's table,
//! and then sections whose ends the header gives. Only [`write`] makes them, so they are trusted.

use alloc::{string::String, vec, vec::Vec};
use core::cell::Cell;

use super::{
    alphabet::{Alphabet, interval_of},
    budget::{Budget, Compiled},
    dfa::Dfa,
    filter::{self, ByteTable},
    instr::{Instr, Kind},
    parse::Program,
};

type Word = [u8; 4];

/// Five numbers, and the ends of the eight sections.
const HEADER: usize = 13;
/// The words of a [`ByteTable`].
const TABLE: usize = 64;
/// The words before the first section.
const FIXED: usize = HEADER + 128 + TABLE;
/// A longer prefix would rule out little more.
const LONGEST_PREFIX: usize = 32;

/// The text that every match starts with.
fn prefix(program: &Program) -> String {
    let steps = program.code.iter().filter(|instr| !matches!(instr, Instr::Save(_) | Instr::Look(_)));
    let characters = steps.map_while(|instr| match *instr {
        Instr::Char(set) if let [(first, last)] = program.sets[set as usize][..] => {
            char::from_u32(first).filter(|_| first == last)
        }
        _ => None,
    });
    characters.take(LONGEST_PREFIX).collect()
}

/// The sets, and the code that names them by where they start. A set that is repeated by a `Star` comes after a table
/// of the bytes that end a run of its ASCII characters.
fn sets_and_code(
    program: &Program,
    alphabet: &Alphabet,
    ascii: &[u32],
    budget: &mut Budget,
) -> Compiled<[Vec<u32>; 2]> {
    let (width, mut sets, mut code) = (alphabet.set_width(), alphabet.sets.clone(), Vec::new());
    let mut with_table = vec![None; program.sets.len()];
    for &instr in &program.code {
        code.push(Instr::to_word(match instr {
            Instr::Char(set) => Instr::Char(set * width as u32),
            Instr::Star(set) if let Some(start) = with_table[set as usize] => Instr::Star(start),
            Instr::Star(set) => {
                budget.hold(TABLE + width, 8)?;
                budget.spend(256)?;
                let mut stops = [1; 256];
                stops
                    .iter_mut()
                    .zip(ascii)
                    .for_each(|(stop, &class)| *stop -= u8::from(alphabet.contains(set, class as usize)));
                sets.extend(stops.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
                let start = *with_table[set as usize].insert(sets.len() as u32);
                sets.extend_from_slice(&alphabet.sets[set as usize * width..][..width]);
                Instr::Star(start)
            }
            other => other,
        }));
    }
    Ok([sets, code])
}

pub(super) fn write(program: &Program, alphabet: &Alphabet, dfa: &Dfa, budget: &mut Budget) -> Compiled<Vec<u8>> {
    let ascii: Vec<u32> = (0..128).map(|code| alphabet.classes[interval_of(&alphabet.starts, code)]).collect();
    let [sets, code] = sets_and_code(program, alphabet, &ascii, budget)?;
    let kinds: Vec<u32> = alphabet.kinds.iter().map(|&kind| kind as u32).collect();
    let sections = [&alphabet.starts, &alphabet.classes, &kinds, &sets, &code, &dfa.table];
    let texts = [if dfa.is_anchored { String::new() } else { prefix(program) }, program.names.join(",")];

    let idle_end = dfa.idle_rows * alphabet.kinds.len();
    let mut header =
        Vec::from([program.names.len(), idle_end, dfa.beginnings, dfa.is_anchored.into(), dfa.place_count]);
    let mut end = 4 * FIXED;
    for length in sections.map(|words| 4 * words.len()).into_iter().chain(texts.iter().map(String::len)) {
        end += length;
        header.push(end);
    }
    budget.hold(end, 1)?;
    budget.spend(1000 + end / 4 + 8 * alphabet.starts.len())?;
    let mut bytes = Vec::with_capacity(end);
    bytes.extend(header.into_iter().map(|number| number as u32).chain(ascii).flat_map(u32::to_le_bytes));
    bytes.extend(filter::table(alphabet, &dfa.places, dfa.place_count));
    sections.into_iter().flatten().for_each(|word| bytes.extend(word.to_le_bytes()));
    texts.iter().for_each(|text| bytes.extend(text.as_bytes()));
    Ok(bytes)
}

pub(super) struct Automaton<'a> {
    /// With group 0.
    pub groups: u32,
    /// Where the rows of the DFA's idle states end.
    pub idle_end: u32,
    /// See [`Dfa`].
    pub beginnings: u32,
    pub is_anchored: bool,
    pub place_count: u32,
    pub ascii: &'a [Word; 128],
    pub filter: &'a ByteTable,
    starts: &'a [Word],
    classes: &'a [Word],
    kinds: &'a [Word],
    pub sets: &'a [Word],
    pub code: &'a [Word],
    pub table: &'a [Word],
    pub prefix: &'a [u8],
    /// Of the groups, with commas between them.
    pub names: &'a [u8],
    /// The start, the length and the class of the last interval that was looked up. Most text keeps to one script.
    recent: Cell<(u32, u32, u32)>,
}

#[inline(always)]
pub(super) fn word(words: &[Word], index: u32) -> u32 {
    u32::from_le_bytes(words[index as usize])
}

impl<'a> Automaton<'a> {
    #[inline(always)]
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (header, rest) = bytes.as_chunks::<4>().0.split_first_chunk::<HEADER>()?;
        let (ascii, rest) = rest.split_first_chunk()?;
        let section = |index: u32| {
            let start = if index == 0 { 4 * FIXED } else { word(header, 4 + index) as usize };
            bytes.get(start..word(header, 5 + index) as usize)
        };
        let words = |index| section(index).map(|bytes| bytes.as_chunks().0);
        Some(Automaton {
            groups: word(header, 0),
            idle_end: word(header, 1),
            beginnings: word(header, 2),
            is_anchored: word(header, 3) == 1,
            ascii,
            place_count: word(header, 4),
            filter: rest.as_flattened().first_chunk()?,
            starts: words(0)?,
            classes: words(1)?,
            kinds: words(2)?,
            sets: words(3)?,
            code: words(4)?,
            table: words(5)?,
            prefix: section(6)?,
            names: section(7)?,
            recent: Cell::new((0, 0, 0)),
        })
    }

    #[inline(always)]
    pub fn instr(&self, pc: u32) -> Instr {
        Instr::from_word(word(self.code, pc))
    }

    #[inline(always)]
    pub fn contains(&self, set: u32, class: u32) -> bool {
        word(self.sets, set + class / 32) >> (class % 32) & 1 == 1
    }

    /// For the set of a `Star`, which bytes are not ASCII characters of it.
    #[inline(always)]
    pub fn stops(&self, set: u32) -> &'a ByteTable {
        self.sets[set as usize - TABLE..].as_flattened().first_chunk().unwrap_or(&[1; 256])
    }

    /// The class and the length of the character at a position, which may be the end.
    #[inline(always)]
    pub fn class_at(&self, text: &str, at: usize) -> (u32, usize) {
        match text.as_bytes().get(at) {
            Some(&byte @ ..0x80) => (word(self.ascii, byte.into()), 1),
            _ => self.other_class_at(text, at),
        }
    }

    #[inline(never)]
    fn other_class_at(&self, text: &str, at: usize) -> (u32, usize) {
        let Some(character) = text[at..].chars().next() else { return (self.kinds.len() as u32 - 1, 0) };
        let (code, (start, length, mut class)) = (u32::from(character), self.recent.get());
        if code.wrapping_sub(start) >= length {
            let next = self.starts.partition_point(|&start| u32::from_le_bytes(start) <= code) as u32;
            let end = self.starts.get(next as usize).map_or(u32::MAX, |&start| u32::from_le_bytes(start));
            let start = word(self.starts, next - 1);
            class = word(self.classes, next - 1);
            self.recent.set((start, end - start, class));
        }
        (class, character.len_utf8())
    }

    #[inline(always)]
    fn kind_before(&self, text: &str, at: usize) -> u32 {
        if at == 0 { Kind::Edge as u32 } else { word(self.kinds, self.class_at(text, previous(text, at)).0) }
    }

    /// The [`Kind::pair`] of a position.
    #[inline]
    pub fn pair_at(&self, text: &str, at: usize) -> u32 {
        Kind::pair(self.kind_before(text, at), word(self.kinds, self.class_at(text, at).0))
    }

    /// The state in which the DFA starts at a position.
    #[inline(always)]
    pub fn idle_state(&self, text: &str, at: usize) -> u32 {
        let columns = self.kinds.len() as u32;
        if self.idle_end == columns { 0 } else { self.kind_before(text, at) * columns }
    }

    /// The number of the group with this name.
    pub fn group_named(&self, name: &str) -> Option<u32> {
        let number = self.names.split(|&byte| byte == b',').position(|known| known == name.as_bytes());
        number.filter(|_| !name.is_empty()).map(|number| number as u32)
    }
}

/// Where the character before a position starts.
#[inline(always)]
pub(super) fn previous(text: &str, mut at: usize) -> usize {
    loop {
        at -= 1;
        if text.as_bytes()[at] as i8 >= -0x40 {
            return at;
        }
    }
}
