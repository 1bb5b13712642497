//! Calls with too few, enough and too many arguments, and recursion that ends.

use super::{
    Generator, Goal,
    control::Statement,
    types::{Ability, Head, Ty},
};

/// A top-level function, a constructor or a constant.
#[derive(Clone, Debug)]
pub struct Callable {
    pub name: String,
    /// What it needs of each type parameter.
    pub bounds: Vec<Ability>,
    pub ty: Ty,
    /// The number of parameters that it declares.
    pub arity: usize,
    pub kind: CallableKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallableKind {
    Plain,
    /// Of the library. Its I32 arguments are mostly sizes and positions.
    Library {
        may_trap: bool,
    },
    /// It stops when the parameter at `counter`, to which each recursive call adds `step`, reaches zero.
    Recursive {
        counter: usize,
        /// Whether each path makes at most one recursive call.
        loops: bool,
        step: i32,
    },
}

impl Generator<'_> {
    pub fn call_library(&mut self, goal: Goal) -> Option<String> {
        (0..30).find_map(|_| {
            let callable = self.library_function();
            // Those that can give any type would crowd out the rest.
            let fits_all = matches!(callable.ty.applications().last(), Some((_, Ty::Param(_))));
            if fits_all && self.chance(70) { None } else { self.call_for(callable, goal) }
        })
    }

    pub fn call_declared(&mut self, goal: Goal) -> Option<String> {
        let start = self.below(self.declared.len().max(1));
        (0..self.declared.len()).find_map(|offset| {
            let callable = self.declared[(start + offset) % self.declared.len()].clone();
            self.call_for(&callable, goal)
        })
    }

    /// Applies as many arguments as lead to the goal's type, if any number does.
    fn call_for(&mut self, callable: &Callable, goal: Goal) -> Option<String> {
        let results = std::iter::once(&callable.ty).chain(callable.ty.applications().map(|(_, result)| result));
        // A counter is always given at once, so that it is small.
        let least = if let CallableKind::Recursive { counter, .. } = callable.kind { counter + 1 } else { 0 };
        let (count, chosen) = results.enumerate().skip(least).find_map(|(count, result)| {
            let mut chosen = vec![None; callable.bounds.len()];
            let allowed =
                |(ty, bound): (&Option<Ty>, &Ability)| ty.as_ref().is_none_or(|ty| self.ability(ty) >= *bound);
            (result.fits(goal.ty, &mut chosen) && chosen.iter().zip(&callable.bounds).all(allowed))
                .then_some((count, chosen))
        })?;
        Some(self.call(callable, chosen, count, goal.size).0)
    }

    /// A call of the function with all its declared arguments, and the type of that call.
    pub fn full_call(&mut self, callable: &Callable, size: usize) -> (String, Ty) {
        let mut chosen = vec![None; callable.bounds.len()];
        // Prefers a value in scope as the one that is worked on.
        if let Some((first, _)) = callable.ty.applications().next().filter(|_| !self.scope.is_empty()) {
            let fits = first.fits(&self.recent_variable().ty, &mut chosen);
            for (ty, bound) in chosen.iter_mut().zip(&callable.bounds) {
                ty.take_if(|ty| !fits || ty.size() > 6 || self.ability(ty) < *bound);
            }
        }
        self.call(callable, chosen, callable.arity, size)
    }

    pub fn any_library_call(&mut self, size: usize) -> (String, Ty) {
        let callable = self.library_function();
        self.full_call(callable, size)
    }

    fn call(&mut self, callable: &Callable, chosen: Vec<Option<Ty>>, count: usize, size: usize) -> (String, Ty) {
        let types: Vec<_> = chosen
            .into_iter()
            .zip(&callable.bounds)
            .map(|(ty, bound)| ty.unwrap_or_else(|| self.type_with(*bound)))
            .collect();
        let (mut decided, mut result, mut arguments) = (0, &callable.ty, Vec::new());
        for (index, (param, rest)) in callable.ty.applications().take(count).enumerate() {
            let ty = param.substitute(&types);
            let goal = Goal { known: param.params() & !decided == 0, ..Goal::new(&ty, size.saturating_sub(1) / count) };
            arguments.push(match callable.kind {
                CallableKind::Recursive { counter, loops, step } if counter == index => {
                    (self.rounds(loops) * -step).to_string()
                }
                CallableKind::Library { .. } if *param == Ty::I32 && self.chance(85) => self.small_number(),
                _ if self.in_main && self.chance(self.hidden_share) => self.hidden(goal),
                _ => self.expr(goal),
            });
            (decided, result) = (decided | param.params(), rest);
        }
        let text = self.apply(&callable.name, &arguments);
        let ty = result.substitute(&types);
        let goal = Goal { known: result.params() & !decided == 0, ..Goal::new(&ty, 0) };
        (self.annotated(goal, text), ty)
    }

    fn small_number(&mut self) -> String {
        if self.rng.bool() {
            self.index(0)
        } else {
            self.pick(&["(-1)", "0", "1", "2", "3", "4", "5", "8", "9", "17"]).to_owned()
        }
    }

