//! The state of writing one program, and its dice.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{
    calls::{Callable, CallableKind},
    exprs::FORMS,
    library::Library,
    types::{Ability, Data, Ty},
};

pub struct Generator<'library> {
    pub rng: Rng,
    library: &'library Library,

    /// The number of forms that a function's body aims for.
    pub size: usize,
    /// For each of [`FORMS`].
    pub weights: [usize; FORMS.len()],
    /// The percentage of forms in the ML spelling.
    ml_share: usize,
    /// The percentage of arguments and bindings whose values are kept from the optimiser.
    pub hidden_share: usize,
    /// The percentage of statements that call any function of the library.
    pub library_share: usize,
    /// The percentage of functions that are `@wrapping`.
    pub wrapping_share: usize,
    /// Whether divisions, indices and overflows go unguarded, so that the program may well trap.
    pub reckless: bool,

    /// The library's data types, and then the program's.
    pub data: Vec<Data>,
    /// The types that the program prefers.
    pub palette: Vec<Ty>,
    /// The program's constructors, and then its finished functions.
    pub declared: Vec<Callable>,
    pub helpers: BTreeSet<Helper>,
    /// The types that marks in the text name by their index.
    pub marked_types: Vec<Ty>,
    last_number: usize,

    pub scope: Vec<Variable>,
    /// What the current function may do with each of its type parameters.
    pub bounds: Vec<Ability>,
    /// The functions that are being written, and may call each other.
    pub group: Vec<Callable>,
    pub tail_calls_only: bool,
    /// What their calls add to the counter.
    pub step: i32,
    pub in_main: bool,
    /// Whether the current function is `@wrapping`.
    pub wrapping: bool,
    /// The type that `return` and `?` leave with, where they are allowed.
    pub exit: Option<Ty>,
    /// The number of constructors around the current expression.
    pub nesting: usize,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
}

/// What is asked of an expression.
#[derive(Clone, Copy)]
pub struct Goal<'ty> {
    pub ty: &'ty Ty,
    pub size: usize,
    /// Whether the context tells the checker the type. If not, the expression itself must.
    pub known: bool,
    /// Whether it should lead to a recursive call.
    pub recurs: bool,
}

/// A declaration that a program has only if it uses it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    Hide,
    Note,
    Extern,
    Token,
    Json,
    Csv,
}

impl Helper {
    pub fn source(self) -> &'static str {
        match self {
            Helper::Hide => "fn hide<T>(x: T, n: I32): T = if n == 0 then x else [hide(x, n - 1), x][n]",
            Helper::Note => "fn note<T>(n: I32, x: T) -> T { print(n); x }",
            Helper::Extern => "extern \"host\" { fn print_i64(x: I64): () }",
            Helper::Token => include_str!("token.eph").trim_ascii_end(),
            Helper::Json => include_str!("through_json.eph").trim_ascii_end(),
            Helper::Csv => include_str!("through_csv.eph").trim_ascii_end(),
        }
    }
}

impl<'ty> Goal<'ty> {
    pub fn new(ty: &'ty Ty, size: usize) -> Self {
        Goal { ty, size, known: true, recurs: false }
    }

    /// For one of `count` operands.
    pub fn part(self, ty: &Ty, count: usize) -> Goal<'_> {
        Goal { ty, size: self.size.saturating_sub(1) / count, known: self.known, recurs: false }
    }

    /// For one of `count` expressions that may give this one's value.
    pub fn branch(self, count: usize) -> Self {
        Goal { recurs: self.recurs, ..self.part(self.ty, count) }
    }

    pub fn unknown(self) -> Self {
        Goal { known: false, ..self }
    }
}

impl<'library> Generator<'library> {
    pub fn new(mut rng: Rng, library: &'library Library) -> Self {
        let mut pick = |options: &[usize]| options[rng.usize(..options.len())];
        Generator {
            size: pick(&[3, 5, 8, 8, 12, 12, 18, 30]),
            weights: FORMS.map(|(weight, _)| 1 + weight * pick(&[0, 2, 2, 2, 6])),
            ml_share: pick(&[0, 50, 50, 100]),
            hidden_share: pick(&[0, 15, 40, 80]),
            library_share: pick(&[0, 0, 10, 10, 60]),
            wrapping_share: pick(&[0, 0, 50, 50, 100]),
            reckless: pick(&[0, 0, 0, 1]) == 1,
            rng,
            library,
            data: library.data.clone(),
            palette: Vec::new(),
            declared: Vec::new(),
            helpers: BTreeSet::new(),
            marked_types: Vec::new(),
            last_number: 0,
            scope: Vec::new(),
            bounds: Vec::new(),
            group: Vec::new(),
            tail_calls_only: false,
            step: -1,
            in_main: false,
            wrapping: false,
            exit: None,
            nesting: 0,
        }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.rng.usize(..bound)
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn repeat<T>(&mut self, count: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| make(self)).collect()
    }

    /// Whether the next form takes the ML spelling.
    pub fn ml(&mut self) -> bool {
        self.chance(self.ml_share)
    }

    pub fn library_function(&mut self) -> &'library Callable {
        loop {
            let function = &self.library.functions[self.below(self.library.functions.len())];
            if self.reckless || function.kind != (CallableKind::Library { may_trap: true }) {
                return function;
            }
        }
    }

    /// Declares the helper, and gives the name of its function.
    pub fn helper(&mut self, helper: Helper) -> &'static str {
        self.helpers.insert(helper);
        match helper {
            Helper::Hide => "hide",
            Helper::Note => "note",
            Helper::Extern => "print_i64",
            Helper::Token => "Token",
            Helper::Json => "through_json",
            Helper::Csv => "through_csv",
        }
    }

    pub fn fresh_number(&mut self) -> usize {
        self.last_number += 1;
        self.last_number
    }

    /// Puts a new name in scope.
    pub fn bind(&mut self, ty: &Ty) -> String {
        let name = format!("v{}", self.fresh_number());
        self.scope.push(Variable { name: name.clone(), ty: ty.clone() });
        name
    }

    /// The scope must not be empty.
    pub fn recent_variable(&mut self) -> Variable {
        let index = self.below(self.scope.len()).max(self.below(self.scope.len()));
        self.scope[index].clone()
    }

    /// Forgets the names that `write` binds.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let written = write(self);
        self.scope.truncate(outer);
        written
    }

    pub fn with_exit<T>(&mut self, exit: Option<Ty>, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.exit, exit);
        let written = write(self);
        self.exit = outer;
        written
    }
}
