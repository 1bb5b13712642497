//! Monomorphic types: how each is laid out, and how the image describes it.
//!
//! Inside the instance of `fn first<T>(xs: [T]): Option<T>` for `I32`, the result resolves to `Option<I32>`. Its layout
//! says that neither `None` nor `Some(n)` needs a cell, so no code counts references to it. For `F64`, `Some(x)` is a
//! cell of one slot. A type gets a shape in the image only if something must walk its values at run time, as `show`
//! does.

use alloc::{boxed::Box, string::String, sync::Arc, vec, vec::Vec};

use ephapax_runtime::{
    bytecode::{
        FieldShape, Repr, Shape, ShapeId, Style, VariantShape,
        value::{CellLayout, Storage},
    },
    collections::{HashMap, index_type},
};

use super::{LowerContext, ir::Ctor};
use crate::typed::{DataId, DataKind, Type, TypeId};

index_type!(MonoId);

/// A type without parameters, borrows or regions. All functions are alike, since all closures are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Mono {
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
    Function,
    Tuple(Box<[MonoId]>),
    List(MonoId),
    Map(MonoId, MonoId),
    Named(DataId, Box<[MonoId]>),
}

#[derive(Debug)]
pub struct VariantLayout {
    pub ctor: Ctor,
    /// The type and the slot of each field, in declared order.
    pub fields: Vec<(MonoId, u16)>,
}

#[derive(Debug)]
pub struct DataLayout {
    pub variants: Vec<VariantLayout>,
}

#[derive(Debug)]
struct MonoInfo {
    mono: Mono,
    counted: Option<bool>,
    layout: Option<Arc<DataLayout>>,
    shape: Option<ShapeId>,
}

#[derive(Debug, Default)]
pub struct Monos {
    known: Vec<MonoInfo>,
    ids: HashMap<Mono, MonoId>,
}

impl Monos {
    pub fn intern(&mut self, mono: Mono) -> MonoId {
        *self.ids.entry(mono).or_insert_with_key(|mono| {
            self.known.push(MonoInfo { mono: mono.clone(), counted: None, layout: None, shape: None });
            MonoId::new(self.known.len() - 1)
        })
    }

    pub fn count(&self) -> usize {
        self.known.len()
    }

    /// Forgets all but the first `count` types, and all but the first `shapes` of the image's shapes.
    pub fn truncate(&mut self, count: usize, shapes: usize) {
        for known in self.known.drain(count..) {
            self.ids.remove(&known.mono);
        }
        for known in &mut self.known {
            known.layout = None;
            known.shape = known.shape.filter(|shape| shape.index() < shapes);
        }
    }
}

impl core::ops::Index<MonoId> for Monos {
    type Output = Mono;
    fn index(&self, id: MonoId) -> &Mono {
        &self.known[id.index()].mono
    }
}

/// The type arguments of one instance, with the types that were already resolved under them.
#[derive(Default)]
pub struct Substitution {
    args: Box<[MonoId]>,
    resolved: HashMap<TypeId, MonoId>,
}

impl Substitution {
    pub fn new(args: Box<[MonoId]>) -> Self {
        Substitution { args, resolved: HashMap::default() }
    }
}

/// Puts the counted slots last, each kind in its own order. Gives each item's slot; `reserved` slots come first.
pub fn arrange(counted: &[bool], reserved: u16) -> Option<(CellLayout, Vec<u16>)> {
    if counted.len() + usize::from(reserved) > CellLayout::MAX_SLOTS {
        return None;
    }
    let layout = CellLayout {
        slots: counted.len() as u16 + reserved,
        counted: counted.iter().filter(|&&counted| counted).count() as u16,
    };
    let mut next = [reserved, layout.slots - layout.counted];
    let slots = counted.iter().map(|&counted| {
        next[usize::from(counted)] += 1;
        next[usize::from(counted)] - 1
    });
    Some((layout, slots.collect()))
}

