//! Where imports come from.

use std::{fs, path::Path};

use ephapax::{Error, Source};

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

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_the_folder() {
    use std::os::unix::fs::symlink;

    let top = tempfile::tempdir().unwrap();
    let (inside, outside) = (top.path().join("inside"), top.path().join("outside"));
    write(&outside.join("secret.eph"), &format!("module hidden\n{LIBRARY}"));
    write(&inside.join("real.eph"), LIBRARY);
    symlink(&outside, inside.join("door")).unwrap();
    symlink(outside.join("secret.eph"), inside.join("window.eph")).unwrap();
    symlink(&inside, inside.join("circle")).unwrap();
    symlink(inside.join("real.eph"), inside.join("alias.eph")).unwrap();
    assert!(answers(&importing("alias").folder(&inside)));
    for module in ["door/secret", "window", "hidden", "../outside/secret"] {
        assert!(!answers(&importing(module).folder(&inside)), "{module}");
    }
}
