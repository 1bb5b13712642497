//! Turns counted IR into bytecode, one function at a time, and links the calls.
//!
//! [`widening`], [`constants`] and [`schedule`] prepare the body, and [`registers`] gives each variable a register.
//! Then [`select`] picks an instruction for each statement, and [`branch`] for each exit. The loop `total` of
//! [`ir`](super::ir) becomes:
//!
//! ```text
//! 0  IfEqK r0, 0, @4
//! 1  CheckedAdd32 r1, r1, r0
//! 2  CheckedAdd32K r0, r0, -1
//! 3  IfNeK r0, 0, @1
//! 4  Return r1
//! ```
//!
//! A call leaves a [`Relocation`], and resolving it emits the callee. So a function that was inlined everywhere gets no
//! code.

mod branch;
mod cases;
mod constants;
mod moves;
mod registers;
mod schedule;
mod select;
mod widening;

use alloc::vec::Vec;

use ephapax_runtime::{
    bytecode::{self, Callee, FunctionHeader, Instr, Reg},
    collections::HashMap,
};
use smallvec::smallvec;

use self::{cases::Cases, registers::RegisterMap};
use super::{
    LowerContext, Refusal, counting,
    ir::{Atom, BlockId, Body, Convention, FuncId, Loop},
    optimise,
    sites::{DebugLoc, ExportedSites},
};

/// A function or a loop costs one unit of fuel, and one more for each this many words of it.
const WORDS_PER_FUEL: u32 = 64;
/// Stands for a callee until its address is known. No other operand of a call can have this value.
const UNLINKED: Callee = Callee(u32::MAX);

/// A word of the code that is to hold a function's address, once that function is emitted.
struct Relocation {
    word: usize,
    func: FuncId,
    convention: Convention,
}

struct Emitter<'e, 'a> {
    cx: &'e mut LowerContext<'a>,
    relocations: &'e mut Vec<Relocation>,
    body: &'e Body,
    loops: Vec<Option<Loop>>,
    registers: RegisterMap,
    /// Where a branch to each block really goes, past blocks that have nothing to do.
    shortcuts: Vec<BlockId>,
    cases: HashMap<BlockId, Cases>,
    /// The code offset of each block that has been emitted.
    starts: Vec<Option<u32>>,
    /// For each forward branch: the word of its distance, the end of its instruction, and its target.
    forward: Vec<(usize, usize, BlockId)>,
    /// Whether a move needed the register after the others.
    spare_used: bool,
    located: DebugLoc,
    exported: ExportedSites,
}

/// Emits the roots, under the owning convention, and whatever they need that the image lacks.
pub fn emit(cx: &mut LowerContext, roots: &[FuncId]) -> Result<(), Refusal> {
    let mut relocations = Vec::new();
    for &root in roots {
        address(cx, root, Convention::Owning, &mut relocations)?;
    }
    while let Some(relocation) = relocations.pop() {
        cx.image.code[relocation.word] = address(cx, relocation.func, relocation.convention, &mut relocations)?;
    }
    Ok(())
}

fn address(
    cx: &mut LowerContext,
    id: FuncId,
    convention: Convention,
    relocations: &mut Vec<Relocation>,
) -> Result<u32, Refusal> {
    if let Some(address) = cx.tables.funcs[id].addresses[convention as usize] {
        return Ok(address);
    }
    if cx.tables.funcs[id].size.is_none() {
        // The entry of a closure is made only once the closure is known to survive optimisation.
        cx.build_instances()?;
        optimise::optimise(cx, smallvec![id])?;
    }
    let address = cx.image.code.len() as u32;
    let func = &mut cx.tables.funcs[id];
    func.addresses[convention as usize] = Some(address);
    if !func.borrowed.contains(&true) {
        func.addresses = [Some(address); 2];
    }
    cx.set_refusal_span(id);
    let mut body = counting::with_counts(cx, id, convention);
    cx.budget.check()?;
    widening::erase(&mut body);
    let loops = body.gather_loops();
    constants::load_constants(&mut body, &loops);
    schedule::schedule(&mut body);
    let mut emitter = Emitter {
        registers: registers::allocate(&body, &loops),
        starts: alloc::vec![None; body.blocks.len()],
        shortcuts: Vec::new(),
        cases: HashMap::default(),
        forward: Vec::new(),
        spare_used: false,
        located: DebugLoc::NONE,
        exported: ExportedSites::default(),
        body: &body,
        loops,
        relocations,
        cx,
    };
    emitter.function(id);
    cx.budget.check().map(|()| address)
}

impl Emitter<'_, '_> {
    fn function(&mut self, id: FuncId) {
        let header = self.here();
        self.locate(self.cx.tables.funcs[id].loc);
        self.cx.image.code.extend([0; FunctionHeader::WORDS]);
        let start = self.here();
        self.blocks();
        let length = (self.here() - start) as u32;
        self.cx.budget.spend(length as usize * 4);
        let words = FunctionHeader {
            frame_size: (self.registers.count + u32::from(self.spare_used)) * 8,
            cost: 1 + length / WORDS_PER_FUEL,
            arity: self.body.params().len() as u32,
            index: self.cx.tables.emitted,
            length,
        };
        self.cx.tables.emitted += 1;
        self.cx.image.code[header..start].copy_from_slice(&words.to_words());
        bytecode::fuse(&mut self.cx.image.code[start..]);
    }

    fn here(&self) -> usize {
        self.cx.image.code.len()
    }

    fn add(&mut self, instr: Instr) {
        instr.encode(&mut self.cx.image.code);
    }

    /// Adds an instruction whose [`UNLINKED`] operands stand for these functions, in order.
    fn add_linked(&mut self, instr: Instr, callees: &[(FuncId, Convention)]) {
        let start = self.here();
        self.add(instr);
        let words = (start..self.here()).filter(|&word| self.cx.image.code[word] == UNLINKED.0);
        self.relocations.extend(words.zip(callees).map(|(word, &(func, convention))| Relocation {
            word,
            func,
            convention,
        }));
    }

    /// Notes where the next instructions come from.
    fn locate(&mut self, loc: DebugLoc) {
        if loc != self.located
            && let Some(site) = self.cx.tables.locs.export(loc, None, &mut self.exported, &mut self.cx.image.debug)
        {
            self.located = loc;
            self.cx.image.debug.locations.push((self.cx.image.code.len() as u32, site));
        }
    }

    /// Constants are in registers by now, wherever an instruction needs that.
    fn reg(&self, atom: Atom) -> Reg {
        debug_assert!(atom.var().is_some());
        Reg::new(atom.var().map_or(0, |var| self.registers.of(var)))
    }
}
