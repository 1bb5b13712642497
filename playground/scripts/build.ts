// Builds the page around the JavaScript package, and copies it to where the command's build finds it.

import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { build } from "vite";
import { buildModules } from "../../bindings/javascript/scripts/cargo.ts";
import { PLAYGROUND, WORKSPACE } from "./support.ts";

/** The guest of the first load. All but its runtime is optimised for size. */
function buildLeanGuest(): string {
  const levels = ["'*'.opt-level='s'", "ephapax-compiler.opt-level='z'", "ephapax-session.opt-level='z'"];
  const settings = levels.map((level) => `package.${level}`);
  const options = ["--package", "ephapax-guest", "--features", "lean"];
  // Else the linker pads every index and address to five bytes.
  const folder = buildModules("lean", options, settings, ["-Clink-arg=--compress-relocations"]);
  return join(folder, "ephapax_guest.wasm");
}

cpSync(process.env.EPHAPAX_LEAN_GUEST ?? buildLeanGuest(), join(PLAYGROUND, "page/lean.wasm"));
await build({ configFile: join(PLAYGROUND, "vite.config.ts") });
for (const name of readdirSync(join(PLAYGROUND, "dist"))) {
  const file = join(PLAYGROUND, "dist", name);
  writeFileSync(`${file}.br`, brotliCompressSync(readFileSync(file)));
}
const carried = join(WORKSPACE, "host/page");
for (const old of readdirSync(carried).filter((name) => name !== ".gitignore")) rmSync(join(carried, old));
cpSync(join(PLAYGROUND, "dist"), carried, { recursive: true });
