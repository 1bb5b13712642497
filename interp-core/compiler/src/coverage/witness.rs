//! The value that a `match` misses.

use alloc::{format, string::String};

use ephapax_runtime::decimal::Decimal;

use crate::typed::{DataId, DataKind, Program};

/// What a pattern can test the outermost layer of a value for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Case<'a> {
    Tuple(u32),
    Bool(bool),
    Variant(DataId, u32),
    /// A list is an item and the rest of the list, or its end.
    Item,
    EndOfList,
    Int(i64),
    Float(u64),
    Decimal(&'a Decimal),
    String(&'a str),
}

/// One layer of a value.
#[derive(Clone, Copy)]
pub enum Choice<'a> {
    Anything,
    /// The choices for its parts follow.
    Open(Case<'a>),
    /// Its parts are anything.
    Whole(Case<'a>),
}

impl Case<'_> {
    pub fn float(value: f64) -> Self {
        // Adding zero turns -0 into 0, which it matches.
        Self::Float((value + 0.0).to_bits())
    }

    /// The first case of the same type that is `wanted`, if there is one.
    pub fn sibling(self, program: &Program, wanted: &dyn Fn(Self) -> bool) -> Option<Choice<'static>> {
        let first = |cases: &mut dyn Iterator<Item = Case<'static>>| {
            Iterator::find(&mut &mut *cases, |&case| wanted(case)).map(Choice::Whole)
        };
        match self {
            Self::Tuple(_) => None,
            Self::Bool(_) => first(&mut [false, true].into_iter().map(Case::Bool)),
            Self::Variant(data, _) => {
                first(&mut (0..program.data[data].variants.len() as u32).map(|index| Case::Variant(data, index)))
            }
            Self::Item | Self::EndOfList => first(&mut [Case::EndOfList, Case::Item].into_iter()),
            Self::Int(_) => first(&mut (0..).map(Case::Int)),
            Self::Float(_) => first(&mut (0_u32..).map(|number| Case::float(number.into()))),
            Self::Decimal(_) => Some(Choice::Anything),
            Self::String(_) => first(&mut ["", "other"].into_iter().map(Case::String)).or(Some(Choice::Anything)),
        }
    }
}

/// Past about this many bytes, the rest of a value is `…`.
const LONGEST: usize = 200;

/// The value as a pattern.
pub fn show(program: &Program, choices: &[Choice]) -> String {
    let mut writer = WitnessPrinter { program, choices: choices.iter(), text: String::new() };
    writer.value(true);
    writer.text
}

struct WitnessPrinter<'a> {
    program: &'a Program,
    choices: core::slice::Iter<'a, Choice<'a>>,
    text: String,
}

impl<'a> WitnessPrinter<'a> {
    /// The next layer, and whether choices were made for its parts.
    fn next(&mut self, chosen: bool) -> Option<(Case<'a>, bool)> {
        match *chosen.then(|| self.choices.next())?? {
            Choice::Anything => None,
            Choice::Open(case) => Some((case, true)),
            Choice::Whole(case) => Some((case, false)),
        }
    }

    /// Starts the part at `index`, and tells whether there is room for it.
    fn separate(&mut self, index: usize) -> bool {
        self.text += if index == 0 { "" } else { ", " };
        let has_room = self.text.len() < LONGEST;
        self.text += if has_room { "" } else { "…" };
        has_room
    }

    fn value(&mut self, chosen: bool) {
        let Some((case, chosen)) = self.next(chosen) else { return self.text.push('_') };
        match case {
            Case::Bool(value) => self.text += if value { "true" } else { "false" },
            Case::Int(value) => self.text += &format!("{value}"),
            Case::Float(bits) => self.text += &format!("{}.0", f64::from_bits(bits) as i64),
            Case::Decimal(value) => value.write(&mut self.text),
            Case::String(text) => self.text += &format!("{text:?}").replace("${", "\\${"),
            Case::Tuple(count) => self.parts(["(", ")"], count as usize, &[], chosen),
            Case::Item | Case::EndOfList => self.list(case, chosen),
            Case::Variant(data, index) => {
                let data = &self.program.data[data];
                let variant = &data.variants[index as usize];
                if data.kind == DataKind::Record {
                    return self.parts(["{ ", " }"], variant.fields.len(), &variant.field_names, chosen);
                }
                self.text += &variant.name;
                match (variant.fields.len(), &variant.field_names[..]) {
                    (0, _) => {}
                    (count, []) => self.parts(["(", ")"], count, &[], chosen),
                    (count, names) if chosen => self.parts([" { ", " }"], count, names, chosen),
                    _ => self.text += " { .. }",
                }
            }
        }
    }

    fn parts(&mut self, [open, close]: [&str; 2], count: usize, names: &[String], chosen: bool) {
        self.text += open;
        for index in 0..count {
            if !self.separate(index) {
                break;
            }
            if let Some(name) = names.get(index) {
                self.text += &format!("{name} = ");
            }
            self.value(chosen);
        }
        self.text += close;
    }

    fn list(&mut self, first: Case<'a>, chosen: bool) {
        self.text.push('[');
        let mut rest = Some((first, chosen));
        let mut index = 0;
        while !matches!(rest, Some((Case::EndOfList, _))) && self.separate(index) {
            let Some((_, chosen)) = rest else {
                self.text += "..";
                break;
            };
            self.value(chosen);
            rest = self.next(chosen);
            index += 1;
        }
        self.text.push(']');
    }
}
