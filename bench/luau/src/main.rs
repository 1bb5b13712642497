//! `luau-runner FILE [ARG…]`: runs a Lua file on Luau's interpreter, at its fastest settings.

use std::cell::RefCell;
use std::io::{BufWriter, Write, stdout};
use std::rc::Rc;

use mlua::chunk::Compiler;
use mlua::{Lua, LuaString, Variadic};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().ok_or("usage: luau-runner FILE [ARG…]")?;
    let lua = Lua::new();
    lua.set_compiler(Compiler::new().set_optimization_level(2));
    lua.globals().set("arg", lua.create_sequence_from(args)?)?;

    // Luau has no `io`. The programs print through `io.write` or `print`, never both.
    let output = Rc::new(RefCell::new(BufWriter::new(stdout())));
    let sink = Rc::clone(&output);
    let write = lua.create_function(move |_, parts: Variadic<LuaString>| {
        let mut sink = sink.borrow_mut();
        Ok(parts.iter().try_for_each(|part| sink.write_all(&part.as_bytes()))?)
    })?;
    lua.globals().set("io", lua.create_table_from([("write", write)])?)?;

    // Read-only globals let Luau call its built-ins directly.
    lua.sandbox(true)?;
    lua.load(std::fs::read_to_string(&path)?).set_name(path).exec()?;
    Ok(output.borrow_mut().flush()?)
}
