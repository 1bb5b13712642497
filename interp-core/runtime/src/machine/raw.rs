//! The two pointers through which the dispatch loop reads code and registers.
//!
//! [`Code`] holds nothing but verified words, so a [`Pc`] that follows them stays inside it and meets only valid
//! opcodes. The verifier also keeps every register within its function's frame, and a function does not start
//! before its whole frame lies inside the region. The checked build tests each access all the same.

#![allow(unsafe_code)]

use alloc::{vec, vec::Vec};
use core::marker::PhantomData;

use crate::{
    bytecode::{Callee, Dst, Function, FunctionHeader, Image, Invalid, Op, Reg, Words, verify},
    heap::{Heap, Memory},
};

/// What lies before the image's code: the end of a call that leaves its result in its own link slot, and a halt.
const PREFIX: [u32; 2] = [0, Op::Halt as u32];

/// The machine's own copy of the code, which nobody can change once it is verified.
pub(super) struct Code {
    words: Vec<u32>,
    functions: Vec<Callee>,
    largest_frame: u32,
}

impl Code {
    pub fn new() -> Self {
        Code { words: PREFIX.into(), functions: vec![], largest_frame: 0 }
    }

    pub fn words(&self) -> &[u32] {
        &self.words[PREFIX.len()..]
    }

    /// The size of the largest frame of any function.
    pub fn largest_frame(&self) -> u32 {
        self.largest_frame
    }

    fn measure_frames(&mut self, first: Callee) {
        let sizes = Function::all(self.words(), first).map(|function| function.header.frame_size);
        self.largest_frame = sizes.fold(if first.0 == 0 { 0 } else { self.largest_frame }, u32::max);
    }

    /// The function that the word at this offset is part of.
    pub fn function_around(&self, offset: u32) -> Option<Function<'_>> {
        let earlier = &self.functions[..self.functions.partition_point(|function| function.0 <= offset)];
        Function::at(self.words(), *earlier.last()?)
    }

    pub fn has_function(&self, callee: Callee) -> bool {
        self.functions.binary_search_by_key(&callee.0, |function| function.0).is_ok()
    }

    /// Follows an image that has grown or shrunk at its end.
    pub fn load(&mut self, image: &Image) -> Result<(), Invalid> {
        let kept = self.words().len().min(image.code.len());
        if kept < self.words().len() && !self.has_function(Callee(kept as u32)) {
            return Err(Invalid { offset: kept as u32, reason: "the code was cut inside a function" });
        }
        let unmeasured = if kept < self.words().len() { 0 } else { kept };
        self.words.truncate(PREFIX.len() + kept);
        self.functions.truncate(self.functions.partition_point(|function| (function.0 as usize) < kept));
        verify(image, kept as u32, &mut self.functions)?;
        self.words.extend_from_slice(&image.code[kept..]);
        self.measure_frames(Callee(unmeasured as u32));
        Ok(())
    }

    /// Takes in a whole image without verifying it.
    ///
    /// # Safety
    /// [`verify`] must have accepted this image, and no other may be loaded.
    pub unsafe fn load_verified(&mut self, image: &Image) {
        self.words.extend_from_slice(&image.code);
        self.functions.extend(Function::all(&image.code, Callee(0)).map(|function| function.callee));
        self.measure_frames(Callee(0));
    }

    /// Points at the image's first word.
    #[inline(always)]
    pub fn start(&self) -> Pc<'_> {
        Pc {
            at: self.words.as_ptr().wrapping_add(PREFIX.len()),
            #[cfg(debug_assertions)]
            all: &self.words,
            code: PhantomData,
        }
    }
}

/// A place in [`Code`].
#[derive(Clone, Copy)]
pub(super) struct Pc<'code> {
    at: *const u32,
    #[cfg(debug_assertions)]
    all: &'code [u32],
    code: PhantomData<&'code [u32]>,
}

impl<'code> Pc<'code> {
    #[inline(always)]
    pub fn offset(self, bytes: i32) -> Self {
        // SAFETY: verified distances, callees and return addresses lie within the code.
        Pc { at: unsafe { self.at.byte_offset(bytes as isize) }, ..self }
    }

    #[inline(always)]
    pub fn skip(self, words: u32) -> Self {
        // SAFETY: verified instructions and functions end within the code.
        Pc { at: unsafe { self.at.add(words as usize) }, ..self }
    }

    #[inline(always)]
    pub fn bytes_after(self, start: Self) -> i32 {
        self.at.addr().wrapping_sub(start.at.addr()) as i32
    }

    #[inline(always)]
    pub fn peek(self) -> u32 {
        #[cfg(debug_assertions)]
        assert!(self.all.as_ptr_range().contains(&self.at), "a read outside the code");
        // SAFETY: see the module's comment.
        unsafe { self.at.read() }
    }

    #[inline(always)]
    pub fn header(&mut self) -> FunctionHeader {
        FunctionHeader::from_words([self.word(), self.word(), self.word(), self.word(), self.word()])
    }
}

