// Measures the built page in Chromium: its first load, the time to diagnostics, and its speed against wasmoon.
// Names of benchmark programs as arguments limit it to those.

import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium, type Page } from "@playwright/test";
import type * as Package from "ephapax";
import type * as Wasmoon from "wasmoon";
import { readCase } from "../page/src/project/case.ts";
import { filesUnder, launchOptions, PLAYGROUND, serve, WORKSPACE } from "./support.ts";

const ROUNDS = 3;
const PROGRAMS = join(WORKSPACE, "bench/programs");

function measureSize(): void {
  const dist = join(PLAYGROUND, "dist");
  const compressed = filesUnder(dist, ".br").map((name) => join(dist, name));
  const kilobytes = (size: (path: string) => number) =>
    Math.ceil(compressed.reduce((sum, path) => sum + size(path), 0) / 1000);
  const brotli = kilobytes((path) => readFileSync(path).length);
  const gzip = kilobytes((path) => gzipSync(readFileSync(path.replace(/\.br$/, ""))).length);
  console.log(`First load: ${brotli} KB with Brotli (${gzip} KB with gzip)\n`);
}

/** Ten lines for each n, with a linear value, a closure and the library. */
function block(n: number): string {
  return `linear type Token${n} = Token${n}(I32)
fn peek${n}(token: &Token${n}): I32 = match token of | Token${n}(value) => value end
fn work${n}(items: [I32]): String =
  let! token = Token${n}(${n})
  let seen = peek${n}(&token)
  let doubled = List.map(items, fn(item) => item * 2 + seen)
  let total = List.fold(doubled, 0, fn(sum, item) => sum + item)
  let Token${n}(value) = token
  let label = if total > value then "large" else "small"
  label ++ ": " ++ show(total)
`;
}

async function measureDiagnostics(page: Page): Promise<void> {
  const source = `${Array.from({ length: 100 }, (_, n) => block(n)).join("")}fn main(): I32 = "wrong"\n`;
  const times = await page.evaluate(
    async ([source, url]) => {
      const ephapax = await ((await import(url)) as typeof Package).load();
      return Array.from({ length: 21 }, () => {
        const start = performance.now();
        if (ephapax.inspect(source).diagnostics.length !== 1) throw new Error("expected one error");
        return performance.now() - start;
      });
    },
    [source, "/package/index.js"] as const,
  );
  const median = times.toSorted((a, b) => a - b)[10] ?? NaN;
  console.log(`Diagnostics for 1,000 lines: ${median.toFixed(1)} ms (the first time, ${times[0]?.toFixed(1)} ms)\n`);
}

/** One run in each engine, from source to the end of the output. */
function race(page: Page, name: string) {
  const { source, args } = readCase(readFileSync(join(PROGRAMS, `${name}.eph`), "utf8"));
  const lua = readFileSync(join(PROGRAMS, `${name}.lua`), "utf8");
  return page.evaluate(
    async ({ source, args, lua, url }) => {
      const ephapax = await ((await import(url)) as typeof Package).load();
      const limits = { memory: 512 * 2 ** 20, fuel: 2 ** 50, output: 2 ** 30, time: 600_000 };
      let start = performance.now();
      const { stdout, error } = await ephapax.run(source, { args, limits });
      const ours = performance.now() - start;

      const { LuaFactory } = (globalThis as unknown as { wasmoon: typeof Wasmoon }).wasmoon;
      const engine = await new LuaFactory("/wasmoon/glue.wasm").createEngine({ enableProxy: false });
      // Lua's output is gathered inside Lua, so that it pays for no call into JavaScript.
      await engine.doString(`arg = {${args.map((arg) => JSON.stringify(arg)).join(",")}}
        local parts, n = {}, 0
        function io.write(...) for i = 1, select("#", ...) do n = n + 1; parts[n] = select(i, ...) end end
        function print(line) parts[n + 1] = line; parts[n + 2] = "\\n"; n = n + 2 end
        function printed() return table.concat(parts) end`);
      start = performance.now();
      await engine.doString(lua);
      const theirs = performance.now() - start;
      const same = stdout === (await engine.doString("return printed()"));
      engine.global.close();
      if (!same) throw new Error(error?.text ?? "the two programs print different things");
      return { ours, theirs };
    },
    { source, args, lua, url: "/package/index.js" },
  );
}

async function measureSpeed(page: Page, names: string[]): Promise<void> {
  await page.addScriptTag({ url: "/wasmoon/index.js" });
  console.log("| program | Ephapax, ms | wasmoon, ms | times as fast |\n|---|--:|--:|--:|");
  let logs = 0;
  for (const name of names) {
    let [ours, theirs] = [Infinity, Infinity];
    for (let round = 0; round < ROUNDS; round++) {
      const times = await race(page, name);
      [ours, theirs] = [Math.min(ours, times.ours), Math.min(theirs, times.theirs)];
    }
    logs += Math.log(theirs / ours);
    console.log(`| ${name} | ${ours.toFixed(0)} | ${theirs.toFixed(0)} | ${(theirs / ours).toFixed(2)} |`);
  }
  const mean = Math.exp(logs / names.length);
  console.log(`\nGeometric mean, best of ${ROUNDS}: ${mean.toFixed(2)} times as fast`);
}

const chosen = process.argv.slice(2);
const site = await serve();
const browser = await chromium.launch(launchOptions());
try {
  console.log(`Chromium ${browser.version()} on ${cpus().length} cores of ${cpus()[0]?.model}\n`);
  const page = await browser.newPage();
  await page.goto(site.blank);
  measureSize();
  await measureDiagnostics(page);
  await measureSpeed(
    page,
    chosen.length > 0
      ? chosen
      : filesUnder(PROGRAMS, ".eph")
          .filter((path) => !path.includes("untuned"))
          .map((file) => basename(file, ".eph")),
  );
} finally {
  await browser.close();
  site.close();
}
