//! The library's types whose constructors are private. Their values come from its functions, and match no pattern.

use super::{
    Generator,
    generator::Goal,
    scalars::{DATE, DECIMAL, TIME},
    types::{Ability, Head, Ty},
};

#[derive(Debug, PartialEq)]
pub struct Opaque {
    pub name: &'static str,
    /// If its type arguments allow as much.
    pub ability: Ability,
    /// Expressions of the type, the simplest first.
    pub samples: &'static [&'static str],
}

pub const SET: Head = Head::Opaque(&OPAQUE[0]);

pub const OPAQUE: &[Opaque] = &[
    Opaque { name: "Set", ability: Ability::Compare, samples: &["Set.new()"] },
    Opaque { name: "Random", ability: Ability::Order, samples: &["Random.new(0)", "Random.new(-77)"] },
    Opaque {
        name: "Regex",
        ability: Ability::Order,
        samples: &[
            r#"Regex.of("")"#,
            r#"Regex.of("[a-z]+")"#,
            r#"Regex.of("(?<digit>[0-9])|(.)(,)?")"#,
            r#"Regex.of("(?i)^(a|É)*?\\b")"#,
            r#"Regex.of("(?m)\\s*$")"#,
            r#"Regex.of("(?:l|[^l]{2})+o")"#,
        ],
    },
    // Twice, since it has the most operations.
    DECIMAL,
    DECIMAL,
    DATE,
    TIME,
];

impl Generator<'_> {
    pub fn opaque_type(&mut self) -> Ty {
        let head = Head::Opaque(&OPAQUE[self.below(OPAQUE.len())]);
        Ty::of(head, if head == SET { vec![self.type_with(Ability::Order)] } else { Vec::new() })
    }

    pub fn opaque_value(&mut self, goal: Goal, opaque: &Opaque) -> String {
        match goal.ty.parts(SET) {
            Some(item) => format!("Set.from_list({})", self.expr(goal.part(&Ty::of(Head::List, item), 1))),
            None if *opaque == DECIMAL => format!("(({}) as Decimal)", self.decimal_literal()),
            None => self.pick(opaque.samples).to_owned(),
        }
    }
}
