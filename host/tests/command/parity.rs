//! `ephapax parity`.

use std::fs;

use ephapax::Backend;
use serde_json::json;

use super::{Folder, reports};

const ENDLESS: &str = "fn main(): I32 = main()";

#[test]
fn a_folder_is_searched_and_every_program_gets_the_input() {
    let reader = r#"fn main(): () = assert(IO.read_all() == "text")"#;
    let folder = Folder::with(reader);
    fs::create_dir(folder.0.path().join("more")).unwrap();
    for (name, text) in [("a.eph", reader), ("b.eph", "fn main(): I32 = 1 / 0"), ("c.eph", "fn"), ("d.txt", "")] {
        fs::write(folder.0.path().join("more").join(name), text).unwrap();
    }
    let ran = folder.feed(&["parity", "--json", "."], b"text");
    let summary = &reports(&ran)[0];
    assert_eq!((ran.status, &summary["programs"], &summary["agree"]), (0, &json!(4), &json!(4)));
    assert_eq!(summary["endings"], json!({"ok": 2, "refused": 1, "runtime error": 1}));
    assert_eq!(summary["backends"].as_array().unwrap().len(), Backend::ALL.len());
}

#[test]
fn a_function_can_be_called_on_chosen_backends() {
    let folder = Folder::with("fn share(n: I32): I32 = 12 / n");
    let ran = folder.run(&["parity", "--backends", "native,wasm", "--call", "share", "main.eph", "--", "0"]);
    assert!(ran.stdout.starts_with("1 program on native, wasm: 1 agree\n  runtime error "), "{ran:?}");
}

#[test]
fn running_out_of_fuel_is_compared_and_running_out_of_time_is_undecided() {
    let folder = Folder::with(ENDLESS);
    let ran = folder.run(&["parity", "--fuel", "1000", "main.eph"]);
    assert!(ran.status == 0 && ran.stdout.contains("fuel limit"), "{ran:?}");
    let ran = folder.run(&["parity", "--timeout", "20ms", "main.eph"]);
    assert!(ran.status == 1 && ran.stdout.contains("0 agree, 1 undecided"), "{ran:?}");
}

#[test]
fn generated_programs_do_not_depend_on_the_number_of_jobs() {
    let folder = Folder::with("");
    let run = |jobs| folder.run(&["parity", "--generate", "12", "--seed", "5", "--jobs", jobs]);
    let ran = run("1");
    assert!(ran.status == 0 && ran.stdout.contains(": 12 agree\n"), "{ran:?}");
    assert_eq!(ran, run("3"));
}

#[test]
fn wrong_usage_is_named() {
    let folder = Folder::with(ENDLESS);
    fs::create_dir(folder.0.path().join("empty")).unwrap();
    for (args, named) in [
        (&["parity"][..], "PATH"),
        (&["parity", "missing.eph"], "cannot read missing.eph"),
        (&["parity", "empty"], "no .eph file in empty"),
        (&["parity", "--backends", "native", "main.eph"], "at least two"),
        (&["parity", "--generate", "1", "--fuel", "5"], "--fuel"),
    ] {
        let ran = folder.run(args);
        assert!(ran.status == 2 && ran.stderr.contains(named), "{args:?}: {ran:?}");
    }
}
