//! Values and matches that are large enough to be handled in another way: maps with a table, lists and strings that
//! grow in place, and branches through a table.

use super::{
    Generator, Goal,
    types::{Head, Ty},
};

impl Generator<'_> {
    pub fn large(&mut self, goal: Goal) -> Option<String> {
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

    /// A value that depends on an I32 expression, if its type lets it.
    fn varying(&mut self, ty: &Ty, number: &str) -> String {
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
