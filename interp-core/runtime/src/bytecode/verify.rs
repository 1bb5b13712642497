//! Checks new code once, so that the machine can read operands, registers and branch targets unchecked.
//!
//! It does not check types: that a register holds a list when it is indexed is the promise of the checker and of
//! lowering, which the checked build tests as it runs.

use alloc::vec::Vec;
use core::fmt;

use super::{
    AnyOperand, Builtin, Callee, Decoded, Function, Image, Instr, Reg, sequence,
    value::{CellLayout, is_immediate},
};

/// Keeps byte offsets into the code within an `i32`.
const MAX_CODE_WORDS: usize = 1 << 28;
const MAX_FRAME_SIZE: u32 = 1 << 28;

/// Code that lowering should never have made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invalid {
    pub offset: u32,
    pub reason: &'static str,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "invalid bytecode at word {}: {}", self.offset, self.reason)
    }
}

impl core::error::Error for Invalid {}

fn require(holds: bool, reason: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(reason) }
}

/// Verifies the image's code from the word `from` on. `functions` lists those before it, and gains the new ones.
pub fn verify(image: &Image, from: u32, functions: &mut Vec<Callee>) -> Result<(), Invalid> {
    let known = functions.len();
    let result = verify_new(image, from, functions);
    if result.is_err() {
        functions.truncate(known);
    }
    result
}

fn verify_new(image: &Image, from: u32, functions: &mut Vec<Callee>) -> Result<(), Invalid> {
    let mut end = from;
    for function in Function::all(&image.code, Callee(from)) {
        verify_header(function, functions.len()).map_err(|reason| Invalid { offset: end, reason })?;
        functions.push(function.callee);
        end = function.end();
    }
    if end as usize != image.code.len() || image.code.len() > MAX_CODE_WORDS {
        return Err(Invalid { offset: end, reason: "a function runs past the end of the code" });
    }
    let mut body = Vec::new();
    for function in Function::all(&image.code, Callee(from)) {
        body.clear();
        body.extend(function.instructions());
        if !body.last().is_some_and(|last| last.end() == function.end() && !last.op.falls_through()) {
            return Err(Invalid { offset: function.callee.0, reason: "a function does not end properly" });
        }
        let verifier = Verifier { image, functions, function, body: &body };
        for (index, at) in body.iter().enumerate() {
            verifier.instruction(index).map_err(|reason| Invalid { offset: at.offset, reason })?;
        }
    }
    Ok(())
}

fn verify_header(function: Function, index: usize) -> Result<(), &'static str> {
    let header = function.header;
    require(header.index as usize == index, "a function is out of order")?;
    require(header.frame_size.is_multiple_of(8) && header.frame_size <= MAX_FRAME_SIZE, "bad frame size")?;
    require(header.arity <= function.registers(), "the arguments do not fit the frame")?;
    require(header.cost > 0, "a function costs no fuel")
}

struct Verifier<'a> {
    image: &'a Image,
    functions: &'a [Callee],
    function: Function<'a>,
    body: &'a [Decoded<'a>],
}

