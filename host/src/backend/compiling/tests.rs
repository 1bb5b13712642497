//! Jobs as a hostile guest might make them.

use std::sync::{Arc, Weak};

use ephapax_runtime::{bytecode::FunctionHeader, machine::Job};
use ephapax_session::{Goal, Portable};

use super::{Modules, ProgramModules, compile::compile};
use crate::{Backend, Sandbox, Source, backend::wasm::Guest, driver::Driver};

/// The modules of a new program, and an honest job for it. A build without the guest has none.
fn program(source: &str) -> Option<(Arc<Modules>, Vec<u8>)> {
    let guest = Guest::new().ok()?;
    let mut driver = Driver::new(Sandbox::new().backend(Backend::Native));
    driver.compile(&Source::from(source), Goal::Library).unwrap();
    let exported = Arc::new(driver.export().unwrap());
    let program = Portable::read(&exported.0).unwrap().program;
    let places = [program.entries[0].callee.0 + FunctionHeader::WORDS as u32];
    let job = Job { region: 0, whole: false, places: &places, code: &program.image.code }.to_words();
    let bytes = job.into_iter().flat_map(u32::to_le_bytes).collect();
    Some((ProgramModules::new(Arc::clone(&exported)).for_engine(guest.engine()), bytes))
}

fn gives_module(owner: &Weak<Modules>, job: &[u8]) -> bool {
    compile(owner, job.to_vec()).unwrap().is_some()
}

#[test]
fn only_a_live_programs_own_code_is_compiled_for_it() {
    let [Some((modules, own)), Some((_, foreign))] =
        ["fn f(n: I32): I32 = n + 1", "fn f(n: I32): I32 = n + 2"].map(program)
    else {
        return;
    };
    let owner = Arc::downgrade(&modules);
    assert!(gives_module(&owner, &own));
    assert!(!gives_module(&owner, &foreign));
    drop(modules);
    assert!(!gives_module(&owner, &own));
}

#[test]
fn a_damaged_job_harms_only_the_translators_sandbox() {
    let Some((modules, job)) = program("fn f(n: I32): I32 = if n < 2 then n else f(n - 1) * 3") else { return };
    let private = Modules::private(&modules.engine, None);
    let compiled = (0..job.len()).step_by(4).filter(|&word| {
        let mut damaged = job.clone();
        damaged[word..word + 4].fill(0xfe);
        matches!(compile(&Arc::downgrade(&private), damaged), Ok(Some(_)))
    });
    assert!((1..job.len() / 4).contains(&compiled.count()));
    assert!(gives_module(&Arc::downgrade(&private), &job));
}
