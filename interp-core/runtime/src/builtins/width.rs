//! How wide a terminal shows a string.

use unicode_width::UnicodeWidthStr;

use crate::execution::{CHUNK, Context, Fallible};

pub(super) fn width(cx: &mut Context, string: u64) -> Fallible<u32> {
    let (mut rest, mut columns) = (cx.memory().str(&string), 0u32);
    while !rest.is_empty() {
        // Characters may join into one symbol, but not across a space.
        let mut piece = &rest[..rest.floor_char_boundary(CHUNK as usize)];
        if piece.len() < rest.len() {
            piece = &piece[..piece.rfind(' ').map_or(piece.len(), |space| space + 1)];
        }
        cx.charge(2 + 2 * piece.len() as u32)?;
        (rest, columns) = (&rest[piece.len()..], columns + piece.width() as u32);
    }
    Ok(columns)
}
