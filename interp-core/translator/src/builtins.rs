//! The built-ins whose usual case is less work than calling them, such as comparing two short strings.
//!
//! Each fast path has just the effect that the built-in would have, and costs the same fuel, most often one unit.
//! If a check fails or no fuel is left, nothing has been changed yet, and the built-in is called.

use ephapax_runtime::{
    bytecode::{
        Builtin, Dst, Reg, ShapeId,
        map::{self, Column},
        value::{Storage, VACANT},
    },
    heap::layout::{DESCRIPTION, ITEMS, list_kind},
};
use wasm_encoder::Instruction::{self, *};

use super::{
    emitter::{FunctionTranslator, StackType::*, WasmLabel},
    glue::BUDGET,
    routines::{DECLINED, Routine},
};

impl FunctionTranslator<'_, '_> {
    pub fn builtin(&mut self, dst: Dst, id: u32, shape: ShapeId, args: [Reg; 3]) {
        let fast: fn(&mut Self, [Reg; 3]) = match Builtin::from_id(id) {
            Builtin::EqualText => Self::equal_text,
            Builtin::CompareText => Self::compare_text,
            Builtin::DecimalAdd => |this, args| this.add_decimals(args, I64Add),
            Builtin::DecimalSubtract => |this, args| this.add_decimals(args, I64Sub),
            Builtin::DecimalCompare => |this, args| this.compare_scalars(args, 0xff),
            Builtin::TimeCompare => |this, args| this.compare_scalars(args, 1),
            Builtin::StringConcat | Builtin::StringAppend => Self::append_immediate,
            Builtin::MapFindPlain => Self::find_plain,
            Builtin::MapFindText => Self::find_text,
            Builtin::Abs => |this, [x, ..]| _ = this.operate(F64, &[x], &[F64Abs, I64ReinterpretF64]),
            Builtin::F64Floor => |this, [x, ..]| _ = this.operate(F64, &[x], &[F64Floor, I64ReinterpretF64]),
            Builtin::F64Ceil => |this, [x, ..]| _ = this.operate(F64, &[x], &[F64Ceil, I64ReinterpretF64]),
            Builtin::F64Trunc => |this, [x, ..]| _ = this.operate(F64, &[x], &[F64Trunc, I64ReinterpretF64]),
            Builtin::MapLen => Self::map_length,
            Builtin::MapSetAt => Self::set_value,
            Builtin::MapVacateAt => Self::vacate_value,
            _ => return self.call_builtin(dst, id, shape, args),
        };
        self.open(Block, WasmLabel::Done);
        self.open(Block, WasmLabel::Slow);
        self.operate(I64, &[], &[LocalGet(BUDGET), I64Const(0), I64LeS]).rarely_jump_if(WasmLabel::Slow);
        fast(self, args);
        self.set(dst, I64);
        self.operate(I64, &[], &[LocalGet(BUDGET), I64Const(1), I64Sub, LocalSet(BUDGET)]).jump(WasmLabel::Done);
        self.close();
        self.call_builtin(dst, id, shape, args);
        self.close();
    }

    /// An immediate string equals only the same slot.
    fn equal_text(&mut self, [a, b, _]: [Reg; 3]) {
        self.operate(I32, &[a, b], &[I32Or, I32Const(1), I32And, I32Eqz]).jump_if(WasmLabel::Slow);
        self.operate(I64, &[a, b], &[I64Eq, I64ExtendI32U]);
    }

    /// Two immediates are ordered by the first byte of text in which they differ, or else by the byte of their lengths.
    fn compare_text(&mut self, [a, b, _]: [Reg; 3]) {
        let (shift, difference) = (self.whole, self.half);
        self.operate(I32, &[a, b], &[I32And, I32Const(1), I32And, I32Eqz]).jump_if(WasmLabel::Slow);
        self.operate(I64, &[a, b], &[I64Xor, I64Const(!0xff), I64And, I64Ctz, I64Const(56), I64And, LocalSet(shift)]);
        for string in [a, b] {
            self.operate(I64, &[string], &[LocalGet(shift), I64ShrU, I32WrapI64, I32Const(0xff), I32And]);
        }
        self.emit(&[I32Sub, LocalTee(difference), I32Const(0), I32GtS, LocalGet(difference), I32Const(0), I32LtS]);
        self.emit(&[I32Sub, I64ExtendI32S]);
    }

    /// Goes on only if both are immediate, and have the same bits under `mask`.
    fn slow_unless_alike(&mut self, a: Reg, b: Reg, mask: i32) {
        self.operate(I32, &[a, b], &[I32Xor, I32Const(mask), I32And]).jump_if(WasmLabel::Slow);
        self.slow_unless_immediate(a);
    }

