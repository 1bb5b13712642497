// Runs and sessions that become bytes, and go on elsewhere.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Ephapax, type HandleType, type Host, later, load, type Progress, type Run } from "ephapax";
import { COMMAND, PACKAGE, WORKSPACE } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

const verdict = (n: unknown) => Number(n) % 7;

/** Unless it is `patient`, it answers every approval at once. */
function shop(effects: string[], patient = true): Host {
  const note = (effect: string, n: unknown) => (effects.push(`${effect} ${Number(n)}`), Number(n));
  const Cart: HandleType<number> = {
    name: "Cart",
    linearity: "linear",
    release: (id) => note("abandon", id),
    save: (id) => (id === 13 ? Promise.reject(new Error("it is unlucky")) : String(id)),
    restore: (saved) => Number(BigInt(saved)),
  };
  const signature = "fn(I32) -> I32";
  return {
    types: [Cart],
    functions: {
      fetch: { signature, call: ([n]) => Promise.resolve((note("fetch", n) % 1000) * 3 + 1) },
      approve: { signature, call: ([n]) => (note("approve", n), patient ? later(String(n)) : verdict(n)) },
      open: { signature: "fn(I32) -> Cart", call: ([id], { handles }) => handles.add(Cart, note("open", id)) },
      peek: { signature: "fn(&Cart) -> I32", call: ([cart], { handles }) => handles.get(Cart, cart) },
      pay: { signature: "fn(Cart) -> ()", call: ([cart], { handles }) => void note("pay", handles.take(Cart, cart)) },
    },
  };
}

function bytesOf(progress: Progress): Uint8Array {
  if (progress.kind === "done") throw new Error(`the run has ended: ${JSON.stringify(progress.report)}`);
  return progress.bytes;
}

/** Answers the newest approval, and runs on. */
function approveOne<R>(run: Run<R>): Promise<Progress<R>> {
  for (const { number, ticket } of run.pending.slice(-1)) run.reply(number, verdict(ticket));
  return run.finish();
}

const ORDER = `fn order(id: I32): I32 {
  let cart = open(id)
  println("before")
  let total = fetch(id) + approve(id)
  println("after")
  pay(cart)
  total
}`;

async function suspendedOrder(ephapax: Ephapax, host: Host, id: number): Promise<Uint8Array> {
  return bytesOf(await (await ephapax.compile(ORDER, { host }).start("order", [id])).finish());
}

test("a run that is suspended at every approval gives the report and the effects of an unbroken one", async ({
  ephapax,
}) => {
  const source = `import sizes
    let TABLE = List.init(50, to_string)
    fn main(): I32 {
      let (n, cart) = (String.len(IO.read_line()), open(1))
      let n = List.sum(Task.map([n, 2, 3], fn(i) => fetch(i) + approve(i)))
      println(n); IO.eprintln(TABLE[n % 50])
      let early = Task.start(fn() => open(fetch(n) + 100))
      let n = List.len(List.range(0, sizes.large())) + n + approve(peek(&cart))
      pay(Task.wait(early))
      let n = n / approve(ENDING)
      pay(cart)
      n
    }`;
  const other = await load();
  for (const ending of ["1", "0"]) {
    const [unbroken, effects]: [string[], string[]] = [[], []];
    const start = async (host: Host) => {
      const modules = { sizes: "fn large(): I32 = 1000000" };
      const program = ephapax.compile(source.replace("ENDING", ending), { host, modules });
      return (await program.startMain({ stdin: "four\n" })).finish();
    };
    let [progress, suspensions] = [await start(shop(effects)), 0];
    for (; progress.kind === "suspended"; suspensions++) {
      expect(other.pendingOf(progress.bytes)).toEqual(progress.pending);
      progress = await approveOne(await other.resume(progress.bytes, { host: shop(effects) }));
    }
    expect(progress).toEqual(await start(shop(unbroken, false)));
    expect([effects, suspensions]).toEqual([unbroken, 5]);
  }
});

