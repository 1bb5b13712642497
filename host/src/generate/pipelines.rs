//! Lists that pass through several functions of the library, which lowering fuses, or updates in place.

use super::{
    Generator, Goal, Helper,
    types::{Ability, Head, OPTION, Ty},
};

impl Generator<'_> {
    pub fn pipeline(&mut self, goal: Goal) -> Option<String> {
        let stages = 1 + self.below(3);
        if let (Ty::Of(Head::List, parts), true) = (goal.ty, self.chance(80)) {
            return Some(self.stage(&parts[0], stages, goal.size));
        }
        let item = match goal.ty.parts(OPTION) {
            Some(parts) if self.chance(70) => parts[0].clone(),
            _ => self.item_type(),
        };
        let list = self.stage(&item, stages, goal.size);
        if self.chance(75) {
            return Some(self.consumer(&list, &item, goal));
        }
        // Other code then stands between the two loops.
        self.scoped(|g| {
            let (name, other) = (format!("list{}", g.fresh_number()), g.item_type());
            let between = g.expr(goal.part(&other, 3).unknown());
            let other = g.bind(&other);
            let mut result = g.consumer(&name, &item, goal);
            if g.chance(30) {
                result = format!("(let result = {result} in {}(List.len({name}), result))", g.helper(Helper::Note));
            }
            Some(format!("(let {name} = {list} in let {other} = {between} in {result})"))
        })
    }

    fn item_type(&mut self) -> Ty {
        match self.below(8) {
            0..4 => Ty::I32,
            4 => Ty::String,
            5 => Ty::of(Head::List, [Ty::I32]),
            _ => self.part_type(),
        }
    }

    fn consumer(&mut self, list: &str, item: &Ty, goal: Goal) -> String {
        let (size, found) = (goal.size / 2, goal.ty.parts(OPTION).map(|parts| &parts[0]));
        let is_ordered = self.ability(item) >= Ability::Order;
        let test = |g: &mut Self, name| format!("List.{name}({list}, {})", g.callback(item, &Ty::Bool, size));
        match (goal.ty, self.below(5)) {
            (Ty::Bool, 0 | 1) => test(self, "any"),
            (Ty::Bool, 2) => test(self, "all"),
            (Ty::Bool, 3) if is_ordered => format!("List.contains({list}, {})", self.varying(item, "3")),
            (Ty::I32, 0) => test(self, "count"),
            (Ty::I32, 1) => format!("List.len({})", test(self, "filter")),
            (Ty::I32, 2 | 3) if *item == Ty::I32 && self.reckless => format!("List.sum({list})"),
            (Ty::Unit, 0..3) => format!("List.each({list}, {})", self.callback(item, &Ty::Unit, size)),
            (_, 0..3) if found == Some(item) => test(self, "find"),
            (_, 3) if found == Some(item) && is_ordered => {
                format!("List.{}({list})", self.pick(&["minimum", "maximum"]))
            }
            _ if found == Some(&Ty::I32) => test(self, "find_index"),
            (_, kind) => {
                let start = self.expr(goal.part(goal.ty, 3).unknown());
                let stops = (kind == 0).then(|| self.callback(item, &Ty::Bool, size));
                self.scoped(|g| {
                    let (total, x) = (g.bind(goal.ty), g.bind(item));
                    let step = g.with_exit(None, |g| g.updated(&total, Goal::new(goal.ty, size + 1)));
                    let params = format!("{total}: {}, {x}: {}", g.spell(goal.ty), g.spell(item));
                    let Some(stops) = stops else {
                        return format!("List.fold({list}, {start}, fn({params}) => {step})");
                    };
                    format!(
                        "(match List.try_fold({list}, {start}, fn({params}) => if {stops}({x}) then Err({total}) \
                         else Ok({step})) of | Ok(it) => it | Err(it) => it end)"
                    )
                })
            }
        }
    }

    /// A list of `item`s that has been through so many `stages`.
    fn stage(&mut self, item: &Ty, stages: usize, size: usize) -> String {
        let Some(stages) = stages.checked_sub(1) else { return self.source_list(item, size) };
        let (size, count) = (size / 2, self.pick(&["-1", "0", "1", "2", "3", "100"]));
        let pair = item.parts(Head::Tuple).filter(|parts| parts.len() == 2);
        let from = |g: &mut Self, name, from: Ty, to: &Ty| {
            format!("List.{name}({}, {})", g.stage(&from, stages, size), g.callback(&from, to, size))
        };
        let other = self.item_type();
        match (self.below(12), pair) {
            (0..6, Some([Ty::I32, second])) => format!("List.enumerate({})", self.stage(second, stages, size)),
            (0..10, Some([first, second])) => {
                format!("List.zip({}, {})", self.stage(first, stages, size), self.stage(second, stages, size))
            }
            (0 | 1, _) => from(self, "map", other, item),
            (2, _) => from(self, "map", item.clone(), item),
            (3, _) => from(self, "map", Ty::of(Head::Tuple, [Ty::I32, other]), item),
            (4, _) => from(self, "map", Ty::of(Head::Tuple, [item.clone(), other]), item),
            (5 | 6, _) => from(self, "filter", item.clone(), &Ty::Bool),
            (7, _) => from(self, "filter_map", other, &Ty::of(OPTION, [item.clone()])),
            (8, _) => from(self, "flat_map", other, &Ty::of(Head::List, [item.clone()])),
            (9, _) => format!("List.reverse({})", self.stage(item, stages, size)),
            _ => format!("List.{}({}, {count})", self.pick(&["take", "take", "drop"]), self.stage(item, stages, size)),
        }
    }

    fn source_list(&mut self, item: &Ty, size: usize) -> String {
        let (list, end) = (Ty::of(Head::List, [item.clone()]), self.pick(&[0, 1, 3, 5, 5, 8]));
        match self.below(4) {
            0 => self.expr(Goal::new(&list, size / 2).unknown()),
            1 | 2 if *item == Ty::I32 => format!("List.range({}, {end})", self.pick(&[0, 0, 1, -2, 4])),
            _ => format!("List.init({end}, {})", self.callback(&Ty::I32, item, size / 2)),
        }
    }

    /// A lambda that mostly depends on its argument. Some print, and in a reckless program some fail on one item.
    fn callback(&mut self, from: &Ty, to: &Ty, size: usize) -> String {
        self.scoped(|g| {
            let x = g.bind(from);
            let number = match from.parts(Head::Tuple) {
                _ if *from == Ty::I32 => format!("({x} % 100)"),
                Some([Ty::I32, ..]) => format!("({x}.0 % 100)"),
                _ => format!("String.len(show({x}))"),
            };
            let number = match g.below(12) {
                0 => format!("{}({number}, {number})", g.helper(Helper::Note)),
                1 | 2 if g.reckless => format!("(12 / ({number} - {}))", g.below(5)),
                3 | 4 if g.reckless => format!("[3, 2, 1, 0][{number}]"),
                _ => number,
            };
            let body = g.with_exit(None, |g| match (g.below(6), to) {
                (0, _) => g.expr(Goal::new(to, size).unknown()),
                (1..4, _) if from == to => g.updated(&x, Goal::new(to, size + 1)),
                (1..4, Ty::Bool) => format!("({number} {} {})", g.pick(&["<", ">", "=="]), g.below(5)),
                (1..4, Ty::Of(Head::List, parts)) => g.stage(&parts[0], 1, size / 2),
                (_, Ty::Of(OPTION, parts)) => {
                    format!("(if {number} % 3 == 0 then None else Some({}))", g.varying(&parts[0], &number))
                }
                _ => g.varying(to, &number),
            });
            format!("(fn({x}: {}) => {body})", g.spell(from))
        })
    }
}