    /// How deep a recursion goes. Only `main` starts long ones, so that they do not multiply.
    fn rounds(&mut self, loops: bool) -> i32 {
        if loops && self.in_main {
            self.pick(&[1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7, 9, 20, 20, 70, 400])
        } else {
            self.rng.i32(0..4)
        }
    }

    fn apply(&mut self, callee: &str, arguments: &[String]) -> String {
        match arguments {
            [] => callee.to_owned(),
            _ if self.chance(10) => format!("{callee}({})", arguments.join(")(")),
            [only] if self.chance(10) => format!("({only} |> {callee})"),
            [first, others @ ..] if self.chance(12) => format!("({first} |> {callee}({}))", others.join(", ")),
            _ => format!("{callee}({})", arguments.join(", ")),
        }
    }

    fn arguments(&mut self, function: &Ty, count: usize, goal: Goal) -> Vec<String> {
        let params = function.applications().take(count);
        params.map(|(param, _)| self.expr(Goal { known: true, ..goal.part(param, count) })).collect()
    }

    pub fn call_variable(&mut self, goal: Goal) -> Option<String> {
        let calls = self.scope.iter().filter_map(|variable| {
            Some((variable.clone(), 1 + variable.ty.applications().position(|(_, result)| result == goal.ty)?))
        });
        let (callee, count) = self.rng.choice(calls.collect::<Vec<_>>())?;
        let arguments = self.arguments(&callee.ty, count, goal);
        Some(self.apply(&callee.name, &arguments))
    }

    /// Calls whatever expression has a fitting function type.
    pub fn call_expression(&mut self, goal: Goal) -> String {
        let count = 1 + self.below(3);
        let function = Ty::function(&self.repeat(count, Self::part_type), goal.ty.clone());
        let callee = format!("({})", self.expr(goal.part(&function, 1).unknown()));
        let arguments = self.arguments(&function, count, goal.branch(2));
        self.apply(&callee, &arguments)
    }

    /// Calls a function until it gives something that shows more than `<fn>`.
    pub fn observed(&mut self, name: &str, ty: &Ty) -> String {
        let arguments = self.arguments(ty, ty.applications().count(), Goal::new(ty, 0));
        self.apply(name, &arguments)
    }

    /// An expression that leads, on most paths, to one recursive call.
    pub fn recursion(&mut self, goal: Goal) -> String {
        match self.below(10) {
            0..2 if goal.size > 1 => self.conditional(goal),
            2..4 if goal.size > 1 => self.matching(goal),
            4..6 if goal.size > 1 => self.block(goal),
            6 if *goal.ty == Ty::Bool => {
                let left = self.expr(goal.part(goal.ty, 2));
                format!("({left} {} {})", self.pick(&["&&", "||"]), self.recursive_call(goal))
            }
            _ if self.tail_calls_only || self.chance(30) => self.recursive_call(goal),
            _ => self.after_recursion(goal),
        }
    }

    /// Uses the result of one or two recursive calls.
    fn after_recursion(&mut self, goal: Goal) -> String {
        let mut variants = self.variants(goal.ty);
        variants.retain(|variant| variant.fields.contains(goal.ty));
        if let Some(variant) = self.rng.choice(variants).filter(|_| self.chance(60)) {
            let mut calls = if self.group_loops() { 1 } else { 2 };
            let fields = variant.fields.iter().map(|field| {
                if field == goal.ty && calls > 0 {
                    calls -= 1;
                    self.recursive_call(goal)
                } else {
                    self.expr(goal.part(field, 3))
                }
            });
            return variant.spell(&fields.collect::<Vec<_>>());
        }
        self.scoped(|g| {
            let count = if g.group_loops() { 1 } else { 1 + g.below(2) };
            let calls = g.repeat(count, |g| g.recursive_call(goal));
            let names = g.repeat(count, |g| g.bind(goal.ty));
            let statements: Vec<_> =
                names.iter().zip(&calls).map(|(name, call)| Statement::binding(name, call)).collect();
            let result = if g.rng.bool() { g.updated(&names[0], goal) } else { g.expr(goal.part(goal.ty, 1)) };
            g.sequence(&statements, &result)
        })
    }

    fn group_loops(&self) -> bool {
        self.group.iter().any(|member| matches!(member.kind, CallableKind::Recursive { loops: true, .. }))
    }

    /// Its arguments are mostly the parameters themselves: swapped, repeated or updated.
    fn recursive_call(&mut self, goal: Goal) -> String {
        let callee = self.pick(&self.group.clone());
        let arguments = callee.ty.applications().take(callee.arity).enumerate().map(|(index, (param, _))| {
            let goal = Goal { known: param.params() == 0, ..goal.part(param, 2) };
            match (self.place(param), self.below(10)) {
                _ if matches!(callee.kind, CallableKind::Recursive { counter, .. } if counter == index) => {
                    if self.step < 0 { "n - 1" } else { "n + 1" }.to_owned()
                }
                (Some(place), 0..5) => place,
                (Some(place), 5..8) if param.parts(Head::Function).is_none() => self.updated(&place, goal),
                _ => self.expr(goal),
            }
        });
        let arguments: Vec<_> = arguments.collect();
        self.apply(&callee.name, &arguments)
    }
}
