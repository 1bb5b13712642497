//! What lowering produces and the machine runs: instructions, the layout of values, and the image that holds them.

mod image;
mod instr;
mod operand;
mod shape;
pub mod value;

pub use image::*;
pub use instr::*;
pub use operand::*;
pub use shape::*;
