//! Rewrites that rest on what the library's built-ins do. They run on optimised code, around the passes that make
//! references end sooner.

mod lookups;
mod pieces;
mod pushes;

pub use self::{lookups::reuse_lookups, pieces::append_pieces, pushes::push_single_items};