impl<'code> Words<'code> for Pc<'code> {
    #[inline(always)]
    fn word(&mut self) -> u32 {
        core::mem::replace(self, self.skip(1)).peek()
    }

    #[inline(always)]
    fn words(&mut self, count: u32) -> &'code [u32] {
        let first = core::mem::replace(self, self.skip(count));
        // SAFETY: the verifier measured this instruction, and `Code` is borrowed for `'code`.
        unsafe { core::slice::from_raw_parts(first.at, count as usize) }
    }
}

/// Ends a `match` that has an arm for every opcode, so that it needs no range check.
#[inline(always)]
pub(super) fn no_such_opcode() -> ! {
    debug_assert!(false, "an invalid opcode");
    // SAFETY: the verifier decoded every opcode that a `Pc` can reach.
    unsafe { core::hint::unreachable_unchecked() }
}

/// Keeps the compiler from merging the like endings of handlers, which would cost each another jump.
#[inline(always)]
pub(super) fn keep_apart() {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: it is empty.
    unsafe {
        core::arch::asm!("", options(nostack, preserves_flags, readonly));
    }
}

/// The processor's square root, which `core` does not offer. It is exactly rounded, so every form gives the same bits.
#[inline(always)]
pub(super) fn sqrt(number: f64) -> f64 {
    core::cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse2") => {
            use core::arch::x86_64::{_mm_cvtsd_f64, _mm_set_sd, _mm_sqrt_sd};
            // SAFETY: the target has SSE2.
            unsafe { _mm_cvtsd_f64(_mm_sqrt_sd(_mm_set_sd(number), _mm_set_sd(number))) }
        }
        all(target_arch = "wasm32", target_feature = "simd128") => {
            use core::arch::wasm32::{f64x2_extract_lane, f64x2_splat, f64x2_sqrt};
            f64x2_extract_lane::<0>(f64x2_sqrt(f64x2_splat(number)))
        }
        _ => { libm::sqrt(number) }
    }
}

/// A frame's first slot: where its caller goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct FrameLink {
    /// The offset in bytes of the instruction after the call.
    pub returns_to: i32,
    /// Which register of the caller's frame this slot is, as a [`Reg`] word.
    pub register: u32,
}

impl FrameLink {
    /// Makes the machine halt when the frame returns, with the result in this slot.
    pub(super) const HALT: FrameLink = FrameLink { returns_to: -4, register: 0 };

    pub const fn to_bits(self) -> u64 {
        (self.register as u64) << 32 | self.returns_to as u32 as u64
    }
}

/// Points at a frame's [`FrameLink`]. The frame's registers lie below it.
#[derive(Clone, Copy)]
pub(super) struct Fp {
    at: *mut u8,
    #[cfg(debug_assertions)]
    region: (usize, usize),
}

impl Fp {
    #[inline(always)]
    pub fn new(heap: &Heap, offset: u32) -> Self {
        let base = heap.memory().base();
        Fp {
            at: base.wrapping_add(offset as usize),
            #[cfg(debug_assertions)]
            region: (base.addr(), base.addr() + heap.size() as usize),
        }
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.at.addr()
    }

    #[inline(always)]
    pub fn offset_in(self, memory: Memory) -> u32 {
        (self.address() - memory.base().addr()) as u32
    }

    #[inline(always)]
    fn slot<T>(self, reg: Reg) -> *mut T {
        let slot = self.callee(reg).at;
        #[cfg(debug_assertions)]
        assert!((self.region.0..self.region.1).contains(&slot.addr()), "a register outside the region");
        slot.cast()
    }

    #[inline(always)]
    pub fn get(self, reg: Reg) -> u64 {
        // SAFETY: the slot is aligned and in the region (see the module's comment), and the stack starts as zeros.
        unsafe { self.slot::<u64>(reg).read() }
    }

    #[inline(always)]
    pub fn set(self, dst: Dst, value: u64) {
        // SAFETY: as in `get`.
        unsafe { self.slot::<u64>(dst.0).write(value) }
    }

    #[inline(always)]
    pub fn link(self) -> FrameLink {
        // SAFETY: as in `get`; a link is a register of the caller.
        unsafe { self.slot::<FrameLink>(Reg(0)).read() }
    }

    #[inline(always)]
    pub fn set_link(self, link: FrameLink) {
        // SAFETY: as in `link`.
        unsafe { self.slot::<FrameLink>(Reg(0)).write(link) }
    }

    /// The frame whose link is this register.
    #[inline(always)]
    #[allow(clippy::needless_update, reason = "the checked build has more fields")]
    pub fn callee(self, link: Reg) -> Self {
        Fp { at: self.at.wrapping_offset(link.0 as i32 as isize), ..self }
    }

    #[inline(always)]
    pub fn caller(self, link: FrameLink) -> Self {
        self.callee(Reg(link.register.wrapping_neg()))
    }
}
