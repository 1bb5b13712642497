//! The evaluator in this process.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ephapax_session::{Request, Response, Session};

use super::{Connection, HostIo};
use crate::{Error, Result, error::panic_text};

#[derive(Default)]
pub struct Native(Session);

impl Connection for Native {
    fn exchange(&mut self, request: Request, io: &mut HostIo) -> Result<Response> {
        // The session is dropped after an error, so nothing sees it half updated.
        catch_unwind(AssertUnwindSafe(|| self.0.handle(request, io)))
            .map_err(|panic| Error::Backend(format!("the evaluator crashed: {}", panic_text(&*panic))))
    }
}
