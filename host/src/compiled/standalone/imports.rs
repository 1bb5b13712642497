//! `extern` functions as wasm imports. The runtime calls them all through one function, which is made here.
//!
//! For `extern "shop" { fn price(count: I32): I64 }`, that dispatcher does
//! `if index == 0 { return shop.price(slots[0] as i32) }`.

use anyhow::{Context, Result};
use ephapax_runtime::bytecode::{Extern, ShapeId};
use ephapax_session::{Passing, Program};
use wasm_encoder::{BlockType, Function, Instruction::*, MemArg, ValType};

pub struct ExternImport<'a> {
    /// Among the image's externs.
    index: u32,
    pub module: &'a str,
    pub name: &'a str,
    params: Vec<Passing>,
    result: Passing,
}

/// The externs that the runtime does not serve itself.
pub fn of(program: &Program) -> Result<Vec<ExternImport<'_>>> {
    let passing = |id: ShapeId| program.image.shapes.get(id.index()).map(Passing::of).context("no such shape");
    let externs = (0..).zip(&program.image.externs).zip(&program.links).filter(|(_, link)| link.is_none());
    let imports = externs.map(|((index, Extern { namespace, name, params, result, .. }), _)| {
        let params = params.iter().map(|param| passing(param.shape)).collect::<Result<_>>()?;
        Ok(ExternImport { index, module: namespace, name, params, result: passing(*result)? })
    });
    imports.collect()
}

impl ExternImport<'_> {
    pub fn uses_json(&self) -> bool {
        self.result == Passing::Json || self.params.contains(&Passing::Json)
    }

    pub fn param_types(&self) -> Vec<ValType> {
        let types = |passing| match passing {
            Passing::Text | Passing::Json => vec![ValType::I32; 2],
            scalar => Vec::from_iter(scalar_type(scalar)),
        };
        self.params.iter().copied().flat_map(types).collect()
    }

    pub fn result_type(&self) -> Option<ValType> {
        scalar_type(self.result)
    }
}

fn scalar_type(passing: Passing) -> Option<ValType> {
    match passing {
        Passing::Bool | Passing::I32 => Some(ValType::I32),
        Passing::I64 => Some(ValType::I64),
        Passing::F32 => Some(ValType::F32),
        Passing::F64 => Some(ValType::F64),
        Passing::Nothing | Passing::Text | Passing::Json => None,
    }
}

/// The runtime's `call_extern(index, slots) -> slot`. The first import is the function `first`.
pub fn dispatcher(imports: &[ExternImport], first: u32) -> Function {
    let mut function = Function::new([]);
    let mut emit = |code: &[wasm_encoder::Instruction]| code.iter().for_each(|it| _ = function.instruction(it));
    for (callee, import) in (first..).zip(imports) {
        emit(&[LocalGet(0), I32Const(import.index as i32), I32Eq, If(BlockType::Empty)]);
        for (offset, passing) in (0..).step_by(8).zip(&import.params) {
            let [low, high] = [offset, offset + 4].map(|offset| MemArg { offset, align: 0, memory_index: 0 });
            match passing {
                Passing::Nothing => {}
                Passing::Bool | Passing::I32 => emit(&[LocalGet(1), I32Load(low)]),
                Passing::I64 => emit(&[LocalGet(1), I64Load(low)]),
                Passing::F32 => emit(&[LocalGet(1), F64Load(low), F32DemoteF64]),
                Passing::F64 => emit(&[LocalGet(1), F64Load(low)]),
                Passing::Text | Passing::Json => emit(&[LocalGet(1), I32Load(low), LocalGet(1), I32Load(high)]),
            }
        }
        emit(&[Call(callee)]);
        emit(match import.result {
            Passing::Nothing | Passing::Text | Passing::Json => &[I64Const(0)],
            Passing::Bool => &[I32Const(0), I32Ne, I64ExtendI32U],
            Passing::I32 => &[I64ExtendI32S],
            Passing::I64 => &[],
            Passing::F32 => &[F64PromoteF32, I64ReinterpretF64],
            Passing::F64 => &[I64ReinterpretF64],
        });
        emit(&[Return, End]);
    }
    emit(&[Unreachable, End]);
    function
}
