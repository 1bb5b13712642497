//! `Decimal`, `Date` and `Time`: values on both sides of what fits in a slot, operators, casts and formats.

use super::{
    Generator, Goal, Helper,
    opaque::Opaque,
    types::{Ability, Head, NUMBERS, Ty},
};

#[rustfmt::skip]
const DECIMALS: [&str; 12] = [
    "0", "0.00", "1", "1.0", "0.1", "0.10", "-2.5", "19.99", "1.005", "36028797018963967", "-3602879701896396.9",
    "0.3333333333333333333333333333",
];

pub const DECIMAL: Opaque = Opaque { name: "Decimal", ability: Ability::Calculate, samples: &["(0 as Decimal)"] };

pub const DATE: Opaque = Opaque {
    name: "Date",
    ability: Ability::Order,
    samples: &[
        "Date.from_unix_days(0)",
        "Date.from_unix_days(-1)",
        "Option.unwrap(Date.of(2028, 1, 31))",
        "Option.unwrap(Date.parse(\"2000-02-29\"))",
        "Option.unwrap(Date.parse(\"1582-10-10\"))",
    ],
};

pub const TIME: Opaque = Opaque {
    name: "Time",
    ability: Ability::Order,
    samples: &[
        "Time.from_unix(0)",
        "Time.from_unix_millis(-1)",
        "Option.unwrap(Time.parse(\"2028-03-26T02:30:00+01:00\"))",
        "Option.unwrap(Time.parse(\"2028-03-26T01:30:00.000000001Z\"))",
        "Option.unwrap(Time.parse(\"1916-10-01 00:59:59.999999999-00:30\"))",
    ],
};

pub fn type_of(opaque: &'static Opaque) -> Ty {
    Ty::of(Head::Opaque(opaque), [])
}

impl Generator<'_> {
    /// As it stands in a pattern.
    pub fn decimal_literal(&mut self) -> &'static str {
        self.pick(&DECIMALS)
    }

    /// An operation that gives a value of one of these types.
    pub fn scalar_operation(&mut self, goal: Goal, opaque: &Opaque) -> Option<String> {
        let operand = goal.part(goal.ty, 2).unknown();
        Some(match opaque.name {
            "Decimal" => self.decimal_operation(operand),
            "Date" => {
                let format = self.pick(&["%F", "%-d/%-m/%Y", "%A, %e %B %Y"]);
                let text = format!("Date.format({}, \"{format}\")", self.expr(operand));
                format!("Option.unwrap_or(Date.parse_as({text}, \"{format}\"), {})", DATE.samples[0])
            }
            "Time" if self.chance(15) => {
                let zone = self.pick(&["Europe/Paris", "australia/lord_howe", "UTC"]);
                format!("Time.assume_zone({}, \"{zone}\")", self.expr(operand))
            }
            "Time" if self.rng.bool() => {
                let (time, offset) = (self.expr(operand), self.pick(&[0, 3600, -34200]));
                format!("Option.unwrap(Time.from_local(Time.at_offset({time}, {offset})))")
            }
            "Time" => {
                let format = self.pick(&["%FT%T%.f%:z", "%d %b %Y %I:%M %p"]);
                let text = format!("Time.format_at({}, {}, \"{format}\")", self.expr(operand), self.pick(&[0, 19800]));
                format!("Option.unwrap_or(Time.parse_as({text}, \"{format}\"), {})", TIME.samples[0])
            }
            _ => return None,
        })
    }

    fn decimal_operation(&mut self, operand: Goal) -> String {
        let left = self.expr(operand);
        match self.below(8) {
            0 => format!("(-({left}))"),
            1 => format!("((({left} % 1000) as {}) as Decimal)", self.number_name()),
            2 if self.reckless => {
                format!("({}({left} as {}, 0) as Decimal)", self.helper(Helper::Hide), self.number_name())
            }
            3 | 4 if !self.reckless => {
                format!("({left} {} {})", self.pick(&["/", "%"]), self.pick(&["3", "0.7", "(-4)", "1e20"]))
            }
            3 | 4 => format!("({left} {} {})", self.pick(&["/", "%", "*"]), self.expr(operand)),
            5 => format!("({left} * ({} % 100))", self.expr(operand)),
            _ => format!("({left} {} {})", self.pick(&["+", "-"]), self.expr(operand)),
        }
    }

    fn number_name(&mut self) -> String {
        self.pick(&NUMBERS).spell(&[], true)
    }

    /// Arithmetic on a type parameter, which is small enough for every type of number.
    pub fn generic_arithmetic(&mut self, goal: Goal) -> String {
        let operand = goal.part(goal.ty, 2).unknown();
        let (left, operator) = (self.expr(operand), self.pick(&["+", "-", "*"]));
        match self.below(3) {
            0 => format!("(-({left} % 100) {operator} 7 / 2)"),
            1 => format!(
                "({left} % 100 {operator} (({} % 100) as {}))",
                self.expr(operand.part(&Ty::I32, 1)),
                self.spell(goal.ty)
            ),
            _ => format!("({left} % 100 {operator} {} % 100)", self.expr(operand)),
        }
    }
}
