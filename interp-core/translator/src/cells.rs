//! The heap's fast paths. They make the evaluator's moves in its order, so that the heap is the same to the byte.
//!
//! `PushHalf` checks that the list has one owner and room to spare, stores the item and raises the length. If a check
//! fails, nothing has been changed yet, and the machine runs the whole instruction.

use ephapax_runtime::{
    bytecode::{
        Dst, Reg,
        value::{CellLayout, Storage, VACANT},
    },
    heap::layout::{self, CAPACITY, COUNT, ITEMS, LENGTH, SLOTS, SMALL_MAX},
};
use wasm_encoder::{Instruction::*, MemArg};

use super::{
    emitter::{FunctionTranslator, StackType, WasmLabel},
    module::{Global, Helper, at},
};

impl FunctionTranslator<'_, '_> {
    /// Addresses the region. Its start is part of the instruction, and so costs no register.
    pub fn heap(&self, offset: u32) -> MemArg {
        at(self.module.region.wrapping_add(offset))
    }

    /// Turns the value on the stack into the offset of its cell.
    pub fn address_of_value(&mut self) {
        self.emit(&[I64Const(32), I64ShrU, I32WrapI64]);
    }

    pub fn cell_address(&mut self, reg: Reg) {
        self.get(reg, StackType::I64);
        self.address_of_value();
    }

    /// Keeps the offset of a register's cell in the scratch local.
    pub fn load_cell_offset(&mut self, reg: Reg) {
        self.cell_address(reg);
        self.emit(&[LocalSet(self.address)]);
    }

    /// Unless the value on the stack is immediate, emits `then` with its cell's offset in the scratch local.
    fn if_cell(&mut self, then: impl FnOnce(&mut Self)) {
        self.emit(&[LocalTee(self.whole), I32WrapI64, I32Const(1), I32And, I32Eqz]);
        self.when(|this| {
            this.emit(&[LocalGet(this.whole)]);
            this.address_of_value();
            this.emit(&[LocalSet(this.address)]);
            then(this);
        });
    }

    /// Leaves the count of the cell whose offset is in the scratch local, and keeps it in another.
    fn count(&mut self) {
        self.emit(&[LocalGet(self.address), I32Load(self.heap(COUNT)), LocalTee(self.half)]);
    }

    fn add_to_count(&mut self, change: i32) {
        self.emit(&[LocalGet(self.address), LocalGet(self.half), I32Const(change), I32Add, I32Store(self.heap(COUNT))]);
    }

    /// Adds a reference to the value on the stack, unless it is frozen, which a count of zero says.
    pub fn dup(&mut self) {
        self.if_cell(|this| {
            this.count();
            this.when(|this| this.add_to_count(1));
        });
    }

    /// Gives up a reference to the value on the stack, unless it is frozen.
    pub fn drop(&mut self) {
        self.if_cell(|this| {
            this.count();
            this.emit(&[I32Const(1), I32GtU]);
            this.when(|this| {
                this.add_to_count(-1);
                this.emit(&[Else, LocalGet(this.half)]);
                this.when(|this| {
                    this.emit(&[Global::Bridge.get(), LocalGet(this.address), Call(Helper::Destroy as u32)]);
                });
            });
        });
    }

    pub fn release(&mut self, cell: Reg, layout: CellLayout, kept: u32) {
        let for_slots = |this: &mut Self, bits: u32, count: fn(&mut Self)| {
            for bit in (0..u32::BITS).filter(|bit| bits >> bit & 1 == 1) {
                this.field(cell, u32::from(layout.slots - layout.counted) + bit);
                count(this);
            }
        };
        let Some(dropped) = layout::dropped_by_release(layout, kept) else {
            for_slots(self, kept, Self::dup);
            return self.operate(StackType::I64, &[cell], &[]).drop();
        };
        self.load_cell_offset(cell);
        self.count();
        self.emit(&[I32Const(1), I32Ne]);
        self.when(|this| {
            this.emit(&[LocalGet(this.half)]);
            this.when(|this| this.add_to_count(-1));
            for_slots(this, kept, Self::dup);
            this.emit(&[Else]);
            for_slots(this, dropped, Self::drop);
            this.load_cell_offset(cell);
            let size = layout::record_size(layout);
            let (list, header) = (this.heap(layout::free_list(size)), layout::free_header(0, size) as i64);
            this.emit(&[LocalGet(this.address), I32Const(0), I64Load32U(list), I64Const(header), I64Or]);
            this.emit(&[I64Store(this.heap(0)), I32Const(0), LocalGet(this.address), I32Store(list)]);
        });
    }

    pub fn field(&mut self, cell: Reg, slot: u32) {
        self.cell_address(cell);
        self.emit(&[I64Load(self.heap(SLOTS + 8 * slot))]);
    }

