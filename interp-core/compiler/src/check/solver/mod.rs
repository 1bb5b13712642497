//! Types while they are being inferred.
//!
//! A type without variables is simply its interned id, so most of inference compares two numbers. The rest are nodes of
//! a union-find table. `[]` has the type `[?a]`, which is a list node over an open node; unifying it with `[I32]` makes
//! `?a` point to `I32`. A variable has a [`Class`] of types that it may still become, so that of the literal `1` unifies
//! with `I64` but not with `String`.
//!
//! All work on types is paid for from one budget, which grows with the size of the source.

mod resolve;
mod unify;

use alloc::vec::Vec;

use smallvec::SmallVec;
pub use unify::{BorrowCoercion, BorrowMismatch};

use crate::typed::{Head, MAX_TYPE_DEPTH, MAX_TYPE_SIZE, TypeId, Types};

/// A unit of the budget is one step over a type, or about five bytes of memory.
const BASE_BUDGET: u64 = 8_000_000;
const BUDGET_FOR_A_BYTE: u64 = 16;
const NODE_COST: usize = 4;
const NEW_TYPE_COST: usize = 16;

/// An interned type, or a node of the [`Solver`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty(u32);

pub type Tys = SmallVec<[Ty; 4]>;

impl Ty {
    const NODE: u32 = 1 << 31;

    pub const UNIT: Self = Self(TypeId::UNIT.0);
    pub const BOOL: Self = Self(TypeId::BOOL.0);
    pub const I32: Self = Self(TypeId::I32.0);
    pub const I64: Self = Self(TypeId::I64.0);
    pub const F32: Self = Self(TypeId::F32.0);
    pub const F64: Self = Self(TypeId::F64.0);
    pub const DECIMAL: Self = Self(TypeId::DECIMAL.0);
    pub const STRING: Self = Self(TypeId::STRING.0);
    pub const ERROR: Self = Self(TypeId::ERROR.0);

    /// The id, unless this is a node.
    pub fn interned(self) -> Option<TypeId> {
        (self.0 & Self::NODE == 0).then_some(TypeId(self.0))
    }

    /// Whether it is one of the types without parts that every table starts with.
    pub fn is_base(self) -> bool {
        self.0 <= Self::ERROR.0
    }

    fn node(self) -> Option<usize> {
        (self.0 & Self::NODE != 0).then_some((self.0 & !Self::NODE) as usize)
    }
}

impl From<TypeId> for Ty {
    fn from(id: TypeId) -> Self {
        Self(id.0)
    }
}

/// The kinds of type that an unknown may still become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(u16);

impl Class {
    const I32: Self = Self(1);
    const I64: Self = Self(2);
    const F32: Self = Self(4);
    const F64: Self = Self(8);
    const STRING: Self = Self(16);
    const LIST: Self = Self(32);
    const OTHER: Self = Self(64);
    const BORROW: Self = Self(128);
    const DECIMAL: Self = Self(512);
    /// A type parameter, which may be used as a number if its function then demands one.
    const PARAM: Self = Self(1024);
    /// No type has this. It tells a number of which nothing is known from a literal, for messages.
    const NOT_LITERAL: Self = Self(2048);

    pub const REGION: Self = Self(256);
    pub const FRACTION_LITERAL: Self = Self::F32.or(Self::F64).or(Self::DECIMAL);
    pub const INTEGER_LITERAL: Self = Self::FRACTION_LITERAL.or(Self::I32).or(Self::I64).or(Self::PARAM);
    pub const NUMBER: Self = Self::INTEGER_LITERAL.or(Self::NOT_LITERAL);
    /// What `++` joins.
    pub const SEQUENCE: Self = Self::STRING.or(Self::LIST);
    /// What can be stored, returned or be a type argument: anything but a borrow.
    pub const OWNED: Self = Self::NUMBER.or(Self::SEQUENCE).or(Self::OTHER);
    pub const ANY: Self = Self::OWNED.or(Self::BORROW);

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn meet(self, other: Self) -> Option<Self> {
        Some(Self(self.0 & other.0)).filter(|both| both.0 != 0)
    }

    /// Whether nothing is known yet, except perhaps that it is no borrow.
    pub fn is_free(self) -> bool {
        self.meet(Self::OTHER).is_some()
    }

