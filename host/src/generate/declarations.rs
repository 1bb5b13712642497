//! Data types, constants, functions and `main`.

use super::{
    Generator, Goal, Variable,
    calls::{Callable, CallableKind},
    control::Statement,
    exprs::OPERATIONS,
    marked,
    types::{Ability, Data, Head, NUMBERS, OPTION, RESULT, Ty, Variant},
};

impl Generator<'_> {
    /// The marked text of a whole program.
    pub fn program(&mut self) -> String {
        let mut declarations = Vec::new();
        if self.chance(20) {
            // A program that mostly calculates.
            self.palette = self.repeat(2, |g| g.pick(&NUMBERS));
            self.weights[OPERATIONS] *= 8;
            self.size *= 2;
        }
        while self.palette.len() < 2 + self.below(4) {
            if self.chance(45) {
                declarations.push(self.data_type());
            } else {
                let ty = self.new_type();
                self.palette.push(ty);
            }
        }
        let constructors = self.declared.len();
        for _ in 0..1 + self.below(3) {
            match self.below(10) {
                0 => declarations.push(self.constant()),
                1..5 => declarations.extend(self.functions(false)),
                _ => declarations.extend(self.functions(true)),
            }
        }
        let main = self.main(constructors);
        declarations.extend(self.helpers.iter().map(|helper| helper.source().to_owned()));
        self.rng.shuffle(&mut declarations);
        declarations.iter().map(|text| marked::optional(&format!("{text}\n"))).collect::<String>() + &main + "\n"
    }

    fn data_type(&mut self) -> String {
        let index = self.data.len();
        let name = format!("D{}", self.fresh_number());
        let params = self.below(5) / 4;
        let own = Ty::of(Head::Data(index), (0..params).map(Ty::Param).collect::<Vec<_>>());
        let record = self.chance(40);
        let count = if record { 1 } else { self.count(&[1, 2, 2, 3, 3, 4, 6], 40) };
        let mut variants: Vec<_> = (0..count).map(|at| self.declared_variant(&own, at, record)).collect();
        if params == 1 {
            variants[count - 1].fields.push(Ty::Param(0));
        }
        for variant in &mut variants {
            if record || self.chance(25) {
                variant.field_names = self.repeat(variant.fields.len(), |g| format!("f{}", g.fresh_number()));
            }
        }
        if record {
            variants[0].name.clear();
        } else {
            let functions =
                variants.iter().filter(|variant| !variant.fields.is_empty() && variant.field_names.is_empty());
            self.declared.extend(functions.map(|variant| Callable {
                name: variant.name.clone(),
                bounds: vec![Ability::Show; params],
                ty: Ty::function(&variant.fields, own.clone()),
                arity: variant.fields.len(),
                kind: CallableKind::Plain,
            }));
        }
        let data = Data::new(name, params, variants.clone(), &self.data);
        self.data.push(data);

        let round = self.ml();
        let spelled = variants.iter().map(|variant| {
            let fields: Vec<_> = variant.fields.iter().map(|field| field.spell(&self.data, round)).collect();
            variant.spell(&fields).replace(" = ", ": ")
        });
        let right = spelled.collect::<Vec<_>>().join(" | ");
        let keyword = if (round || count == 1) && !record { "data" } else { "type" };
        let attribute = self.json_attribute(&variants, record);
        let text = format!("{attribute}{keyword} {} = {right}", own.spell(&self.data, round && !record));
        // Twice, since declared types have the most representations.
        for _ in 0..2 {
            let ty = own.substitute(&[self.part_type()]);
            self.palette.push(ty);
        }
        text
    }

    /// One of the usual counts, or now and then one at which a mask or a table overflows.
    fn count(&mut self, usual: &[usize], most: usize) -> usize {
        if self.chance(5) { self.pick(&[13, most, most]) } else { self.pick(usual) }
    }

    /// The number and the types of the fields decide how a constructor is stored, so all of these are common.
    fn declared_variant(&mut self, own: &Ty, index: usize, record: bool) -> Variant {
        let count = if record {
            self.count(&[1, 2, 2, 3, 3, 4, 6], 40)
        } else if index > 6 {
            self.below(2)
        } else {
            self.pick(&[0, 0, 1, 1, 1, 1, 2, 2, 3, 5])
        };
        let fields = self.repeat(count, |g| match g.below(12) {
            _ if count > 6 => g.pick(&[Ty::String, Ty::String, Ty::String, Ty::of(Head::List, [Ty::I32]), Ty::I64]),
            0..3 if index > 0 => own.clone(),
            3 if index > 0 => Ty::of(g.pick(&[Head::List, OPTION]), [own.clone()]),
            4 | 5 => Ty::of(Head::List, [g.base_type()]),
            _ => g.part_type(),
        });
        Variant { name: format!("C{}", self.fresh_number()), fields, field_names: Vec::new() }
    }

    fn constant(&mut self) -> String {
        self.wrapping = false;
        let (name, ty) = (format!("K{}", self.fresh_number()), self.some_type());
        let goal = Goal { known: self.rng.bool(), ..Goal::new(&ty, self.size / 2) };
        let annotation = if goal.known { format!(": {}", self.spell(&ty)) } else { String::new() };
        let text = format!("let {name}{annotation} = {}", self.expr(goal));
        self.scope.push(Variable { name, ty });
        text
    }

    /// One function, or a group that recurses.
    fn functions(&mut self, recursive: bool) -> Vec<String> {
        let generics = self.pick(&[0, 0, 0, 0, 1, 1, 2]);
        self.bounds = self.repeat(generics, |g| {
            g.pick(&[Ability::Show, Ability::Show, Ability::Compare, Ability::Order, Ability::Calculate])
        });
        let outer_palette = self.palette.len();
        self.palette.extend((0..generics).map(Ty::Param));
        let result = match self.below(10) {
            0 => Ty::of(OPTION, [self.part_type()]),
            1 => Ty::of(RESULT, [self.part_type(), self.part_type()]),
            _ => self.some_type(),
        };
        let count = if recursive { 1 + self.below(5) / 4 } else { 1 };
        let loops = self.chance(70);
        self.step = self.pick(&[-1, -1, 1]);
        let group = self.repeat(count, |g| g.signature(&result, recursive.then_some(loops)));
        self.tail_calls_only = loops && self.chance(70);
        self.group = group.clone();
        let texts = group.iter().map(|callable| self.scoped(|g| g.function(callable, &result))).collect();
        self.palette.truncate(outer_palette);
        self.bounds.clear();
        if generics == 0 {
            self.palette.push(result);
        }
        self.declared.extend(group);
        texts
    }

    fn signature(&mut self, result: &Ty, loops: Option<bool>) -> Callable {
        // A parameter of each generic type comes first: there is no other way to get a value of it.
        let mut params: Vec<_> = (0..self.bounds.len()).map(Ty::Param).collect();
        for _ in 0..self.pick(&[0, 1, 1, 2, 2, 3, 4]) {
            let ty = match self.below(10) {
                0..3 => result.clone(),
                3..5 if !params.is_empty() => self.pick(&params),
                _ => self.some_type(),
            };
            params.push(ty);
        }
        let kind = loops.map_or(CallableKind::Plain, |loops| {
            let counter = self.bounds.len() + self.below(params.len() - self.bounds.len() + 1);
            params.insert(counter, Ty::I32);
            CallableKind::Recursive { counter, loops, step: self.step }
        });
        if params.is_empty() {
            params.push(Ty::Unit);
        }
        let (name, ty) = (format!("f{}", self.fresh_number()), Ty::function(&params, result.clone()));
        Callable { name, bounds: self.bounds.clone(), ty, arity: params.len(), kind }
    }

    fn function(&mut self, callable: &Callable, result: &Ty) -> String {
        self.wrapping = self.chance(self.wrapping_share);
        let mut params = Vec::new();
        for (index, (ty, _)) in callable.ty.applications().take(callable.arity).enumerate() {
            let name = match callable.kind {
                _ if index < self.bounds.len() => format!("t{index}"),
                CallableKind::Recursive { counter, .. } if counter == index => "n".to_owned(),
                _ if callable.arity == 1 && *ty == Ty::Unit => continue,
                _ => format!("v{}", self.fresh_number()),
            };
            params.push(format!("{name}: {}", self.spell(ty)));
            self.scope.push(Variable { name, ty: ty.clone() });
        }
        let generics: Vec<_> = (0..self.bounds.len()).map(|index| format!("T{index}")).collect();
        let generics = if generics.is_empty() { String::new() } else { format!("<{}>", generics.join(", ")) };
        let head = format!("fn {}{generics}({})", callable.name, params.join(", "));

        let goal = Goal::new(result, 1 + self.below(self.size));
        let (statements, value) = self.with_exit(Some(result.clone()), |g| {
            let count = g.below(3);
            let mut statements = g.repeat(count, |g| g.statement(goal.size / 3));
            if callable.kind == CallableKind::Plain {
                return (statements, g.expr(goal));
            }
            let base = g.expr(goal.part(result, 4));
            let step = g.expr(Goal { recurs: true, ..goal });
            let further = if g.step < 0 { ">" } else { "<" };
            let value = match g.below(4) {
                0 => format!("if n {further} 0 {{ {step} }} else {{ {base} }}"),
                1 => format!("match n of | 0 => {base} | _ => {step} end"),
                2 => format!("if 0 {further}= n then {base} else {step}"),
                _ => {
                    statements.push(Statement::effect(format!("(if n == 0 {{ return {base} }})")));
                    step
                }
            };
            (statements, value)
        });
        self.definition(&head, result, &statements, &value)
    }

    fn definition(&mut self, head: &str, result: &Ty, statements: &[Statement], value: &str) -> String {
        let (result, body) = (self.spell(result), self.lines(statements, value));
        let attribute = if self.wrapping { marked::optional("@wrapping\n") } else { String::new() };
        if self.ml() {
            format!("{attribute}{head}: {result} ={}", marked::indented(&body))
        } else {
            format!("{attribute}{head} -> {result} {{\n{body}\n}}")
        }
    }

    /// Calls each function from `first` on, and prints values long after they were made.
    fn main(&mut self, first: usize) -> String {
        self.in_main = true;
        self.wrapping = self.chance(self.wrapping_share);
        let size = self.size / 3;
        let mut statements = Vec::new();
        let mut calls = self.declared[first..].to_vec();
        calls.extend(self.rng.choice(calls.clone()));
        for callable in &calls {
            let count = self.below(3);
            statements.extend(self.repeat(count, |g| g.statement(size)));
            let (call, ty) = self.full_call(callable, size);
            let name = self.bind(&ty);
            statements.push(Statement::binding(&name, &call));
            if self.chance(70) {
                statements.push(Statement::effect(format!("println({})", self.observed(&name, &ty))));
            }
        }
        for _ in 0..self.below(4) {
            statements.push(self.statement(size));
        }
        let shown = self.pick(&[30, 60, 100]);
        for Variable { name, ty } in self.scope.clone() {
            if self.chance(shown) {
                statements.push(Statement::effect(format!("println({})", self.observed(&name, &ty))));
            }
        }
        // A `main` that gives a `Result` shows it in another way.
        let result = Some(self.some_type()).filter(|ty| ty.parts(RESULT).is_none()).unwrap_or(Ty::Unit);
        let value = self.expr(Goal::new(&result, size));
        self.definition("fn main()", &result, &statements, &value)
    }
}
