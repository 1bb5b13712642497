//! Fast paths of built-ins that are too long to repeat at each call. A module has one function for each that it uses.
//!
//! Calling one takes half as long as calling into the guest, since it knows where the region is and saves no registers.
//! Each takes two slots, and gives [`DECLINED`] if it has done nothing.

use ephapax_runtime::{
    bytecode::{
        map::{self, CACHED_ENTRIES, Column, MIXING},
        value::{INLINE_STRING_MAX, Storage, VACANT},
    },
    heap::layout::{CAPACITY, COUNT, DESCRIPTION, ITEMS, LENGTH, SLOTS, list_kind},
};
use wasm_encoder::{
    BlockType::{self, Empty},
    Instruction::{self, *},
    ValType,
};

use super::module::{WasmBody, at};

/// It is no string, and no entry with its price.
pub const DECLINED: i64 = 0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Routine {
    /// From a map and a plain key, gives the entry plus one or else zero, and above that the fuel for finding it.
    Find,
    /// From two strings of which the second is immediate, gives their join if it needs no new cell.
    Append,
}

const DECLINE_IF: [Instruction; 4] = [If(Empty), I64Const(DECLINED), Return, End];
const PAYLOAD: [Instruction; 3] = [I64Const(32), I64ShrU, I32WrapI64];

impl Routine {
    pub fn body(self, region: u32) -> WasmBody {
        match self {
            Routine::Find => find(region),
            Routine::Append => append(region),
        }
    }
}

/// As `probe` in the runtime's `values/map/fast.rs`.
fn find(region: u32) -> WasmBody {
    let [owner, key, cell, keys, table, hash, mask, steps, entry] = [0, 1, 2, 3, 4, 5, 6, 7, 8];
    let (mut body, heap) = (WasmBody::new(&[(7, ValType::I32)]), |offset| at(region.wrapping_add(offset)));
    // The tag of a slot of the map, or with 4 its payload.
    let half = |slot: u32, offset: u32| [LocalGet(cell), I32Load(heap(SLOTS + 8 * slot + offset))];
    let item = |index, shift| [LocalGet(index), I32Const(shift), I32Shl, LocalGet(keys), I32Add];
    let if_key_at_entry = |body: &mut WasmBody| {
        body.emit(&[LocalGet(keys), I32Load(heap(DESCRIPTION)), I32Const(list_kind(Storage::Whole) as i32), I32GeU]);
        body.emit(&[If(BlockType::Result(ValType::I64))]);
        body.emit(&item(entry, 3));
        body.emit(&[I64Load(heap(ITEMS)), Else]);
        body.emit(&item(entry, 2));
        body.emit(&[I64Load32S(heap(ITEMS)), End, LocalGet(key), I64Eq, If(Empty)]);
    };
    let price = [LocalGet(steps), I64ExtendI32U, I64Const(32), I64Shl];
    let found = [LocalGet(entry), I32Const(1), I32Add, I64ExtendI32U, I64Or, Return, End];

    body.emit(&[LocalGet(owner)]);
    body.emit(&PAYLOAD);
    body.emit(&[LocalSet(cell), I32Const(1), LocalSet(steps)]);
    body.emit(&half(Column::Keys as u32, 4));
    body.emit(&[LocalSet(keys)]);

    // Without a table, the keys are compared in turn. Only the hashes tell a hole from a key that looks like one.
    body.emit(&half(Column::Table as u32, 0));
    body.emit(&[I32Const(1), I32And, If(Empty), LocalGet(key), I64Const(VACANT as i64), I64Eq]);
    body.emit(&DECLINE_IF);
    body.emit(&[Loop(Empty), LocalGet(entry), LocalGet(keys), I32Load(heap(LENGTH)), I32LtU, If(Empty)]);
    if_key_at_entry(&mut body);
    body.emit(&price);
    body.emit(&found);
    body.emit(&[LocalGet(entry), I32Const(1), I32Add, LocalSet(entry), Br(1), End, End]);
    body.emit(&price);
    body.emit(&[Return, End]);

    // A rope has no flat length and a negative capacity.
    body.emit(&half(Column::Table as u32, 4));
    body.emit(&[LocalTee(table), I32Load(heap(LENGTH)), I32Const(1), I32Sub, LocalTee(mask)]);
    body.emit(&[LocalGet(keys), I32Load(heap(CAPACITY)), I32Or, I32Const(CACHED_ENTRIES as i32 - 1)]);
    body.emit(&half(map::LENGTH, 0));
    body.emit(&[I32Sub, I32Or, I32Const(0), I32LtS]);
    body.emit(&DECLINE_IF);

    let bits = owner;
    body.emit(&[LocalGet(key)]);
    for (shift, factor) in MIXING {
        body.emit(&[LocalTee(bits), LocalGet(bits), I64Const(shift.into()), I64ShrU, I64Xor]);
        body.emit(&[I64Const(factor as i64), I64Mul]);
    }
    body.emit(&PAYLOAD);
    // The hash zero stands for a hole, so the runtime changes it.
    body.emit(&[LocalTee(hash), I32Eqz]);
    body.emit(&DECLINE_IF);

    body.emit(&[Loop(Empty), LocalGet(hash), LocalGet(steps), I32Add, I32Const(1), I32Sub, LocalGet(mask), I32And]);
    body.emit(&[I32Const(2), I32Shl, LocalGet(table), I32Add, I32Load(heap(ITEMS)), LocalTee(entry), If(Empty)]);
    body.emit(&[LocalGet(entry), LocalGet(hash), LocalGet(mask), I32Const(-1), I32Xor, I32And, I32Xor]);
    body.emit(&[I32Const(1), I32Sub, LocalTee(entry), LocalGet(mask), I32LtU, If(Empty)]);
    if_key_at_entry(&mut body);
    body.emit(&price);
    body.emit(&found);
    body.emit(&[End, LocalGet(steps), I32Const(1), I32Add, LocalSet(steps), Br(1), End, End]);
    body.emit(&price);
    body.emit(&[End]);
    body
}

