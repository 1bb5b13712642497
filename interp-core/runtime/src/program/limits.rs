//! What a run may use.

use alloc::{format, string::String};

use serde::{Deserialize, Serialize};

/// The limits that the machine counts. The host keeps the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Live calls.
    pub depth: u32,
    /// Bytes of heap and frames together, at most [`Limits::MAX_MEMORY`]. An interactive session keeps its first.
    pub memory: u64,
    pub fuel: Option<u64>,
    /// Bytes printed, on both streams together.
    pub output: Option<u64>,
}

impl Limits {
    /// The region is one allocation, and a 32-bit guest can make none of 2 GiB.
    pub const MAX_MEMORY: u64 = 2047 << 20;

    /// What to say if a region for this memory limit cannot be reserved.
    pub fn no_room(memory: u64) -> String {
        format!("the system has no room for the memory limit of {memory} bytes")
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits { depth: 1_000_000, memory: 512 << 20, fuel: None, output: None }
    }
}