    pub fn get_field(&mut self, dst: Dst, cell: Reg, slot: u32) {
        self.cell_address(cell);
        self.load_result(dst, self.heap(SLOTS + 8 * slot));
    }

    /// Makes a cell whose slots are `constant`, if there is one, and then `slots`.
    pub fn new_cell(&mut self, dst: Dst, tag: u32, layout: CellLayout, constant: Option<u64>, slots: &[u32]) {
        let size = layout::record_size(layout);
        if size > SMALL_MAX {
            return self.step();
        }
        self.with_slow_path(|this| {
            let (list, cell) = (this.heap(layout::free_list(size)), LocalGet(this.address));
            this.emit(&[I32Const(0), I32Load(list), LocalTee(this.address), I32Eqz]);
            this.rarely_jump_if(WasmLabel::Slow);
            this.emit(&[I32Const(0), cell.clone(), I32Load(this.heap(COUNT)), I32Store(list)]);
            this.emit(&[cell.clone(), I64Const(layout::record_header(layout) as i64), I64Store(this.heap(0))]);
            if let Some(bits) = constant {
                this.emit(&[cell.clone(), I64Const(bits as i64), I64Store(this.heap(SLOTS))]);
            }
            for (slot, &reg) in (u32::from(constant.is_some())..).zip(slots) {
                this.emit(&[LocalGet(this.address)]);
                this.store(Reg(reg), this.heap(SLOTS + 8 * slot));
            }
            this.emit(&[cell, I64ExtendI32U, I64Const(32), I64Shl, I64Const(tag.into()), I64Or]);
            this.set(dst, StackType::I64);
        });
    }

    /// Leaves whether `index` is outside the list in the scratch local. Every index of a node is.
    pub fn out_of_bounds(&mut self, index: Reg) {
        self.get(index, StackType::I32);
        self.emit(&[LocalGet(self.address), I32Load(self.heap(LENGTH)), I32GeU]);
    }

    pub fn slow_if_shared(&mut self) {
        self.emit(&[LocalGet(self.address), I32Load(self.heap(COUNT)), I32Const(1), I32Ne]);
        self.give_up_if();
    }

    /// Turns the index on the stack into the address, less [`ITEMS`], of that item of the list in the scratch local.
    pub fn item_address(&mut self, storage: Storage) {
        self.emit(&[I32Const(layout::item_shift(storage) as i32), I32Shl, LocalGet(self.address), I32Add]);
    }

    /// Leaves the address, less [`ITEMS`], of an item of a flat list.
    pub fn address_of_item(&mut self, storage: Storage, list: Reg, index: Reg) {
        self.load_cell_offset(list);
        self.get(index, StackType::I32);
        self.item_address(storage);
    }

    /// Leaves the length of a flat list as an `i64`, and zero for a node.
    pub fn flat_length(&mut self, list: Reg) {
        self.cell_address(list);
        self.emit(&[I64Load32U(self.heap(LENGTH))]);
    }

    pub fn load_item(&mut self, storage: Storage, index: Reg) {
        self.get(index, StackType::I32);
        self.item_address(storage);
        self.emit(&[match storage {
            Storage::Byte => I64Load8U(self.heap(ITEMS)),
            Storage::Half => I64Load32S(self.heap(ITEMS)),
            Storage::Whole | Storage::Counted => I64Load(self.heap(ITEMS)),
        }]);
    }

    /// The index is on the stack.
    fn store_item(&mut self, storage: Storage, item: Reg) {
        self.item_address(storage);
        let narrow_store = match storage {
            Storage::Byte => I64Store8(self.heap(ITEMS)),
            Storage::Half => I64Store32(self.heap(ITEMS)),
            Storage::Whole | Storage::Counted => return self.store(item, self.heap(ITEMS)),
        };
        self.operate(StackType::I64, &[item], &[narrow_store]);
    }

    /// Overwrites an item of the list in the scratch local, and drops the old one.
    pub fn replace_item(&mut self, storage: Storage, index: Reg, item: Reg) {
        if storage == Storage::Counted {
            self.load_item(storage, index);
        }
        self.get(index, StackType::I32);
        self.store_item(storage, item);
        if storage == Storage::Counted {
            self.drop();
        }
    }

    /// Whether the lists and strings that are read here are likely to be flat, in code that is likely to be hot.
    fn reads_flat(&self) -> bool {
        self.is_in_loop() && !self.level.makes_nodes
    }

