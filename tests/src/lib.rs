//! What the end-to-end tests share.

pub mod awkward;
pub mod case;
pub mod direct;
pub mod oracle;
pub mod reference;
pub mod sample;
