//! A context for unit tests.

use alloc::vec::Vec;

use super::{Context, Input, Io, Meter, Stream};
use crate::{bytecode::Shape, heap::Heap};

#[derive(Default)]
pub(crate) struct CapturingIo {
    pub(crate) written: Vec<(Stream, Vec<u8>)>,
    pub(crate) interrupted: bool,
}

impl Io for CapturingIo {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        self.written.push((stream, bytes.to_vec()));
    }

    fn interrupted(&mut self) -> bool {
        self.interrupted
    }
}

pub(crate) struct Fixture {
    pub(crate) heap: Heap,
    pub(crate) meter: Meter,
    pub(crate) input: Input,
    pub(crate) io: CapturingIo,
    pub(crate) shapes: Vec<Shape>,
}

impl Fixture {
    pub(crate) fn new(memory: u64) -> Self {
        let (heap, meter) = (Heap::new(memory).unwrap(), Meter::new(None, None));
        Fixture { heap, meter, input: Input::default(), io: CapturingIo::default(), shapes: Vec::new() }
    }

    pub(crate) fn cx(&mut self) -> Context<'_> {
        let Fixture { heap, meter, input, io, shapes } = self;
        Context { heap, meter, input, io, shapes }
    }
}

/// Numbers below a bound, from a seed.
pub(crate) fn seeded(mut state: u64) -> impl FnMut(u32) -> u32 {
    move |bound| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as u32 % bound
    }
}
