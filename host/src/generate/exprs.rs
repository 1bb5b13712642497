//! Picks a form for an expression, and writes the forms that neither branch nor call.

use super::{
    Generator, Goal, Helper, marked,
    types::{Ability, Head, NUMBERS, OPTION, RESULT, Ty},
};

/// Gives an expression of the goal's type, or nothing if the form cannot have that type here.
type Form = fn(&mut Generator, Goal) -> Option<String>;

/// Each with its usual weight. A program scales the weights at random, so that some are all of one kind.
pub const FORMS: [(usize, Form); 19] = [
    (8, |g, goal| g.place(goal.ty)),
    (8, |g, goal| Some(g.construct(goal))),
    (14, |g, goal| g.operation(goal)),
    (8, |g, goal| g.update(goal)),
    (5, |g, goal| g.call_library(goal)),
    (10, |g, goal| g.call_declared(goal)),
    (8, |g, goal| g.call_variable(goal)),
    (2, |g, goal| Some(g.call_expression(goal))),
    (5, |g, goal| Some(g.conditional(goal))),
    (6, |g, goal| Some(g.matching(goal))),
    (4, |g, goal| Some(g.block(goal))),
    (2, |g, goal| Some(g.projection(goal))),
    (6, |g, goal| g.question_mark(goal)),
    (3, |g, goal| Some(g.noted(goal))),
    (2, |g, goal| Some(g.hidden(goal))),
    (2, |g, goal| g.large(goal)),
    (1, |g, goal| g.converted(goal)),
    (3, |g, goal| g.pipeline(goal)),
    (1, |g, goal| (goal.size > 3).then(|| g.dense_match(goal))),
];

/// The index in [`FORMS`] of operators.
pub const OPERATIONS: usize = 2;

