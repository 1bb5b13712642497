// However deeply a source is nested, and however small the stack, the package runs it or refuses it.

import type * as Package from "ephapax";
import { serveFolders } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

const FORMS = [
  ["(", ")"],
  ["[", "]"],
  ["Some(", ")"],
  ["{ let x = 1; ", " }"],
  ["if true { let x = 1; ", " } else { 0 }"],
  ["match 1 { _ => ", " }"],
  ["fn(x: I32) => ", ""],
  ["1 + (", ")"],
  ["-", ""],
] as const;
const nested = (depth: number) => FORMS.map(([open, close]) => `${`${open} `.repeat(depth)}1${close.repeat(depth)}`);
/** Its type is deep, though its text is flat. */
const deepType = (depth: number) => `{ let x = 1; ${"let x = [x]; ".repeat(depth)} x == x }`;
const SOURCES = {
  shallow: nested(100),
  deep: [...[250, 500, 1000].flatMap(nested), deepType(1000)],
  tooDeep: [...nested(5000), deepType(5000)],
};

/** How each source ends, on its own and in a session. This runs in the browser too, so it uses nothing from here. */
async function endings(url: string, sources: typeof SOURCES) {
  const ephapax = await ((await import(url)) as typeof Package).load();
  const session = ephapax.session({ limits: { time: null } });
  await session.eval("let kept = 42");
  const found: Record<string, (string | null | undefined)[]> = {};
  for (const [group, texts] of Object.entries(sources)) {
    const statuses = new Set<string>();
    for (const text of texts) {
      ephapax.inspect(`fn main(): () = { let x = ${text}; () }`, { limits: { time: null } });
      statuses.add((await ephapax.eval(text, { limits: { time: null } })).status);
      statuses.add((await session.eval(text)).status);
    }
    found[group] = [...statuses].sort();
  }
  return { ...found, kept: (await session.eval("kept")).value };
}

const EXPECTED = { shallow: ["ok"], deep: ["ok", "refused"], tooDeep: ["refused"], kept: "42" };

test("in Node", async () => {
  expect(await endings("ephapax", SOURCES)).toEqual(EXPECTED);
});

test("in a browser's worker", async ({ page }) => {
  const site = await serveFolders();
  await page.goto(site.blank);
  const call = `(${endings.toString()})("${site.blank}package/index.js", ${JSON.stringify(SOURCES)})`;
  const found = await page.evaluate((script) => {
    const worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })), { type: "module" });
    return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
  }, `postMessage(await ${call}.catch(String))`);
  site.close();
  expect(found).toEqual(EXPECTED);
});
