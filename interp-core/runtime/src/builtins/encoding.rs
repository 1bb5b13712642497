//! Base64, hexadecimal and SHA-256. `shape` is that of the bytes (see `bytes.rs`), or of the `Result` that holds them.

use alloc::{format, string::String};

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD},
};
use sha2::{Digest, Sha256};

use super::bytes::{self, PIECE};
use crate::{
    bytecode::{Shape, ShapeId, value::Storage},
    execution::{Context, Fallible, TextBuilder},
    values::parts::{new_result, variants},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Base64,
    Base64Url,
    Hex,
}

impl Encoding {
    /// Gives how many digits it wrote.
    fn encode(self, bytes: &[u8], digits: &mut [u8; 2 * PIECE]) -> usize {
        match self {
            Encoding::Base64 => STANDARD.encode_slice(bytes, digits).unwrap_or(0),
            Encoding::Base64Url => URL_SAFE_NO_PAD.encode_slice(bytes, digits).unwrap_or(0),
            Encoding::Hex => {
                for (pair, &byte) in digits.as_chunks_mut().0.iter_mut().zip(bytes) {
                    *pair = [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]);
                }
                2 * bytes.len()
            }
        }
    }

    /// A byte as [`decode`](Self::decode) takes it, if it is a digit.
    fn digit(self, byte: u8) -> Option<u8> {
        match (self, byte) {
            (Encoding::Hex, _) => char::from(byte).to_digit(16).map(|digit| digit as u8),
            (_, b'+' | b'-') => Some(b'+'),
            (_, b'/' | b'_') => Some(b'/'),
            _ => byte.is_ascii_alphanumeric().then_some(byte),
        }
    }

    /// Gives how many bytes it wrote, unless the digits end within a byte.
    fn decode(self, digits: &[u8], bytes: &mut [u8; PIECE]) -> Option<usize> {
        if self != Encoding::Hex {
            return STANDARD_NO_PAD.decode_slice(digits, bytes).ok();
        }
        let (pairs, rest) = digits.as_chunks();
        bytes.iter_mut().zip(pairs).for_each(|(byte, [high, low])| *byte = high << 4 | low);
        rest.is_empty().then_some(pairs.len())
    }
}

pub(super) fn encode(cx: &mut Context, shape: ShapeId, data: u64, encoding: Encoding) -> Fallible<u64> {
    let shape = cx.shape(shape);
    let length = u64::from(bytes::length(cx, shape, data));
    cx.charge(16)?;
    let capacity = if encoding == Encoding::Hex { 2 * length } else { 4 * length.div_ceil(3) };
    let (mut out, mut digits) = (TextBuilder::new(cx, capacity)?, [0; 2 * PIECE]);
    bytes::read(cx, shape, data, &mut |cx, piece| {
        cx.charge(piece.len() as u32)?;
        let count = encoding.encode(piece, &mut digits);
        out.push(cx, str::from_utf8(&digits[..count]).unwrap_or_default())
    })?;
    Ok(out.finish(cx))
}

pub(super) fn decode(cx: &mut Context, result: ShapeId, encoded: u64, encoding: Encoding) -> Fallible<u64> {
    let memory = cx.memory();
    let (encoded, wanted) = (memory.str(&encoded), cx.shape(variants(cx.shape(result))[0].fields[0].shape));
    cx.charge(24)?;
    let capacity = encoded.len() as u64 * if encoding == Encoding::Hex { 2 } else { 3 } / 4;
    let mut decoded = cx.new_list(Storage::Byte, capacity)?;
    let value = match read_digits(cx, encoded, encoding, &mut decoded)? {
        Some(problem) => Err(problem),
        None if *wanted == Shape::String => bytes::to_string(cx, memory.text(&decoded))?
            .ok_or_else(|| "the decoded bytes are not UTF-8; `decode_bytes` gives them as a list".into()),
        None => Ok(bytes::to_list(cx, memory.text(&decoded))?),
    };
    memory.drop(decoded);
    let value = match value {
        Ok(value) => Ok(value),
        Err(problem) => Err(cx.new_string(&problem)?),
    };
    new_result(cx, result, value)
}

/// Appends the bytes that a text holds to a list, and gives what is wrong with the text, if anything is.
fn read_digits(cx: &mut Context, text: &str, encoding: Encoding, list: &mut u64) -> Fallible<Option<String>> {
    let name = if encoding == Encoding::Hex { "hexadecimal" } else { "base64" };
    let (mut digits, mut decoded, mut count, mut padding) = ([0; PIECE], [0; PIECE], 0, 0);
    let start = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    for at in start..=text.len() {
        cx.charge(2)?;
        let byte = text.as_bytes().get(at).copied();
        match byte.map(|byte| (byte, encoding.digit(byte))) {
            Some((_, Some(digit))) if padding == 0 => (digits[count], count) = (digit, count + 1),
            Some((b'=', _)) if encoding != Encoding::Hex && count % 4 >= 2 && count % 4 + padding < 4 => padding += 1,
            Some((byte, _)) if !byte.is_ascii_whitespace() => {
                let found = crate::source::harmless(&text[at..text.ceil_char_boundary(at + 1)]);
                return Ok(Some(format!("invalid {name}: unexpected `{found}` at byte {at}")));
            }
            _ => {}
        }
        if count == PIECE || byte.is_none() {
            let Some(length) = encoding.decode(&digits[..core::mem::take(&mut count)], &mut decoded) else {
                return Ok(Some(format!("invalid {name}: it ends in the middle of a byte")));
            };
            *list = bytes::append(cx, *list, &decoded[..length])?;
        }
    }
    Ok(None)
}

pub(super) fn sha256(cx: &mut Context, shape: ShapeId, data: u64) -> Fallible<u64> {
    let mut hasher = Sha256::new();
    // The padding may take two blocks.
    cx.charge(256)?;
    bytes::read(cx, cx.shape(shape), data, &mut |cx, piece| {
        hasher.update(piece);
        cx.charge(2 * piece.len() as u32)
    })?;
    bytes::to_list(cx, &hasher.finalize())
}
