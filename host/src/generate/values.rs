//! Expressions that build a value: literals at the edges of their types, constructors and lambdas.

use super::{
    Generator, Goal, marked,
    types::{Head, SUM, Ty},
};

#[rustfmt::skip]
const EDGES: [i64; 30] = [
    7, 8, 10, 16, 31, 32, 33, 63, 64, 65, 100, 127, 128, 255, 256, 1000, 65535, 65536, 46341, 1 << 24 | 1, 1 << 30,
    i32::MAX as i64 - 1, i32::MAX as i64, 1 << 31, 1 << 31 | 1, u32::MAX as i64, 1 << 32, 1 << 53 | 1,
    1 << 60 | 1 << 36 | 1, i64::MAX,
];

#[rustfmt::skip]
const FLOATS: [&str; 20] = [
    "0.0", "0.0", "1.0", "1.0", "2.0", "0.5", "1.5", "2.5", "0.1", "0.2", "3.0", "0.49999997", "16777217.0", "1e-45",
    "2147483647.0", "2147483648.0", "9223372036854775808.0", "3.4e38", "1e21", "1.5e-7",
];

/// Around the length at which a string stops being immediate, and what the parsing functions take or refuse.
#[rustfmt::skip]
const STRINGS: [&str; 34] = [
    "", "", "a", "a", "b", "ab", " ", ",", "abcdefg", "abcdefgh", "abcdefgh", "abcdefghi", "a string in a cell",
    "a,b,,c", " two  words ", "é", "héllo wörld", "Straße İΣ", r"\u{1F600}", r"a\0", r"one\ntwo\r\n\nend",
    r#"\"\\\t\x01"#, "0", "-12", "+7", "2147483648", "-9223372036854775808", "1.5e3", "NaN", "[1, 2.5, null]",
    r#"{\"a\": [true, \"x\\n\"], \"b\": {}, \"a\": -0}"#, "[1,", r"\${a}", "$",
];

fn in_parentheses_if_negative(number: String) -> String {
    if number.starts_with('-') { format!("({number})") } else { number }
}

