//! Linear values, borrows and regions, each with the small changes that would break ownership.

use super::{Generator, Goal, Helper, control::Statement, marked::breakable, types::Ty};

impl Generator<'_> {
    /// An I32 expression in which a linear value is made, borrowed, passed on and consumed.
    pub fn linear_episode(&mut self, size: usize) -> String {
        // An early exit would lose the value.
        self.with_exit(None, |g| g.scoped(|g| if g.chance(35) { g.region(size / 3) } else { g.token(size / 3) }))
    }

    /// A declared linear type is used exactly once under either.
    fn token_binder(&mut self) -> &'static str {
        if self.chance(50) { "let" } else { "let!" }
    }

    fn token(&mut self, size: usize) -> String {
        self.helper(Helper::Token);
        let number = |g: &mut Self| g.expr(Goal::new(&Ty::I32, size));
        let mut owner = format!("o{}", self.fresh_number());
        let first = format!("Token({}, {})", number(self), self.expr(Goal::new(&Ty::String, size)));
        let mut steps = vec![Statement { text: format!("{} {owner} = {first}", self.token_binder()), is_let: true }];
        for _ in 0..self.below(4) {
            let t = &owner;
            if self.chance(30) {
                let read = breakable(&format!("peek({}{t})", self.pick(&["&", "&mut "])), &format!("close({t})"));
                steps.push(Statement::binding(&self.bind(&Ty::I32), &read));
                continue;
            }
            let value = match self.below(9) {
                0 => {
                    let condition = self.condition(Goal::new(&Ty::Bool, size));
                    format!("(if {condition} then bump({t}, 1) else {})", breakable(t, "Token(0, \"\")"))
                }
                1 => breakable(
                    &format!("(let (a, b) = ({t}, Token(2, \"b\")) in bump(a, close(b)))"),
                    &format!("(let (a, _) = ({t}, Token(2, \"b\")) in a)"),
                ),
                2 => format!(
                    "(match Some({t}) of | {} | None => Token(0, \"\") end)",
                    breakable("Some(a) => a", "Some(_) => Token(0, \"\")")
                ),
                3 => format!(
                    "List.fold(List.push({}, {t}), Token(0, \"sum\"), fn(a, b) => bump(a, close(b)))",
                    breakable("[Token(3, \"in a list\")]", "List.repeat(Token(3, \"\"), 2)")
                ),
                4 => breakable(&format!("pass({t})"), &format!("fst(twice({t}))")),
                5 => breakable(
                    &format!("(fn(a: Token) => bump(a, 5))({t})"),
                    &format!("(fn(a: I32) => bump({t}, a))(5)"),
                ),
                6 => format!(
                    "(let a = [{t}] in {})",
                    breakable("List.fold(a, Token(0, \"\"), fn(b, c) => bump(b, close(c)))", "Token(0, \"\")")
                ),
                7 => format!("(let (a, b) = ({t}, Token(4, \"b\")) in {})", breakable("bump(b, close(a))", "b")),
                _ => format!("bump({t}, {})", breakable(&number(self), &format!("peek(&{t})"))),
            };
            owner = format!("o{}", self.fresh_number());
            steps.push(Statement { text: format!("{} {owner} = {value}", self.token_binder()), is_let: true });
        }
        let t = &owner;
        let broken = self.pick(&[
            format!("peek(&{t})"),
            format!("(close({t}) + close({t}))"),
            format!("(let r = &{t} in close({t}) + peek(r))"),
            format!("(match 0 of | 0 if close({t}) > 0 => 1 | _ => close({t}) end)"),
            format!("({t}, 1).1"),
            format!("(if true && close({t}) > 0 then 1 else 2)"),
        ]);
        let sound = if self.chance(80) { format!("close({t})") } else { format!("(let () = drop({t}) in 0)") };
        self.sequence(&steps, &breakable(&sound, &broken))
    }

    fn region(&mut self, size: usize) -> String {
        let id = self.fresh_number();
        let [first, second] =
            [(); 2].map(|()| format!("String.new@r{id}({})", self.expr(Goal::new(&Ty::String, size))));
        let (a, b) = (format!("s{id}"), format!("z{id}"));
        let steps = [
            Statement { text: format!("let! {a} = {first}"), is_let: true },
            Statement::effect(breakable(&format!("println(&{a})"), &format!("drop({a})"))),
            Statement { text: format!("let! {b} = String.concat({a}, {second})"), is_let: true },
            // Only under a plain `let` may a `String@r` be left to its region.
            Statement {
                text: format!("{} left{id} = String.new@r{id}(\"left\")", breakable("let", "let!")),
                is_let: true,
            },
            Statement::binding("length", &format!("String.len(&{b})")),
            Statement::effect(breakable(&format!("drop({b})"), self.pick(&["()", &format!("drop(copy({b}))")]))),
        ];
        let body = self.sequence(&steps, "length");
        let escaping = "(let out = region q { String.new@q(\"\") } in String.len(&out))";
        breakable(
            &if self.ml() { format!("(region r{id}: {body})") } else { format!("(region r{id} {{ {body} }})") },
            escaping,
        )
    }
}
