//! A program as a WASI command.

use ephapax_session::{Goal, Problem};

use crate::{Error, Host, Limits, Result, Sandbox, Source, compiled, driver::Driver};

/// A program that runs under any runtime with WASI preview 1 and tail calls.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Standalone {
    pub wasm: Vec<u8>,
    pub warnings: Vec<Problem>,
}

impl Sandbox {
    /// Compiles `main` to a WASI command that has this sandbox's limits built in. Its `extern` functions become imports.
    ///
    /// ```
    /// let module = ephapax::Sandbox::new().standalone(r#"fn main(): () = println("Hello")"#)?;
    /// assert!(module.wasm.starts_with(b"\0asm"));
    /// # Ok::<(), ephapax::Error>(())
    /// ```
    pub fn standalone(&self, source: impl Into<Source>) -> Result<Standalone> {
        // The limits are for the module's runs, which may need far less than compiling it.
        let time = self.limits.time.and(self.limits.time.max(Limits::default().time));
        let memory = self.limits.memory.max(Limits::default().memory);
        let mut driver = Driver::new(self.clone().host(Host::default()).limits(Limits { time, memory, ..self.limits }));
        let warnings = driver.compile(&source.into(), Goal::Standalone)?.warnings;
        let wasm = compiled::standalone::build(&driver.export()?, self.limits)
            .map_err(|error| Error::Backend(format!("cannot make a standalone module: {error:#}")))?;
        Ok(Standalone { wasm, warnings })
    }
}
