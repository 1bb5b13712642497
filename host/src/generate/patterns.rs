//! Patterns. Each puts the names that it binds in scope.

use super::{
    Generator,
    scalars::DECIMAL,
    types::{Head, Ty, Variant},
};

/// The outline of a pattern. A set of them covers a type.
#[derive(Clone)]
pub enum Outline {
    Anything(Ty),
    Text(&'static str),
    Variant(Variant, Vec<Outline>),
    /// Its items, and its own type if more may follow them.
    List(Vec<Outline>, Option<Ty>),
}

impl Generator<'_> {
    /// Outlines that together match every value of the type.
    pub fn cover(&mut self, ty: &Ty, depth: usize) -> Vec<Outline> {
        let anything = |ty: &Ty| Outline::Anything(ty.clone());
        match ty {
            _ if depth == 0 => vec![anything(ty)],
            Ty::Bool => vec![Outline::Text("true"), Outline::Text("false")],
            Ty::Of(Head::List, parts) => {
                let longest = 1 + self.below(2);
                let list =
                    |length| Outline::List(vec![anything(&parts[0]); length], (length == longest).then(|| ty.clone()));
                (0..=longest).map(list).collect()
            }
            Ty::Of(Head::Tuple | Head::Data(_), _) => {
                let mut outlines = Vec::new();
                for variant in self.variants(ty) {
                    let mut rows = vec![Vec::new()];
                    for field in &variant.fields {
                        let split = rows.len() + outlines.len() < 4 && self.chance(45);
                        let column = self.cover(field, if split { depth - 1 } else { 0 });
                        let extend = |row: &Vec<Outline>, last: &Outline| [row, std::slice::from_ref(last)].concat();
                        rows = rows.iter().flat_map(|row| column.iter().map(move |last| extend(row, last))).collect();
                    }
                    outlines.extend(rows.into_iter().map(|row| Outline::Variant(variant.clone(), row)));
                }
                outlines
            }
            _ => vec![anything(ty)],
        }
    }

    pub fn fill(&mut self, outline: &Outline) -> String {
        let mut fill_all = |parts: &[Outline]| parts.iter().map(|part| self.fill(part)).collect::<Vec<_>>();
        match outline {
            Outline::Text(text) => (*text).to_owned(),
            Outline::Variant(variant, fields) => variant.spell(&fill_all(fields)),
            Outline::List(items, open) => {
                let items = fill_all(items).join(", ");
                format!("[{items}{}]", open.as_ref().map(|list| self.rest(list, true)).unwrap_or_default())
            }
            Outline::Anything(_) if self.chance(20) => "_".to_owned(),
            Outline::Anything(ty) => self.bind(ty),
        }
    }

    /// The end of a pattern for a list of at least some length. It names the rest only if `binds`.
    fn rest(&mut self, list: &Ty, binds: bool) -> String {
        format!(", ..{}", if binds && self.chance(70) { self.bind(list) } else { String::new() })
    }

    /// A pattern that cannot fail.
    pub fn irrefutable(&mut self, ty: &Ty) -> String {
        match &self.variants(ty)[..] {
            [only] if self.chance(45) => {
                let fields: Vec<_> = only
                    .fields
                    .iter()
                    .map(|ty| if self.chance(20) { "_".to_owned() } else { self.irrefutable(ty) })
                    .collect();
                self.leaving_out_wildcards(only, &fields)
            }
            _ => self.bind(ty),
        }
    }

    fn leaving_out_wildcards(&mut self, variant: &Variant, fields: &[String]) -> String {
        let named = variant.field_names.iter().zip(fields).filter(|(_, field)| *field != "_");
        let named: Vec<_> = named.map(|(name, field)| format!("{name} = {field}")).collect();
        if named.is_empty() || self.chance(30) { variant.spell(fields) } else { variant.in_braces(&named) }
    }

    /// A pattern that may fail. It binds names only if `binds`.
    pub fn refutable(&mut self, ty: &Ty, depth: usize, binds: bool) -> String {
        let part = |g: &mut Self, ty: &Ty| match g.below(10) {
            0..4 if depth > 0 => g.refutable(ty, depth - 1, binds),
            0..8 if binds => g.bind(ty),
            _ => "_".to_owned(),
        };
        if depth > 0 && self.chance(15) {
            return self.alternatives(ty, depth - 1, binds);
        }
        match ty {
            Ty::Of(Head::List, parts) => {
                let length = self.below(4);
                let items = self.repeat(length, |g| part(g, &parts[0])).join(", ");
                format!("[{items}{}]", if length > 0 && self.chance(60) { self.rest(ty, binds) } else { String::new() })
            }
            Ty::Of(Head::Tuple | Head::Data(_), _) => {
                let variants = self.variants(ty);
                let variant = &variants[self.variant_index(variants.len())];
                let fields: Vec<_> = variant.fields.iter().map(|field| part(self, field)).collect();
                self.leaving_out_wildcards(variant, &fields)
            }
            Ty::Of(Head::Opaque(opaque), _) if **opaque == DECIMAL => self.decimal_literal().to_owned(),
            _ => self.literal(ty).unwrap_or_else(|| "_".to_owned()),
        }
    }

    /// Alternatives, which may bind one name, each in a place of its own.
    fn alternatives(&mut self, ty: &Ty, depth: usize, binds: bool) -> String {
        let count = 2 + self.below(2);
        let fields: Vec<_> = self.variants(ty).into_iter().flat_map(|variant| variant.fields).collect();
        if !binds || fields.is_empty() {
            return format!("({})", self.repeat(count, |g| g.refutable(ty, depth, false)).join(" | "));
        }
        let bound = self.pick(&fields);
        let name = self.bind(&bound);
        let variants = self.variants(ty);
        let places = variants.iter().flat_map(|variant| (0..variant.fields.len()).map(move |index| (variant, index)));
        let places: Vec<_> = places.filter(|(variant, index)| variant.fields[*index] == bound).collect();
        let alternatives = self.repeat(count, |g| {
            let (variant, place) = g.pick(&places);
            let fields = variant.fields.iter().enumerate().map(|(index, field)| match g.rng.bool() {
                _ if index == place => name.clone(),
                true => g.refutable(field, depth, false),
                false => "_".to_owned(),
            });
            variant.spell(&fields.collect::<Vec<_>>())
        });
        format!("({})", alternatives.join(" | "))
    }
}
