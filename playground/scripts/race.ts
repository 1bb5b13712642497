// Races the benchmark's suite against wasmoon in Chromium. Names of programs as arguments limit it to those.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { JSHandle, Page } from "@playwright/test";
import type * as Package from "ephapax";
import type * as Wasmoon from "wasmoon";
import { readCase } from "../page/src/project/case.ts";
import { filesUnder, inBlankPage, WORKSPACE } from "./support.ts";

const ROUNDS = 2;
const PROGRAMS = join(WORKSPACE, "bench/programs");

/** One run in each engine, from source to the end of the output. */
function race(ephapax: JSHandle<Package.Ephapax>, name: string) {
  const { source, args } = readCase(readFileSync(join(PROGRAMS, `${name}.eph`), "utf8"));
  const lua = readFileSync(join(PROGRAMS, `${name}.lua`), "utf8");
  return ephapax.evaluate(
    async (ephapax, { source, args, lua }) => {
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
    { source, args, lua },
  );
}

async function measureSpeed(page: Page, names: string[]): Promise<void> {
  await page.addScriptTag({ url: "/wasmoon/index.js" });
  const ephapax = await page.evaluateHandle(
    async (url) => ((await import(url)) as typeof Package).load(),
    "/package/index.js",
  );
  console.log("| program | Ephapax, ms | wasmoon, ms | times as fast |\n|---|--:|--:|--:|");
  let logs = 0;
  for (const name of names) {
    let [ours, theirs] = [Infinity, Infinity];
    for (let round = 0; round < ROUNDS; round++) {
      const times = await race(ephapax, name);
      [ours, theirs] = [Math.min(ours, times.ours), Math.min(theirs, times.theirs)];
    }
    logs += Math.log(theirs / ours);
    console.log(`| ${name} | ${ours.toFixed(0)} | ${theirs.toFixed(0)} | ${(theirs / ours).toFixed(2)} |`);
  }
  const mean = Math.exp(logs / names.length);
  console.log(
    `\nGeometric mean, best of ${ROUNDS}: ${mean.toFixed(2)} times as fast (the goal is 8), in Chromium ${page.context().browser()?.version()}.`,
  );
}

const suite = filesUnder(PROGRAMS, ".eph").filter((path) => !path.includes("untuned"));
const chosen = process.argv.slice(2);
await inBlankPage((page) =>
  measureSpeed(page, chosen.length > 0 ? chosen : suite.map((file) => basename(file, ".eph"))),
);
