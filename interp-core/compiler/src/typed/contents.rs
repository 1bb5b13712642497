//! What the values of a type can contain, one layer of the type at a time.

use alloc::vec::Vec;
use core::ops::{BitAnd, BitOr, BitOrAssign};

use super::{Data, Head};

/// A set of the things that keep a value from being compared, ordered or freely copied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contents(u8);

impl Contents {
    pub const FUNCTION: Self = Self(1);
    pub const HANDLE: Self = Self(2);
    pub const MAP: Self = Self(4);
    pub const AFFINE: Self = Self(8);
    pub const LINEAR: Self = Self(16);
    /// An extern linear type. It comes with `HANDLE` and `LINEAR`.
    pub const LINEAR_HANDLE: Self = Self(32);
    /// What cannot be copied.
    pub const RESTRICTED: Self = Self(Self::AFFINE.0 | Self::LINEAR.0);
    /// What `==` does not work on.
    pub const UNEQUAL: Self = Self(Self::FUNCTION.0 | Self::HANDLE.0);
    /// What `<` does not work on.
    pub const UNORDERED: Self = Self(Self::UNEQUAL.0 | Self::MAP.0);

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn includes(self, other: Self) -> bool {
        self & other == other
    }
}

impl BitOr for Contents {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Contents {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Contents {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// What a value holds as its own, and what it holds through a borrow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Held<T> {
    pub owned: T,
    pub lent: T,
}

/// How a value holds one of its parts. It may do so in both ways, or in neither.
pub type Ways = Held<bool>;

impl Ways {
    pub const OWNED: Self = Self { owned: true, lent: false };
    pub const LENT: Self = Self { owned: false, lent: true };
}

impl<T: Copy + Default + BitOr<Output = T>> Held<T> {
    pub fn owning(owned: T) -> Self {
        Self { owned, lent: T::default() }
    }

    pub fn all(self) -> T {
        self.owned | self.lent
    }

    pub fn join(self, other: Self) -> Self {
        Self { owned: self.owned | other.owned, lent: self.lent | other.lent }
    }

    /// What a whole gets from a part that holds this, if it holds the part in these ways.
    pub fn through(self, ways: Ways) -> Self {
        let as_owner = if ways.owned { self } else { Self::default() };
        Self { lent: if ways.lent { self.all() } else { as_owner.lent }, ..as_owner }
    }
}

/// What the values of a declared type contain, in terms of its parameters.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// What they contain whatever the type arguments are.
    pub contents: Held<Contents>,
    /// How they hold values of each type parameter.
    pub params: Vec<Ways>,
}

impl Head {
    /// What a value contains whatever the parts of its type are.
    pub fn contents(self, data: &[Data]) -> Held<Contents> {
        match self {
            Head::Function => Held::owning(Contents::FUNCTION),
            Head::RegionString => Held::owning(Contents::LINEAR),
            Head::Map => Held::owning(Contents::MAP),
            Head::Named(id) => data[id.index()].summary.contents,
            _ => Held::default(),
        }
    }

    /// How a value holds values of its type's part at `index`.
    pub fn holds(self, index: usize, data: &[Data]) -> Ways {
        match self {
            Head::Tuple | Head::List | Head::Map => Ways::OWNED,
            Head::Borrow { .. } => Ways::LENT,
            Head::Named(id) => data[id.index()].summary.params.get(index).copied().unwrap_or_default(),
            // A function may capture nothing that is restricted, and a region is no value.
            _ => Ways::default(),
        }
    }
}
