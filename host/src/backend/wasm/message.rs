//! Reads what a guest points at in its memory. It knows nothing of wasmtime, so that it can be fuzzed alone.

use ephapax_session::Response;

pub fn guest_bytes(memory: &[u8], address: u32, length: u32) -> Result<&[u8], &'static str> {
    let bytes = memory.get(address as usize..).and_then(|rest| rest.get(..length as usize));
    bytes.ok_or("the guest gave a range outside its memory")
}

/// At `address` stand the length of a message, in four bytes, and then the message.
pub fn read_message(memory: &[u8], address: u32) -> Result<&[u8], &'static str> {
    let length = guest_bytes(memory, address, 4)?.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
    guest_bytes(&memory[4..], address, length)
}

pub fn read_response(memory: &[u8], address: u32) -> Result<Response, &'static str> {
    match postcard::take_from_bytes(read_message(memory, address)?) {
        Ok((response, [])) => Ok(response),
        _ => Err("the guest's response is damaged"),
    }
}
