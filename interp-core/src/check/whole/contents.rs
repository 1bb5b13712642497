//! What the values of a type can contain, which decides whether they can be compared, ordered or freely copied.

use alloc::{collections::VecDeque, vec, vec::Vec};
use core::ops::{BitAnd, BitOrAssign, Range};

use crate::{
    check::{pass::Pass, solver::Ty},
    graph::Graph,
    typed::{DataId, DataKind, Head, Linearity, TypeId},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contents(u8);

impl Contents {
    pub const FUNCTION: Self = Self(1);
    pub const HANDLE: Self = Self(2);
    pub const MAP: Self = Self(4);
    /// Something linear or affine.
    pub const RESTRICTED: Self = Self(8);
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

impl Pass<'_> {
    /// What a value of `ty` can contain. The type parameters whose values it can contain are added to `params`.
    pub fn contents(&mut self, ty: TypeId, params: &mut Vec<u32>) -> Contents {
        if self.solver.types.facts(ty).has_param || Ty::from(ty).is_base() {
            return self.walk_contents(ty, params);
        }
        self.facts.known_contents.get(&ty).copied().unwrap_or_else(|| {
            let contents = self.walk_contents(ty, params);
            self.facts.known_contents.insert(ty, contents);
            contents
        })
    }

    pub fn is_unrestricted(&mut self, ty: TypeId) -> bool {
        !self.contents(ty, &mut Vec::new()).includes(Contents::RESTRICTED)
    }

    fn walk_contents(&mut self, ty: TypeId, params: &mut Vec<u32>) -> Contents {
        let (head, count) = (self.solver.types.facts(ty).head, self.solver.types.parts(ty).len());
        let mut contents = Contents::default();
        match head {
            Head::Function => return Contents::FUNCTION,
            Head::RegionString => return Contents::RESTRICTED,
            Head::Map => contents = Contents::MAP,
            Head::Named(data) => contents = self.env.data[data.index()].contents,
            Head::Param(index) => params.push(index),
            _ => {}
        }
        for index in 0..count {
            let held =
                !matches!(head, Head::Named(data) if self.env.data[data.index()].holds.get(index) != Some(&true));
            if held && self.solver.spend(1) {
                contents |= self.walk_contents(self.solver.types.parts(ty)[index], params);
            }
        }
        contents
    }

    /// Calls `visit` on each mention of one of `data` in the fields of `owner`.
    pub(super) fn each_mention(&mut self, owner: DataId, data: &Range<usize>, visit: &mut dyn FnMut(DataId, TypeId)) {
        let mut stack: Vec<TypeId> =
            self.data[owner].variants.iter().flat_map(|variant| &variant.fields).copied().collect();
        while let Some(ty) = stack.pop().filter(|_| self.solver.spend(1)) {
            if let Head::Named(other) = self.solver.types.facts(ty).head
                && data.contains(&other.index())
            {
                visit(other, ty);
            }
            stack.extend(self.solver.types.parts(ty));
        }
    }

    /// Finds the contents of a module's types, which may mention each other: a type is looked at again whenever one
    /// that it mentions is found to contain more.
    pub fn find_contents(&mut self, data: Range<usize>) {
        let mut mentioned_by = Vec::new();
        for owner in data.clone() {
            let node = |index: usize| (index - data.start) as u32;
            self.each_mention(DataId::new(owner), &data, &mut |other, _| {
                mentioned_by.push((node(other.index()), node(owner)))
            });
        }
        let graph = Graph::new(data.len(), &mentioned_by);
        let mut queue: VecDeque<u32> = graph.components().order.into_iter().rev().collect();
        let mut queued = vec![true; data.len()];
        while let Some(node) = queue.pop_front() {
            queued[node as usize] = false;
            let id = DataId::new(data.start + node as usize);
            if self.grow_contents(id) {
                let users = graph.successors(node as usize).iter();
                queue.extend(users.filter(|&&user| !core::mem::replace(&mut queued[user as usize], true)));
            }
            if !self.step(self.data[id].span) {
                break;
            }
        }
    }

    fn grow_contents(&mut self, id: DataId) -> bool {
        let (data, mut contents, mut params) = (&self.data[id], Contents::default(), Vec::new());
        if data.kind == DataKind::Handle {
            contents |= Contents::HANDLE;
        }
        if data.linearity != Linearity::Unrestricted {
            contents |= Contents::RESTRICTED;
        }
        let fields: Vec<TypeId> = data.variants.iter().flat_map(|variant| &variant.fields).copied().collect();
        self.solver.spend(data.variants.len() + fields.len());
        for field in fields {
            contents |= self.walk_contents(field, &mut params);
        }
        let info = &mut self.env.data[id.index()];
        let mut grew = core::mem::replace(&mut info.contents, contents) != contents;
        for param in params {
            grew |= !core::mem::replace(&mut info.holds[param as usize], true);
        }
        grew
    }
}
