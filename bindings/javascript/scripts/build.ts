// Builds the guest and the translator, and the package around them.

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildModules } from "./cargo.ts";
import { PACKAGE, WORKSPACE } from "./support.ts";

function buildGuest(): string {
  const packages = ["--package", "ephapax-guest", "--package", "ephapax-translator-guest"];
  return join(buildModules("guest", packages), "ephapax_guest.wasm");
}

function zoneData(): string {
  const args = ["run", "--quiet", "--locked", "--package", "ephapax-zones", "--features", "database"];
  return execFileSync("cargo", args, { cwd: WORKSPACE, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

function buildPackage(guest: string): void {
  const translator = join(dirname(guest), "ephapax_translator_guest.wasm");
  const dist = join(PACKAGE, "dist");
  rmSync(dist, { recursive: true, force: true });
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json"], {
    cwd: PACKAGE,
    stdio: "inherit",
  });
  const writeModule = (name: string, text: string) =>
    writeFileSync(join(dist, name), `export default ${JSON.stringify(text)};\n`);
  for (const [name, file] of Object.entries({ guest, translator })) {
    cpSync(file, join(dist, `${name}.wasm`));
    writeModule(`${name}-base64.js`, readFileSync(file, "base64"));
  }
  const zones = zoneData();
  writeFileSync(join(dist, "zones.txt"), zones);
  writeModule("zones-text.js", zones);
  writeModule("guide-text.js", readFileSync(join(WORKSPACE, "host/src/guide.md"), "utf8"));
  cpSync(join(PACKAGE, "src/guide-text.d.ts"), join(dist, "guide-text.d.ts"));
  for (const licence of readdirSync(WORKSPACE).filter((name) => name.startsWith("LICENSE"))) {
    cpSync(join(WORKSPACE, licence), join(dist, licence));
  }
}

buildPackage(process.env.EPHAPAX_GUEST ?? buildGuest());
