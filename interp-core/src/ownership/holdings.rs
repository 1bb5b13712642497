//! What the values of each type hold, as far as ownership cares.

use alloc::{vec, vec::Vec};
use core::ops::{BitAnd, BitOr, BitOrAssign};

use crate::typed::{DataKind, Linearity, Program, Type, TypeId};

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

/// A function holds nothing, since it may capture nothing that is restricted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Holdings {
    pub owned: Kinds,
    /// What it holds through a borrow.
    pub lent: Kinds,
}

impl Holdings {
    pub fn all(self) -> Kinds {
        self.owned | self.lent
    }

    fn join(self, other: Self) -> Self {
        Self { owned: self.owned | other.owned, lent: self.lent | other.lent }
    }
}

/// The holdings of every type of a program, and then those of every declaration in terms of its parameters.
pub struct Table {
    nodes: Vec<Holdings>,
    first_data: usize,
}

impl core::ops::Index<TypeId> for Table {
    type Output = Holdings;
    fn index(&self, ty: TypeId) -> &Holdings {
        &self.nodes[ty.index()]
    }
}

impl Table {
    /// Declarations may be recursive, so holdings flow from parts to wholes until nothing changes.
    pub fn new(program: &Program) -> Self {
        let first_data = program.types.count();
        let count = first_data + program.data.len();
        let mut table = Self { nodes: Vec::with_capacity(count), first_data };
        let mut wholes: Vec<Vec<u32>> = vec![Vec::new(); count];
        for node in 0..count {
            let mut part = |part: usize| wholes[part].push(node as u32);
            table.nodes.push(match node.checked_sub(first_data) {
                None => start_type(&program.types[TypeId::new(node)], first_data, &mut part),
                Some(index) => start_data(program, index, &mut part),
            });
        }
        let mut changed: Vec<usize> = (0..count).filter(|&node| !table.nodes[node].all().is_empty()).collect();
        while let Some(part) = changed.pop() {
            for whole in wholes[part].iter().map(|&whole| whole as usize) {
                let grown = table.nodes[whole].join(table.through(program, whole, table.nodes[part]));
                if core::mem::replace(&mut table.nodes[whole], grown) != grown {
                    changed.push(whole);
                }
            }
        }
        table
    }

    /// What `whole` holds because one of its parts holds `part`.
    fn through(&self, program: &Program, whole: usize, part: Holdings) -> Holdings {
        match (whole < self.first_data).then(|| &program.types[TypeId::new(whole)]) {
            Some(Type::Borrow { .. }) => Holdings { owned: Kinds::NONE, lent: part.all() },
            Some(Type::Named(data, arguments)) => {
                self.instantiate(self.nodes[self.first_data + data.index()], arguments)
            }
            _ => part,
        }
    }

    /// The holdings of a generic type at these arguments.
    pub fn instantiate(&self, generic: Holdings, arguments: &[TypeId]) -> Holdings {
        let lent_by_arguments = (generic.owned & Kinds::PARAMS).substitute(arguments, &|ty| self[ty].lent);
        Holdings {
            owned: generic.owned.substitute(arguments, &|ty| self[ty].owned),
            lent: generic.lent.substitute(arguments, &|ty| self[ty].all()) | lent_by_arguments,
        }
    }
}

/// What a type holds by itself. It calls `part` on the nodes that it may get more from.
fn start_type(ty: &Type, first_data: usize, part: &mut dyn FnMut(usize)) -> Holdings {
    let mut owned = Kinds::NONE;
    match ty {
        Type::RegionString(_) => owned = Kinds::LINEAR,
        Type::Param(index) => owned = Kinds::param(*index as usize),
        Type::List(item) | Type::Borrow { target: item, .. } => part(item.index()),
        Type::Map(key, value) => [key, value].into_iter().for_each(|each| part(each.index())),
        Type::Tuple(items) => items.iter().for_each(|item| part(item.index())),
        Type::Named(data, arguments) => {
            part(first_data + data.index());
            arguments.iter().for_each(|argument| part(argument.index()));
        }
        _ => {}
    }
    Holdings { owned, lent: Kinds::NONE }
}

fn start_data(program: &Program, index: usize, part: &mut dyn FnMut(usize)) -> Holdings {
    let data = &program.data[index];
    data.variants.iter().flat_map(|variant| &variant.fields).for_each(|field| part(field.index()));
    let owned = match data.linearity {
        Linearity::Unrestricted => Kinds::NONE,
        Linearity::Affine => Kinds::AFFINE,
        Linearity::Linear if data.kind == DataKind::Handle => Kinds::LINEAR | Kinds::HANDLE,
        Linearity::Linear => Kinds::LINEAR,
    };
    Holdings { owned, lent: Kinds::NONE }
}