    fn of(head: Head) -> Self {
        match head {
            Head::I32 => Self::I32,
            Head::I64 => Self::I64,
            Head::F32 => Self::F32,
            Head::F64 => Self::F64,
            Head::Decimal => Self::DECIMAL,
            Head::Param(_) => Self::PARAM,
            Head::String | Head::RegionString => Self::STRING,
            Head::List => Self::LIST,
            Head::Borrow { .. } => Self::BORROW,
            Head::Region(_) => Self::REGION,
            Head::Error => Self::ANY.or(Self::REGION),
            _ => Self::OTHER,
        }
    }
}

/// The outermost layer of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeHead {
    Open(Class),
    Known(Head),
}

#[derive(Clone, Copy)]
enum TypeNode {
    Open(Class),
    Same(Ty),
    Compound { head: Head, first_part: u32, part_count: u32 },
}

/// Why the solver gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExceededLimit {
    Depth,
    Size,
    Work,
}

pub struct Solver<'a> {
    pub types: &'a mut Types,
    nodes: Vec<TypeNode>,
    parts: Vec<Ty>,
    /// What the current unification overwrote, so that a failure leaves no trace.
    trail: Vec<(Ty, TypeNode)>,
    pairs: Vec<(Ty, Ty)>,
    /// The nodes that [`Solver::resolve`] is inside of.
    ancestors: Vec<Ty>,
    /// The borrows that stood for their targets, or the reverse, since the caller last took them.
    pub borrow_coercions: Vec<BorrowCoercion>,
    /// If present, it collects the nodes that unification changes.
    pub changed: Option<Vec<Ty>>,
    budget: u64,
    pub spent: u64,
    pub exceeded: Option<ExceededLimit>,
}

impl<'a> Solver<'a> {
    pub fn new(types: &'a mut Types, source_bytes: usize) -> Self {
        Self {
            types,
            nodes: Vec::new(),
            parts: Vec::new(),
            trail: Vec::new(),
            pairs: Vec::new(),
            ancestors: Vec::new(),
            borrow_coercions: Vec::new(),
            changed: None,
            budget: BASE_BUDGET + BUDGET_FOR_A_BYTE * source_bytes as u64,
            spent: 0,
            exceeded: None,
        }
    }

