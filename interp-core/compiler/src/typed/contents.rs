//! What the values of a type can contain, which decides whether they can be compared, ordered, copied or dropped.
//!
//! With `linear type Coin`, a `(Coin, I32 -> I32, T)` owns something linear, a function, and whatever a `T` contains.
//! A `&[Coin]` owns nothing, and is lent something linear.

use alloc::vec::Vec;
use core::ops::BitOr;

use super::{Data, Head, TypeId, Types};

bitflags::bitflags! {
    /// A set of the things that keep a value from being compared, ordered or freely copied, and of the type parameters
    /// whose values may turn out to contain such things.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u128 {
        const FUNCTION = 1;
        const HANDLE = 1 << 1;
        const MAP = 1 << 2;
        const AFFINE = 1 << 3;
        /// A `String@r`, or a type that is declared linear.
        const LINEAR = 1 << 4;
        /// A type that is declared linear. It comes with `LINEAR`.
        const DECLARED_LINEAR = 1 << 5;
        /// An extern linear type. It comes with `HANDLE` and `DECLARED_LINEAR`.
        const LINEAR_HANDLE = 1 << 6;
        /// Each of these bits is one [`Contents::param`].
        const PARAMS = !0 << FIRST_PARAM;

        /// What cannot be copied.
        const RESTRICTED =
            Self::AFFINE.bits() | Self::LINEAR.bits() | Self::DECLARED_LINEAR.bits() | Self::LINEAR_HANDLE.bits();
        /// What the rules of ownership apply to, or may apply to once type arguments are known.
        const OWNERSHIP = Self::RESTRICTED.bits() | Self::PARAMS.bits();
        /// What `==` does not work on.
        const UNEQUAL = Self::FUNCTION.bits() | Self::HANDLE.bits();
        /// What `<` does not work on.
        const UNORDERED = Self::UNEQUAL.bits() | Self::MAP.bits();
    }
}

const FIRST_PARAM: usize = 7;
const LAST_PARAM: usize = u128::BITS as usize - 1;

impl Contents {
    /// The type parameter at `index`. Those from the 121st on share one bit, which errs on the side of refusing.
    pub fn param(index: usize) -> Self {
        Self::from_bits_retain(1 << (FIRST_PARAM + index).min(LAST_PARAM))
    }

    /// Each single bit, after its position.
    pub fn members(mut self) -> impl Iterator<Item = (usize, Self)> {
        core::iter::from_fn(move || {
            let position = self.bits().trailing_zeros();
            let member = Self::from_bits_retain(1_u128.checked_shl(position)?);
            self -= member;
            Some((position as usize, member))
        })
    }

    /// Replaces each type parameter by what `of` says of its argument.
    pub fn substitute(self, arguments: &[TypeId], of: &dyn Fn(TypeId) -> Self) -> Self {
        let chosen = (self & Self::PARAMS).members().flat_map(|(position, _)| {
            let sharing = if position == LAST_PARAM { usize::MAX } else { 1 };
            arguments.iter().skip(position - FIRST_PARAM).take(sharing)
        });
        chosen.fold(self - Self::PARAMS, |contents, &argument| contents | of(argument))
    }

    /// The word for restricted contents in a message.
    pub fn adjective(self) -> &'static str {
        if self.contains(Self::LINEAR) { "linear" } else { "affine" }
    }
}

/// What a value holds as its own, and what it holds through a borrow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Held<T> {
    pub owned: T,
    pub lent: T,
}

/// How a value holds one of its parts. It may do so in both ways, or in neither.
pub type Containment = Held<bool>;

impl Containment {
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

    /// What a whole gets from a part that holds this, if it holds the part in these `ways`.
    pub fn through(self, ways: Containment) -> Self {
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
    pub params: Vec<Containment>,
}

/// The contents of each type of a program, so that asking costs the same for any type.
#[derive(Default)]
pub struct ContentsTable(Vec<Held<Contents>>);

impl core::ops::Index<TypeId> for ContentsTable {
    type Output = Held<Contents>;

    fn index(&self, ty: TypeId) -> &Held<Contents> {
        &self.0[ty.index()]
    }
}

impl ContentsTable {
    /// Takes in the types that are new. Call it before asking about them, once each of `data` has its [`Summary`].
    pub fn extend(&mut self, types: &Types, data: &[Data]) {
        // A type is interned after its parts, so theirs are known.
        for ty in (self.0.len()..types.count()).map(TypeId::new) {
            let head = types.facts(ty).head;
            let own = match head {
                Head::Param(index) => Held::owning(Contents::param(index as usize)),
                _ => head.contents(data),
            };
            let parts = types.parts(ty).iter().enumerate();
            let whole = parts.map(|(index, &part)| self[part].through(head.holds(index, data))).fold(own, Held::join);
            self.0.push(whole);
        }
    }

    /// Only the contents that the rules of ownership apply to. They are empty for most types.
    pub fn ownership(&self, ty: TypeId) -> Held<Contents> {
        Held { owned: self[ty].owned & Contents::OWNERSHIP, lent: self[ty].lent & Contents::OWNERSHIP }
    }

    /// Forgets all but this many types, after a rollback.
    pub fn truncate(&mut self, types: usize) {
        self.0.truncate(types);
    }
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
    pub fn holds(self, index: usize, data: &[Data]) -> Containment {
        match self {
            Head::Tuple | Head::List | Head::Map => Containment::OWNED,
            Head::Borrow { .. } => Containment::LENT,
            Head::Named(id) => data[id.index()].summary.params.get(index).copied().unwrap_or_default(),
            // A function may capture nothing that is restricted, and a region is no value.
            _ => Containment::default(),
        }
    }
}
