// What the calls of a program share, and what they do not.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { load } from "ephapax";
import { COMMAND } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

const SOURCE = `
let TABLE = List.map(List.range(0, 100000), fn(n) => n * 2)
let LOUD = { println("computed"); [1, 2, 3] }
fn size(n: I32): I32 = List.len(TABLE) + n
fn loud(n: I32): I32 = List.len(LOUD) / n
fn cost(sku: String, prices: Map<String, I64>): I64 = Map.get_or(prices, sku, 0)
fn grow(n: I32): I32 = List.len(List.map(List.range(0, n), fn(i) => show(i) ++ " is long enough for a cell"))`;

test("a report does not depend on earlier calls", async ({ ephapax }) => {
  const program = ephapax.compile(SOURCE);
  const reports = () => Promise.all(["size", "loud", "grow"].map((name) => program.report(name, [3])));
  const first = await reports();
  expect(first.map(({ result, stdout }) => [result, stdout])).toEqual([
    [100_003, ""],
    [1, "computed\n"],
    [3, ""],
  ]);
  expect(first[0]?.fuel).toBeLessThan(1000);
  for (const limits of [{}, { memory: 2 ** 12 }, { memory: 2 ** 27 }, { fuel: 500 }, { time: 0 }]) {
    await program.report("grow", [50_000], { limits });
    await program.report("loud", [0], { limits });
    expect(await reports()).toEqual(first);
  }
});

test("a report equals that of the Rust library", async ({ ephapax }) => {
  const [file, prices] = [test.info().outputPath("main.eph"), { tea: 250 }];
  writeFileSync(file, SOURCE);
  const program = await ephapax.compile(SOURCE).withData("cost", [prices]);
  for (const [name, arg, ...data] of [
    ["size", 1],
    ["loud", 1],
    ["grow", 100],
    ["cost", "tea", prices],
  ] as const) {
    const args = [
      "--backend",
      "native",
      "--call",
      name,
      "--each",
      "-",
      file,
      ...data.map((value) => JSON.stringify(value)),
    ];
    const line = execFileSync(COMMAND, args, { input: JSON.stringify(arg), encoding: "utf8" });
    expect(JSON.parse(line)).toMatchObject({ ...(await program.report(name, [arg])), status: "ok" });
  }
});

test("data belongs to the program that was given it", async ({ ephapax }) => {
  const plain = ephapax.compile(SOURCE);
  const many = Object.fromEntries(Array.from({ length: 20_000 }, (_, n) => [`sku${n}`, n]));
  const large = await plain.withData("cost", [{ ...many, tea: 1 }]);
  const small = await large.withData("cost", [{ tea: 2 }]);
  const tight = { limits: { memory: 2 ** 12, fuel: 1000 } };
  const costs = [
    large.call("cost", ["tea"], tight),
    small.call("cost", ["tea"]),
    plain.call("cost", ["tea", { tea: 3 }]),
  ];
  expect(await Promise.all([...costs, small.call("size", [0], tight)])).toEqual([1, 2, 3, 100_000]);
  for (const [name, data] of [
    ["cost", [[1]]],
    ["cost", [1, 2, 3]],
    ["nope", [1]],
  ] as const) {
    await expect(plain.withData(name, [...data])).rejects.toMatchObject({ failure: { kind: "arguments" } });
  }
  await expect(plain.withData("cost", [new Map()])).rejects.toThrow("an instance of Map");
  await expect(plain.call("cost", ["tea"])).rejects.toMatchObject({ failure: { kind: "arguments" } });
});

test("computing the constants is no call's time, and a call that waits for it can be cancelled", async ({
  ephapax,
}) => {
  const source = "fn spin(n: I64): I64 = spin(n + 1)\nlet NEVER = spin(0)\nfn f(): I64 = NEVER\nfn one(): I32 = 1";
  const program = ephapax.compile(source, { limits: { fuel: null, time: 600 } });
  const ended: unknown[] = [];
  await Promise.all([
    program.call("one", [], { limits: { time: 300 } }).then((result) => ended.push(result)),
    program.report("one", [], { signal: AbortSignal.timeout(1) }).then(({ error }) => ended.push(error?.kind)),
  ]);
  expect(ended).toEqual(["cancelled", 1]);
});

test("no guest serves two loads of the package", async ({ ephapax }) => {
  const { Instance } = WebAssembly;
  const modules: WebAssembly.Module[] = [];
  const other = await load();
  await Promise.all(Array.from({ length: 20 }, (_, n) => ephapax.compile(`fn f(): I32 = ${n}`).call("f")));
  WebAssembly.Instance = new Proxy(Instance, {
    construct: (_, [module, imports]: [WebAssembly.Module, WebAssembly.Imports]) => (
      modules.push(module),
      new Instance(module, imports)
    ),
  });
  await other.eval("1").finally(() => (WebAssembly.Instance = Instance));
  expect(modules.map((module) => module === other.module)).toEqual([true]);
});