test("version 1 goes on", async ({ ephapax }) => {
  const effects: string[] = [];
  const run = await ephapax.resume(readFileSync(join(WORKSPACE, "tests/suspended/version-1.json")), {
    host: shop(effects),
  });
  expect(run.pending).toEqual([{ number: 2, function: "approve", args: [4], ticket: "4" }]);
  expect(await approveOne(run)).toMatchObject({ report: { result: 1030, stdout: "before\nafter\n" } });
  expect(effects).toEqual(["pay 4"]);
});

test("a run passes from Rust to Node and back", async ({ ephapax }) => {
  const file = test.info().outputPath("restock.json");
  const output = (command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd: PACKAGE, encoding: "utf8" });
  const rust = (...args: string[]) => output(join(dirname(COMMAND), "examples/agent"), file, ...args);
  const node = (...args: string[]) => output(process.execPath, "--import=tsx", "examples/agent.ts", file, ...args);
  const [asked, placed] = ["Order them for 7200 cents?\n", "8 of 20 items are running out\nPlaced order 7008.\n"];
  expect([rust(), node("yes"), node(), rust("yes")]).toEqual([asked, placed, asked, placed]);

  expect(rust()).toBe(asked);
  const signatures = {
    search: "fn(String, I32) -> [I64]",
    fetch: "fn(I64) -> Item",
    approve: "fn(String) -> Bool",
    order: "fn([I64]) -> I64",
  };
  const functions = Object.fromEntries(
    Object.entries(signatures).map(([name, signature]) => [name, { signature, call: () => later() }]),
  );
  const types = [{ name: "Item", definition: "{ id: I64, stock: I32, cents: I64 }" }];
  const run = await ephapax.resume(readFileSync(file), { host: { functions, types } });
  writeFileSync(file, (await run.suspend()).bytes);
  expect(rust("yes")).toBe(placed);
});

test("streamed output is not repeated, and a replay that departs stops before any effect", async ({ ephapax }) => {
  const effects: string[] = [];
  const [host, onOutput] = [shop(effects), (text: string) => void effects.push(text)];
  const bytes = bytesOf(await (await ephapax.compile(ORDER, { host }).start("order", [4], { onOutput })).finish());
  const resume = (from: string, to: string) =>
    ephapax.compile(ORDER.replace(from, to), { host }).resume(bytes, { onOutput });
  for (const [from, to, cause] of [
    ["fetch(id)", "fetch(id + 1)", "no such call here"],
    ['"before"', '"befoRe"', "it prints something else"],
    ["approve(id)", "id / 0", "Division by zero"],
  ] as const) {
    await expect(resume(from, to)).rejects.toThrow(new RegExp(`^cannot resume: the run departs.*${cause}`, "s"));
  }
  await approveOne(await resume("after", "mended"));
  expect(effects).toEqual(["open 4", "before\n", "fetch 4", "approve 4", "mended\n", "pay 4"]);
});

test("each handle is ended once, however it goes", async ({ ephapax }) => {
  const effects: string[] = [];
  const [host, ended] = [shop(effects), () => effects.splice(0).filter((effect) => effect.startsWith("abandon"))];
  await ephapax.abandon(await suspendedOrder(ephapax, host, 1), host);
  await (await ephapax.resume(await suspendedOrder(ephapax, host, 2), { host })).cancel();
  await expect(ephapax.compile(ORDER, { host }).call("order", [3])).rejects.toThrow("will answer later");
  expect(ended()).toEqual(["abandon 1", "abandon 2", "abandon 3"]);

  const source =
    "fn hold(n: I32) { let (a, b, c) = (open(n), open(n + 1), open(n + 2)); approve(0); pay(a); pay(b); pay(c) }";
  const hold = async (n: number) => (await ephapax.compile(source, { host }).start("hold", [n])).finish();
  await expect(hold(12)).rejects.toThrow(/^cannot suspend.*unlucky/);
  expect(ended()).toEqual(["abandon 14", "abandon 13", "abandon 12"]);

  const spoilt = new TextDecoder().decode(bytesOf(await hold(20))).replace('"saved":"21"', '"saved":"x"');
  await expect(ephapax.resume(spoilt, { host })).rejects.toThrow("a Cart could not be restored");
  expect(ended()).toEqual([]);
});

