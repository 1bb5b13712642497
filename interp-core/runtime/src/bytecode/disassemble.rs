//! Code as text, one line an instruction.

use alloc::{format, string::String, vec::Vec};

use super::{AnyOperand, Callee, Decoded, Function, Image, Reg};

/// Every function of the image, each under a line such as `fn#0 fib`.
pub fn disassemble(image: &Image) -> String {
    let mut text = String::new();
    for function in Function::all(&image.code, Callee(0)) {
        let name = image.debug.function_name(function.start()).unwrap_or_default();
        text += format!("fn#{} {name}", function.header.index).trim_end();
        for line in disassemble_function(&image.code, function.callee) {
            text += "\n  ";
            text += &line;
        }
        text.push('\n');
    }
    text
}

/// Lines such as `Add32K r2, r0, -1`. In them `@3` is the function's line 3, from zero, and `fn#1` is a function.
pub fn disassemble_function(code: &[u32], callee: Callee) -> Vec<String> {
    let body: Vec<Decoded> = Function::at(code, callee).into_iter().flat_map(Function::instructions).collect();
    let line = |&at: &Decoded| {
        let operands = joined(at.operands().map(|operand| show(operand, at, &body, code)));
        format!("{} {operands}", at.op.name()).trim_end().into()
    };
    body.iter().map(line).collect()
}

fn show(operand: AnyOperand, at: Decoded, body: &[Decoded], code: &[u32]) -> String {
    let register = |reg: Reg| format!("r{}", reg.index());
    let label = |distance| format!("@{}", body.partition_point(|other| other.offset < at.target(distance)));
    match operand {
        AnyOperand::Unsigned(number) => format!("{number}"),
        AnyOperand::Signed(number) => format!("{number}"),
        AnyOperand::Bits(bits) if i32::try_from(bits as i64).is_ok() => format!("{}", bits as i64),
        AnyOperand::Bits(bits) => format!("{bits:#x}"),
        AnyOperand::Reg(reg) => register(reg),
        AnyOperand::Dst(dst) => register(dst.0),
        AnyOperand::Callee(callee) => match Function::at(code, callee) {
            Some(function) => format!("fn#{}", function.header.index),
            None => "fn#?".into(),
        },
        AnyOperand::Shape(shape) => format!("shape#{}", shape.0),
        AnyOperand::Target(target) => label(target.distance),
        AnyOperand::Layout(layout) => format!("{}/{}", layout.counted, layout.slots),
        AnyOperand::Regs(regs) => format!("[{}]", joined(regs.iter().map(register))),
        AnyOperand::Table(table) => format!("[{}]", joined(table.0.iter().map(|&distance| label(distance as i32)))),
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
