//! Finds the [`Summary`](crate::typed::Summary) of each declared type: what its values contain, and which of its type
//! parameters they hold.
//!
//! `type Purse<T> = Purse([T], Coin)` contains something linear and owns its `T`, while `type Id<T> = Id(I32)` holds no
//! `T`, so an `Id<Coin>` is unrestricted.

use alloc::{collections::VecDeque, vec, vec::Vec};
use core::{mem, ops::Range};

use super::pass::Pass;
use crate::{
    graph::Graph,
    typed::{Containment, Contents, DataId, DataKind, Head, Held, Linearity, TypeId},
};

impl Pass<'_> {
    /// What a value of `ty` can contain. Call it only while no module is being declared.
    pub fn contents(&mut self, ty: TypeId) -> Contents {
        self.contents.extend(self.solver.types, self.data);
        self.contents[ty].all()
    }

    pub fn is_unrestricted(&mut self, ty: TypeId) -> bool {
        !self.contents(ty).intersects(Contents::RESTRICTED)
    }

    /// What a value gets from a part of type `ty` that it holds in these `ways`. The type parameters that it
    /// holds are added to `params`.
    fn walk_contents(&mut self, ty: TypeId, ways: Containment, params: &mut Vec<(u32, Containment)>) -> Held<Contents> {
        let head = self.solver.types.facts(ty).head;
        if let Head::Param(index) = head {
            params.push((index, ways));
        }
        let mut contents = head.contents(self.data).through(ways);
        for index in 0..self.solver.types.parts(ty).len() {
            let ways = head.holds(index, self.data).through(ways);
            if ways.all() && self.solver.spend(1) {
                contents = contents.join(self.walk_contents(self.solver.types.parts(ty)[index], ways, params));
            }
        }
        contents
    }

    /// Calls `visit` on each mention of one of `data` in the fields of `owner`.
    pub fn each_mention(&mut self, owner: DataId, data: &Range<usize>, visit: &mut dyn FnMut(DataId, TypeId)) {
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
                queue.extend(users.filter(|&&user| !mem::replace(&mut queued[user as usize], true)));
            }
            if !self.step(self.data[id].span) {
                break;
            }
        }
    }

    /// Works out the summary of one type from those of the others so far, and tells whether it grew.
    fn grow_contents(&mut self, id: DataId) -> bool {
        let data = &self.data[id];
        let is_handle = data.kind == DataKind::Handle;
        let mut own = match data.linearity {
            Linearity::Unrestricted => Contents::default(),
            Linearity::Affine => Contents::AFFINE,
            Linearity::Linear if is_handle => Contents::LINEAR | Contents::DECLARED_LINEAR | Contents::LINEAR_HANDLE,
            Linearity::Linear => Contents::LINEAR | Contents::DECLARED_LINEAR,
        };
        if is_handle {
            own |= Contents::HANDLE;
        }
        let (mut contents, mut params) = (Held::owning(own), Vec::new());
        let fields: Vec<TypeId> = data.variants.iter().flat_map(|variant| &variant.fields).copied().collect();
        self.solver.spend(data.variants.len() + fields.len());
        for field in fields {
            contents = contents.join(self.walk_contents(field, Containment::OWNED, &mut params));
        }
        let summary = &mut self.data[id].summary;
        let mut grew = mem::replace(&mut summary.contents, contents) != contents;
        for (param, ways) in params {
            let known = &mut summary.params[param as usize];
            grew |= known.join(ways) != *known;
            *known = known.join(ways);
        }
        grew
    }
}
