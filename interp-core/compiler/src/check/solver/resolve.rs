//! Between interned types and nodes: instantiating a signature, and interning what was inferred.

use alloc::vec;

use ephapax_runtime::collections::HashSet;
use smallvec::SmallVec;

use super::{Class, ExceededLimit, Solver, Ty, TypeHead, TypeNode, Tys};
use crate::typed::{Head, MAX_TYPE_DEPTH, RegionId, TypeId};

/// The region of a string whose region nothing decides.
const NO_REGION: RegionId = RegionId(u32::MAX);

impl Solver<'_> {
    /// Puts `arguments` for the type parameters of `ty` and then for its `regions`. Any other region becomes unknown.
    pub fn substitute(&mut self, ty: TypeId, arguments: &[Ty], regions: &[RegionId]) -> Ty {
        let facts = *self.types.facts(ty);
        match facts.head {
            _ if !facts.has_param && !facts.has_region => ty.into(),
            _ if !self.spend(1) => Ty::ERROR,
            Head::Param(index) => arguments[index as usize],
            Head::Region(region) => match regions.iter().position(|&other| other == region) {
                Some(index) => arguments[arguments.len() - regions.len() + index],
                None => self.fresh(Class::REGION),
            },
            head => {
                let mut parts = Tys::new();
                for index in 0..self.types.parts(ty).len() {
                    parts.push(self.substitute(self.types.parts(ty)[index], arguments, regions));
                }
                self.spend(parts.len() / 4);
                match head {
                    Head::Borrow { mutable } => self.borrow(mutable, parts[0]),
                    _ => self.make(head, &parts),
                }
            }
        }
    }

    /// Interns `ty`, with a default for each unknown. It gives nothing if `ty` contains itself.
    #[inline]
    pub fn resolve(&mut self, ty: Ty) -> Option<TypeId> {
        ty.interned().or_else(|| self.resolve_node(ty))
    }

    fn resolve_node(&mut self, ty: Ty) -> Option<TypeId> {
        let ty = self.find(ty);
        let id = match self.view(ty) {
            _ if ty.node().is_none() => return ty.interned(),
            TypeHead::Open(class) => Some(self.default_of(class)),
            // A cycle shows as a type that is too deep.
            TypeHead::Known(_) if self.ancestors.len() >= MAX_TYPE_DEPTH as usize => {
                if self.ancestors.contains(&ty) {
                    return None;
                }
                self.exceeded.get_or_insert(ExceededLimit::Depth);
                Some(TypeId::ERROR)
            }
            TypeHead::Known(head) => {
                self.ancestors.push(ty);
                let mut parts = SmallVec::<[TypeId; 4]>::new();
                let whole = (0..self.part_count(ty))
                    .try_for_each(|index| self.resolve(self.part(ty, index)).map(|part| parts.push(part)));
                self.ancestors.pop();
                whole.map(|()| self.intern(head, &parts))
            }
        };
        self.nodes[ty.node()?] = TypeNode::Same(id.unwrap_or(TypeId::ERROR).into());
        id
    }

    fn default_of(&mut self, class: Class) -> TypeId {
        let choices = [
            (Class::OTHER, TypeId::UNIT),
            (Class::I32, TypeId::I32),
            (Class::F64, TypeId::F64),
            (Class::STRING, TypeId::STRING),
        ];
        match choices.iter().find(|(choice, _)| class.meet(*choice).is_some()) {
            Some(&(_, id)) => id,
            None => self.types.compose(Head::Region(NO_REGION), &[]),
        }
    }

    /// A region in `ty`, as far as it is known yet, that is `first` or a later one.
    pub fn region_from(&mut self, ty: Ty, first: RegionId) -> Option<RegionId> {
        let (mut stack, mut seen) = (vec![ty], HashSet::default());
        while let Some(ty) = stack.pop() {
            let ty = self.find(ty);
            if ty.interned().is_some_and(|id| !self.types.facts(id).has_region) || !seen.insert(ty) {
                continue;
            }
            match self.view(ty) {
                TypeHead::Known(Head::Region(region)) if region >= first && region != NO_REGION => return Some(region),
                _ if !self.spend(1 + self.part_count(ty)) => break,
                _ => stack.extend(self.parts(ty)),
            }
        }
        None
    }

    /// Calls `visit` on each type parameter and each region that `ty` mentions.
    pub fn each_variable(&mut self, ty: TypeId, visit: &mut dyn FnMut(Head)) {
        let facts = *self.types.facts(ty);
        if let Head::Param(_) | Head::Region(_) = facts.head {
            visit(facts.head);
        } else if (facts.has_param || facts.has_region) && self.spend(self.types.parts(ty).len()) {
            for index in 0..self.types.parts(ty).len() {
                self.each_variable(self.types.parts(ty)[index], visit);
            }
        }
    }
}