impl LowerContext<'_> {
    pub fn resolve(&mut self, ty: TypeId, under: &mut Substitution) -> MonoId {
        // Most functions are not generic, and share one table.
        let shared = under.args.is_empty();
        let known = if shared { self.plain_types[ty.index()] } else { under.resolved.get(&ty).copied() };
        known.unwrap_or_else(|| {
            let id = self.resolve_parts(ty, under);
            if shared {
                self.plain_types[ty.index()] = Some(id);
            } else {
                under.resolved.insert(ty, id);
            }
            id
        })
    }

    fn resolve_parts(&mut self, ty: TypeId, under: &mut Substitution) -> MonoId {
        self.budget.spend(super::budget::STATEMENT);
        let mono = match &self.program.types[ty] {
            Type::Param(index) if (*index as usize) < under.args.len() => return under.args[*index as usize],
            Type::Borrow { target, .. } => return self.resolve(*target, under),
            Type::Unit | Type::Region(_) | Type::Param(_) | Type::Error => Mono::Unit,
            Type::Bool => Mono::Bool,
            Type::I32 => Mono::I32,
            Type::I64 => Mono::I64,
            Type::F32 => Mono::F32,
            Type::F64 => Mono::F64,
            Type::Decimal => Mono::Decimal,
            Type::Date => Mono::Date,
            Type::Time => Mono::Time,
            Type::String | Type::RegionString(_) => Mono::String,
            Type::Function(..) => Mono::Function,
            Type::Tuple(items) => Mono::Tuple(self.resolve_all(items, under)),
            Type::List(item) => Mono::List(self.resolve(*item, under)),
            Type::Map(key, value) => Mono::Map(self.resolve(*key, under), self.resolve(*value, under)),
            Type::Named(data, args) => Mono::Named(*data, self.resolve_all(args, under)),
        };
        self.tables.monos.intern(mono)
    }

    pub fn resolve_all(&mut self, types: &[TypeId], under: &mut Substitution) -> Box<[MonoId]> {
        self.budget.spend(types.len());
        let mut resolved = Vec::with_capacity(types.len());
        for &ty in types {
            resolved.push(self.resolve(ty, under));
        }
        resolved.into()
    }

    /// The field types of each variant of a tuple or a named type.
    fn variants(&mut self, id: MonoId) -> Vec<Box<[MonoId]>> {
        match self.tables.monos[id].clone() {
            Mono::Tuple(items) => vec![items],
            Mono::Named(data, args) => {
                let mut under = Substitution::new(args);
                let variants = &self.program.data[data].variants;
                self.budget.spend(variants.len() * super::budget::STATEMENT);
                variants.iter().map(|variant| self.resolve_all(&variant.fields, &mut under)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn is_narrow(&self, id: MonoId) -> bool {
        matches!(self.tables.monos[id], Mono::Unit | Mono::Bool | Mono::I32 | Mono::Date)
    }

    fn is_pair(&self, fields: &[MonoId]) -> bool {
        matches!(*fields, [first, second] if self.is_narrow(first) && self.is_narrow(second))
    }

    /// Whether every value of a type is a cell with tag zero.
    fn is_untagged_cell(&mut self, id: MonoId) -> bool {
        match self.tables.monos[id] {
            Mono::List(_) | Mono::Map(..) => true,
            Mono::Named(data, _) if self.program.data[data].variants.len() != 1 => false,
            _ => matches!(&self.variants(id)[..], [fields] if fields.len() > 1 && !self.is_pair(fields)),
        }
    }

    /// The representation of a variant that needs no cell of its own. `only` says that its type has no other.
    fn unboxed(&mut self, fields: &[MonoId], only: bool) -> Option<Repr> {
        match *fields {
            [] => Some(Repr::Bare),
            [field] if self.is_narrow(field) => Some(Repr::Packed),
            [field] => self.is_untagged_cell(field).then_some(Repr::Retagged),
            _ => (only && self.is_pair(fields)).then_some(Repr::Pair),
        }
    }

    /// Whether a value of this type may be a cell.
    pub fn is_counted(&mut self, id: MonoId) -> bool {
        if let Some(counted) = self.tables.monos.known[id.index()].counted {
            return counted;
        }
        let counted = match self.tables.monos[id] {
            Mono::Unit | Mono::Bool | Mono::I32 | Mono::I64 | Mono::F32 | Mono::F64 | Mono::Date => false,
            Mono::Decimal | Mono::Time | Mono::String | Mono::Function | Mono::List(_) | Mono::Map(..) => true,
            Mono::Tuple(_) | Mono::Named(..) => {
                let variants = self.variants(id);
                variants.iter().any(|fields| self.unboxed(fields, variants.len() == 1).is_none_or(Repr::is_cell))
            }
        };
        self.tables.monos.known[id.index()].counted = Some(counted);
        counted
    }

    /// Whether having one owner can spare a value of this type, or a part of it, from being copied.
    pub fn is_updatable(&mut self, id: MonoId) -> bool {
        match self.tables.monos[id] {
            Mono::Tuple(_) | Mono::Named(..) => self.variants(id).iter().flatten().any(|&field| self.is_counted(field)),
            Mono::Decimal | Mono::Time => false,
            _ => self.is_counted(id),
        }
    }

    pub fn storage(&mut self, item: MonoId) -> Storage {
        let counted = self.is_counted(item);
        match self.tables.monos[item] {
            Mono::Unit | Mono::Bool => Storage::Byte,
            Mono::I32 | Mono::Date => Storage::Half,
            _ if counted => Storage::Counted,
            _ => Storage::Whole,
        }
    }

    pub fn layout(&mut self, id: MonoId) -> Arc<DataLayout> {
        if let Some(layout) = &self.tables.monos.known[id.index()].layout {
            return layout.clone();
        }
        let variants = self.variants(id);
        let only = variants.len() == 1;
        let variants = variants.iter().zip(0..).map(|(fields, index)| {
            let counted: Vec<bool> = fields.iter().map(|&field| self.is_counted(field)).collect();
            let (cell, slots) = arrange(&counted, 0).unwrap_or_else(|| {
                self.budget.refuse("a value with more than 16,000 fields");
                (CellLayout { slots: 1, counted: 0 }, vec![0; fields.len()])
            });
            let repr = self.unboxed(fields, only).unwrap_or(Repr::Cell(cell));
            let fields = fields.iter().copied().zip(slots).collect();
            VariantLayout { ctor: Ctor { tag: repr.tag(index), repr, only }, fields }
        });
        let layout = Arc::new(DataLayout { variants: variants.collect() });
        self.tables.monos.known[id.index()].layout = Some(layout.clone());
        layout
    }

    /// Describes a type in the image, with all the types that it contains.
    pub fn shape(&mut self, id: MonoId) -> ShapeId {
        let mut pending = Vec::new();
        let shape = self.reserve_shape(id, &mut pending);
        while let Some((id, shape)) = pending.pop().filter(|_| !self.budget.is_spent()) {
            self.image.shapes[shape] = self.describe(id, &mut pending);
        }
        shape
    }

    fn reserve_shape(&mut self, id: MonoId, pending: &mut Vec<(MonoId, ShapeId)>) -> ShapeId {
        *self.tables.monos.known[id.index()].shape.get_or_insert_with(|| {
            let shape = ShapeId::new(self.image.shapes.len());
            self.image.shapes.push(Shape::Unit);
            pending.push((id, shape));
            shape
        })
    }

    fn describe(&mut self, id: MonoId, pending: &mut Vec<(MonoId, ShapeId)>) -> Shape {
        let data = match self.tables.monos[id] {
            Mono::Unit => return Shape::Unit,
            Mono::Bool => return Shape::Bool,
            Mono::I32 => return Shape::I32,
            Mono::I64 => return Shape::I64,
            Mono::F32 => return Shape::F32,
            Mono::F64 => return Shape::F64,
            Mono::Decimal => return Shape::Decimal,
            Mono::Date => return Shape::Date,
            Mono::Time => return Shape::Time,
            Mono::String => return Shape::String,
            Mono::Function => return Shape::Function,
            Mono::List(item) => {
                return Shape::List { item: self.reserve_shape(item, pending), storage: self.storage(item) };
            }
            Mono::Map(key, value) => {
                let (key_storage, value_storage) = (self.storage(key), self.storage(value));
                let (key, value) = (self.reserve_shape(key, pending), self.reserve_shape(value, pending));
                return Shape::Map { key, key_storage, value, value_storage };
            }
            Mono::Tuple(_) => None,
            Mono::Named(data, _) => Some(&self.program.data[data]),
        };
        let name = data.map_or_else(String::new, |data| data.name.clone());
        let style = match data.map(|data| (data.kind, data.linearity)) {
            Some((DataKind::Handle, linearity)) => return Shape::Handle { name, linearity },
            Some((DataKind::Sum, _)) => Style::Sum,
            Some((DataKind::Option, _)) => Style::Option,
            Some((DataKind::Result, _)) => Style::Result,
            Some((DataKind::Json, _)) => Style::Json,
            Some((DataKind::Set, _)) => Style::Set,
            Some((DataKind::Regex, _)) => Style::Regex,
            Some((DataKind::Record, _)) => Style::Record,
            None => Style::Tuple,
        };
        let layout = self.layout(id);
        let variants = layout.variants.iter().enumerate().map(|(index, variant)| {
            let declared = data.map(|data| &data.variants[index]);
            let fields = variant.fields.iter().enumerate().map(|(at, &(field, slot))| {
                let name = declared.and_then(|declared| declared.field_names.get(at)).cloned().unwrap_or_default();
                let renamed = declared.and_then(|declared| declared.json.fields.get(at)).cloned().flatten();
                self.budget
                    .spend(super::budget::STATEMENT + (name.len() + renamed.as_ref().map_or(0, String::len)) / 4);
                FieldShape { name, shape: self.reserve_shape(field, pending), slot, renamed }
            });
            let fields = fields.take(if style == Style::Regex { 1 } else { usize::MAX }).collect();
            let name = declared.map_or_else(String::new, |declared| declared.name.clone());
            let (renamed, json_tag) =
                declared.map(|it| (it.json.name.clone(), it.json.tag.clone())).unwrap_or_default();
            self.budget.spend(renamed.iter().chain(&json_tag).chain([&name]).map(String::len).sum::<usize>() / 4);
            VariantShape { name, repr: variant.ctor.repr, fields, renamed, json_tag }
        });
        let variants = variants.collect();
        self.budget.spend(name.len() / 4);
        Shape::Data { name, style, variants }
    }
}
