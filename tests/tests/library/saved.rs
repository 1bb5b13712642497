//! Programs that are saved to bytes and loaded.

use std::{env, fs, path::Path};

use ephapax::{Backend, Error, Host, Program, Sandbox, Source};

use crate::sandboxes;

const RULES: &str = r#"import tax/rates
extern "host" { fn fee(): I64 }
let STEPS: [I64] = List.init(100, fn(i) => i as I64)
fn total(cents: I64, discounts: [I64]): I64 = cents * (100 + rate()) / 100 / STEPS[1] - discounts[0] + fee()"#;

fn with_fee(sandbox: Sandbox) -> Sandbox {
    sandbox.host(Host::new().function("fee", || 7i64))
}

fn compile(sandbox: &Sandbox) -> Program {
    let source = Source::new("rules.eph", RULES).module("tax/rates", "pub fn rate(): I64 = 23");
    sandbox.compile(source).unwrap().with_data("total", ([30],)).unwrap()
}

fn total(program: &Program) -> i64 {
    program.call("total", (1000,)).unwrap()
}

/// Makes the checksum fit again, as anyone who edits the bytes can.
fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - 4);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn a_program_loads_on_any_backend_with_its_modules_and_data() {
    for saver in sandboxes().map(with_fee) {
        let original = compile(&saver);
        let report = |program: &Program| program.instance().call_json("total", vec![i64::MAX.to_string()]).unwrap();
        for loader in sandboxes().map(with_fee) {
            let loaded = loader.load(&original.save()).unwrap();
            assert_eq!((total(&loaded), loaded.functions()), (1207, original.functions()));
            assert_eq!(report(&loaded), report(&original));
            assert_eq!(total(&loader.load(&loaded.save()).unwrap()), 1207);
        }
    }
}

/// The first copy of the source is the recipe's, so a change to it shows whether the recipe was compiled.
#[test]
fn only_a_sandbox_with_the_same_host_uses_the_saved_code() {
    for (sandbox, &backend) in sandboxes().zip(ephapax_tests::case::backends()) {
        let mut bytes = compile(&with_fee(sandbox.clone())).save();
        let at = bytes.windows(4).position(|window| window == b"= 23").unwrap();
        bytes[at + 2] = b'1';
        let bytes = seal(bytes);
        let expected = if backend == Backend::Native { 1107 } else { 1207 };
        assert_eq!(total(&with_fee(sandbox.clone()).load(&bytes).unwrap()), expected);
        let other = Host::new().function("unused", || 0i64).function("fee", || 8i64);
        assert_eq!(total(&sandbox.clone().host(other).load(&bytes).unwrap()), 1108);
        assert!(sandbox.load(&bytes).unwrap_err().to_string().contains("the host has no function `fee`"));
    }
}

#[test]
fn damaged_bytes_are_an_error() {
    let sandbox = with_fee(sandboxes().next().unwrap());
    let (bytes, mut random) = (compile(&sandbox).save(), fastrand::Rng::with_seed(3));
    for at in (0..20).chain((0..200).map(|_| random.usize(..bytes.len()))) {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&flipped, &bytes[..at]] {
            assert!(matches!(sandbox.load(damaged), Err(Error::Saved(_))));
        }
    }
    let newer = seal([&bytes[..8], &[3], &bytes[9..]].concat());
    assert!(sandbox.load(&newer).unwrap_err().to_string().contains("version 3"));
}

#[test]
fn forged_code_stays_in_the_sandbox() {
    let source = "fn f(xs: [String]): String = String.join(List.map(xs, fn(x) => x ++ x), \", and \")";
    for (sandbox, &backend) in sandboxes().zip(ephapax_tests::case::backends()) {
        let sandbox = sandbox.limits(ephapax::Limits { fuel: Some(10_000), ..Default::default() });
        let (bytes, mut random) = (sandbox.compile(source).unwrap().save(), fastrand::Rng::with_seed(4));
        // The code follows the recipe.
        let code =
            bytes.windows(source.len()).position(|window| window == source.as_bytes()).unwrap() + source.len() + 30;
        let mut answers = Vec::new();
        for _ in 0..60 {
            let mut forged = bytes.clone();
            forged[code + random.usize(..200)] = random.u8(..);
            answers.push(sandbox.load(&seal(forged)).and_then(|it| it.call::<String>("f", (["a", "b"],))).ok());
        }
        let is_right = |answer: &Option<String>| answer.as_deref() == Some("aa, and bb");
        // Natively the code is never run, so no answer is wrong.
        assert!(backend != Backend::Native || answers.iter().all(|answer| answer.is_none() || is_right(answer)));
        assert!(backend == Backend::Native || !answers.iter().all(is_right));
    }
}

#[test]
fn in_version_1_a_dollar_and_a_brace_are_text() {
    let source = r#"fn f(n: I32): String = "${n}""#;
    for sandbox in sandboxes() {
        let bytes = sandbox.compile(source).unwrap().save();
        let call = |bytes: &[u8]| sandbox.load(bytes).unwrap().call::<String>("f", (7,)).unwrap();
        assert_eq!(call(&bytes), "7");
        assert_eq!(call(&seal([&bytes[..8], &[1], &bytes[9..]].concat())), "${n}");
    }
}

/// A new version of the layout adds a file, which `UPDATE=1` writes. The old ones never change.
#[test]
fn every_version_still_loads() {
    let paths = [1, 2].map(|n| Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("saved/version-{n}.bin")));
    for sandbox in sandboxes().map(with_fee) {
        for path in &paths {
            if env::var_os("UPDATE").is_some() && !path.exists() {
                fs::write(path, compile(&sandbox).save()).unwrap();
            }
            assert_eq!(total(&sandbox.load(&fs::read(path).unwrap()).unwrap()), 1207);
        }
    }
}

#[test]
fn a_saved_program_keeps_its_time_zones() {
    let source = "fn offset(zone: String): I32 = Time.offset_in(Time.from_unix(0), zone)";
    for sandbox in sandboxes() {
        let loaded = sandbox.load(&sandbox.compile(source).unwrap().save()).unwrap();
        let offset: i32 = loaded.call("offset", ("Asia/Kolkata",)).unwrap();
        assert_eq!(offset, 19800);
    }
}
