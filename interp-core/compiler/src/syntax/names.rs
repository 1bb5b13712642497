//! Interned names: equal words have equal [`Symbol`]s.

use alloc::{string::String, vec::Vec};
use core::hash::BuildHasher;

use ephapax_runtime::collections::index_type;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

index_type!(
    /// A word. Symbols are numbered from 0 without gaps, so they can index a table.
    Symbol
);

/// Declares the words that every [`Names`] starts with, as constants of [`Symbol`].
macro_rules! known_words {
    ($($constant:ident = $text:literal),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($constant),* }

        impl Symbol {
            $(pub const $constant: Self = Self(Known::$constant as u32);)*
        }

        const KNOWN_WORDS: &[&str] = &[$($text),*];
    };
}

// The reserved words come first, in the order of the lexer's table.
known_words! {
    FN = "fn", LET = "let", IN = "in", IF = "if", THEN = "then", ELSE = "else", MATCH = "match", CASE = "case",
    REGION = "region", RETURN = "return", TRUE = "true", FALSE = "false", PUB = "pub", MODULE = "module",
    IMPORT = "import", EXTERN = "extern", DATA = "data", TYPE = "type",
    UNDERSCORE = "_", OF = "of", END = "end", WITH = "with", AS = "as", LINEAR = "linear", AFFINE = "affine",
    MUT = "mut", INL = "inl", INR = "inr", DROP = "drop", COPY = "copy", FST = "fst", SND = "snd",
    STRING = "String", NEW = "new", FFI = "__ffi", PERFORM = "perform", HANDLE = "handle",
    FOR = "for", WHILE = "while", LOOP = "loop", DO = "do", TEMPORARY = "(temporary)",
}

/// Whether a function or a parameter can have this name.
pub fn is_name(word: &str) -> bool {
    let mut letters = word.chars();
    letters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
        && letters.all(unicode_ident::is_xid_continue)
        && !KNOWN_WORDS[..=Symbol::UNDERSCORE.0 as usize].contains(&word)
}

/// The words of all the files of a program or a session.
#[derive(Clone, Debug)]
pub struct Names {
    text: String,
    /// Symbol `i` is `text[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
    symbols: HashTable<Symbol>,
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self { text: String::new(), bounds: alloc::vec![0], symbols: HashTable::with_capacity(256) };
        for word in KNOWN_WORDS {
            names.intern(word);
        }
        names
    }
}

impl Names {
    pub fn intern(&mut self, word: &str) -> Symbol {
        if let Some(symbol) = self.find(word) {
            return symbol;
        }
        let symbol = Symbol::new(self.count());
        self.text.push_str(word);
        self.bounds.push(self.text.len() as u32);
        self.symbols.insert_unique(hash(word), symbol, |&other| hash(spelling(&self.text, &self.bounds, other)));
        symbol
    }

    /// The symbol of `word`, if it was ever interned.
    pub fn find(&self, word: &str) -> Option<Symbol> {
        self.symbols.find(hash(word), |&symbol| &self[symbol] == word).copied()
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Forgets the words that were interned since there were `count`.
    pub fn truncate(&mut self, count: usize) {
        while self.count() > count {
            let symbol = Symbol::new(self.count() - 1);
            if let Ok(entry) = self.symbols.find_entry(hash(&self[symbol]), |&other| other == symbol) {
                entry.remove();
            }
            self.bounds.pop();
            self.text.truncate(self.bounds[symbol.index()] as usize);
        }
    }

    pub fn is_capitalised(&self, symbol: Symbol) -> bool {
        self[symbol].starts_with(char::is_uppercase)
    }
}

impl core::ops::Index<Symbol> for Names {
    type Output = str;
    fn index(&self, symbol: Symbol) -> &str {
        spelling(&self.text, &self.bounds, symbol)
    }
}

fn spelling<'a>(text: &'a str, bounds: &[u32], symbol: Symbol) -> &'a str {
    &text[bounds[symbol.index()] as usize..bounds[symbol.index() + 1] as usize]
}

fn hash(word: &str) -> u64 {
    FixedState::default().hash_one(word)
}
