//! Gets the three wasm modules: the guest, the run-time library of standalone modules, and the translator.
//!
//! Stable cargo cannot build a dependency for another target, so a nested cargo does. It is told nothing of the outer
//! one: not `--offline`, its lock file or its vendor folder. So it must make do with the sources that the outer one got.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{Result, variable, watch};

const TARGET: &str = "wasm32-unknown-unknown";
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// With their folders in a checkout.
const PACKAGES: [(&str, &str); 3] =
    [("ephapax-guest", "guest"), ("ephapax-wasi", "guest/wasi"), ("ephapax-translator-guest", "guest/translator")];

/// The paths of the modules, which are built unless `package` carries them.
pub fn modules(package: &Path, out: &Path, release: bool) -> Result<[PathBuf; 3]> {
    let around = package.parent().ok_or("the package is in no folder")?;
    let is_checkout = around.join("guest/rustflags").exists();
    let carried = ["guest.wasm", "wasi.wasm", "translator.wasm"].map(|name| package.join(name));
    if !is_checkout && carried[0].exists() {
        carried.iter().for_each(|path| watch(path));
        return Ok(carried);
    }
    // `cargo vendor` puts the crates of a git dependency side by side, under their names.
    let folders = ["guest", "ephapax-guest", &format!("ephapax-guest-{VERSION}")].map(|name| around.join(name));
    let flags = folders.iter().find_map(|folder| fs::read_to_string(folder.join("rustflags")).ok());
    let flags = flags.ok_or("this package has neither guest.wasm nor the guest's source: use `scripts/package`")?;
    if is_checkout {
        ["interp-core", "guest", "Cargo.toml", "Cargo.lock"].iter().for_each(|input| watch(&around.join(input)));
    }
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out. Only a checkout's own builds share a folder: to the nested cargo,
    // two revisions of a dependency look the same, and it would keep a stale guest.
    let own_target = out.ancestors().nth(4).filter(|target| is_checkout && target.starts_with(around));
    let cargo = NestedCargo {
        program: env::var("CARGO")?,
        rustc: guest_rustc(around)?,
        rustflags: flags.lines().filter(|line| line.starts_with('-')).collect::<Vec<_>>().join("\x1f"),
        target_dir: own_target.unwrap_or(out).join("guest"),
    };
    cargo.build(&cargo.choose_workspace(package, is_checkout.then_some(around), out)?, release)
}

/// The first compiler that has the wasm32 target. `scripts/setup` may have put one in the workspace.
fn guest_rustc(workspace: &Path) -> Result<PathBuf> {
    let candidates = [variable("EPHAPAX_GUEST_RUSTC"), env::var("RUSTC").ok()].into_iter().flatten().map(PathBuf::from);
    let has_target = |rustc: &PathBuf| {
        let answer = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
        answer.is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_dir())
    };
    candidates.chain([workspace.join(".toolchain/bin/rustc")]).find(has_target).ok_or_else(|| {
        let setup = workspace.join("scripts/setup");
        let remedy = if setup.exists() { setup.display().to_string() } else { format!("rustup target add {TARGET}") };
        format!("the sandbox is built for {TARGET}, which is not installed. This gets it:\n\n    {remedy}\n").into()
    })
}

/// Where the nested cargo finds the guest and its dependencies.
struct Workspace {
    root: PathBuf,
    /// Cargo reads `.cargo/config.toml`, which may name a vendor folder, from here and above.
    current_dir: PathBuf,
    /// `--frozen`, `--offline` or `--locked`.
    mode: &'static str,
}

struct NestedCargo {
    program: String,
    rustc: PathBuf,
    rustflags: String,
    target_dir: PathBuf,
}

impl NestedCargo {
    /// Prefers the versions of the checkout's lock file, if they are at hand. An embedder has fetched or vendored those
    /// of its own lock file instead. The network comes last.
    fn choose_workspace(&self, package: &Path, checkout: Option<&Path>, out: &Path) -> Result<Workspace> {
        let workspace = |root: &Path, dir: &Path, mode| Workspace { root: root.into(), current_dir: dir.into(), mode };
        let unlocked = write_unlocked_workspace(checkout, out)?;
        // An embedder's configuration is above its vendor folder, its target folder, or where its cargo was started.
        let started_in = env::var_os("PWD").map(PathBuf::from);
        let folders = [package, out].into_iter().chain(started_in.as_deref());
        let frozen = checkout.map(|checkout| workspace(checkout, checkout, "--frozen"));
        let mut offline = frozen.into_iter().chain(folders.map(|folder| workspace(&unlocked, folder, "--offline")));
        let has_all_sources =
            |workspace: &Workspace| self.command("tree", workspace).output().is_ok_and(|tree| tree.status.success());
        Ok(offline.find(has_all_sources).unwrap_or_else(|| match checkout {
            Some(checkout) => workspace(checkout, checkout, "--locked"),
            // This fails too, and shows why.
            None => workspace(&unlocked, package, "--offline"),
        }))
    }

    fn build(&self, workspace: &Workspace, release: bool) -> Result<[PathBuf; 3]> {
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
        let mut cargo = self.command("build", workspace);
        cargo.args(["--profile", profile]);
        for setting in common.iter().chain(&settings) {
            cargo.arg("--config").arg(format!("profile.{profile}.{setting}"));
        }
        if !cargo.status()?.success() {
            return Err("the guest did not build".into());
        }
        Ok(["ephapax_guest.wasm", "ephapax_wasi.wasm", "ephapax_translator_guest.wasm"]
            .map(|name| self.target_dir.join(TARGET).join(profile).join(name)))
    }

    fn command(&self, subcommand: &str, workspace: &Workspace) -> Command {
        let mut cargo = Command::new(&self.program);
        cargo.current_dir(&workspace.current_dir).args([subcommand, workspace.mode, "--target", TARGET]);
        cargo.arg("--manifest-path").arg(workspace.root.join("Cargo.toml"));
        cargo.args(PACKAGES.iter().flat_map(|(name, _)| ["--package", name]));
        // Flags meant for the outer build, such as coverage or a target CPU, must not reach the guest.
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("CARGO_PROFILE_") || name.starts_with("CARGO_BUILD_"))
            {
                cargo.env_remove(name);
            }
        }
        cargo
            .env("CARGO_ENCODED_RUSTFLAGS", &self.rustflags)
            .env("RUSTC", &self.rustc)
            .env("RUSTC_WORKSPACE_WRAPPER", "");
        // The outer cargo has locked its own folders.
        cargo.env("CARGO_TARGET_DIR", &self.target_dir).env("CARGO_BUILD_BUILD_DIR", &self.target_dir);
        cargo
    }
}

/// Writes a workspace that depends on the modules alone. It has no lock file, so any version at hand will do.
fn write_unlocked_workspace(checkout: Option<&Path>, out: &Path) -> Result<PathBuf> {
    let root = out.join("workspace");
    if root.exists() {
        fs::remove_dir_all(&root)?;
    }
    fs::create_dir_all(root.join("src"))?;
    fs::write(root.join("src/lib.rs"), "")?;
    let mut manifest = "[workspace]\n[package]\nname = 'modules'\nedition = '2024'\n[dependencies]\n".to_owned();
    for (name, folder) in PACKAGES {
        manifest += &match checkout {
            Some(checkout) => format!("{name}.path = {:?}\n", checkout.join(folder)),
            None => format!("{name} = '={VERSION}'\n"),
        };
    }
    fs::write(root.join("Cargo.toml"), manifest)?;
    Ok(root)
}
