//! Types after inference. They are interned, so equal types have equal ids.
//!
//! `Map<String, [I32]>` is the [`Head`] `Map` with two parts, `String` and `[I32]`, each of which has an id of its own.

use alloc::{boxed::Box, vec::Vec};
use core::hash::BuildHasher;

use ephapax_runtime::collections::index_type;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::DataId;

/// The checker refuses a type that nests deeper, so a walk over a type may recurse. Each parameter is a level.
pub const MAX_TYPE_DEPTH: u32 = 1024;

/// The checker refuses a type that has more nodes when it is written out.
pub const MAX_TYPE_SIZE: u32 = 1 << 18;

index_type!(TypeId => Type);
index_type!(
    /// A `region` block, or a region name in a signature or a data declaration.
    RegionId
);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Unit,
    Bool,
    I32,
    I64,
    F32,
    F64,
    Decimal,
    Date,
    Time,
    String,
    /// `String@r`. The operand is a [`Type::Region`].
    RegionString(TypeId),
    /// A region, as the operand of `String@r` or as a hidden argument of a named type. No value has this type.
    Region(RegionId),
    /// Two or more items.
    Tuple(Box<[TypeId]>),
    List(TypeId),
    Map(TypeId, TypeId),
    /// One parameter and the result: `fn(A, B) -> C` is `A -> (B -> C)`.
    Function(TypeId, TypeId),
    /// At run time a borrow is the value itself.
    Borrow {
        mutable: bool,
        target: TypeId,
    },
    Named(DataId, Box<[TypeId]>),
    /// A type parameter of the enclosing function or data declaration.
    Param(u32),
    /// Stands where an error was reported. It never reaches lowering.
    Error,
}

/// A [`Type`] without its parts, so that one walk serves every kind of type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Unit,
    Bool,
    I32,
    I64,
    F32,
    F64,
    Decimal,
    Date,
    Time,
    String,
    RegionString,
    Region(RegionId),
    Tuple,
    List,
    Map,
    Function,
    Borrow { mutable: bool },
    Named(DataId),
    Param(u32),
    Error,
}

impl Head {
    pub fn is_number(self) -> bool {
        matches!(self, Head::I32 | Head::I64 | Head::F32 | Head::F64 | Head::Decimal)
    }
}

/// Of the types that every table starts with.
impl TypeId {
    pub const UNIT: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const I32: Self = Self(2);
    pub const I64: Self = Self(3);
    pub const F32: Self = Self(4);
    pub const F64: Self = Self(5);
    pub const DECIMAL: Self = Self(6);
    pub const STRING: Self = Self(7);
    pub const ERROR: Self = Self(10);
}

/// What is known of a type without walking it.
#[derive(Clone, Copy, Debug)]
pub struct TypeFacts {
    pub head: Head,
    pub depth: u32,
    pub size: u32,
    pub has_param: bool,
    pub has_region: bool,
    pub has_error: bool,
    first_part: u32,
    part_count: u32,
}

/// The table of interned types. Index it by a [`TypeId`] to match on a type, or use [`Types::parts`] to walk any type.
#[derive(Clone, Debug)]
pub struct Types {
    list: Vec<Type>,
    facts: Vec<TypeFacts>,
    parts: Vec<TypeId>,
    ids: HashTable<TypeId>,
}

/// The types that every table starts with, in the order of their ids.
const FIRST_HEADS: [Head; 11] = {
    use Head::*;
    [Unit, Bool, I32, I64, F32, F64, Decimal, String, Date, Time, Error]
};

impl Default for Types {
    fn default() -> Self {
        let mut types = Self { list: Vec::new(), facts: Vec::new(), parts: Vec::new(), ids: HashTable::new() };
        for head in FIRST_HEADS {
            types.intern(head, &[]);
        }
        types
    }
}

impl Types {
    /// Interns the type with this head and these parts.
    pub fn compose(&mut self, head: Head, parts: &[TypeId]) -> TypeId {
        let first = FIRST_HEADS.iter().position(|&first| first == head);
        first.map_or_else(|| self.intern(head, parts), TypeId::new)
    }

    fn intern(&mut self, head: Head, parts: &[TypeId]) -> TypeId {
        let code = hash(head, parts);
        if let Some(&id) = self.ids.find(code, |&id| self.facts(id).head == head && self.parts(id) == parts) {
            return id;
        }
        let mut facts = TypeFacts {
            head,
            depth: 1,
            size: 1,
            has_param: matches!(head, Head::Param(_)),
            has_region: matches!(head, Head::Region(_)),
            has_error: head == Head::Error,
            first_part: self.parts.len() as u32,
            part_count: parts.len() as u32,
        };
        for &part in parts {
            let part = self.facts(part);
            facts.depth = facts.depth.max(part.depth + 1);
            facts.size = facts.size.saturating_add(part.size);
            facts.has_param |= part.has_param;
            facts.has_region |= part.has_region;
            facts.has_error |= part.has_error;
        }
        let id = TypeId::new(self.list.len());
        self.list.push(assemble(head, parts));
        self.facts.push(facts);
        self.parts.extend_from_slice(parts);
        self.ids.insert_unique(code, id, |id| self.facts[id.index()].hash(&self.parts));
        id
    }

    pub fn facts(&self, id: TypeId) -> &TypeFacts {
        &self.facts[id.index()]
    }

    /// The types directly inside this one, in the order in which [`Type`] lists them.
    pub fn parts(&self, id: TypeId) -> &[TypeId] {
        self.facts(id).parts(&self.parts)
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// Forgets the types that were interned since there were `count`.
    pub fn truncate(&mut self, count: usize) {
        while self.list.len() > count {
            let id = TypeId::new(self.list.len() - 1);
            let facts = *self.facts(id);
            if let Ok(entry) = self.ids.find_entry(facts.hash(&self.parts), |&other| other == id) {
                entry.remove();
            }
            self.parts.truncate(facts.first_part as usize);
            self.facts.pop();
            self.list.pop();
        }
    }
}

impl core::ops::Index<TypeId> for Types {
    type Output = Type;
    fn index(&self, id: TypeId) -> &Type {
        &self.list[id]
    }
}

impl TypeFacts {
    fn parts<'a>(&self, all: &'a [TypeId]) -> &'a [TypeId] {
        &all[self.first_part as usize..][..self.part_count as usize]
    }

    fn hash(&self, all: &[TypeId]) -> u64 {
        hash(self.head, self.parts(all))
    }
}

fn hash(head: Head, parts: &[TypeId]) -> u64 {
    FixedState::default().hash_one((head, parts))
}

fn assemble(head: Head, parts: &[TypeId]) -> Type {
    match head {
        Head::Unit => Type::Unit,
        Head::Bool => Type::Bool,
        Head::I32 => Type::I32,
        Head::I64 => Type::I64,
        Head::F32 => Type::F32,
        Head::F64 => Type::F64,
        Head::String => Type::String,
        Head::Decimal => Type::Decimal,
        Head::Date => Type::Date,
        Head::Time => Type::Time,
        Head::RegionString => Type::RegionString(parts[0]),
        Head::Region(region) => Type::Region(region),
        Head::Tuple => Type::Tuple(parts.into()),
        Head::List => Type::List(parts[0]),
        Head::Map => Type::Map(parts[0], parts[1]),
        Head::Function => Type::Function(parts[0], parts[1]),
        Head::Borrow { mutable } => Type::Borrow { mutable, target: parts[0] },
        Head::Named(data) => Type::Named(data, parts.into()),
        Head::Param(index) => Type::Param(index),
        Head::Error => Type::Error,
    }
}
