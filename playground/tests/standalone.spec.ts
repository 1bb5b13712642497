// Standalone modules run under Node's WASI, with its default settings, as their programs do under the command.

import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { COMMAND, WORKSPACE } from "../scripts/support.ts";

const RUN_MODULE = `
  const wasi = new (require("node:wasi").WASI)({ version: "preview1", args: process.argv.slice(1) });
  const module = new WebAssembly.Module(require("node:fs").readFileSync(process.argv[1]));
  process.exitCode = wasi.start(new WebAssembly.Instance(module, wasi.getImportObject()));`;

function ending(command: string, args: string[]) {
  const { status, stdout, stderr } = spawnSync(command, args, { encoding: "utf8" });
  return { status, stdout, stderr };
}

for (const [path, status] of [
  ["examples/hello.eph", 0],
  ["tests/cases/evaluator/deep_sum.eph", 0],
  ["tests/cases/evaluator/endless_recursion.eph", 1],
] as const) {
  test(`${path} runs under Node's WASI`, () => {
    const [program, module] = [join(WORKSPACE, path), test.info().outputPath("module.wasm")];
    execFileSync(COMMAND, ["compile", program, "-o", module]);
    const underNode = ending(process.execPath, ["--no-warnings", "-e", RUN_MODULE, module]);
    expect(underNode).toEqual({ ...ending(COMMAND, ["run", program]), status });
  });
}
