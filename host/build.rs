//! Builds the guest from source and precompiles it, so that a run never waits for Cranelift.
//!
//! | variable | |
//! |---|---|
//! | `EPHAPAX_SKIP_GUEST=1` | leaves the guest out, for quick native-only builds; the `wasm` backend then says so |
//! | `EPHAPAX_GUEST_RUSTC` | a `rustc` that has the wasm32 target, if the usual one does not |

#[path = "src/backend/wasm/config.rs"]
mod config;
#[path = "build/guest.rs"]
mod guest;
#[path = "src/backend/wasm/polls.rs"]
mod polls;
#[path = "build/precompile.rs"]
mod precompile;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::exit,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() {
    if let Err(error) = build() {
        eprintln!("error: {error}");
        exit(1);
    }
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    if env::var_os("CARGO_FEATURE_CLI").is_some() {
        list_page(&package.join("page"), &out)?;
    }
    let release = env::var("PROFILE")? == "release";
    let [wasm, wasi, translator] = if is_skipped() {
        Default::default()
    } else {
        let [wasm, wasi, translator] = guest::modules(&package, &out, release)?;
        [fs::read(wasm)?, fs::read(wasi)?, fs::read(translator)?]
    };
    precompile::write_images(&wasm, &translator, &env::var("TARGET")?, release, &out)?;
    fs::write(out.join("translator.wasm"), translator)?;
    fs::write(out.join("wasi.wasm"), wasi)?;
    Ok(fs::write(out.join("guest.wasm"), wasm)?)
}

/// Writes the table through which the command carries the playground's page, if that has been built.
fn list_page(folder: &Path, out: &Path) -> std::io::Result<()> {
    let mut names = Vec::new();
    if folder.exists() {
        watch(folder);
        names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<_>>()?;
    }
    names.retain(|name| name != ".gitignore");
    names.sort();
    let row = |name| format!("({name:?}, include_bytes!({:?})),", folder.join(name));
    fs::write(out.join("page.rs"), format!("&[{}]", names.iter().map(row).collect::<String>()))
}

/// Reads a variable, and has cargo run this script again when it changes.
fn variable(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// Clippy and docs.rs run nothing, so they need no guest.
fn is_skipped() -> bool {
    // Cargo passes this only to members of the workspace, and keeps their output under clippy apart. To watch it would
    // run the script of a mere dependency again at each switch between clippy and a build.
    let is_linted = env::var("RUSTC_WORKSPACE_WRAPPER").is_ok_and(|wrapper| wrapper.contains("clippy-driver"));
    variable("EPHAPAX_SKIP_GUEST").is_some_and(|value| value != "0") || variable("DOCS_RS").is_some() || is_linted
}