/// As `try_append` in the runtime's `execution/text.rs`.
fn append(region: u32) -> WasmBody {
    let [left, right, bits, cell, length] = [0, 1, 2, 3, 4];
    let mut body = WasmBody::new(&[(1, ValType::I64), (2, ValType::I32)]);
    let heap = |offset| at(region.wrapping_add(offset));
    // Twice the length of an immediate.
    let doubled = |string| [LocalGet(string), I64Const(14), I64And];

    body.emit(&[LocalGet(left), I32WrapI64, I32Const(1), I32And, If(Empty)]);
    body.emit(&doubled(left));
    body.emit(&doubled(right));
    body.emit(&[I64Add, I64Const(2 * INLINE_STRING_MAX as i64), I64GtU]);
    body.emit(&DECLINE_IF);
    body.emit(&[LocalGet(right), I64Const(!0xff), I64And]);
    body.emit(&doubled(left));
    body.emit(&[I64Const(2), I64Shl, I64Shl, LocalGet(left), I64Add]);
    body.emit(&doubled(right));
    body.emit(&[I64Add, Return, End]);

    body.emit(&[LocalGet(left)]);
    body.emit(&PAYLOAD);
    body.emit(&[LocalTee(cell), I32Load(heap(LENGTH))]);
    body.emit(&doubled(right));
    body.emit(&[LocalTee(bits), I32WrapI64, I32Const(1), I32ShrU, I32Add, LocalTee(length)]);
    body.emit(&[LocalGet(cell), I32Load(heap(CAPACITY)), I32GtS]);
    body.emit(&[LocalGet(cell), I32Load(heap(COUNT)), I32Const(1), I32Ne, I32Or, LocalGet(bits), I64Eqz, I32Or]);
    body.emit(&DECLINE_IF);
    // The last word of the new text: the end of the old, moved down, and then the new bytes.
    body.emit(&[LocalGet(cell), LocalGet(length), I32Add]);
    body.emit(&[LocalGet(cell), LocalGet(cell), I32Load(heap(LENGTH)), I32Add, I64Load(heap(ITEMS - 8))]);
    body.emit(&[LocalGet(bits), I64Const(2), I64Shl, LocalTee(bits), I64ShrU]);
    body.emit(&[LocalGet(right), I64Const(8), I64ShrU, LocalGet(bits), I64Rotr, I64Or, I64Store(heap(ITEMS - 8))]);
    body.emit(&[LocalGet(cell), LocalGet(length), I32Store(heap(LENGTH)), LocalGet(left), End]);
    body
}