    /// Forgets all nodes. Interned types stay valid.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.parts.clear();
        self.trail.clear();
        self.borrow_coercions.clear();
        self.changed = None;
    }

    /// Pays for work that the size of the source does not bound. Gives `false` once the solver has given up.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.spent += steps as u64;
        if self.spent > self.budget {
            self.exceeded.get_or_insert(ExceededLimit::Work);
        }
        self.exceeded.is_none()
    }

    fn add(&mut self, node: TypeNode) -> Ty {
        self.spend(NODE_COST);
        self.nodes.push(node);
        Ty(Ty::NODE | (self.nodes.len() - 1) as u32)
    }

    pub fn fresh(&mut self, class: Class) -> Ty {
        self.add(TypeNode::Open(class))
    }

    pub fn fresh_parts(&mut self, count: usize) -> Tys {
        (0..count).map(|_| self.fresh(Class::OWNED)).collect()
    }

    pub fn make(&mut self, head: Head, parts: &[Ty]) -> Ty {
        let mut interned = SmallVec::<[TypeId; 4]>::new();
        while let Some(part) = parts.get(interned.len()).and_then(|&part| self.find(part).interned()) {
            interned.push(part);
        }
        if interned.len() == parts.len() {
            return self.intern(head, &interned).into();
        }
        let first_part = self.parts.len() as u32;
        self.parts.extend_from_slice(parts);
        self.add(TypeNode::Compound { head, first_part, part_count: parts.len() as u32 })
    }

    fn intern(&mut self, head: Head, parts: &[TypeId]) -> TypeId {
        let count = self.types.count();
        let id = self.types.compose(head, parts);
        self.spend((self.types.count() - count) * (NEW_TYPE_COST + parts.len()));
        let facts = self.types.facts(id);
        if facts.depth <= MAX_TYPE_DEPTH && facts.size <= MAX_TYPE_SIZE {
            return id;
        }
        self.exceeded.get_or_insert(if facts.depth > MAX_TYPE_DEPTH {
            ExceededLimit::Depth
        } else {
            ExceededLimit::Size
        });
        TypeId::ERROR
    }

    pub fn function(&mut self, params: &[Ty], result: Ty) -> Ty {
        params.iter().rev().fold(result, |result, &param| self.make(Head::Function, &[param, result]))
    }

    /// A borrow of a borrow is a borrow of its target.
    pub fn borrow(&mut self, mutable: bool, ty: Ty) -> Ty {
        let target = self.peel(ty).1;
        self.restrict(target, Class::OWNED);
        self.make(Head::Borrow { mutable }, &[target])
    }

    /// The representative of `ty` in the union-find table. Call it before comparing two types with `==`.
    #[inline]
    pub fn find(&mut self, ty: Ty) -> Ty {
        if ty.node().is_none() { ty } else { self.find_and_shorten(ty) }
    }

    fn find_and_shorten(&mut self, mut ty: Ty) -> Ty {
        let root = self.root(ty);
        while let Some(TypeNode::Same(next)) = self.node(ty)
            && next != root
        {
            self.set(ty, TypeNode::Same(root));
            ty = next;
        }
        root
    }

    fn root(&self, mut ty: Ty) -> Ty {
        while let Some(TypeNode::Same(next)) = self.node(ty) {
            ty = next;
        }
        ty
    }

    fn node(&self, ty: Ty) -> Option<TypeNode> {
        ty.node().map(|index| self.nodes[index])
    }

    fn set(&mut self, ty: Ty, node: TypeNode) {
        if let Some(index) = ty.node() {
            self.trail.push((ty, core::mem::replace(&mut self.nodes[index], node)));
        }
    }

    /// Like [`Solver::shape`], but it compresses no paths. Use it where the solver is not mutable, as in messages.
    pub fn view(&self, ty: Ty) -> TypeHead {
        let ty = self.root(ty);
        match self.node(ty) {
            Some(TypeNode::Open(class)) => TypeHead::Open(class),
            Some(TypeNode::Compound { head, .. }) => TypeHead::Known(head),
            _ => TypeHead::Known(self.types.facts(TypeId(ty.0)).head),
        }
    }

    pub fn shape(&mut self, ty: Ty) -> TypeHead {
        let ty = self.find(ty);
        self.view(ty)
    }

    pub fn is(&mut self, ty: Ty, head: Head) -> bool {
        self.shape(ty) == TypeHead::Known(head)
    }

    pub fn part_count(&self, ty: Ty) -> usize {
        let ty = self.root(ty);
        match self.node(ty) {
            None => self.types.parts(TypeId(ty.0)).len(),
            Some(TypeNode::Compound { part_count, .. }) => part_count as usize,
            Some(_) => 0,
        }
    }

    pub fn part(&self, ty: Ty, index: usize) -> Ty {
        let ty = self.root(ty);
        match self.node(ty) {
            Some(TypeNode::Compound { first_part, .. }) => self.parts[first_part as usize + index],
            _ => self.types.parts(TypeId(ty.0))[index].into(),
        }
    }

    pub fn parts(&self, ty: Ty) -> Tys {
        (0..self.part_count(ty)).map(|index| self.part(ty, index)).collect()
    }

    /// Whether `ty` is a borrow and a mutable one, and what is under it.
    pub fn peel(&mut self, ty: Ty) -> (Option<bool>, Ty) {
        match self.shape(ty) {
            TypeHead::Known(Head::Borrow { mutable }) => (Some(mutable), self.find(self.part(ty, 0))),
            _ => (None, self.find(ty)),
        }
    }

    /// Narrows `ty` to a class, if it can belong to it.
    pub fn restrict(&mut self, ty: Ty, class: Class) -> bool {
        let ty = self.find(ty);
        match self.view(ty) {
            TypeHead::Known(head) => Class::of(head).meet(class).is_some(),
            TypeHead::Open(current) if current.meet(class) == Some(current) => true,
            TypeHead::Open(current) => current.meet(class).map(|both| self.set(ty, TypeNode::Open(both))).is_some(),
        }
    }
}
