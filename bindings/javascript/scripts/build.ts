// Builds the guest, and the package around it.

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { GUEST_PROFILE, PACKAGE, WORKSPACE } from "./support.ts";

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

/** In the folder that `cargo build --release` uses for the guest, so whichever comes second has nothing to do. */
function buildGuest(): string {
  const folder = resolve(WORKSPACE, process.env.CARGO_TARGET_DIR ?? "target", "guest");
  const settings = GUEST_PROFILE.flatMap((setting) => ["--config", `profile.guest.${setting}`]);
  const args = ["build", "--locked", "--package", "ephapax-guest", "--target", TARGET, "--profile", "guest"];
  const flags = readFileSync(join(WORKSPACE, "guest/rustflags"), "utf8").match(/^-.*/gm) ?? [];
  const env = { ...process.env, RUSTC: guestRustc(), CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") };
  execFileSync("cargo", [...args, "--target-dir", folder, ...settings], { cwd: WORKSPACE, env, stdio: "inherit" });
  return join(folder, TARGET, "guest/ephapax_guest.wasm");
}

function zoneData(): string {
  const args = ["run", "--quiet", "--locked", "--package", "ephapax-zones", "--features", "database"];
  return execFileSync("cargo", args, { cwd: WORKSPACE, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

function buildPackage(guest: string): void {
  const dist = join(PACKAGE, "dist");
  rmSync(dist, { recursive: true, force: true });
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], {
    cwd: PACKAGE,
    stdio: "inherit",
  });
  cpSync(guest, join(dist, "guest.wasm"));
  writeFileSync(join(dist, "guest-base64.js"), `export default "${readFileSync(guest, "base64")}";\n`);
  const zones = zoneData();
  writeFileSync(join(dist, "zones.txt"), zones);
  writeFileSync(join(dist, "zones-text.js"), `export default ${JSON.stringify(zones)};\n`);
  for (const licence of readdirSync(WORKSPACE).filter((name) => name.startsWith("LICENSE"))) {
    cpSync(join(WORKSPACE, licence), join(dist, licence));
  }
}

buildPackage(process.env.EPHAPAX_GUEST ?? buildGuest());
