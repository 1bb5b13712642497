// Every case that needs no files gives the same report in Chromium as on the native backend.

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type * as Package from "ephapax";
import { readCase } from "../page/src/project/case.ts";
import { COMMAND, filesUnder, WORKSPACE } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

const COMMAND_LIMITS = { depth: 1_000_000, memory: 512 * 2 ** 20, fuel: null, output: null, time: null };
const COUNTED_LIMIT = /^(--(depth|memory|fuel|output)|\d.*)$/;

/** A standard module has a capital, and needs no file unless the program has its own of that name. */
function importsFile(path: string, source: string): boolean {
  const isFile = (name: string) => /^[a-z]/.test(name) || existsSync(join(WORKSPACE, dirname(path), `${name}.eph`));
  return [...source.matchAll(/^\s*import\s+(\w+)/gm)].some(([, name = ""]) => isFile(name));
}

const cases = ["tests/cases", "examples"]
  .flatMap((folder) => filesUnder(join(WORKSPACE, folder), ".eph").map((file) => join(folder, file)))
  .map((path) => ({ path, bytes: readFileSync(join(WORKSPACE, path)) }))
  .map(({ path, bytes }) => ({ path, bytes, ...readCase(bytes.toString()) }))
  .filter(({ bytes }) => /^\/\/ (out|trap|refused):/m.test(bytes.toString()))
  .filter(({ path, source, flags }) => !importsFile(path, source) && flags.every((flag) => COUNTED_LIMIT.test(flag)));

function nativeReport({ path, flags, args, stdin }: (typeof cases)[number]): Promise<unknown> {
  const command = ["run", "--backend", "native", "--json", ...flags, basename(path), ...args];
  return new Promise<string>((resolve) => {
    const child = execFile(
      COMMAND,
      command,
      { cwd: join(WORKSPACE, dirname(path)), maxBuffer: 2 ** 28 },
      (error, stdout) => resolve(stdout || JSON.stringify(error?.message)),
    );
    // A program need not read its input.
    child.stdin?.on("error", () => undefined).end(stdin);
  }).then((json): unknown => JSON.parse(json));
}

test("Chromium gives the native backend's report for every case", async ({ page, site }) => {
  test.setTimeout(600_000);
  expect(cases.length).toBeGreaterThan(50);
  await page.goto(site.blank);
  const ephapax = await page.evaluateHandle(
    async (url) => ((await import(url)) as typeof Package).load(),
    "/package/index.js",
  );
  for (const each of cases) {
    const options = {
      name: basename(each.path),
      args: each.args,
      stdin: each.stdin,
      limits: { ...COMMAND_LIMITS, ...each.limits },
    };
    const inBrowser = ephapax.evaluate(
      (ephapax, { base64, options }) =>
        ephapax.run(
          Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)),
          options,
        ),
      { base64: each.bytes.toString("base64"), options },
    );
    const [browser, native] = await Promise.all([inBrowser, nativeReport(each)]);
    expect.soft(browser, each.path).toEqual(native);
  }
  console.log(`${cases.length} cases compared`);
});
