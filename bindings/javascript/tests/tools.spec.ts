// Tools that are described once, and called side by side.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { guide, type HandleType, type Host, type HostFunction, type HostCall } from "ephapax";
import { WORKSPACE } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

const asking = (call: HostFunction["call"], more: Host = {}): { host: Host } => ({
  host: { ...more, functions: { ask: { signature: "fn(n: I32) -> I32", call }, ...more.functions } },
});

const MANY = "fn many(n: I32): [I32] = Task.map(List.range(0, n), ask)";

test("a script uses what the host declares, by name", async ({ ephapax }) => {
  const host: Host = {
    types: [{ name: "Item", definition: "{ id: I64, cents: I64 }", doc: "For sale." }],
    functions: { fetch: { signature: "fn(id: I64) -> Item", doc: "One item.", call: ([id]) => ({ id, cents: 5 }) } },
  };
  const declarations = ephapax.declarations(host);
  expect(declarations).toBe(
    '/// For sale.\ntype Item = { id: I64, cents: I64 }\n\nextern "host" {\n  /// One item.\n  fn fetch(id: I64): Item\n}\n',
  );
  const script = "fn cents(item: Item): I64 = item.cents\nfn main(): I64 = cents(fetch(1))";
  for (const source of [script, declarations + script])
    expect((await ephapax.run(source, { host })).value).toBe("5i64");
});

test("a program describes its functions, without their shared data", async ({ ephapax }) => {
  const program = ephapax.compile("/// Adds.\nfn add(a: Bool, b: [String]): String = b[0]");
  const parameters = [
    { name: "a", type: "Bool", schema: { type: "boolean" } },
    { name: "b", type: "[String]", schema: { type: "array", items: { type: "string" } } },
  ];
  const result = { type: "String", schema: { type: "string" } };
  expect(program.describe()).toEqual({ functions: [{ name: "add", doc: "Adds.", parameters, result }] });
  expect((await program.withData("add", [["x"]])).describe().functions[0]?.parameters).toEqual([parameters[0]]);
  expect(guide).toBe(readFileSync(join(WORKSPACE, "host/src/guide.md"), "utf8"));
});

test("calls are out together, up to the bound", async ({ ephapax }) => {
  for (const [maxConcurrentCalls, expected] of [
    [undefined, 32],
    [3, 3],
    [1, 1],
  ]) {
    let [out, most] = [0, 0];
    const ask = async ([n]: unknown[]) => {
      most = Math.max(most, ++out);
      await sleep(out === expected ? 0 : 200);
      out--;
      return n;
    };
    const program = ephapax.compile(MANY, asking(ask, { maxConcurrentCalls }));
    expect(await program.call("many", [40])).toEqual([...Array(40).keys()]);
    expect(most).toBe(expected);
  }
  expect(() =>
    ephapax.compile(
      MANY,
      asking(() => 0, { maxConcurrentCalls: 0 }),
    ),
  ).toThrow("maxConcurrentCalls");
});

test("the report is the same whatever the order of the replies", async ({ ephapax }) => {
  const source = `fn chain(n: I32): I32 = { println(n); if n % 3 == 0 then n else ask(chain(ask(n) % n)) }
    fn chains(): [I32] = Task.map(List.range(1, 12), chain)`;
  const answer = ([n]: unknown[]) => Number(n) * 7 + 3;
  const program = ephapax.compile(source, asking(answer));
  const expected = await (await program.start("chains")).finish();
  expect(expected).toMatchObject({ report: { status: "ok" } });
  for (const stride of [1, 2, 5]) {
    const [run, calls] = [await program.start("chains"), [] as HostCall[]];
    let step = await run.step();
    for (let count = 0; step.kind !== "done"; step = await run.step()) {
      if (step.kind === "call") calls.push(step);
      else
        for (const call of calls.splice((count += stride) % calls.length, 1)) run.reply(call.number, answer(call.args));
    }
    expect(step).toEqual(expected);
    await expect(run.step()).rejects.toThrow("the run has ended");
  }
});

test("a run that ends cancels its calls, and gets their handles back", async ({ ephapax }) => {
  const [released, aborted]: [number[], number[]] = [[], []];
  const Key: HandleType<number> = { name: "Key", linearity: "affine", release: (n) => released.push(n) };
  const key: HostFunction = {
    signature: "fn(I32) -> Key",
    async call([n], { handles, signal }) {
      if (n === 2) await new Promise((resolve) => signal.addEventListener("abort", () => resolve(aborted.push(n))));
      return handles.add(Key, Number(n));
    },
  };
  const source = `fn main(): I32 {
    let (a, b) = (Task.start(fn() => key(1)), Task.start(fn() => key(2)))
    let n = 1 / ask(0)
    let keys = (Task.wait(a), Task.wait(b))
    n
  }`;
  const report = await ephapax.run(
    source,
    asking(() => sleep(1, 0), { types: [Key], functions: { key } }),
  );
  expect(report.error?.message).toBe("Division by zero");
  await expect.poll(() => [released.toSorted(), aborted]).toEqual([[1, 2], [2]]);
});

test("waiting has its own limit", async ({ ephapax }) => {
  const slow = ephapax.compile(
    MANY,
    asking(([n]) => sleep(700, n)),
  );
  expect(await slow.call("many", [2], { limits: { time: 500 } })).toEqual([0, 1]);
  for (const count of [1, 40]) {
    const never = ephapax.compile(
      MANY,
      asking(() => new Promise(() => undefined), { maxWait: 20 }),
    );
    expect((await never.report("many", [count])).error).toMatchObject({ kind: "time", message: "wait limit exceeded" });
  }
});

test("a stepped run takes input and failures, and can be cancelled", async ({ ephapax }) => {
  const program = ephapax.compile(
    "fn main(): I32 = ask(String.len(IO.read_line()))",
    asking(() => new Promise(() => 0)),
  );
  const run = await program.startMain();
  expect(await run.step()).toEqual({ kind: "input" });
  await expect(run.suspend()).rejects.toThrow("does not wait for a reply");
  run.supplyInput("four\n");
  expect(await run.step()).toEqual({ kind: "call", number: 0, function: "ask", args: [4] });
  expect(await run.step()).toEqual({ kind: "waiting", number: 0 });
  expect(() => run.reply(1, 0)).toThrow("no call");
  run.fail(0, new Error("no"));
  expect(await run.step()).toMatchObject({ report: { error: { kind: "host", message: "no" } } });

  const stuck = await program.startMain({ stdin: "\n" });
  const finished = stuck.finish();
  await expect.poll(() => stuck.pending.length).toBe(1);
  await stuck.cancel();
  expect(await finished).toMatchObject({ report: { error: { kind: "cancelled" } } });
});
