// Builds crates of the workspace as wasm modules.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { GUEST_PROFILE, WORKSPACE } from "./support.ts";

const TARGET = "wasm32-unknown-unknown";

/** The first compiler that has the wasm32 target. `scripts/setup` may have put one in the workspace. */
function guestRustc(): string {
  const candidates = [
    process.env.EPHAPAX_GUEST_RUSTC,
    process.env.RUSTC,
    "rustc",
    join(WORKSPACE, ".toolchain/bin/rustc"),
  ];
  for (const rustc of candidates.flatMap((path) => path || [])) {
    try {
      if (
        existsSync(execFileSync(rustc, ["--print", "target-libdir", "--target", TARGET], { encoding: "utf8" }).trim())
      )
        return rustc;
    } catch {
      // There is no such compiler.
    }
  }
  throw new Error(`the guest is built for ${TARGET}, which is not installed. Run ${join(WORKSPACE, "scripts/setup")}`);
}

/**
 * Gives the folder of the modules. `settings` and `rustflags` are added to those of a release's guest. The profile `guest`
 * has the folder that `cargo build --release` uses, so whichever comes second has little to do.
 */
export function buildModules(
  profile: string,
  options: string[],
  settings: string[] = [],
  rustflags: string[] = [],
): string {
  const folder = resolve(WORKSPACE, process.env.CARGO_TARGET_DIR ?? "target", "guest");
  const config = [...GUEST_PROFILE, ...settings].flatMap((setting) => ["--config", `profile.${profile}.${setting}`]);
  const args = ["build", "--locked", ...options, "--target", TARGET, "--profile", profile, "--target-dir", folder];
  const flags = readFileSync(join(WORKSPACE, "guest/rustflags"), "utf8").match(/^-.*/gm) ?? [];
  const env = { ...process.env, RUSTC: guestRustc(), CARGO_ENCODED_RUSTFLAGS: [...flags, ...rustflags].join("\x1f") };
  execFileSync("cargo", [...args, ...config], { cwd: WORKSPACE, env, stdio: "inherit" });
  return join(folder, TARGET, profile);
}
