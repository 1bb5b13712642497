//! Nothing: see `[patch.crates-io]` in the workspace's manifest.
