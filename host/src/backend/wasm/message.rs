//! Reads what a guest points at in its memory. It knows nothing of wasmtime, so that it can be fuzzed alone.

use ephapax_session::Response;

pub fn guest_bytes(memory: &[u8], address: u32, length: u32) -> Result<&[u8], &'static str> {
    let bytes = memory.get(address as usize..).and_then(|rest| rest.get(..length as usize));
    bytes.ok_or("the guest gave a range outside its memory")
}

/// At `address` stand the length of a response, in four bytes, and then the response.
pub fn read_response(memory: &[u8], address: u32) -> Result<Response, &'static str> {
    let length = guest_bytes(memory, address, 4)?.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
    match postcard::take_from_bytes(guest_bytes(&memory[4..], address, length)?) {
        Ok((response, [])) => Ok(response),
        _ => Err("the guest's response is damaged"),
    }
}
