//! What lowering produces and the machine runs: instructions, the layout of values, and the image that holds them.

mod builtin;
mod decode;
mod disassemble;
mod fuse;
mod image;
mod instr;
pub mod map;
mod operand;
mod shape;
mod uses;
pub mod value;
mod verify;

pub use builtin::*;
pub use decode::*;
pub use disassemble::*;
pub use fuse::*;
pub use image::*;
pub use instr::*;
pub use operand::*;
pub use shape::*;
pub use verify::*;
