//! The generator's own view of types, and how it picks and spells them.

use std::sync::Arc;

use super::{Generator, opaque::Opaque};

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Unit,
    Bool,
    I32,
    I64,
    F32,
    F64,
    String,
    /// A type parameter of the enclosing function or data type.
    Param(usize),
    Of(Head, Arc<[Ty]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Head {
    Tuple,
    List,
    Map,
    Function,
    /// An index into [`Generator::data`].
    Data(usize),
    Opaque(&'static Opaque),
}

/// The library's data types come first, in this order.
pub const OPTION: Head = Head::Data(0);
pub const RESULT: Head = Head::Data(1);
pub const SUM: Head = Head::Data(2);

pub const NUMBERS: [Ty; 4] = [Ty::I32, Ty::I64, Ty::F32, Ty::F64];

/// What can be done with a type. Each allows all that the one before it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ability {
    Show,
    Compare,
    Order,
    Calculate,
}

#[derive(Clone, Debug)]
pub struct Data {
    pub name: String,
    pub params: usize,
    /// The first does not contain the type itself.
    pub variants: Vec<Variant>,
    /// If its type arguments allow as much.
    pub ability: Ability,
}

#[derive(Clone, Debug)]
pub struct Variant {
    /// Empty for a tuple or a record.
    pub name: String,
    pub fields: Vec<Ty>,
    /// Empty if its fields have no names.
    pub field_names: Vec<String>,
}

impl Ty {
    pub fn of(head: Head, parts: impl Into<Arc<[Ty]>>) -> Ty {
        Ty::Of(head, parts.into())
    }

    pub fn function(params: &[Ty], result: Ty) -> Ty {
        params.iter().rfold(result, |result, param| Ty::of(Head::Function, [param.clone(), result]))
    }

    /// The parts, if the type has this head.
    pub fn parts(&self, wanted: Head) -> Option<&[Ty]> {
        match self {
            Ty::Of(head, parts) if *head == wanted => Some(parts),
            _ => None,
        }
    }

    /// For each number of arguments that a function takes, from one: the last of them, and the type of the call.
    pub fn applications(&self) -> impl Iterator<Item = (&Ty, &Ty)> {
        let first = self.parts(Head::Function);
        std::iter::successors(first, |parts| parts[1].parts(Head::Function)).map(|parts| (&parts[0], &parts[1]))
    }

    pub fn substitute(&self, arguments: &[Ty]) -> Ty {
        match self {
            Ty::Param(index) => arguments[*index].clone(),
            Ty::Of(head, parts) => Ty::Of(*head, parts.iter().map(|part| part.substitute(arguments)).collect()),
            plain => plain.clone(),
        }
    }

    /// Whether `arguments` can be completed so that this type becomes `actual`.
    pub fn fits(&self, actual: &Ty, arguments: &mut [Option<Ty>]) -> bool {
        match (self, actual) {
            (Ty::Param(index), _) => arguments[*index].get_or_insert_with(|| actual.clone()) == actual,
            (Ty::Of(head, parts), Ty::Of(other, actuals)) => {
                head == other
                    && parts.len() == actuals.len()
                    && parts.iter().zip(actuals.iter()).all(|(part, actual)| part.fits(actual, arguments))
            }
            _ => self == actual,
        }
    }

    /// A bit for each type parameter that it mentions.
    pub fn params(&self) -> u32 {
        match self {
            Ty::Param(index) => 1 << index,
            Ty::Of(_, parts) => parts.iter().fold(0, |bits, part| bits | part.params()),
            _ => 0,
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Ty::Of(_, parts) => 1 + parts.iter().map(Ty::size).sum::<usize>(),
            _ => 1,
        }
    }

    /// `bounds` says what each type parameter allows. A data type that is still being declared allows everything.
    pub fn ability(&self, data: &[Data], bounds: &[Ability]) -> Ability {
        match self {
            Ty::Param(index) => bounds.get(*index).copied().unwrap_or(Ability::Order),
            Ty::Of(head, parts) => {
                let own = match head {
                    Head::Tuple | Head::List => Ability::Order,
                    Head::Map => Ability::Compare,
                    Head::Function => Ability::Show,
                    Head::Opaque(opaque) => opaque.ability,
                    Head::Data(index) => data.get(*index).map_or(Ability::Order, |data| data.ability),
                };
                parts.iter().map(|part| part.ability(data, bounds)).fold(own, Ability::min)
            }
            Ty::I32 | Ty::I64 | Ty::F32 | Ty::F64 => Ability::Calculate,
            _ => Ability::Order,
        }
    }

    /// `round` picks the ML spelling, as in `Option(I32)`, over that with braces, as in `Option<i32>`.
    pub fn spell(&self, data: &[Data], round: bool) -> String {
        let name = |ml: &str, braces: &str| if round { ml } else { braces }.to_owned();
        let Ty::Of(head, parts) = self else {
            return match self {
                Ty::Unit => name("Unit", "()"),
                Ty::Bool => name("Bool", "bool"),
                Ty::I32 => name("I32", "i32"),
                Ty::I64 => name("I64", "i64"),
                Ty::F32 => name("F32", "f32"),
                Ty::F64 => name("F64", "f64"),
                Ty::Param(index) => format!("T{index}"),
                _ => "String".to_owned(),
            };
        };
        let parts: Vec<_> = parts.iter().map(|part| part.spell(data, round)).collect();
        match *head {
            Head::Tuple => format!("({})", parts.join(", ")),
            Head::List if round => format!("[{}]", parts[0]),
            Head::List => format!("List<{}>", parts[0]),
            Head::Map => format!("Map<{}>", parts.join(", ")),
            Head::Function if round => format!("({} -> {})", parts[0], parts[1]),
            Head::Function => format!("(fn({}) -> {})", parts[0], parts[1]),
            Head::Opaque(opaque) if parts.is_empty() => opaque.name.to_owned(),
            Head::Opaque(opaque) => format!("{}<{}>", opaque.name, parts.join(", ")),
            SUM => format!("({})", parts.join(" + ")),
            Head::Data(index) if parts.is_empty() => data[index].name.clone(),
            Head::Data(index) if round => format!("{}({})", data[index].name, parts.join(", ")),
            Head::Data(index) => format!("{}<{}>", data[index].name, parts.join(", ")),
        }
    }
}

impl Data {
    pub fn new(name: String, params: usize, variants: Vec<Variant>, earlier: &[Data]) -> Data {
        let fields = variants.iter().flat_map(|variant| &variant.fields);
        let ability = fields.map(|field| field.ability(earlier, &[])).fold(Ability::Order, Ability::min);
        Data { name, params, variants, ability }
    }
}

impl Variant {
    pub fn is_record(&self) -> bool {
        self.name.is_empty() && !self.field_names.is_empty()
    }

    /// The braces around named fields, each of which is written with its name.
    pub fn in_braces(&self, fields: &[String]) -> String {
        format!("{} {{ {} }}", self.name, fields.join(", ")).trim_start().to_owned()
    }

    /// As an expression or as a pattern.
    pub fn spell(&self, fields: &[String]) -> String {
        if !self.field_names.is_empty() {
            // In the head of an `if`, the braces of `Name { x = 1 }` would be a block.
            let sign = if self.is_record() { " =" } else { ":" };
            let fields = self.field_names.iter().zip(fields).map(|(name, field)| format!("{name}{sign} {field}"));
            self.in_braces(&fields.collect::<Vec<_>>())
        } else if fields.is_empty() {
            self.name.clone()
        } else {
            format!("{}({})", self.name, fields.join(", "))
        }
    }
}

impl Generator<'_> {
    pub fn spell(&mut self, ty: &Ty) -> String {
        let round = self.ml();
        ty.spell(&self.data, round)
    }

    pub fn ability(&self, ty: &Ty) -> Ability {
        ty.ability(&self.data, &self.bounds)
    }

    /// The ways to build a tuple or a data type, with its arguments filled in. Other types have none.
    pub fn variants(&self, ty: &Ty) -> Vec<Variant> {
        match ty {
            Ty::Of(Head::Tuple, items) => {
                vec![Variant { name: String::new(), fields: items.to_vec(), field_names: Vec::new() }]
            }
            Ty::Of(Head::Data(index), arguments) => {
                let mut variants = self.data[*index].variants.clone();
                for field in variants.iter_mut().flat_map(|variant| &mut variant.fields) {
                    *field = field.substitute(arguments);
                }
                variants
            }
            _ => Vec::new(),
        }
    }

    /// Of many variants it favours a few, so that values and patterns meet.
    pub fn variant_index(&mut self, count: usize) -> usize {
        if count > 6 && self.chance(80) { self.pick(&[0, 1, count - 1]) } else { self.below(count) }
    }

    /// The one variant of a tuple or a record.
    pub fn product(&self, ty: &Ty) -> Option<Variant> {
        match ty {
            Ty::Of(Head::Tuple, _) => self.variants(ty).pop(),
            Ty::Of(Head::Data(index), _) if self.data[*index].variants[0].is_record() => self.variants(ty).pop(),
            _ => None,
        }
    }

    /// Mostly a type that is already in use, so that values find places to go.
    pub fn some_type(&mut self) -> Ty {
        match self.below(10) {
            0..4 if !self.scope.is_empty() => self.recent_variable().ty,
            0..8 if !self.palette.is_empty() => self.rng.choice(&self.palette).cloned().unwrap_or(Ty::I32),
            _ => self.new_type(),
        }
    }

    pub fn type_with(&mut self, ability: Ability) -> Ty {
        loop {
            let ty = self.some_type();
            if ty.size() <= 5 && self.ability(&ty) >= ability {
                return ty;
            }
        }
    }

    pub fn part_type(&mut self) -> Ty {
        if self.chance(40) { self.base_type() } else { self.type_with(Ability::Show) }
    }

    pub fn base_type(&mut self) -> Ty {
        use Ty::*;
        self.pick(&[I32, I32, I32, I32, String, String, String, I64, I64, Bool, Bool, F64, F64, F32, Unit])
    }

    pub fn new_type(&mut self) -> Ty {
        let (head, count) = match self.below(25) {
            0..9 => return self.base_type(),
            9..13 => (Head::List, 1),
            13..16 => (Head::Tuple, 2 + self.below(5) / 3 + self.below(8) / 7),
            16..18 => (OPTION, 1),
            18 => (self.pick(&[RESULT, RESULT, SUM]), 2),
            19..21 => (Head::Function, 2),
            21..23 => return Ty::of(Head::Map, [self.type_with(Ability::Order), self.part_type()]),
            23 => return self.opaque_type(),
            _ => {
                let index = self.below(self.data.len());
                (Head::Data(index), self.data[index].params)
            }
        };
        Ty::of(head, self.repeat(count, Self::part_type))
    }
}