    /// The low byte of an immediate decimal holds its places, and the rest its coefficient.
    fn add_decimals(&mut self, [a, b, _]: [Reg; 3], operation: Instruction<'static>) {
        let sum = self.whole;
        self.slow_unless_alike(a, b, 0xff);
        for decimal in [a, b] {
            self.operate(I64, &[decimal], &[I64Const(8), I64ShrS]);
        }
        self.emit(&[operation, LocalTee(sum), I64Const(1 << 55), I64Add, I64Const(1 << 56), I64GeU]);
        self.rarely_jump_if(WasmLabel::Slow);
        self.operate(I64, &[a], &[I64Const(0xff), I64And, LocalGet(sum), I64Const(8), I64Shl, I64Or]);
    }

    /// Immediate times, and immediate decimals with the same places, are ordered as their slots are.
    fn compare_scalars(&mut self, [a, b, _]: [Reg; 3], mask: i32) {
        self.slow_unless_alike(a, b, mask);
        self.operate(I64, &[a, b], &[I64GtS]).operate(I64, &[a, b], &[I64LtS, I32Sub, I64ExtendI32S]);
    }

    fn slow_unless_immediate(&mut self, value: Reg) {
        self.operate(I32, &[value], &[I32Const(1), I32And, I32Eqz]).jump_if(WasmLabel::Slow);
    }

    /// Keeps a routine's result in the scratch local.
    fn call_routine(&mut self, routine: Routine, args: [Reg; 2]) {
        let (function, result) = (self.module.routine(routine), self.whole);
        self.operate(I64, &args, &[Call(function), LocalTee(result), I64Const(DECLINED), I64Eq])
            .jump_if(WasmLabel::Slow);
    }

    fn append_immediate(&mut self, [left, right, _]: [Reg; 3]) {
        self.slow_unless_immediate(right);
        self.call_routine(Routine::Append, [left, right]);
        self.emit(&[LocalGet(self.whole)]);
    }

    fn find_text(&mut self, args: [Reg; 3]) {
        self.slow_unless_immediate(args[1]);
        self.find_plain(args);
    }

    fn find_plain(&mut self, [map, key, _]: [Reg; 3]) {
        self.call_routine(Routine::Find, [map, key]);
        let left = [LocalGet(BUDGET), LocalGet(self.whole), I64Const(32), I64ShrU, I64Sub];
        self.operate(I64, &[], &left).operate(I64, &[], &[I64Const(0), I64LtS]).rarely_jump_if(WasmLabel::Slow);
        // The unit that every call costs is taken afterwards.
        self.operate(I64, &[], &left).emit(&[I64Const(1), I64Add, LocalSet(BUDGET)]);
        self.emit(&[LocalGet(self.whole), I32WrapI64, I32Const(1), I32Sub, I64ExtendI32S]);
    }

    fn map_length(&mut self, [map, ..]: [Reg; 3]) {
        self.field(map, map::LENGTH);
        self.emit(&[I32WrapI64, I64ExtendI32U]);
    }

    /// Keeps the offset of a map's values in the scratch local, if the entry's can be overwritten.
    fn own_values(&mut self, map: Reg, entry: Reg) {
        self.load_cell_offset(map);
        self.slow_if_shared();
        self.field(map, Column::Values as u32);
        self.address_of_value();
        self.emit(&[LocalSet(self.address)]);
        self.slow_if_shared();
        self.out_of_bounds(entry);
        self.rarely_jump_if(WasmLabel::Slow);
    }

    /// Leaves whether the list in the scratch local has this storage, or one with wider items.
    fn is_at_least(&mut self, storage: Storage) {
        self.emit(&[
            LocalGet(self.address),
            I32Load(self.heap(DESCRIPTION)),
            I32Const(list_kind(storage) as i32),
            I32GeU,
        ]);
    }

    fn set_value(&mut self, [map, entry, value]: [Reg; 3]) {
        self.own_values(map, entry);
        self.store_as(&[Storage::Counted, Storage::Whole, Storage::Half], entry, value);
        self.get(map, I64);
    }

    /// Overwrites an item of the list in the scratch local, whose storage is one of these or else `Byte`.
    fn store_as(&mut self, storages: &[Storage], entry: Reg, value: Reg) {
        let Some((&storage, narrower)) = storages.split_first() else {
            return self.replace_item(Storage::Byte, entry, value);
        };
        self.is_at_least(storage);
        self.when(|this| {
            this.replace_item(storage, entry, value);
            this.emit(&[Else]);
            this.store_as(narrower, entry, value);
        });
    }

    fn vacate_value(&mut self, [map, entry, _]: [Reg; 3]) {
        self.own_values(map, entry);
        self.is_at_least(Storage::Counted);
        self.when(|this| {
            this.load_item(Storage::Counted, entry);
            this.operate(I32, &[entry], &[]).item_address(Storage::Counted);
            this.operate(I64, &[], &[I64Const(VACANT as i64), I64Store(this.heap(ITEMS))]).drop();
        });
        self.get(map, I64);
    }
}
