// The data of time zones: at hand, fetched on demand, or missing.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Ephapax } from "ephapax";
import { PACKAGE } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

const OFFSET = 'Time.offset_in(Time.from_unix(0), "Asia/Kolkata")';

test("load brings the zones", async ({ ephapax }) => {
  expect((await ephapax.eval(OFFSET)).value).toBe("19800");
  expect(await ephapax.compile(`fn offset(): I32 = ${OFFSET}`).call("offset", [])).toBe(19800);
});

test("zones are fetched once, by the first run that needs them", async ({ ephapax: { module } }) => {
  let fetches = 0;
  const fetchZones = () => (fetches++, readFile(join(PACKAGE, "dist/zones.txt"), "utf8"));
  const ephapax = new Ephapax(module, fetchZones);
  expect((await ephapax.eval("Time.from_unix(0)")).value).toBe("1970-01-01T00:00:00Z");
  expect(ephapax.check(`fn offset(): I32 = ${OFFSET}`)).toEqual([]);
  expect(fetches).toBe(0);
  expect(await ephapax.eval(`{ print("once"); ${OFFSET} }`)).toMatchObject({ stdout: "once", value: "19800" });
  expect((await ephapax.eval(OFFSET)).value).toBe("19800");
  expect(fetches).toBe(1);

  const session = new Ephapax(module, fetchZones).session();
  await session.eval("let extra = 1");
  expect((await session.eval(`extra + ${OFFSET}`)).value).toBe("19801");
});

test("without the zones, or with other text, a program that uses them is refused", async ({ ephapax: { module } }) => {
  for (const zones of [undefined, "<!doctype html>"]) {
    const { error } = await new Ephapax(module, zones).eval(OFFSET);
    expect(error?.kind).toBe("refused");
    expect(error?.text).toContain("ephapax/zones.txt");
  }
});
