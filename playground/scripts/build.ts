// Builds the page around the JavaScript package, and copies it to where the command's build finds it.

import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { build } from "vite";
import { PLAYGROUND, WORKSPACE } from "./support.ts";

await build({ configFile: join(PLAYGROUND, "vite.config.ts") });
for (const name of readdirSync(join(PLAYGROUND, "dist"))) {
  const file = join(PLAYGROUND, "dist", name);
  writeFileSync(`${file}.br`, brotliCompressSync(readFileSync(file)));
}
const carried = join(WORKSPACE, "host/page");
for (const old of readdirSync(carried).filter((name) => name !== ".gitignore")) rmSync(join(carried, old));
cpSync(join(PLAYGROUND, "dist"), carried, { recursive: true });
