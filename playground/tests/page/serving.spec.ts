import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Request } from "@playwright/test";
import { COMMAND, PLAYGROUND } from "../../scripts/support.ts";
import { expect, Playground, test } from "../fixtures.ts";

test("`ephapax playground` serves the page on loopback, in at most 700 KB", async ({ page }) => {
  const server = spawn(COMMAND, ["playground", "--port", "0", "--page", join(PLAYGROUND, "dist")]);
  try {
    const [url = ""] = /http:\/\/127\.0\.0\.1:\d+\//.exec(String(await once(server.stdout, "data"))) ?? [];
    const loaded: Request[] = [];
    page.context().on("requestfinished", (request) => loaded.push(request));
    await page.goto(url);
    const playground = new Playground(page);
    await expect(playground.part("verdict")).toContainText("Types and ownership check");
    const sizes = await Promise.all(loaded.map(async (request) => (await request.sizes()).responseBodySize));
    expect(loaded.map((request) => request.url())).toContainEqual(expect.stringMatching(/\.wasm$/));
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(700_000);
    const fetched = () => loaded.map((request) => request.url()).join();
    expect(fetched()).not.toMatch(/\/(guest|translator|zones)-/);

    await playground.press("Run");
    await expect(playground.part("state")).toContainText("Finished");
    await playground.write(
      "fn fib(n: I32): I32 = if n < 2 then n else fib(n - 1) + fib(n - 2)\nfn main(): I32 = fib(32)",
    );
    await playground.press("Run");
    await expect.poll(fetched).toContain("translator");
    await expect(playground.part("state")).toContainText("Finished");
    expect(fetched()).not.toContain("/guest-");
    await playground.write('fn main() = println(Regex.is_match(Regex.of("^a+$"), "aa"))');
    await playground.press("Run");
    await expect(playground.part("output")).toContainText("true");
    await playground.write('fn main() { Regex.of("("); () }');
    await expect(playground.part("problems")).toContainText("E110");
    expect((await page.request.get(`${url}missing.js`)).status()).toBe(404);
  } finally {
    server.kill();
  }
});
