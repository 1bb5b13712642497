// The package in Node, on the real guest.

import { setTimeout as sleep } from "node:timers/promises";
import { EphapaxError, type HandleType, type Host, type Step } from "ephapax";
import { expect, test } from "./fixtures.ts";

const ENDLESS = "fn spin(n: I64): I64 = spin(n + 1)\nfn main(): I64 = spin(0)";

test("reports each way in which a run ends", async ({ ephapax }) => {
  const deep = "fn down(n: I32): I32 = 1 + down(n + 1)\nfn main(): I32 = down(0)";
  const kinds = [
    await ephapax.run("fn main(): I32 = true"),
    await ephapax.eval('panic("no")'),
    await ephapax.run(deep, { limits: { depth: 100 } }),
    await ephapax.run(deep, { limits: { memory: 2 ** 16 } }),
    await ephapax.run(ENDLESS, { limits: { fuel: 1000 } }),
    await ephapax.eval('println("too long")', { limits: { output: 3 } }),
    await ephapax.run(ENDLESS, { limits: { fuel: null, time: 30 } }),
    await ephapax.run(ENDLESS, { limits: { fuel: null, time: null }, signal: AbortSignal.timeout(30) }),
  ].map(({ status, error }) => `${status} ${error?.kind}`);
  const traps = ["runtime", "depth", "memory", "fuel", "output", "time", "cancelled"];
  expect(kinds).toEqual(["refused refused", ...traps.map((kind) => `trap ${kind}`)]);
});

test("refuses limits that make no sense", async ({ ephapax }) => {
  await expect(ephapax.eval("1", { limits: { fuel: NaN } })).rejects.toThrow("the fuel limit");
  await expect(ephapax.eval("1", { limits: { memory: 2 ** 32 } })).rejects.toThrow("the memory limit");
  await expect(ephapax.eval("1", { limits: { feul: 1 } as object })).rejects.toThrow("no limit named feul");
});

test("checks, with places that count characters", ({ ephapax }) => {
  expect(ephapax.check("fn main(): I32 = 1")).toEqual([]);
  const [error] = ephapax.check('\uFEFF\r\nfn main(): String = "😀" ++ nope', { name: "a.eph" });
  expect(error?.labels[0]?.place).toEqual({ file: "a.eph", line: 2, column: 28, end_line: 2, end_column: 32 });
  expect(() => ephapax.compile("fn f(): I32 = nope")).toThrow(EphapaxError);
});

test("reads input in pieces split anywhere, and streams both outputs", async ({ ephapax }) => {
  async function* stdin() {
    for (const byte of new TextEncoder().encode("é\nrest")) yield await sleep(1, Uint8Array.of(byte));
  }
  const heard: string[] = [];
  const report = await ephapax.eval("{ println(IO.read_line()); IO.eprintln(IO.read_all()) }", {
    stdin: stdin(),
    onOutput: (text, stream) => heard.push(`${stream} ${text}`),
  });
  expect([heard, report.stdout]).toEqual([["stdout é\n", "stderr rest\n"], ""]);
});

test("an error in a callback rejects the run", async ({ ephapax }) => {
  const fail = () => {
    throw new Error("mine");
  };
  await expect(ephapax.eval("println(1)", { onOutput: fail })).rejects.toThrow("mine");
  await expect(ephapax.run(ENDLESS, { onStep: fail })).rejects.toThrow("mine");
});

test("calls functions with exact JSON values, through modules", async ({ ephapax }) => {
  const program = ephapax.compile(
    "import maths/next\nfn bump(n: I64, note: String): (I64, String) = (next(n), note)\nfn half(n: I32): I32 = 100 / n",
    { modules: { "maths/next": "pub fn next(n: I64): I64 = n + 1" } },
  );
  expect(program.functions).toEqual(["bump", "half"]);
  const note = '\\" 12345678901234567890';
  expect(await program.call("bump", [2n ** 62n, note])).toEqual([2n ** 62n + 1n, note]);
  expect(await program.call("bump", [1, ""])).toEqual([2, ""]);
  await expect(program.call("half", ["one"])).rejects.toMatchObject({ failure: { kind: "arguments" } });
  await expect(program.call("half", [NaN])).rejects.toThrow("NaN");
  const { error } = await program.report("half", [0]);
  expect(error).toMatchObject({ message: "Division by zero", trace: [{ function: "half", place: { line: 3 } }] });
});

test("samples and steps without changing the result", async ({ ephapax }) => {
  const source = "fn sum(n: I32): I32 = if n == 0 then 0 else n + sum(n - 1)\nfn main(): I32 = sum(200) + 1";
  const depths: number[] = [];
  const sampled = await ephapax.run(source, { onSample: ({ depth }) => (depths.push(depth), 1) });
  expect(sampled).toEqual(await ephapax.run(source));
  expect(Math.max(...depths)).toBeGreaterThan(190);

  let last: Step | undefined;
  const stepped = await ephapax.run(source, { onStep: (step) => ((last = step).depth < 3 ? "step" : "finish") });
  expect(stepped.value).toBe("20101");
  const frames = last?.frames.map((frame) => [
    frame.function,
    ...frame.locals.map(({ name, value }) => `${name}=${value}`),
  ]);
  expect(frames).toEqual([["sum", "n=199"], ["sum", "n=200"], ["main"]]);
});