test("a run that outgrows its journal cannot be suspended", async ({ ephapax }) => {
  const source = "fn ask(n: I32): I32 = if n == 0 then approve(0) else { fetch(n); ask(n - 1) }";
  const run = await ephapax.compile(source, { host: shop([]) }).start("ask", [500], { limits: { memory: 2 ** 14 } });
  await expect(run.finish()).rejects.toThrow(/^cannot suspend.*memory limit/);
});

test("runs that gave up their guests can be suspended and go on", async ({ ephapax }) => {
  const program = ephapax.compile(ORDER, { host: shop([]) });
  const runs = await Promise.all(Array.from({ length: 80 }, (_, n) => program.start("order", [100 + n])));
  const suspended = await Promise.all(runs.map((run) => run.finish()));
  const resumed = await Promise.all(suspended.map((progress) => program.resume(bytesOf(progress))));
  const again = await Promise.all(resumed.map(async (run) => program.resume((await run.suspend()).bytes)));
  expect(await Promise.all(again.map(approveOne))).toMatchObject(
    runs.map((_, n) => ({ report: { result: 3 * (100 + n) + 1 + verdict(100 + n), stdout: "before\nafter\n" } })),
  );
});

test("sessions are saved between inputs and within one", async ({ ephapax }) => {
  const effects: string[] = [];
  const host = shop(effects);
  await expect(ephapax.session().suspend()).rejects.toThrow("resumable");
  const first = ephapax.session({ host, resumable: true });
  for (const input of [
    "let a = open(1); let b = open(2)",
    "let n = fetch(2); println(n)",
    "unknown",
    "pay(a); n / 0",
  ]) {
    await first.eval(input);
  }
  const { bytes } = await first.suspend();
  await expect(first.eval("1")).rejects.toThrow("closed");
  await expect(ephapax.resume(bytes, { host })).rejects.toThrow("it is a session");

  const second = await ephapax.restore(bytes, { host });
  expect([second.run, (await second.session.eval("pay(a)")).status]).toEqual([undefined, "refused"]);
  const waiting = bytesOf(await (await second.session.start("let m = 4 * n + approve(10)")).finish());
  await expect(second.session.eval("1")).rejects.toThrow("closed");

  const { session, run } = await ephapax.restore(waiting, { host });
  const next = session.eval("peek(&b) + m");
  expect(run && (await approveOne(run))).toMatchObject({ report: { defined: ["m : I32"] } });
  expect((await next).value).toBe("33");
  await (await session.start("approve(1)")).step();
  await session.close();
  expect(effects).toEqual(["open 1", "open 2", "fetch 2", "pay 1", "approve 10", "abandon 2"]);
});

test("damaged bytes give an error or a run", async ({ ephapax }) => {
  const host = shop([]);
  const bytes = await suspendedOrder(ephapax, host, 4);
  const outcomes = new Set<string>();
  for (let at = 0; at < bytes.length; at += 7) {
    const damaged = bytes.with(at, (bytes[at] ?? 0) ^ 1);
    const outcome = await ephapax.resume(damaged, { host }).then((run) => run.cancel().then(() => "resumed"), String);
    expect(outcome).toMatch(/^(resumed|EphapaxError|Error: cannot resume: (?!the .*guest))/);
    outcomes.add(outcome);
  }
  expect(outcomes).toContain("resumed");
  expect(outcomes.size).toBeGreaterThan(10);
});
