//! Builds the guest from source and precompiles it, so that a run never waits for Cranelift.
//!
//! | variable | |
//! |---|---|
//! | `EPHAPAX_SKIP_GUEST=1` | leaves the guest out, for quick native-only builds; the `wasm` backend then says so |
//! | `EPHAPAX_GUEST_RUSTC` | a `rustc` that has the wasm32 target, if the usual one does not |

#[path = "src/backend/wasm/config.rs"]
mod config;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, exit},
};

use config::{Layout, config};

const TARGET: &str = "wasm32-unknown-unknown";

fn main() {
    if let Err(error) = build() {
        eprintln!("error: {error}");
        exit(1);
    }
}

fn build() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    list_page(&package.join("page"), &out)?;
    let release = env::var("PROFILE")? == "release";
    let [wasm, wasi] = if is_skipped() {
        Default::default()
    } else if package.join("Cargo.toml.orig").exists() {
        // A packaged crate has no workspace around it, and carries the modules that `scripts/package` built.
        let carried = ["guest.wasm", "wasi.wasm"].map(|name| package.join(name));
        carried.iter().for_each(|path| watch(path));
        read(carried).map_err(|_| "this package lacks guest.wasm or wasi.wasm: use `scripts/package`")?
    } else {
        // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out.
        let target_dir = out.ancestors().nth(4).unwrap_or(&out).join("guest");
        read(build_guest(package.parent().ok_or("no workspace")?, &target_dir, release)?)?
    };
    fs::write(out.join("wasi.wasm"), wasi)?;
    let precompile = !wasm.is_empty() && env::var("HOST")? == env::var("TARGET")?;
    // A checked build compiles the rarely used layout on demand.
    for (name, layout, wanted) in [("wide", Layout::Wide, true), ("narrow", Layout::Narrow, release)] {
        let code = match precompile && wanted {
            true => wasmtime::Engine::new(&config(layout))?.precompile_module(&wasm)?,
            false => Vec::new(),
        };
        fs::write(out.join(name).with_extension("cwasm"), code)?;
    }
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

fn read([guest, wasi]: [PathBuf; 2]) -> std::io::Result<[Vec<u8>; 2]> {
    Ok([fs::read(guest)?, fs::read(wasi)?])
}

fn variable(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// Clippy and docs.rs run nothing, so they need no guest.
fn is_skipped() -> bool {
    variable("EPHAPAX_SKIP_GUEST").is_some_and(|value| value != "0")
        || variable("DOCS_RS").is_some()
        || variable("RUSTC_WORKSPACE_WRAPPER").is_some_and(|wrapper| wrapper.contains("clippy-driver"))
}

/// The first compiler that has the wasm32 target. `scripts/setup` may have put one in the workspace.
fn guest_rustc(workspace: &Path) -> Result<PathBuf, String> {
    let candidates = [variable("EPHAPAX_GUEST_RUSTC"), env::var("RUSTC").ok()].into_iter().flatten().map(PathBuf::from);
    let has_target = |rustc: &PathBuf| {
        let answer = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
        answer.is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir())
    };
    candidates.chain([workspace.join(".toolchain/bin/rustc")]).find(has_target).ok_or_else(|| {
        let setup = workspace.join("scripts/setup");
        format!("the sandbox is built for {TARGET}, which is not installed. This gets it:\n\n    {}\n", setup.display())
    })
}

/// Builds the guest, and the run-time library of standalone modules.
fn build_guest(workspace: &Path, target_dir: &Path, release: bool) -> Result<[PathBuf; 2], Box<dyn std::error::Error>> {
    for input in ["interp-core", "guest", "Cargo.toml", "Cargo.lock"] {
        watch(&workspace.join(input));
    }
    let (profile, settings) = match release {
        true => ("guest", ["opt-level=3", "lto='fat'", "codegen-units=1", "incremental=false"]),
        false => {
            ("guest-checked", ["opt-level=1", "debug-assertions=true", "overflow-checks=true", "incremental=true"])
        }
    };
    let common = [
        "inherits='release'",
        "panic='abort'",
        "strip='symbols'",
        "build-override.opt-level=0",
        "package.ephapax-wasi.opt-level='z'",
        "package.ephapax-wasi.strip='debuginfo'",
    ];

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(workspace).args(["build", "--locked", "--target", TARGET]);
    cargo.args(["--package", "ephapax-guest", "--package", "ephapax-wasi"]);
    cargo.args(["--profile", profile, "--target-dir"]).arg(target_dir);
    for setting in common.iter().chain(&settings) {
        cargo.arg("--config").arg(format!("profile.{profile}.{setting}"));
    }
    // Flags meant for the outer build, such as coverage or a target CPU, must not reach the guest.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PROFILE_") || name.starts_with("CARGO_BUILD_")) {
            cargo.env_remove(name);
        }
    }
    let flags = fs::read_to_string(workspace.join("guest/rustflags"))?;
    let flags: Vec<&str> = flags.lines().filter(|line| line.starts_with('-')).collect();
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env("RUSTC_WORKSPACE_WRAPPER", "");
    cargo.env("RUSTC", guest_rustc(workspace)?);
    if !cargo.status()?.success() {
        return Err("the guest did not build".into());
    }
    Ok(["ephapax_guest.wasm", "ephapax_wasi.wasm"].map(|name| target_dir.join(TARGET).join(profile).join(name)))
}
