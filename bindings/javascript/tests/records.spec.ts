import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readRecord } from "ephapax";
import { COMMAND, WORKSPACE } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

const read = (name: string) => readFileSync(join(WORKSPACE, "tests/records", name), "utf8");
const VERDICTS = JSON.parse(read("verdicts.json")) as {
  file: string;
  edits?: [string, string][];
  verdict: string;
  differences?: string[];
}[];

test("gives each kept record its verdict, in the command's words", async ({ ephapax }, info) => {
  for (const { file, edits = [], verdict, differences = [] } of VERDICTS) {
    const text = edits.reduce((text, [old, replacement]) => text.replaceAll(old, replacement), read(file));
    const replay = await ephapax.replay(readRecord(text), { time: null });
    expect.soft(replay, `${file} ${edits.join(" ")}`).toMatchObject({ verdict, differences });
    const path = info.outputPath("run.json");
    writeFileSync(path, text);
    const { stderr } = spawnSync(COMMAND, ["--backend", "native", "--replay", path], { encoding: "utf8" });
    expect.soft(stderr).toContain(`replay: ${replay.message}\n`);
  }
});

test("a replay that is cut short is undecided, unless it has outlasted the recorded run", async ({ ephapax }) => {
  const timedOut = read("version-1-timed-out.json");
  const stop = new AbortController();
  const options = { signal: stop.signal, onOutput: () => stop.abort() };
  const stopped = await ephapax.replay(readRecord(timedOut), options);
  expect([stopped.report.error?.kind, stopped.verdict]).toEqual(["cancelled", "undecided"]);

  const finished = { ...readRecord(timedOut) };
  finished.outcome = { ...(finished.outcome as object), error: null, fuel: 20 };
  const late = new AbortController();
  const onSample = ({ fuel }: { fuel: number }) => (fuel > 1000 && late.abort(), 500);
  expect((await ephapax.replay(finished, { signal: late.signal, onSample })).differences).toEqual(["error"]);
});

test("tells what a record was given, or why it is no record", async ({ ephapax }) => {
  const text = read("version-1.json");
  expect(ephapax.inputsOf(readRecord(`\uFEFF${text}`))).toMatchObject({
    source: { name: "main.eph" },
    modules: [["shop/tax", { name: "shop/tax.eph" }]],
    stdin: new TextEncoder().encode("café\n"),
    argv: ["main.eph", "today"],
  });
  expect(() => readRecord(text.slice(0, 200))).toThrow("not JSON");
  await expect(ephapax.replay(readRecord("{}"))).rejects.toThrow("not a run record");
  await expect(ephapax.replay({ ...readRecord(text), version: 3 })).rejects.toThrow("version 3");
  await expect(ephapax.replay({ ...readRecord(text), argv: 1 })).rejects.toThrow("the record is damaged");
});
