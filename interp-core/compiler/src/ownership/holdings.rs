//! What the values of each type hold, as far as ownership cares.

use alloc::vec::Vec;
use core::ops::{BitAnd, BitOr, BitOrAssign};

use crate::typed::{Contents, Head, Held, Program, TypeId};

/// A set of kinds of restricted values, and of type parameters whose values may turn out to be restricted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const LINEAR: Self = Self(1);
    pub const AFFINE: Self = Self(2);
    /// An extern linear type. It comes with `LINEAR`.
    pub const HANDLE: Self = Self(4);
    pub const RESTRICTED: Self = Self(7);
    pub const PARAMS: Self = Self(!7);
    pub const COUNT: usize = 64;

    /// The type parameters from the 61st on share one member, which errs on the side of refusing.
    pub fn param(index: usize) -> Self {
        Self(1 << (index + 3).min(Self::COUNT - 1))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Each member, as a set, after a number below [`Self::COUNT`].
    pub fn members(mut self) -> impl Iterator<Item = (usize, Self)> {
        core::iter::from_fn(move || {
            let number = self.0.trailing_zeros();
            let member = Self(1_u64.checked_shl(number)?);
            self = self.without(member);
            Some((number as usize, member))
        })
    }

    /// Replaces each type parameter by what `of` says of its argument.
    pub fn substitute(self, arguments: &[TypeId], of: &dyn Fn(TypeId) -> Self) -> Self {
        let used = arguments.iter().enumerate().filter(|&(index, _)| self.meets(Self::param(index)));
        used.fold(self & Self::RESTRICTED, |kinds, (_, &argument)| kinds | of(argument))
    }

    /// The word for the most restricted kind here.
    pub fn adjective(self) -> &'static str {
        if self.meets(Self::LINEAR) { "linear" } else { "affine" }
    }
}

impl BitOr for Kinds {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Kinds {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl From<Contents> for Kinds {
    fn from(contents: Contents) -> Self {
        let kind = |content, kind| if contents.includes(content) { kind } else { Self::NONE };
        kind(Contents::LINEAR, Self::LINEAR)
            | kind(Contents::AFFINE, Self::AFFINE)
            | kind(Contents::LINEAR_HANDLE, Self::HANDLE)
    }
}

pub type Holdings = Held<Kinds>;

/// The holdings of every type of a program.
#[derive(Default)]
pub struct Table(Vec<Holdings>);

impl core::ops::Index<TypeId> for Table {
    type Output = Holdings;

    fn index(&self, ty: TypeId) -> &Holdings {
        &self.0[ty.index()]
    }
}

impl Table {
    /// Takes in the types that are new. Each was interned after its parts.
    pub fn extend(&mut self, Program { types, data, .. }: &Program) {
        for ty in (self.0.len()..types.count()).map(TypeId::new) {
            let head = types.facts(ty).head;
            let own = match (head, head.contents(data)) {
                (Head::Param(index), _) => Held::owning(Kinds::param(index as usize)),
                (_, Held { owned, lent }) => Held { owned: owned.into(), lent: lent.into() },
            };
            let parts = types.parts(ty).iter().enumerate();
            let whole = parts.map(|(index, &part)| self[part].through(head.holds(index, data))).fold(own, Held::join);
            self.0.push(whole);
        }
    }

    /// Forgets all but this many types.
    pub fn truncate(&mut self, types: usize) {
        self.0.truncate(types);
    }
}
