//! Finds what the values of a type can contain, which decides whether they can be compared, ordered or freely copied.

use alloc::{collections::VecDeque, vec, vec::Vec};
use core::{mem, ops::Range};

use super::{pass::Pass, solver::Ty};
use crate::{
    graph::Graph,
    typed::{Contents, DataId, DataKind, Head, Held, Linearity, TypeId, Ways},
};

impl Pass<'_> {
    /// What a value of `ty` can contain. The type parameters whose values it can contain are added to `params`.
    pub fn contents(&mut self, ty: TypeId, params: &mut Vec<(u32, Ways)>) -> Contents {
        if self.solver.types.facts(ty).has_param || Ty::from(ty).is_base() {
            return self.walk_contents(ty, Ways::OWNED, params).all();
        }
        self.known_contents.get(&ty).copied().unwrap_or_else(|| {
            let contents = self.walk_contents(ty, Ways::OWNED, params).all();
            self.known_contents.insert(ty, contents);
            contents
        })
    }

    pub fn is_unrestricted(&mut self, ty: TypeId) -> bool {
        (self.contents(ty, &mut Vec::new()) & Contents::RESTRICTED).is_empty()
    }

    /// What a value gets from a part of type `ty` that it holds in these ways.
    fn walk_contents(&mut self, ty: TypeId, ways: Ways, params: &mut Vec<(u32, Ways)>) -> Held<Contents> {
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

    fn grow_contents(&mut self, id: DataId) -> bool {
        let data = &self.data[id];
        let is_handle = data.kind == DataKind::Handle;
        let mut own = match data.linearity {
            Linearity::Unrestricted => Contents::default(),
            Linearity::Affine => Contents::AFFINE,
            Linearity::Linear if is_handle => Contents::LINEAR | Contents::LINEAR_HANDLE,
            Linearity::Linear => Contents::LINEAR,
        };
        if is_handle {
            own |= Contents::HANDLE;
        }
        let (mut contents, mut params) = (Held::owning(own), Vec::new());
        let fields: Vec<TypeId> = data.variants.iter().flat_map(|variant| &variant.fields).copied().collect();
        self.solver.spend(data.variants.len() + fields.len());
        for field in fields {
            contents = contents.join(self.walk_contents(field, Ways::OWNED, &mut params));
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
