//! A call of an `extern` function, at which the machine waits for its host.

use alloc::{format, string::String, vec::Vec};

use super::{Machine, Phase, raw::Fp};
use crate::{
    bytecode::{Dst, Extern, Instr, Shape, decode},
    execution::{Context, Fallible, Io, Stream, Trap},
    program::{ExternLink, StandardExtern},
    values::{
        self, Notation, collect_handles,
        json::{Boundary, from_json, to_json},
    },
};

/// The arguments are only lent. Each `answer` checks the declared type, and lets the machine go on after the call.
/// After an error the run is over.
pub struct ExternCall<'a> {
    /// Among the image's externs.
    pub index: u32,
    declared: &'a Extern,
    link: Option<ExternLink>,
    args: Vec<u64>,
    cx: Context<'a>,
    fp: Fp,
    dst: Dst,
    pc: &'a mut i32,
    next_pc: i32,
    phase: &'a mut Phase,
}

impl Machine {
    /// The call at which the machine gave [`Status::Extern`](super::Status::Extern).
    pub fn extern_call<'a>(&'a mut self, io: &'a mut dyn Io) -> Fallible<ExternCall<'a>> {
        let fp = self.fp();
        let Machine { heap, meter, input, program, code, position, phase, .. } = self;
        let at = decode(code.words(), position.pc as u32 / 4).filter(|_| matches!(phase, Phase::Running));
        let Some((Instr::Extern { dst, index, args }, end)) = at.map(|at| (at.instr(), at.end())) else {
            return Err(Trap::Unreachable.boxed());
        };
        Ok(ExternCall {
            index,
            declared: &program.image.externs[index as usize],
            link: program.links.get(index as usize).copied().flatten(),
            args: args.iter().map(|reg| fp.get(reg)).collect(),
            cx: Context { heap, meter, input, io, shapes: &program.image.shapes },
            fp,
            dst,
            pc: &mut position.pc,
            next_pc: end as i32 * 4,
            phase,
        })
    }
}

impl<'a> ExternCall<'a> {
    pub fn declared(&self) -> &'a Extern {
        self.declared
    }

    pub fn link(&self) -> Option<ExternLink> {
        self.link
    }

    /// The shape and the slot of each argument.
    pub fn arguments(&self) -> impl Iterator<Item = (&'a Shape, u64)> {
        self.declared.params.iter().zip(&self.args).map(|(param, &slot)| (self.cx.shape(param.shape), slot))
    }

    pub fn result_shape(&self) -> &'a Shape {
        self.cx.shape(self.declared.result)
    }

    /// Whether the host wants the run to end.
    pub fn interrupted(&mut self) -> bool {
        self.cx.io.interrupted()
    }

    /// The text of an argument that is a string.
    pub fn argument_text(&mut self, index: usize) -> Fallible<String> {
        let (shape, slot) = (self.declared.params[index].shape, self.args[index]);
        self.attempt(|cx| require(matches!(cx.shape(shape), Shape::String)).and_then(|()| cx.export_string(slot)))
    }

    pub fn argument_json(&mut self, index: usize) -> Fallible<String> {
        let (declared, slot) = (self.declared, self.args[index]);
        self.attempt(|cx| to_json(cx, declared.params[index].shape, slot, Boundary::of(declared), &declared.name))
    }

    /// All the arguments, as a JSON array.
    pub fn arguments_json(&mut self) -> Fallible<String> {
        let each: Fallible<Vec<String>> = (0..self.args.len()).map(|index| self.argument_json(index)).collect();
        Ok(["[", &each?.join(","), "]"].concat())
    }

    /// Appends the handles that the program gives up in this call.
    pub fn given_handles(&self, handles: &mut Vec<u32>) {
        for (param, &arg) in self.declared.params.iter().zip(&self.args).filter(|(param, _)| !param.borrowed) {
            collect_handles(self.cx.heap, self.cx.shapes, param.shape, arg, handles);
        }
    }

    /// Answers with a number, a `Bool`, a handle or `()`, as its slot.
    pub fn answer_scalar(self, slot: u64) -> Fallible<()> {
        let is_scalar = !self.result_shape().is_counted();
        self.answer(|_| require(is_scalar).map(|()| slot))
    }

    pub fn answer_text(self, text: &str) -> Fallible<()> {
        let is_text = matches!(self.result_shape(), Shape::String);
        self.answer(|cx| require(is_text).and_then(|()| cx.new_string(text)))
    }

    pub fn answer_json(self, json: &str) -> Fallible<()> {
        let declared @ Extern { name, result, .. } = self.declared;
        self.answer(|cx| from_json(cx, *result, json, Boundary::of(declared), &"result")).map_err(|trap| match *trap {
            Trap::Conversion(why) => Trap::Host(format!("host function `{name}` gave a wrong {why}")).boxed(),
            _ => trap,
        })
    }

    /// Does the work of the standard extern to which the call is linked.
    pub fn answer_standard(self) -> Fallible<()> {
        let (link, declared, first) = (self.link, self.declared, self.args.first().copied().unwrap_or(0));
        self.answer(|cx| match link {
            Some(ExternLink::Standard(StandardExtern::PrintLine)) => {
                values::print(cx, Stream::Stdout, declared.params[0].shape, first, Notation::Plain)?;
                cx.write(Stream::Stdout, "\n").map(|()| 0)
            }
            Some(ExternLink::Standard(StandardExtern::ArgvCount)) => Ok(cx.input.args()?.len() as u64),
            Some(ExternLink::Standard(StandardExtern::ArgvLength)) => {
                Ok(cx.input.args()?.get(first as u32 as usize).map_or(u64::MAX, |arg| arg.len() as u64))
            }
            Some(ExternLink::Standard(StandardExtern::Task(_))) => Ok(0),
            Some(ExternLink::Host(_)) | None => Err(Trap::Unreachable.boxed()),
        })
    }

    fn answer(mut self, make: impl FnOnce(&mut Context) -> Fallible<u64>) -> Fallible<()> {
        let result = self.attempt(make)?;
        self.fp.set(self.dst, result);
        *self.pc = self.next_pc;
        Ok(())
    }

    /// A trap may leave the heap unfit for use, so nothing may touch it after one.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Context) -> Fallible<T>) -> Fallible<T> {
        require(matches!(self.phase, Phase::Running))?;
        work(&mut self.cx).inspect_err(|_| *self.phase = Phase::Trapped)
    }
}

fn require(holds: bool) -> Fallible<()> {
    if holds { Ok(()) } else { Err(Trap::Unreachable.boxed()) }
}
