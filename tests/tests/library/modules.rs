//! Where imports come from.

use std::{fs, path::Path};

use ephapax::{Error, Source, record::Recorder};

use crate::sandboxes;

const LIBRARY: &str = "pub fn answer(): I32 = 42";

fn importing(module: &str) -> Source {
    format!("import {module}\nfn main(): I32 = answer()").into()
}

fn answers(source: &Source) -> bool {
    let results: Vec<_> = sandboxes().map(|sandbox| sandbox.compile(source)?.call::<i32>("main", ())).collect();
    assert!(
        results.iter().all(|it| matches!(it, Ok(42))) || results.iter().all(|it| matches!(it, Err(Error::Refused(_))))
    );
    results[0].is_ok()
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn a_module_is_given_or_found_by_its_path_or_its_module_line() {
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("a/b.eph"), LIBRARY);
    write(&folder.path().join("some/where.eph"), &format!("\u{feff}// A comment.\r\nmodule c.d\r\n{LIBRARY}"));
    assert!(answers(&importing("a/b").module("a/b", LIBRARY)));
    assert!(answers(&importing("a/b").folder(folder.path())));
    assert!(answers(&importing("c/d").folder(folder.path())));
    assert!(!answers(&importing("a/b")));
    assert!(!answers(&importing("e").folder(folder.path())));
}

#[test]
fn two_files_that_declare_an_imported_module_are_refused_by_name() {
    let declared = format!("module rates\n{LIBRARY}");
    for paths in [["a.eph", "b.eph"], ["near.eph", "far/far/away.eph"], ["rates.eph", "backup/rates.eph"]] {
        let folder = tempfile::tempdir().unwrap();
        paths.iter().for_each(|path| write(&folder.path().join(path), &declared));
        write(&folder.path().join("other.eph"), LIBRARY);
        write(&folder.path().join("indirect.eph"), "import rates");
        for (sandbox, module) in sandboxes().flat_map(|sandbox| [(sandbox.clone(), "rates"), (sandbox, "indirect")]) {
            let recorder = Recorder::default();
            let refusal = sandbox.recorder(&recorder).prepare(importing(module).folder(folder.path()), "main");
            let text = refusal.err().unwrap().to_string();
            assert!(text.contains("E208") && paths.iter().all(|path| text.contains(path)), "{text}");
            let recorded = recorder.finish().unwrap().script.ambiguous.unwrap();
            assert_eq!((&*recorded.module, recorded.files.len()), ("rates", 2));
        }
        assert!(answers(&importing("other").folder(folder.path())), "a module that is not imported does not matter");
        assert!(answers(&importing("rates").folder(folder.path()).module("rates", LIBRARY)));
    }
}

#[test]
fn a_file_without_a_module_line_is_found_by_its_path_alone() {
    let folder = tempfile::tempdir().unwrap();
    write(&folder.path().join("rates.eph"), LIBRARY);
    write(&folder.path().join("old/rates.eph"), "module rates\npub fn answer(): I32 = 0");
    assert!(answers(&importing("rates").folder(folder.path())));
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_the_folder() {
    use std::os::unix::fs::symlink;

    let top = tempfile::tempdir().unwrap();
    let (inside, outside) = (top.path().join("inside"), top.path().join("outside"));
    write(&outside.join("secret.eph"), &format!("module hidden\n{LIBRARY}"));
    write(&inside.join("real.eph"), &format!("module one\n{LIBRARY}"));
    symlink(&outside, inside.join("door")).unwrap();
    symlink(outside.join("secret.eph"), inside.join("window.eph")).unwrap();
    symlink(&inside, inside.join("circle")).unwrap();
    symlink(inside.join("real.eph"), inside.join("alias.eph")).unwrap();
    assert!(answers(&importing("alias").folder(&inside)));
    assert!(answers(&importing("one").folder(&inside)), "a link and its target are one file");
    for module in ["door/secret", "window", "hidden", "../outside/secret"] {
        assert!(!answers(&importing(module).folder(&inside)), "{module}");
    }
}
