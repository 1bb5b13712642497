//! The built-ins of `Base64`, `Hex` and `Sha256`. An encoding is a row of bits, cut into digits of another size.

use ephapax_compiler::typed::DataKind;
use sha2::{Digest, Sha256};

use super::{
    Evaluator, Step, trap,
    value::Value::{self, Bool, I32, List, String as Text},
};

const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const HEX: &str = "0123456789abcdef";

fn bits(numbers: &[u8], width: usize) -> Vec<u8> {
    numbers.iter().flat_map(|number| (0..width).rev().map(move |bit| number >> bit & 1)).collect()
}

/// The last number is filled up with zeros.
fn numbers(bits: &[u8], width: usize) -> Vec<u8> {
    bits.chunks(width).map(|bits| (0..width).fold(0, |sum, at| sum << 1 | bits.get(at).unwrap_or(&0))).collect()
}

fn bytes(data: &Value) -> Step<Vec<u8>> {
    let byte = |(index, item): (usize, &Value)| {
        let text = item.to_text();
        text.parse().map_err(|_| trap(&format!("panic: item {index} is {text}, and a byte is from 0 to 255")))
    };
    if let Text(text) = data { Ok(text.as_bytes().into()) } else { data.parts().iter().enumerate().map(byte).collect() }
}

fn list<'p>(bytes: &[u8]) -> Value<'p> {
    List(bytes.iter().map(|&byte| I32(byte.into())).collect())
}

fn decode(text: &str, alphabet: &str, width: usize) -> Result<Vec<u8>, String> {
    let name = if alphabet == HEX { "hexadecimal" } else { "base64" };
    let (mut digits, mut padding) = (Vec::new(), 0);
    for (at, found) in text.char_indices().filter(|&(at, it)| !it.is_ascii_whitespace() && (at, it) != (0, '\u{feff}'))
    {
        let plain = match found {
            _ if alphabet == HEX => found.to_ascii_lowercase(),
            '-' => '+',
            '_' => '/',
            _ => found,
        };
        match alphabet.find(plain) {
            Some(digit) if padding == 0 => digits.push(digit as u8),
            None if (alphabet, found) == (BASE64, '=') && padding < [0, 0, 2, 1][digits.len() % 4] => padding += 1,
            _ => {
                let found = ephapax_runtime::source::harmless(&found.to_string());
                return Err(format!("invalid {name}: unexpected `{found}` at byte {at}"));
            }
        }
    }
    let bits = bits(&digits, width);
    let (whole, spare) = bits.split_at(bits.len() / 8 * 8);
    if spare.len() >= width || spare.contains(&1) {
        return Err(format!("invalid {name}: it ends in the middle of a byte"));
    }
    Ok(numbers(whole, 8))
}

impl<'p> Evaluator<'p> {
    pub fn encoding(&mut self, module: &str, function: &str, args: &[Value<'p>]) -> Step<Option<Value<'p>>> {
        let (alphabet, width) = if module == "Hex" { (HEX, 4) } else { (BASE64, 6) };
        Ok(Some(match (function, args) {
            // The cases hold the published digests.
            ("hash", [data]) => list(&Sha256::digest(bytes(data)?)),
            ("write", [data, url @ ..]) => {
                let digits = numbers(&bits(&bytes(data)?, 8), width);
                let text: String =
                    digits.iter().map(|&digit| alphabet.as_bytes()[usize::from(digit)] as char).collect();
                Value::text(&match url {
                    [Bool(true)] => text.replace('+', "-").replace('/', "_"),
                    [_] => format!("{text:=<0$}", text.len().next_multiple_of(4)),
                    _ => text,
                })
            }
            ("decode" | "decode_bytes", [Text(text)]) => {
                let value = decode(text, alphabet, width).and_then(|bytes| match str::from_utf8(&bytes) {
                    _ if function == "decode_bytes" => Ok(list(&bytes)),
                    Ok(text) => Ok(Value::text(text)),
                    Err(_) => Err("the decoded bytes are not UTF-8; `decode_bytes` gives them as a list".into()),
                });
                match value {
                    Ok(value) => self.construct(DataKind::Result, "Ok", [value]),
                    Err(problem) => self.construct(DataKind::Result, "Err", [Value::text(&problem)]),
                }
            }
            _ => return Ok(None),
        }))
    }
}
