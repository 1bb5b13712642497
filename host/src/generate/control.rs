//! Blocks, branches and early exits.

use super::{
    Generator, Goal, marked,
    types::{Head, SUM, Ty},
};

/// One step of a block.
pub struct Statement {
    pub text: String,
    pub is_let: bool,
}

impl Statement {
    pub fn binding(pattern: &str, value: &str) -> Statement {
        Statement { text: format!("let {pattern} = {value}"), is_let: true }
    }

    pub fn effect(text: String) -> Statement {
        Statement { text, is_let: false }
    }
}

impl Generator<'_> {
    pub fn block(&mut self, goal: Goal) -> String {
        let count = 1 + self.below(3);
        let (statements, result) =
            self.scoped(|g| (g.repeat(count, |g| g.statement(goal.size / (count + 1))), g.expr(goal.branch(2))));
        self.sequence(&statements, &result)
    }

    /// The statements and then the result, as one expression.
    pub fn sequence(&mut self, statements: &[Statement], result: &str) -> String {
        if !self.ml() {
            return format!("({{\n{}\n}})", self.lines(statements, result));
        }
        let steps = statements.iter().map(|Statement { text, is_let }| {
            marked::optional(&format!("{}{text} in ", if *is_let { "" } else { "let () = " }))
        });
        format!("({}{result})", steps.collect::<String>())
    }

    /// The statements and then the result, each on a line of its own.
    pub fn lines(&mut self, statements: &[Statement], result: &str) -> String {
        let end = self.pick(&["\n", "\n", ";\n"]);
        statements.iter().map(|statement| marked::optional(&format!("{}{end}", statement.text))).collect::<String>()
            + result
    }

    pub fn statement(&mut self, size: usize) -> Statement {
        let unit = Goal::new(&Ty::Unit, size);
        match self.below(20) {
            _ if self.chance(self.library_share) => self.library_statement(size),
            0..3 => Statement::effect(self.effect(unit)),
            3 => {
                let condition = self.condition(unit.part(&Ty::Bool, 2));
                let then = self.early_exit(unit).unwrap_or_else(|| self.expr(unit.branch(2)));
                Statement::effect(format!("(if {condition} {{ {then} }})"))
            }
            4 => self.library_statement(size),
            6 if self.chance(50) => {
                let value = self.linear_episode(size);
                Statement::binding(&self.bind(&Ty::I32), &value)
            }
            7..12 if !self.scope.is_empty() => {
                let old = self.recent_variable();
                let value = self.updated(&old.name, Goal::new(&old.ty, size.max(1)));
                let name = if old.name.starts_with('v') && self.chance(40) { old.name } else { self.bind(&old.ty) };
                Statement::binding(&name, &value)
            }
            _ => {
                let ty = self.some_type();
                let goal = Goal { known: self.chance(60), ..Goal::new(&ty, size) };
                let value = if self.chance(self.hidden_share) { self.hidden(goal) } else { self.expr(goal) };
                let annotation = if goal.known { format!(": {}", self.spell(&ty)) } else { String::new() };
                Statement::binding(&(self.irrefutable(&ty) + &annotation), &value)
            }
        }
    }

    fn library_statement(&mut self, size: usize) -> Statement {
        let (call, ty) = self.any_library_call(size);
        Statement::binding(&self.irrefutable(&ty), &call)
    }

    fn early_exit(&mut self, goal: Goal) -> Option<String> {
        if self.reckless && self.chance(30) {
            return Some(format!("panic({})", self.expr(goal.part(&Ty::String, 4))));
        }
        let result = self.exit.clone()?;
        Some(format!("(return {})", self.expr(goal.part(&result, 2).unknown())))
    }

    /// The first branch never leaves early, so that it tells the type.
    fn arm_body(&mut self, goal: Goal, first: bool) -> String {
        let exit = if !first && self.chance(10) { self.early_exit(goal) } else { None };
        let recurs = goal.recurs && (first || self.chance(75));
        exit.unwrap_or_else(|| self.expr(Goal { recurs, ..goal }))
    }

    pub fn conditional(&mut self, goal: Goal) -> String {
        let count = 1 + self.below(4) / 3;
        let ml = self.ml();
        let mut text = String::new();
        for index in 0..count {
            let test = goal.part(&Ty::Bool, 3);
            let condition = if self.chance(60) { self.condition(test) } else { self.expr(test) };
            let then = self.arm_body(goal.branch(2), index == 0);
            text += &marked::optional(&match ml {
                true => format!("if {condition} then {then} else "),
                false => format!("if {condition} {{ {then} }} else "),
            });
        }
        let otherwise = self.arm_body(goal.branch(2), false);
        if ml { format!("({text}{otherwise})") } else { format!("({text}{{ {otherwise} }})") }
    }

    pub fn matching(&mut self, goal: Goal) -> String {
        let mut ty = self.some_type();
        for _ in 0..2 {
            if !matches!(ty, Ty::Of(Head::Data(_) | Head::List, _)) {
                ty = self.some_type();
            }
        }
        if self.chance(15) {
            ty = Ty::of(Head::Tuple, [ty, self.some_type()]);
        }
        let place = if self.chance(55) { self.place(&ty) } else { None };
        let subject = place.unwrap_or_else(|| self.expr(goal.part(&ty, 2).unknown()));
        if let Some(sides) = ty.parts(SUM).filter(|_| self.chance(60)) {
            let [left, right] = [0, 1].map(|side| {
                self.scoped(|g| format!("({}) -> {}", g.bind(&sides[side]), g.arm_body(goal.branch(2), side == 0)))
            });
            return format!("(case {subject} of inl{left} inr{right} end)");
        }

        let depth = self.pick(&[0, 1, 1, 2, 2, 3]);
        let mut cover = self.cover(&ty, depth);
        if cover.len() > 3 && self.chance(70) {
            cover = self.repeat(3, |g| cover[g.variant_index(cover.len())].clone());
            cover.extend(self.cover(&ty, 0));
        } else {
            self.rng.shuffle(&mut cover);
        }
        let extra = if cover.len() == 1 { 1 + self.below(3) } else { self.below(3) / 2 };
        let body = goal.branch(extra + cover.len());
        let (before, after) = if self.ml() { ("| ", "\n") } else { ("", self.pick(&["\n", ",\n"])) };
        let mut arms = String::new();
        for index in 0..extra + cover.len() {
            arms += &marked::optional(&self.scoped(|g| {
                let pattern = match index.checked_sub(extra) {
                    Some(index) => g.fill(&cover[index]),
                    None if g.chance(55) => g.refutable(&ty, 2, true),
                    None => format!("{} if {}", g.refutable(&ty, 2, true), g.expr(goal.part(&Ty::Bool, 2))),
                };
                format!("{before}{pattern} => {}{after}", g.arm_body(body, index == 0))
            }));
        }
        if before.is_empty() {
            format!("(match {subject} {{\n{arms}}})")
        } else {
            format!("(match {subject} of\n{arms}end)")
        }
    }
}
