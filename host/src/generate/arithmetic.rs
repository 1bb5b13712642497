//! Arithmetic. Outside `@wrapping` functions most operands are kept small, so that most programs still end well.

use super::{
    Generator, Goal, Helper, marked,
    types::{NUMBERS, Ty},
};

fn is_integer(ty: &Ty) -> bool {
    matches!(ty, Ty::I32 | Ty::I64)
}

impl Generator<'_> {
    pub fn arithmetic(&mut self, goal: Goal) -> String {
        let integer = is_integer(goal.ty);
        let module = goal.ty.spell(&[], true);
        let operand = goal.part(goal.ty, 2).unknown();
        match self.below(13) {
            0 => format!("(-({}))", self.operand(operand)),
            1 | 2 => {
                let from = self.pick(&NUMBERS);
                format!("({} as {})", self.expr(goal.part(&from, 1).unknown()), self.spell(goal.ty))
            }
            3 if integer => {
                let function = self.pick(&["and", "or", "xor", "shl", "shr", "ushr"]);
                format!("{module}.{function}({}, {})", self.expr(operand), self.expr(operand))
            }
            4 if integer && self.chance(30) => format!("{module}.{}", self.pick(&["MIN", "MAX"])),
            5 if integer => self.at_the_limit(operand),
            _ => {
                let mut chain = self.operand(operand);
                for _ in 0..1 + self.below(5) / 3 {
                    let operator = self.pick(&["+", "+", "-", "-", "*", "/", "%"]);
                    let right = match self.below(3) {
                        _ if integer && matches!(operator, "/" | "%") && !self.reckless => self.divisor(operand),
                        0 if self.must_be_small(goal.ty) => {
                            self.pick(&["1", "2", "3", "31", "1000", "(-1)"]).to_owned()
                        }
                        0 => self.construct(operand),
                        _ => self.operand(operand),
                    };
                    chain += &marked::optional(&format!(" {operator} {right}"));
                }
                format!("({chain})")
            }
        }
    }

    fn must_be_small(&mut self, ty: &Ty) -> bool {
        is_integer(ty) && !self.wrapping && self.chance(if self.reckless { 60 } else { 95 })
    }

    /// An operand of `+`, `-` or `*`. If it is made small, the optimiser may or may not get to see that.
    pub fn operand(&mut self, goal: Goal) -> String {
        let value = self.expr(goal.unknown());
        if !self.must_be_small(goal.ty) {
            return value;
        }
        let (module, bits) = (goal.ty.spell(&[], true), if *goal.ty == Ty::I32 { 32 } else { 64 });
        let small = match self.below(6) {
            0 => format!("{module}.and({value}, {})", self.pick(&[7, 255, 1023])),
            1 => format!("{module}.{}({value}, {})", self.pick(&["shr", "ushr"]), bits - 10),
            2 => format!("max(min({value}, 1000), -1000)"),
            _ => format!("({value} % {})", self.pick(&[10, 1000, 1021])),
        };
        if self.chance(40) { format!("{}({small}, 0)", self.helper(Helper::Hide)) } else { small }
    }

    /// A step towards one end of the type, under a comparison that just rules out overflow, or just fails to.
    fn at_the_limit(&mut self, goal: Goal) -> String {
        let (greatest, suffix) = if *goal.ty == Ty::I32 { (i32::MAX.into(), "") } else { (i64::MAX, "i64") };
        let (outwards, k) = (self.pick(&[1, -1]), self.pick(&[2, 3, 1000, 46341]));
        let end = if outwards > 0 { greatest } else { !greatest };
        let (step, last_safe) = match self.below(3) {
            0 => (format!("+ ({})", k * outwards), end - k * outwards),
            1 => (format!("- ({})", -k * outwards), end - k * outwards),
            _ => (format!("* {k}"), end / k),
        };
        let allowed = last_safe + outwards * i64::from((self.reckless || self.wrapping) && self.rng.bool());
        let (inside, outside) = if outwards > 0 { ("<", ">") } else { (">", "<") };
        let near = last_safe + self.rng.i64(-1..=1);
        let (hide, otherwise) = (self.helper(Helper::Hide), self.expr(goal));
        let choice = match self.below(3) {
            0 => format!("if it {inside}= {allowed} && it {outside} 0 then it {step} else {otherwise}"),
            1 => format!("if 0 {inside} it && it {inside} {} then it {step} else {otherwise}", allowed + outwards),
            _ => format!("if it {outside} {allowed} || it {inside} 0 then {otherwise} else it {step}"),
        };
        format!("(let it = {hide}({near}{suffix}, 0) in {choice})")
    }

    /// One that is not zero.
    fn divisor(&mut self, goal: Goal) -> String {
        if self.chance(60) {
            self.pick(&[
                "1",
                "2",
                "2",
                "3",
                "4",
                "7",
                "10",
                "1024",
                "1073741824",
                "2147483647",
                "(-1)",
                "(-2)",
                "(-2147483648)",
            ])
            .to_owned()
        } else {
            format!("{}.or({}, 1)", goal.ty.spell(&[], true), self.expr(goal))
        }
    }
}
