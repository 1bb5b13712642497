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

/// The holdings of every type of a program, and those of every declaration in terms of its parameters.
#[derive(Default)]
pub struct Table {
    types: Vec<Holdings>,
    data: Vec<Holdings>,
}

#[derive(Clone, Copy)]
enum Node {
    Type(TypeId),
    Data(usize),
}

impl core::ops::Index<TypeId> for Table {
    type Output = Holdings;
    fn index(&self, ty: TypeId) -> &Holdings {
        &self.types[ty.index()]
    }
}

impl Table {
    /// Takes in the types and declarations that are new, and returns the position of the first new declaration.
    ///
    /// Declarations may be recursive, so holdings flow from parts to wholes until nothing changes. What was here
    /// before has no new parts, and so stays as it is.
    pub fn extend(&mut self, program: &Program) -> usize {
        let (first_type, first_data) = (self.types.len(), self.data.len());
        let new_types = (first_type..program.types.count()).map(|index| Node::Type(TypeId::new(index)));
        let nodes = new_types.chain((first_data..program.data.len()).map(Node::Data));
        let type_count = program.types.count() - first_type;
        let position = |node| match node {
            Node::Type(ty) => ty.index().checked_sub(first_type),
            Node::Data(index) => index.checked_sub(first_data).map(|index| type_count + index),
        };
        let mut wholes: Vec<Vec<Node>> = vec![Vec::new(); type_count + program.data.len() - first_data];
        // Each is a part, and a whole that may lack some of what that holds.
        let mut flows = Vec::new();
        for whole in nodes.clone() {
            let mut part = |part| match position(part) {
                Some(position) => wholes[position].push(whole),
                None => flows.push((part, whole)),
            };
            match whole {
                Node::Type(ty) => self.types.push(start_type(&program.types[ty], &mut part)),
                Node::Data(index) => self.data.push(start_data(program, index, &mut part)),
            }
        }
        let flows_from = |part| position(part).into_iter().flat_map(|at| &wholes[at]).map(move |&whole| (part, whole));
        flows.extend(nodes.filter(|&node| !self.at(node).all().is_empty()).flat_map(flows_from));
        while let Some((part, whole)) = flows.pop() {
            let held = *self.at(part);
            let grown = self.through(program, whole, held).join(*self.at(whole));
            if core::mem::replace(self.at(whole), grown) != grown {
                flows.extend(flows_from(whole));
            }
        }
        first_data
    }

    /// Forgets all but this many types and declarations.
    pub fn truncate(&mut self, types: usize, data: usize) {
        self.types.truncate(types);
        self.data.truncate(data);
    }

    fn at(&mut self, node: Node) -> &mut Holdings {
        match node {
            Node::Type(ty) => &mut self.types[ty.index()],
            Node::Data(index) => &mut self.data[index],
        }
    }

    /// What `whole` holds because one of its parts holds `part`.
    fn through(&self, program: &Program, whole: Node, part: Holdings) -> Holdings {
        let Node::Type(whole) = whole else { return part };
        match &program.types[whole] {
            Type::Borrow { .. } => Holdings { owned: Kinds::NONE, lent: part.all() },
            Type::Named(data, arguments) => self.instantiate(self.data[data.index()], arguments),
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
fn start_type(ty: &Type, part: &mut dyn FnMut(Node)) -> Holdings {
    let mut owned = Kinds::NONE;
    match ty {
        Type::RegionString(_) => owned = Kinds::LINEAR,
        Type::Param(index) => owned = Kinds::param(*index as usize),
        Type::List(item) | Type::Borrow { target: item, .. } => part(Node::Type(*item)),
        Type::Map(key, value) => [key, value].into_iter().for_each(|each| part(Node::Type(*each))),
        Type::Tuple(items) => items.iter().for_each(|item| part(Node::Type(*item))),
        Type::Named(data, arguments) => {
            part(Node::Data(data.index()));
            arguments.iter().for_each(|argument| part(Node::Type(*argument)));
        }
        _ => {}
    }
    Holdings { owned, lent: Kinds::NONE }
}

fn start_data(program: &Program, index: usize, part: &mut dyn FnMut(Node)) -> Holdings {
    let data = &program.data[index];
    data.variants.iter().flat_map(|variant| &variant.fields).for_each(|field| part(Node::Type(*field)));
    let owned = match data.linearity {
        Linearity::Unrestricted => Kinds::NONE,
        Linearity::Affine => Kinds::AFFINE,
        Linearity::Linear if data.kind == DataKind::Handle => Kinds::LINEAR | Kinds::HANDLE,
        Linearity::Linear => Kinds::LINEAR,
    };
    Holdings { owned, lent: Kinds::NONE }
}