impl Verifier<'_> {
    fn instruction(&self, index: usize) -> Result<(), &'static str> {
        let at = self.body[index];
        let fused = sequence(at.words[0]).unwrap_or_default();
        let following = self.body[index..].iter().map(|next| next.op).take(fused.len());
        require(following.eq(fused.iter().copied()), "a fused opcode does not match what follows it")?;
        at.operands().try_for_each(|operand| self.operand(at, operand))?;
        self.meaning(at.instr())
    }

    fn operand(&self, at: Decoded, operand: AnyOperand) -> Result<(), &'static str> {
        match operand {
            AnyOperand::Unsigned(_) | AnyOperand::Signed(_) | AnyOperand::Bits(_) => Ok(()),
            AnyOperand::Reg(reg) => self.register(reg),
            AnyOperand::Dst(dst) => self.register(dst.0),
            AnyOperand::Regs(regs) => regs.iter().try_for_each(|reg| self.register(reg)),
            AnyOperand::Callee(callee) => self.arity(callee).map(drop),
            // A built-in that needs no shape is given any.
            AnyOperand::Shape(shape) => in_range(shape.0, self.image.shapes.len().max(1)),
            AnyOperand::Target(target) => self.branch(at, target.distance, target.cost),
            AnyOperand::Table(table) => table.0.iter().try_for_each(|&distance| self.branch(at, distance as i32, 0)),
            AnyOperand::Layout(CellLayout { slots, counted }) => {
                require(counted <= slots && (1..=CellLayout::MAX_SLOTS).contains(&slots.into()), "bad cell layout")
            }
        }
    }

    /// What an instruction asks of its operands beyond their kinds.
    fn meaning(&self, instr: Instr) -> Result<(), &'static str> {
        let image = self.image;
        match instr {
            Instr::Div32K { k, .. } | Instr::Rem32K { k, .. } | Instr::Div64K { k, .. } | Instr::Rem64K { k, .. } => {
                require(k >= 2, "a constant divisor is below 2")
            }
            Instr::DivPow2 { shift, .. } => require((1..=30).contains(&shift), "bad shift"),
            Instr::Switch { table, .. } => require(!table.0.is_empty(), "an empty table"),
            Instr::Call { callee, link, .. } => self.window(link.index() + 1, self.arity(callee)?),
            Instr::CallClosure { count, link, .. } => self.window(link.index() + 2, count),
            Instr::TailCall { callee } => self.window(0, self.arity(callee)?),
            Instr::TailCallClosure { count } => self.window(1, count),
            Instr::Global { global, callee, .. } => {
                require(self.arity(callee)? == 0, "a global's function has arguments")?;
                in_range(global, image.globals.len())
            }
            Instr::Builtin { builtin, .. } => in_range(builtin, Builtin::ALL.len()),
            Instr::SetGlobal { global, .. } => in_range(global, image.globals.len()),
            Instr::Literal { global, string, .. } => {
                in_range(global, image.globals.len()).and(in_range(string, image.strings.len()))
            }
            Instr::Extern { index, args, .. } => {
                in_range(index, image.externs.len())?;
                require(image.externs[index as usize].params.len() == args.0.len(), "wrong number of arguments")
            }
            Instr::Mark { mark, locals, .. } => {
                in_range(mark, image.debug.marks.len())?;
                require(image.debug.marks[mark as usize].len() == locals.0.len(), "wrong number of locals")
            }
            Instr::Release { layout, kept, .. } => {
                require(kept.checked_shr(layout.counted.into()).unwrap_or(0) == 0, "keeps a slot that is not counted")
            }
            Instr::New1 { tag, layout, .. } => cell(tag, layout, 1),
            Instr::New2 { tag, layout, .. } => cell(tag, layout, 2),
            Instr::New3 { tag, layout, .. } => cell(tag, layout, 3),
            Instr::New { tag, layout, slots, .. } => cell(tag, layout, slots.0.len()),
            Instr::Closure { tag, layout, captures, .. } => cell(tag, layout, captures.0.len() + 1),
            Instr::Field { slot, .. } => in_range(slot, CellLayout::MAX_SLOTS),
            Instr::Halt {} => Err("only the machine may halt"),
            _ => Ok(()),
        }
    }

    fn register(&self, reg: Reg) -> Result<(), &'static str> {
        require(reg == Reg::new(reg.index()), "a register is misaligned")?;
        self.window(reg.index(), 1)
    }

    fn window(&self, first: u32, count: u32) -> Result<(), &'static str> {
        require(first.saturating_add(count) <= self.function.registers(), "a register is outside the frame")
    }

    fn branch(&self, at: Decoded, distance: i32, cost: u32) -> Result<(), &'static str> {
        let lands = self.body.binary_search_by_key(&at.target(distance), |other| other.offset).is_ok();
        require(distance % 4 == 0 && lands, "a branch does not land on an instruction of its function")?;
        require((distance < 0) == (cost > 0), "backward branches, and only they, must cost fuel")
    }

    fn arity(&self, callee: Callee) -> Result<u32, &'static str> {
        let function = Function::at(&self.image.code, callee);
        let listed = function.filter(|found| self.functions.get(found.header.index as usize) == Some(&callee));
        listed.map(|found| found.header.arity).ok_or("a callee is not a function")
    }
}

fn in_range(index: u32, length: usize) -> Result<(), &'static str> {
    require((index as usize) < length, "an index is out of range")
}

fn cell(tag: u32, layout: CellLayout, slots: usize) -> Result<(), &'static str> {
    require(!is_immediate(tag.into()) && usize::from(layout.slots) == slots, "a new cell does not match its layout")
}
