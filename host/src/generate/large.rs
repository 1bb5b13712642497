//! Values and matches that are large enough to be handled in another way: maps with a table, lists and strings that
//! grow in place, values that share their items with older versions, and branches through a table.

use super::{
    Generator, Goal,
    types::{Head, Ty},
};

impl Generator<'_> {
    pub fn large(&mut self, goal: Goal) -> Option<String> {
        if self.chance(10) {
            return self.scoped(|g| g.one_of_many_versions(goal));
        }
        let count = self.pick(&[9, 12, 20, 40, 70]);
        self.scoped(|g| match goal.ty {
            Ty::String => {
                let [part, end] = [(); 2].map(|()| g.expr(goal.part(goal.ty, 4)));
                Some(format!("(String.repeat({part}, {count}) ++ {end})"))
            }
            Ty::Of(Head::List, parts) if parts[0].size() < 4 => {
                let index = g.bind(&Ty::I32);
                Some(format!("List.init({count}, fn({index}) => {})", g.varying(&parts[0], &format!("({index} * 7 % 11)"))))
            }
            Ty::Of(Head::Map, parts) => {
                let start = g.expr(goal.part(goal.ty, 4).unknown());
                let (map, index) = (format!("m{}", g.fresh_number()), g.bind(&Ty::I32));
                let [added, removed] = [7, 5].map(|step| g.varying(&parts[0], &format!("({index} * {step} % 29)")));
                let (value, period) = (g.varying(&parts[1], &index), g.pick(&[2, 3, 100]));
                Some(format!(
                    "List.fold(List.range(1, {count}), {start}, fn({map}, {index}) => \
                     if {index} % {period} == 0 then Map.remove({map}, {removed}) else Map.insert({map}, {added}, {value}))"
                ))
            }
            _ => None,
        })
    }

    /// Changes a long list, string or map more often than it could be copied, while the version before is kept, and gives
    /// one of the last two. The sizes are just large enough, since the reference evaluator pays for every copy.
    fn one_of_many_versions(&mut self, goal: Goal) -> Option<String> {
        let ([pair, old], step) =
            (["pair", "old"].map(|name| format!("{name}{}", self.fresh_number())), self.bind(&Ty::I32));
        let (start, mut changes) = match goal.ty {
            Ty::String => (
                "String.repeat(\"abc\", 400)".to_owned(),
                vec![
                    format!("{old} ++ show({step})"),
                    format!("show({step}) ++ {old}"),
                    format!("String.slice({old}, 1, 5000)"),
                    format!("String.slice({old}, 0, String.len({old}) - 2)"),
                ],
            ),
            Ty::Of(Head::List, parts) if parts[0].size() < 4 => {
                let item = self.varying(&parts[0], &step);
                let changes = vec![
                    format!("List.set({old}, {step} * 37 % 250, {item})"),
                    format!("List.push({old}, {item})"),
                    format!("[{item}] ++ {old}"),
                    format!("List.drop({old}, 1)"),
                    format!("List.remove({old}, {step} * 7)"),
                ];
                (format!("List.flatten(List.repeat(List.init(20, fn({step}) => {item}), 14))"), changes)
            }
            Ty::Of(Head::Map, parts) if parts[0].size() + parts[1].size() < 6 => {
                let [key, other] = [1, 11].map(|factor| self.varying(&parts[0], &format!("({step} * {factor})")));
                let value = self.varying(&parts[1], &step);
                let changes = vec![
                    format!("Map.insert({old}, {other}, {value})"),
                    format!("Map.remove({old}, {key})"),
                    format!(
                        "(if Map.is_empty({old}) then {old} else \
                         Map.insert(Map.remove({old}, Map.keys({old})[0]), {other}, Map.values({old})[0]))"
                    ),
                ];
                (format!("Map.from_entries(List.init(130, fn({step}) => ({key}, {value})))"), changes)
            }
            _ => return None,
        };
        self.rng.shuffle(&mut changes);
        let (count, last) = (changes.len(), changes.pop()?);
        let tests = changes.iter().enumerate().map(|(at, it)| format!("if {step} % {count} == {at} then {it} else "));
        Some(format!(
            "(let {old} = {start} in List.fold(List.range(0, 14), ({old}, {old}), fn({pair}, {step}) => \
             (let {old} = (if {step} % {fork} == 3 then {pair}.0 else {pair}.1) in ({old}, {tests}{last}))).{kept})",
            fork = self.pick(&[1, 4, 7]),
            tests = tests.collect::<String>(),
            kept = self.below(2),
        ))
    }

    /// A value that depends on an I32 expression, if its type lets it.
    pub fn varying(&mut self, ty: &Ty, number: &str) -> String {
        match ty {
            Ty::Bool => format!("({number} % 2 == 0)"),
            Ty::I32 | Ty::I64 | Ty::F32 | Ty::F64 => format!("({number} as {})", self.spell(ty)),
            Ty::String => format!("(\"item {}\" ++ show({number}))", self.pick(&["", "#"])),
            Ty::Of(Head::List, parts) => format!("[{}]", self.varying(&parts[0], number)),
            _ => match self.product(ty) {
                Some(product) => {
                    product.spell(&product.fields.iter().map(|field| self.varying(field, number)).collect::<Vec<_>>())
                }
                None => self.with_exit(None, |g| g.expr(Goal::new(ty, 0).unknown())),
            },
        }
    }

    /// A match on neighbouring integers.
    pub fn dense_match(&mut self, goal: Goal) -> String {
        let ty = self.pick(&[Ty::I32, Ty::I32, Ty::I64]);
        let low = self.pick(&[0, 0, 0, -3, 28, i64::from(i32::MIN), i64::from(i32::MAX) - 7]);
        let mut subject = self.hidden(goal.part(&ty, 3).unknown());
        if self.chance(70) {
            // It falls outside the table too, wherever that cannot overflow.
            let offset = if self.wrapping || low.abs() < 100 {
                format!("{subject} % 9")
            } else {
                format!("{}.and({subject}, 7)", ty.spell(&[], true))
            };
            subject = format!("{offset} + ({low})");
        }
        let count = 4 + self.below(4);
        let arms = self.repeat(count, |g| {
            let alternatives = 1 + g.below(4) / 3;
            let pattern = g.repeat(alternatives, |g| (low + g.below(8) as i64).to_string()).join(" | ");
            format!("| {pattern} => {}\n", g.expr(goal.part(goal.ty, count)))
        });
        format!("(match {subject} of\n{}| _ => {}\nend)", arms.concat(), self.expr(goal.part(goal.ty, count)))
    }
}
