//! Types after inference. They are interned, so equal types have equal ids.

use alloc::{boxed::Box, vec::Vec};

use super::DataId;
use crate::collections::{HashMap, index_type};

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

#[derive(Clone, Debug, Default)]
pub struct Types {
    list: Vec<Type>,
    ids: HashMap<Type, TypeId>,
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        *self.ids.entry(ty).or_insert_with_key(|ty| {
            self.list.push(ty.clone());
            TypeId::new(self.list.len() - 1)
        })
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// Forgets the types that were interned since there were `count`.
    pub fn truncate(&mut self, count: usize) {
        for ty in self.list.drain(count..) {
            self.ids.remove(&ty);
        }
    }
}

impl core::ops::Index<TypeId> for Types {
    type Output = Type;
    fn index(&self, id: TypeId) -> &Type {
        &self.list[id]
    }
}
