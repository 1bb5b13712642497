//! Updates of lists, maps, strings and records, which happen in place unless something still reads the old value.

use super::{
    Generator, Goal,
    types::{Head, OPTION, Ty},
};

impl Generator<'_> {
    pub fn update(&mut self, goal: Goal) -> Option<String> {
        self.can_update(goal.ty).then(|| self.named(goal.part(goal.ty, 2), |g, place| g.updated(place, goal)))
    }

    pub fn can_update(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::String | Ty::Of(Head::List | Head::Map | Head::Tuple | Head::Data(_), _))
    }

    /// A changed copy of the value at `place`, which has the goal's type.
    pub fn updated(&mut self, place: &str, goal: Goal) -> String {
        let goal = Goal { recurs: false, ..goal.unknown() };
        match goal.ty {
            Ty::String => match self.below(4) {
                0 => format!("({} ++ {place})", self.expr(goal.part(goal.ty, 2))),
                1 => format!("String.concat({place}, {})", self.expr(goal.part(goal.ty, 2))),
                _ => format!("({place} ++ {})", self.expr(goal.part(goal.ty, 2))),
            },
            Ty::I32 | Ty::I64 | Ty::F32 | Ty::F64 => format!("({place} + {})", self.operand(goal.part(goal.ty, 2))),
            Ty::Of(Head::List, parts) => self.updated_list(place, goal, &parts[0]),
            Ty::Of(Head::Map, parts) => self.updated_map(place, goal, &parts[0], &parts[1]),
            Ty::Of(Head::Tuple | Head::Data(_), _) if goal.size > 0 => self.updated_data(place, goal),
            _ => self.expr(goal.part(goal.ty, 2)),
        }
    }

    fn updated_list(&mut self, list: &str, goal: Goal, item: &Ty) -> String {
        let (index, item) = (self.index(goal.size), goal.part(item, 1));
        let access = match self.below(10) {
            0..3 => return format!("List.push({list}, {})", self.expr(item)),
            3 => return format!("({list} ++ {})", self.expr(goal.part(goal.ty, 2))),
            4 => return format!("List.map({list}, {})", self.updater(item)),
            5 => format!("List.update({list}, {index}, {})", self.updater(item)),
            6 => format!("List.set({list}, {index}, {})", self.expr(item)),
            7 => format!("List.set(List.set({list}, 0, {list}[{index}]), {index}, {list}[0])"),
            _ => format!("List.set({list}, {index}, {})", self.updated(&format!("{list}[{index}]"), item)),
        };
        self.if_in_bounds(list, &index, access, list)
    }

    fn updated_map(&mut self, map: &str, goal: Goal, key: &Ty, value: &Ty) -> String {
        let key = match self.below(3) {
            // A key that is there, if any is.
            0 => format!(
                "Option.unwrap_or(List.get(Map.keys({map}), {}), {})",
                self.index(0),
                self.expr(goal.part(key, 4))
            ),
            _ => self.expr(goal.part(key, 4)),
        };
        let value = goal.part(value, 2);
        match self.below(6) {
            0 => format!("Map.remove({map}, {key})"),
            1 | 2 => format!("Map.update({map}, {key}, {}, {})", self.expr(value), self.updater(value)),
            3 => self.scoped(|g| {
                let old = g.bind(value.ty);
                let new = g.updated(&old, value);
                format!(
                    "(let key = {key} in match Map.get({map}, key) of | Some({old}) => Map.insert({map}, key, {new}) \
                     | None => {map} end)"
                )
            }),
            _ => format!("Map.insert({map}, {key}, {})", self.expr(value)),
        }
    }

    fn updated_data(&mut self, place: &str, goal: Goal) -> String {
        let mut variant = self.pick(&self.variants(goal.ty));
        if variant.is_record() && self.chance(80) {
            let mut fields: Vec<_> = variant.field_names.iter().zip(&variant.fields).collect();
            self.rng.shuffle(&mut fields);
            fields.truncate(1 + self.below(2));
            let changes = fields
                .into_iter()
                .map(|(name, ty)| format!("{name} = {}", self.updated(&format!("{place}.{name}"), goal.part(ty, 1))));
            return format!("({{ {place} with {} }})", changes.collect::<Vec<_>>().join(", "));
        }
        if goal.ty.parts(OPTION).is_some() {
            variant = self.variants(goal.ty).swap_remove(1);
        }
        // Takes the value apart and builds it again, which can reuse its cell.
        self.scoped(|g| {
            let names: Vec<_> = variant.fields.iter().map(|field| g.bind(field)).collect();
            let fields = names.iter().zip(&variant.fields).map(|(name, ty)| match g.below(5) {
                0 | 1 => name.clone(),
                2 => g.expr(goal.part(ty, 4)),
                _ => g.updated(name, goal.part(ty, 2)),
            });
            let rebuilt = variant.spell(&fields.collect::<Vec<_>>());
            let others = if g.variants(goal.ty).len() > 1 { format!(" | _ => {place}") } else { String::new() };
            format!("(match {place} of | {} => {rebuilt}{others} end)", variant.spell(&names))
        })
    }

    /// A lambda that updates its argument.
    fn updater(&mut self, goal: Goal) -> String {
        self.scoped(|g| {
            let name = g.bind(goal.ty);
            format!("(fn({name}) => {})", g.with_exit(None, |g| g.updated(&name, goal)))
        })
    }
}