    pub fn get_item(&mut self, storage: Storage, dst: Dst, list: Reg, index: Reg) {
        self.with_guards(self.reads_flat(), |this| {
            this.load_cell_offset(list);
            if !this.counted.is_some_and(|counted| counted.proves_index(list, index)) {
                this.out_of_bounds(index);
                this.give_up_if();
            }
            if storage == Storage::Whole {
                this.address_of_item(storage, list, index);
                return this.load_result(dst, this.heap(ITEMS));
            }
            this.load_item(storage, index);
            this.set(dst, StackType::I64);
        });
    }

    pub fn set_item(&mut self, storage: Storage, dst: Dst, [list, index, item]: [Reg; 3]) {
        self.with_guards(self.reads_flat() && !self.level.shares, |this| {
            this.load_cell_offset(list);
            this.out_of_bounds(index);
            this.give_up_if();
            this.slow_if_shared();
            this.replace_item(storage, index, item);
            this.get(list, StackType::I64);
            this.set(dst, StackType::I64);
        });
    }

    pub fn take_item(&mut self, dst: Dst, [list, index, heir]: [Reg; 3]) {
        self.with_guards(self.reads_flat(), |this| {
            this.load_cell_offset(list);
            this.out_of_bounds(index);
            this.give_up_if();
            this.load_item(Storage::Counted, index);
            this.emit(&[LocalSet(this.whole), LocalGet(this.address), I32Load(this.heap(COUNT)), I32Const(1), I32Eq]);
            this.operate(StackType::I64, &[list, heir], &[I64Eq, I32Or]).when(|this| {
                this.get(index, StackType::I32);
                this.item_address(Storage::Counted);
                this.emit(&[I64Const(VACANT as i64), I64Store(this.heap(ITEMS)), Else, LocalGet(this.whole)]);
                this.dup();
            });
            this.compute(dst, StackType::I64, &[], &[LocalGet(this.whole)]);
        });
    }

    pub fn put_item(&mut self, storage: Storage, [list, index, item]: [Reg; 3]) {
        self.load_cell_offset(list);
        self.get(index, StackType::I32);
        self.store_item(storage, item);
    }

    pub fn push_item(&mut self, storage: Storage, dst: Dst, list: Reg, item: Reg) {
        self.with_slow_path(|this| {
            this.load_cell_offset(list);
            this.slow_if_shared();
            this.emit(&[LocalGet(this.address), I32Load(this.heap(LENGTH)), LocalTee(this.half)]);
            this.emit(&[LocalGet(this.address), I32Load(this.heap(CAPACITY)), I32GeS]);
            this.rarely_jump_if(WasmLabel::Slow);
            this.emit(&[LocalGet(this.half)]);
            this.store_item(storage, item);
            this.emit(&[LocalGet(this.address), LocalGet(this.half), I32Const(1), I32Add, I32Store(this.heap(LENGTH))]);
            this.get(list, StackType::I64);
            this.set(dst, StackType::I64);
        });
    }

    /// Gives the length of the list in the scratch local. A node keeps it negated, in place of a capacity.
    fn set_to_length(&mut self, dst: Dst) {
        self.emit(&[LocalGet(self.address), I32Load(self.heap(LENGTH)), LocalTee(self.half), I32Eqz]);
        self.rarely(|this| {
            this.emit(&[
                I32Const(0),
                LocalGet(this.address),
                I32Load(this.heap(CAPACITY)),
                I32Sub,
                LocalTee(this.half),
            ]);
            this.emit(&[I32Const(0), LocalGet(this.half), I32Const(0), I32GtS, Select, LocalSet(this.half)]);
        });
        self.emit(&[LocalGet(self.half), I64ExtendI32U]);
        self.set(dst, StackType::I64);
    }

    pub fn list_length(&mut self, dst: Dst, list: Reg) {
        self.load_cell_offset(list);
        self.set_to_length(dst);
    }

    pub fn string_length(&mut self, dst: Dst, text: Reg) {
        self.get(text, StackType::I64);
        self.if_cell(|this| {
            this.set_to_length(dst);
            this.emit(&[Else, LocalGet(this.whole), I64Const(0xff), I64And, I64Const(1), I64ShrU]);
            this.set(dst, StackType::I64);
        });
    }

    pub fn string_byte(&mut self, dst: Dst, text: Reg, index: Reg) {
        self.get(text, StackType::I64);
        self.if_cell(|this| {
            this.get_item(Storage::Byte, dst, text, index);
            this.emit(&[Else]);
            this.get(index, StackType::I64);
            this.emit(&[LocalGet(this.whole), I64Const(0xff), I64And, I64Const(1), I64ShrU, I64GeU]);
            this.rarely(Self::trap);
            this.emit(&[LocalGet(this.whole), I64Const(8), I64ShrU]);
            this.get(index, StackType::I64);
            this.emit(&[I64Const(3), I64Shl, I64ShrU, I64Const(0xff), I64And]);
            this.set(dst, StackType::I64);
        });
    }
}
