//! What the end-to-end tests share.

pub mod awkward;
pub mod case;
pub mod direct;
pub mod oracle;
pub mod reference;
pub mod sample;

/// The Rust examples of the manual run as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;

    #[doc = include_str!("../../docs/tools.md")]
    struct Tools;

    #[doc = include_str!("../../docs/embedding.md")]
    struct Embedding;
}