impl Generator<'_> {
    pub fn expr(&mut self, goal: Goal) -> String {
        let text = if goal.recurs {
            self.recursion(goal)
        } else if goal.size == 0 {
            let place = if self.chance(80) { self.place(goal.ty) } else { None };
            place.unwrap_or_else(|| self.construct(goal))
        } else {
            self.any_form(goal)
        };
        let index = self.marked_types.iter().position(|ty| ty == goal.ty).unwrap_or_else(|| {
            self.marked_types.push(goal.ty.clone());
            self.marked_types.len() - 1
        });
        marked::typed(index, &text)
    }

    fn any_form(&mut self, goal: Goal) -> String {
        loop {
            let mut ticket = self.below(self.weights.iter().sum());
            for (weight, (_, form)) in self.weights.into_iter().zip(FORMS) {
                if ticket < weight {
                    match form(self, goal) {
                        Some(text) => return text,
                        None => break,
                    }
                }
                ticket -= weight;
            }
        }
    }

    /// A name in scope, or a part of one.
    pub fn place(&mut self, ty: &Ty) -> Option<String> {
        let mut places = Vec::new();
        for variable in self.scope.iter().rev() {
            self.collect_places(&variable.name, &variable.ty, ty, &mut places);
        }
        let index = self.below(places.len().max(1)).min(self.below(places.len() + 1));
        (index < places.len()).then(|| places.swap_remove(index))
    }

    fn collect_places(&self, path: &str, ty: &Ty, wanted: &Ty, places: &mut Vec<String>) {
        if ty == wanted {
            places.push(path.to_owned());
        } else if let Some(product) = self.product(ty) {
            for (index, field) in product.fields.iter().enumerate() {
                if field == wanted || matches!(field, Ty::Of(..)) {
                    let name = product.field_names.get(index).cloned().unwrap_or_else(|| index.to_string());
                    self.collect_places(&format!("{path}.{name}"), field, wanted, places);
                }
            }
        }
    }

    fn operation(&mut self, goal: Goal) -> Option<String> {
        match goal.ty {
            Ty::Unit => Some(self.effect(goal)),
            Ty::Bool => Some(self.condition(goal)),
            Ty::I32 | Ty::I64 | Ty::F32 | Ty::F64 => Some(self.arithmetic(goal)),
            Ty::Param(_) if self.ability(goal.ty) == Ability::Calculate => Some(self.generic_arithmetic(goal)),
            Ty::Of(Head::Opaque(opaque), _) => self.scalar_operation(goal, opaque),
            Ty::String if self.chance(30) => {
                let ty = self.some_type();
                Some(format!("{}({})", self.pick(&["show", "to_string"]), self.expr(goal.part(&ty, 1).unknown())))
            }
            Ty::String if self.chance(30) => {
                let count = 1 + self.below(3);
                let parts = self.repeat(count, |g| {
                    let (text, ty) = (g.pick(&["", "", " ", "$", r"\${", "} and then é "]), g.some_type());
                    marked::optional(&format!("{text}${{{}}}", g.expr(goal.part(&ty, count).unknown())))
                });
                Some(format!("\"{}{}\"", parts.concat(), self.pick(&["", "."])))
            }
            Ty::String | Ty::Of(Head::List, _) => {
                let count = 2 + self.below(2);
                Some(format!("({})", self.repeat(count, |g| g.expr(goal.part(goal.ty, count).unknown())).join(" ++ ")))
            }
            Ty::Of(Head::Tuple, items) if items.len() == 2 && items[0] == items[1] => {
                Some(format!("copy({})", self.expr(goal.part(&items[0], 1).unknown())))
            }
            _ => None,
        }
    }

    pub fn effect(&mut self, goal: Goal) -> String {
        let ty = self.some_type();
        let operand = self.expr(goal.part(&ty, 1).unknown());
        match self.below(16) {
            0 => format!("drop({operand})"),
            1 => format!("ignore({operand})"),
            2 => format!("IO.eprintln(show({operand}))"),
            3 => format!("print({operand})"),
            4 => format!("println(&{operand})"),
            5..10 if ty == Ty::I64 => format!("{}({operand})", self.helper(Helper::Extern)),
            _ => format!("println({operand})"),
        }
    }

    pub fn condition(&mut self, goal: Goal) -> String {
        match self.below(10) {
            0 => format!("(!{})", self.expr(goal.part(&Ty::Bool, 1))),
            1 | 2 => {
                let first = self.expr(goal.part(&Ty::Bool, 2));
                let count = 1 + self.below(2);
                let link = |g: &mut Self| format!(" {} {}", g.pick(&["&&", "||"]), g.expr(goal.part(&Ty::Bool, 2)));
                format!("({first}{})", self.repeat(count, |g| marked::optional(&link(g))).concat())
            }
            _ => {
                let ty = if self.chance(30) { self.pick(&NUMBERS) } else { self.type_with(Ability::Compare) };
                let operators = ["==", "!=", "<", "<=", ">", ">="];
                let operator = self.pick(&operators[..if self.ability(&ty) >= Ability::Order { 6 } else { 2 }]);
                let operand = goal.part(&ty, 2).unknown();
                format!("({} {operator} {})", self.expr(operand), self.expr(operand))
            }
        }
    }

    /// Takes the goal out of a larger value, which then often dies.
    fn projection(&mut self, goal: Goal) -> String {
        if self.rng.bool() {
            let list = Ty::of(Head::List, [goal.ty.clone()]);
            return self.named(goal.part(&list, 2), |g, list| {
                let index = g.index(goal.size / 2);
                let otherwise = g.expr(goal.part(goal.ty, 4));
                g.if_in_bounds(list, &index, format!("{list}[{index}]"), &otherwise)
            });
        }
        let holders = self.palette.iter().filter_map(|ty| {
            let index = self.product(ty)?.fields.iter().position(|field| field == goal.ty)?;
            Some((ty.clone(), index))
        });
        let holders: Vec<_> = holders.collect();
        let (whole, index) = self.rng.choice(holders).unwrap_or_else(|| {
            let index = self.below(2);
            let mut items = [goal.ty.clone(), self.part_type()];
            items.swap(0, index);
            (Ty::of(Head::Tuple, items), index)
        });
        let operand = self.expr(goal.part(&whole, 1).unknown());
        match whole.parts(Head::Tuple) {
            Some([_, _]) if self.ml() => format!("{}({operand})", ["fst", "snd"][index]),
            _ => format!("({operand}).{index}"),
        }
    }

    /// Gives `body` a name for a value of the goal's type.
    pub fn named(&mut self, goal: Goal, body: impl FnOnce(&mut Self, &str) -> String) -> String {
        if let Some(place) = self.place(goal.ty).filter(|_| self.chance(80)) {
            return body(self, &place);
        }
        let value = self.expr(goal.unknown());
        self.scoped(|g| {
            let name = g.bind(goal.ty);
            format!("(let {name} = {value} in {})", body(g, &name))
        })
    }

    /// A position that is mostly small. It has no effects, so it may be written twice.
    pub fn index(&mut self, size: usize) -> String {
        match self.place(&Ty::I32) {
            Some(place) if self.reckless && size > 0 && self.chance(40) => place,
            Some(place) if self.chance(30) => format!("I32.and({place}, {})", self.pick(&[1, 1, 3])),
            _ => self.pick(&["0", "0", "0", "1", "1", "2"]).to_owned(),
        }
    }

    pub fn if_in_bounds(&mut self, list: &str, index: &str, access: String, otherwise: &str) -> String {
        if self.reckless && self.chance(50) {
            access
        } else {
            format!("(if {index} < List.len({list}) then {access} else {otherwise})")
        }
    }

    fn question_mark(&mut self, goal: Goal) -> Option<String> {
        let wrapped = match self.exit.as_ref()? {
            Ty::Of(OPTION, _) => Ty::of(OPTION, [goal.ty.clone()]),
            Ty::Of(RESULT, parts) => Ty::of(RESULT, [goal.ty.clone(), parts[1].clone()]),
            _ => return None,
        };
        Some(format!("{}?", self.expr(goal.part(&wrapped, 1).unknown())))
    }

    /// Prints something, which shows when the expression was evaluated.
    fn noted(&mut self, goal: Goal) -> String {
        let (number, value) = (self.fresh_number(), self.expr(goal.part(goal.ty, 1)));
        match self.below(8) {
            // These two pause the machine, with whatever is live around them.
            0 | 1 => format!("(let _ = {}({number}) in {value})", self.helper(Helper::Extern)),
            2 => format!("(let _ = println(IO.read_line()) in {value})"),
            3..6 => format!("{}({number}, {value})", self.helper(Helper::Note)),
            _ => format!("(let _ = print({number}) in {value})"),
        }
    }

    /// Keeps the value from the optimiser.
    pub fn hidden(&mut self, goal: Goal) -> String {
        format!("{}({}, 0)", self.helper(Helper::Hide), self.expr(goal.part(goal.ty, 1)))
    }
}
