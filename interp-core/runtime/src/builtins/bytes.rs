//! Bytes as programs hold them: the UTF-8 of a `String`, or an `[I32]` of numbers from 0 to 255.

use alloc::format;

use super::list::for_each_index;
use crate::{
    bytecode::{Shape, value::Storage},
    execution::{CHUNK, Context, Fallible, TextBuilder, Trap},
};

/// How many bytes are worked on at once. Base64 needs a multiple of 3 and of 4.
pub(super) const PIECE: usize = 768;

/// How many bytes a value holds.
pub(super) fn length(cx: &Context, shape: &Shape, value: u64) -> u32 {
    if *shape == Shape::String { cx.memory().text(&value).len() as u32 } else { cx.memory().length(value) }
}

/// Gives `visit` the bytes of a value, a [`PIECE`] at a time.
pub(super) fn read(
    cx: &mut Context,
    shape: &Shape,
    value: u64,
    visit: &mut dyn FnMut(&mut Context, &[u8]) -> Fallible<()>,
) -> Fallible<()> {
    let memory = cx.memory();
    if *shape == Shape::String {
        return memory.text(&value).chunks(PIECE).try_for_each(|piece| visit(cx, piece));
    }
    let (length, mut buffer) = (memory.length(value), [0; PIECE]);
    for start in (0..length).step_by(PIECE) {
        let piece = &mut buffer[..PIECE.min((length - start) as usize)];
        cx.charge((1 + memory.height(value) / 4) * piece.len() as u32)?;
        for (byte, index) in piece.iter_mut().zip(start..) {
            let number = memory.item(value, Storage::Half, index) as i32;
            let refusal = |_| Trap::Panic(format!("item {index} is {number}, and a byte is from 0 to 255")).boxed();
            *byte = number.try_into().map_err(refusal)?;
        }
        visit(cx, piece)?;
    }
    Ok(())
}

/// Takes a list whose storage is bytes, and appends to it.
pub(super) fn append(cx: &mut Context, list: u64, bytes: &[u8]) -> Fallible<u64> {
    let (list, memory) = (cx.reserve(list, bytes.len() as u32)?, cx.memory());
    for chunk in bytes.chunks(CHUNK as usize) {
        cx.charge(2 + chunk.len() as u32 / 8)?;
        let length = memory.length(list);
        memory.write(memory.item_offset(list, Storage::Byte, length), chunk);
        memory.set_length(list, length + chunk.len() as u32);
    }
    Ok(list)
}

/// The bytes as an `[I32]`.
pub(super) fn to_list(cx: &mut Context, bytes: &[u8]) -> Fallible<u64> {
    let (list, memory) = (cx.new_list(Storage::Half, bytes.len() as u64)?, cx.memory());
    for_each_index(cx, bytes.len() as u32, |at| memory.set_item(list, Storage::Half, at, bytes[at as usize].into()))?;
    memory.set_length(list, bytes.len() as u32);
    Ok(list)
}

/// The bytes as a `String`, if they are UTF-8.
pub(super) fn to_string(cx: &mut Context, mut bytes: &[u8]) -> Fallible<Option<u64>> {
    let mut builder = TextBuilder::new(cx, bytes.len() as u64)?;
    while !bytes.is_empty() {
        let valid = bytes[..bytes.len().min(CHUNK as usize)].utf8_chunks().next().map_or("", |start| start.valid());
        if valid.is_empty() {
            cx.memory().drop(builder.finish(cx));
            return Ok(None);
        }
        cx.charge(valid.len() as u32 / 2)?;
        builder.push(cx, valid)?;
        bytes = &bytes[valid.len()..];
    }
    Ok(Some(builder.finish(cx)))
}