impl Generator<'_> {
    /// Without a suffix.
    pub fn integer(&mut self, ty: &Ty) -> String {
        let magnitude = match self.below(10) {
            0..6 => self.below(5) as i64,
            6..9 => self.pick(&EDGES),
            _ => self.rng.i64(..) >> self.below(64),
        };
        let signed = match self.below(12) {
            0 => !magnitude,
            1 | 2 => magnitude.wrapping_neg(),
            _ => magnitude,
        };
        let number = if *ty == Ty::I32 { i64::from(signed as i32) } else { signed };
        match self.below(30) {
            0 if number >= 0 => format!("{number:#x}"),
            1 if number >= 0 => format!("{number:#o}"),
            2 if (0..256).contains(&number) => format!("{number:#b}"),
            _ => number.to_string(),
        }
    }

    /// A literal that is a pattern too, if the type has such.
    pub fn literal(&mut self, ty: &Ty) -> Option<String> {
        Some(match ty {
            Ty::Unit => "()".to_owned(),
            Ty::Bool => self.rng.bool().to_string(),
            Ty::I32 => self.integer(ty),
            Ty::I64 => self.integer(ty) + "i64",
            Ty::F32 => format!("{}{}f32", self.pick(&["", "", "", "-"]), self.pick(&FLOATS)),
            Ty::F64 if self.chance(8) => self.pick(&["5e-324", "1.7976931348623157e308", "1e300f64"]).to_owned(),
            Ty::F64 => format!("{}{}", self.pick(&["", "", "", "-"]), self.pick(&FLOATS)),
            Ty::String => format!("\"{}\"", self.pick(&STRINGS)),
            Ty::Param(_) | Ty::Of(..) => return None,
        })
    }

    /// What the shrinker puts in the place of an expression.
    pub fn simplest(&self, ty: &Ty) -> String {
        match ty {
            Ty::Unit => "()".to_owned(),
            Ty::Bool => "true".to_owned(),
            Ty::I32 => "0".to_owned(),
            Ty::I64 => "0i64".to_owned(),
            Ty::F32 => "0.0f32".to_owned(),
            Ty::F64 => "0.0".to_owned(),
            Ty::String => "\"\"".to_owned(),
            Ty::Param(index) => format!("t{index}"),
            Ty::Of(Head::List, _) => "[]".to_owned(),
            Ty::Of(Head::Map, _) => "Map.new()".to_owned(),
            Ty::Of(Head::Opaque(opaque), _) => opaque.samples[0].to_owned(),
            Ty::Of(Head::Function, parts) => format!("(fn(_) => {})", self.simplest(&parts[1])),
            Ty::Of(Head::Tuple | Head::Data(_), _) => {
                let first = &self.variants(ty)[0];
                first.spell(&first.fields.iter().map(|field| self.simplest(field)).collect::<Vec<_>>())
            }
        }
    }

    pub fn construct(&mut self, goal: Goal) -> String {
        match goal.ty {
            Ty::F32 | Ty::F64 if self.chance(15) => {
                let suffix = if *goal.ty == Ty::F32 { "f32" } else { "" };
                format!("({}{suffix} / 0.0{suffix})", self.pick(&["0.0", "0.0", "1.0", "-1.0"]))
            }
            Ty::I64 if goal.known && self.chance(30) => in_parentheses_if_negative(self.integer(goal.ty)),
            Ty::Of(Head::List, parts) => self.list(goal, &parts[0]),
            Ty::Of(Head::Map, _)
                if self.chance(8)
                    && let Some(large) = self.large(goal) =>
            {
                large
            }
            Ty::Of(Head::Map, parts) => {
                let count = self.below(4);
                let inserts = (0..count).fold("Map.new()".to_owned(), |map, _| {
                    let [key, value] = [0, 1].map(|part| self.expr(goal.part(&parts[part], 2 * count).unknown()));
                    format!("Map.insert({map}, {key}, {value})")
                });
                if count == 0 { self.annotated(goal, inserts) } else { inserts }
            }
            Ty::Of(Head::Function, _) => self.lambda(goal),
            Ty::Of(Head::Opaque(opaque), _) => self.opaque_value(goal, opaque),
            Ty::Of(Head::Tuple | Head::Data(_), _) => self.variant(goal),
            ty => self.literal(ty).map_or_else(|| self.simplest(ty), in_parentheses_if_negative),
        }
    }

    fn list(&mut self, goal: Goal, item: &Ty) -> String {
        let count = self.pick(&[0, 1, 1, 2, 2, 3, 3, 4, 9]).min(if item.size() > 1 { 3 } else { 9 });
        if count == 0 {
            return self.annotated(goal, "[]".to_owned());
        }
        let first = self.expr(goal.part(item, count));
        let rest = self.repeat(count - 1, |g| marked::optional(&format!(", {}", g.expr(goal.part(item, count)))));
        format!("[{first}{}]", rest.concat())
    }

    fn variant(&mut self, goal: Goal) -> String {
        let variants = self.variants(goal.ty);
        // Only the first variant is sure to end the recursion.
        self.nesting += 1;
        let index = if goal.size == 0 && self.nesting > 2 { 0 } else { self.variant_index(variants.len()) };
        let variant = &variants[index];
        let mut fields: Vec<_> =
            variant.fields.iter().map(|field| self.expr(goal.part(field, variant.fields.len()))).collect();
        self.nesting -= 1;
        if let Some(sides) = goal.ty.parts(SUM).filter(|_| !goal.known || self.chance(30)) {
            return format!("{}[{}]({})", variant.name, self.spell(&sides[1 - index]), fields[0]);
        }
        let text = if !variant.field_names.is_empty() {
            let sign = if self.ml() { " =" } else { ":" };
            fields
                .iter_mut()
                .zip(&variant.field_names)
                .for_each(|(field, name)| *field = format!("{name}{sign} {field}"));
            self.rng.shuffle(&mut fields);
            format!("({})", variant.in_braces(&fields))
        } else {
            variant.spell(&fields)
        };
        let Ty::Of(Head::Data(data), _) = *goal.ty else { return text };
        let decided = self.data[data].variants[index].fields.iter().fold(0, |bits, field| bits | field.params());
        if decided.count_ones() as usize == self.data[data].params { text } else { self.annotated(goal, text) }
    }

    pub fn lambda(&mut self, goal: Goal) -> String {
        let steps: Vec<_> = goal.ty.applications().collect();
        let count = if self.chance(70) { steps.len() } else { 1 + self.below(steps.len()) };
        let result = steps[count - 1].1;
        self.scoped(|g| {
            let params = steps[..count].iter().map(|(param, _)| {
                let name = g.bind(param);
                if goal.known && g.chance(50) { name } else { format!("{name}: {}", g.spell(param)) }
            });
            let params = params.collect::<Vec<_>>().join(", ");
            let body = g.with_exit(Some(result.clone()), |g| g.expr(goal.part(result, 1)));
            match (g.ml(), g.rng.bool()) {
                (true, true) => format!("(fn({params}) -> {body})"),
                (true, false) => format!("(fn({params}) => {body})"),
                (false, true) => format!("(fn({params}) {{ {body} }})"),
                (false, false) => format!("(fn({params}) -> {} {{ {body} }})", g.spell(result)),
            }
        })
    }

    /// States the type of `text`, which does not tell it, unless the context does.
    pub fn annotated(&mut self, goal: Goal, text: String) -> String {
        if goal.known { text } else { format!("(let it: {} = {text} in it)", self.spell(goal.ty)) }
    }
}
