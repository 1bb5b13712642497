// Measures the built page in Chromium: its first load, and the time to diagnostics.

import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import type * as Package from "ephapax";
import { filesUnder, inBlankPage, PLAYGROUND } from "./support.ts";

/** The page fetches these when a program needs them. `tests/page/serving.spec.ts` checks that the first load has none. */
const ON_DEMAND = /^(guest|translator|zones)-/;

function measureSize(): void {
  const dist = join(PLAYGROUND, "dist");
  const compressed = filesUnder(dist, ".br")
    .filter((name) => !ON_DEMAND.test(name))
    .map((name) => join(dist, name));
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

await inBlankPage(async (page) => {
  console.log(`Chromium ${page.context().browser()?.version()} on ${cpus().length} cores of ${cpus()[0]?.model}\n`);
  measureSize();
  await measureDiagnostics(page);
});
