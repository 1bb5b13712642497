//! The five limits.

use std::time::{Duration, Instant};

use ephapax_session as session;
use serde::{Deserialize, Serialize};

/// What one run may use. All but `time` end it at the same step on every backend. The defaults bound all five.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Live calls. By default 1,000,000.
    pub depth: u32,
    /// Bytes of heap and frames together. More than [`Limits::MAX_MEMORY`] counts as that. By default 64 MiB.
    /// In a sandbox, compiling may take as much, and 32 MiB more.
    pub memory: u64,
    /// Steps of work. By default 1,000,000,000.
    pub fuel: Option<u64>,
    /// Bytes printed, with the text of the result. By default 8 MiB.
    pub output: Option<u64>,
    /// Wall time, but for that of [waiting for host functions](crate::Host::max_wait). Compiling gets as much again. By default 5 seconds.
    pub time: Option<Duration>,
}

impl Limits {
    pub const MAX_MEMORY: u64 = session::Limits::MAX_MEMORY;

    /// The command's defaults, for programs that you trust: 512 MiB, and no bound on fuel, output or time.
    pub fn generous() -> Self {
        let session::Limits { depth, memory, fuel, output } = session::Limits::default();
        Limits { depth, memory, fuel, output, time: None }
    }

    /// When work that starts now must end.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        Instant::now().checked_add(self.time?)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            memory: 64 << 20,
            fuel: Some(1_000_000_000),
            output: Some(8 << 20),
            time: Some(Duration::from_secs(5)),
            ..Limits::generous()
        }
    }
}

/// The part that the machine counts. Every field is named, so the two types cannot drift apart.
impl From<Limits> for session::Limits {
    fn from(Limits { depth, memory, fuel, output, time: _ }: Limits) -> Self {
        session::Limits { depth, memory: memory.min(Limits::MAX_MEMORY), fuel, output }
    }
}