const FILES =
  'extern "host" {\n linear type File\n fn open(name: String): File\n fn size(f: &File): I32\n fn close(f: File): ()\n}\n';

function files(log: string[], delay = 1): Host {
  const File: HandleType<string> = {
    name: "File",
    linearity: "linear",
    release: (name) => log.push(`released ${name}`),
  };
  return {
    types: [File],
    functions: {
      open: {
        signature: "fn(String) -> File",
        call: async ([name], { handles }) => handles.add(File, await sleep(delay, String(name))),
      },
      size: {
        signature: "fn(&File) -> I32",
        call([file], { handles }) {
          if (handles.get(File, file) === "bad") throw new Error("unreadable");
          return handles.get(File, file).length;
        },
      },
      close: {
        signature: "fn(File) -> ()",
        call: ([file], { handles }) => void log.push(`closed ${handles.take(File, file)}`),
      },
    },
  };
}

test("host functions get each handle back exactly once", async ({ ephapax }) => {
  const log: string[] = [];
  const source = `${FILES}fn measure(name: String): I32 = let! f = open(name) in let n = size(&f) in close(f); n`;
  const program = ephapax.compile(source, { host: files(log) });
  expect(await program.call("measure", ["good"])).toBe(4);
  expect((await program.report("measure", ["bad"])).error).toMatchObject({
    kind: "host",
    message: expect.stringContaining("unreadable"),
  });
  const slow = ephapax.compile(source, { host: { ...files(log, 200), maxWait: 100 } });
  expect((await slow.report("measure", ["late"])).error?.kind).toBe("time");
  await expect.poll(() => log).toEqual(["closed good", "released bad", "released late"]);
  expect(() => ephapax.compile(source)).toThrow(/open/);
});

test("a session survives errors, and holds handles until it is closed", async ({ ephapax }) => {
  const log: string[] = [];
  const session = ephapax.session({ host: files(log) });
  void session.eval(FILES);
  expect((await session.eval('let x = 20\nlet! f = open("kept")')).defined).toEqual(["x : I32", "f : File"]);
  expect((await session.eval("let x = 0\n1 / x")).status).toBe("trap");
  expect(await session.eval("x + size(&f)")).toMatchObject({ value: "24", type: "I32" });
  expect(await session.typeOf("[x]")).toBe("[I32]");
  expect(log).toEqual([]);
  await session.close();
  expect(log).toEqual(["released kept"]);
  await expect(session.eval("x")).rejects.toThrow("closed");
});

test("a session keeps an unrestricted handle from one input to the next", async ({ ephapax }) => {
  const released: number[] = [];
  const Key: HandleType<number> = { name: "Key", linearity: "unrestricted", release: (n) => released.push(n) };
  const functions: Host["functions"] = {
    key: { signature: "fn(I32) -> Key", call: ([n], { handles }) => handles.add(Key, Number(n)) },
    turn: { signature: "fn(Key) -> I32", call: ([key], { handles }) => handles.get(Key, key) },
  };
  const session = ephapax.session({ host: { functions, types: [Key] } });
  await session.eval('extern "host" { type Key; fn key(n: I32): Key; fn turn(key: Key): I32 }');
  await session.eval("let kept = key(1)");
  expect((await session.eval("1 / turn(key(0))")).status).toBe("trap");
  expect(await session.eval("turn(kept)")).toMatchObject({ value: "1", error: null });
  expect(released).toEqual([0]);
  await session.close();
  expect(released).toEqual([0, 1]);
});

test("a run holds at most 1,024 handles, and releases each value once", async ({ ephapax }) => {
  const released: number[] = [];
  const Key: HandleType<number> = { name: "Key", linearity: "unrestricted", release: (n) => released.push(n) };
  const functions: Host["functions"] = {
    key: { signature: "fn(I32) -> Key", call: ([n], { handles }) => handles.add(Key, Number(n)) },
  };
  const source = `extern "host" { type Key; fn key(n: I32): Key }
    fn keys(n: I32): I32 = List.len(List.map(List.range(0, n), fn(i) => key(i)))`;
  const keys = (count: number, maxHandles?: number) =>
    ephapax.compile(source, { host: { functions, types: [Key], maxHandles } }).call("keys", [count]);
  await expect(keys(2000)).rejects.toThrow("holds 1024 handles, which is the limit");
  expect(released.toSorted((a, b) => a - b)).toEqual(Array.from({ length: 1025 }, (_, n) => n));
  expect([await keys(1024), await keys(2000, 2000)]).toEqual([1024, 2000]);
  expect(() => keys(1, NaN)).toThrow("maxHandles");
});
