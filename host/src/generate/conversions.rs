//! Values that go through JSON or CSV and back, and the attributes that change their text.

use super::{
    Generator, Goal, Helper,
    opaque::SET,
    types::{Head, OPTION, Ty, Variant},
};

/// The values of a type that nests deeper are left alone.
const DEPTH: usize = 6;

impl Generator<'_> {
    pub fn converted(&mut self, goal: Goal) -> Option<String> {
        // A float may be NaN, which has no JSON.
        let floats = self.reckless || self.chance(10);
        if self.is_cell(goal.ty) && self.chance(50) {
            let other = self.part_type();
            let other = if self.is_cell(&other) { other } else { Ty::String };
            let cells = [goal.ty, &other].map(|ty| self.expr(goal.part(ty, 2).unknown()));
            let types = [goal.ty, &other].map(|ty| self.spell(ty));
            let helper = self.helper(Helper::Csv);
            return Some(format!("(let cells: ({}) = ({}) in {helper}(cells))", types.join(", "), cells.join(", ")));
        }
        self.has_json(goal.ty, floats, &mut Vec::new())
            .then(|| format!("{}({})", self.helper(Helper::Json), self.expr(goal.part(goal.ty, 1))))
    }

    /// What stands before the declaration of a type with these variants.
    pub fn json_attribute(&mut self, variants: &[Variant], record: bool) -> &'static str {
        let may_tag = !record && variants.iter().all(|variant| variant.field_names.len() == variant.fields.len());
        match self.below(4) {
            0 | 1 if may_tag => "@json(tag = \"type\") ",
            0 => "@json(rename_all = \"UPPERCASE\") ",
            1 => "@json(rename_all = \"kebab-case\") ",
            _ => "",
        }
    }

    fn is_word(&self, ty: &Ty) -> bool {
        match ty {
            Ty::String | Ty::I32 | Ty::I64 => true,
            Ty::Of(Head::Opaque(opaque), _) => matches!(opaque.name, "Date" | "Time"),
            Ty::Of(Head::Data(_), _) => self.variants(ty).iter().all(|variant| variant.fields.is_empty()),
            _ => false,
        }
    }

    fn is_cell(&self, ty: &Ty) -> bool {
        let value = ty.parts(OPTION).map_or(ty, |parts| &parts[0]);
        self.is_word(value)
            || matches!(value, Ty::Bool | Ty::F32 | Ty::F64)
            || matches!(value, Ty::Of(Head::Opaque(opaque), _) if opaque.name == "Decimal")
    }

    /// `outer` is the declared types that it is part of.
    fn has_json(&self, ty: &Ty, floats: bool, outer: &mut Vec<Ty>) -> bool {
        let Ty::Of(head, parts) = ty else {
            return !matches!(ty, Ty::Param(_)) && (floats || !matches!(ty, Ty::F32 | Ty::F64));
        };
        match head {
            Head::Function => false,
            Head::Map => self.is_word(&parts[0]) && self.has_json(&parts[1], floats, outer),
            Head::Opaque(opaque) if *head != SET => opaque.name != "Regex",
            Head::Data(_) if outer.contains(ty) => true,
            Head::Data(_) => {
                outer.push(ty.clone());
                let mut fields = self.variants(ty).into_iter().flat_map(|variant| variant.fields);
                let has_json = outer.len() < DEPTH && fields.all(|field| self.has_json(&field, floats, outer));
                outer.pop();
                has_json
            }
            _ => parts.iter().all(|part| self.has_json(part, floats, outer)),
        }
    }
}
