//! The evaluator in this process.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use ephapax_session::{Exported, Request, Response, Session};

use super::{Connection, HostIo, expect_ready};
use crate::{Error, Result, error::panic_text};

/// A session that has used more than this, and more than its program's size, is not kept: the system should get its
/// pages back, and loading again costs less than that run did.
const MOST_KEPT: u64 = 2 << 20;

#[derive(Default)]
pub struct Native {
    session: Session,
    peak_memory: u64,
    program_size: u64,
}

impl Native {
    /// The session is dropped after an error, so nothing sees it half updated.
    fn guarded(&mut self, work: impl FnOnce(&mut Session) -> Response) -> Result<Response> {
        catch_unwind(AssertUnwindSafe(|| work(&mut self.session)))
            .map_err(|panic| Error::Backend(format!("the evaluator crashed: {}", panic_text(&*panic))))
    }
}

impl Connection for Native {
    fn exchange(&mut self, request: Request, io: &mut HostIo) -> Result<Response> {
        let response = self.guarded(|session| session.handle(request, io))?;
        self.peak_memory = self.peak_memory.max(self.session.machine().usage().peak_memory);
        Ok(response)
    }

    #[allow(unsafe_code)]
    fn load(&mut self, program: &Arc<Exported>, memory: u64) -> Result<()> {
        self.program_size = program.0.len() as u64;
        // SAFETY: this type never leaves the crate. There, a `Program` on this backend holds only what a native session
        // exported: `Program::load` compiles a saved one again from its source.
        expect_ready(self.guarded(|session| unsafe { session.load(&program.0, memory) })?)
    }

    fn reset(&mut self) -> bool {
        self.peak_memory <= MOST_KEPT.max(self.program_size) && self.session.forget()
    }
}
