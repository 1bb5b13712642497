// Calls that overlap and reuse guests, in Node and in Chromium. Nothing here is timed.

import type * as Package from "ephapax";
import { serveFolders } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

/** This and each scenario run in the browser too, so they use nothing else from this file. */
async function prepare(url: string) {
  const ephapax = await ((await import(url)) as typeof Package).load();
  const { Instance } = WebAssembly;
  const guests: WebAssembly.Instance[] = [];
  WebAssembly.Instance = class extends Instance {
    constructor(module: WebAssembly.Module, imports?: WebAssembly.Imports) {
      super(module, imports);
      guests.push(this);
    }
  };
  return {
    ephapax,
    guests,
    restore: () => void (WebAssembly.Instance = Instance),
    /** A program that can call `ask`. */
    asking: (source: string, ask: (n: number) => unknown, limits: Partial<Package.Limits> = { time: null }) =>
      ephapax.compile(`extern "host" { fn ask(n: I32): I32 }\n${source}`, {
        host: { functions: { ask: { signature: "fn(I32) -> I32", call: ([n]) => ask(n as number) } } },
        limits,
      }),
    all: <T>(length: number, start: (n: number) => Promise<T>) =>
      Promise.all(Array.from({ length }, (_, n) => start(n))),
    sleep: (milliseconds = 0) => new Promise((resolve) => setTimeout(resolve, milliseconds)),
    spin: "fn spin(n: I64): I64 = spin(n + 1)\nfn same(n: I32): I32 = n",
  };
}

type Tools = Awaited<ReturnType<typeof prepare>>;

function scenario<T>(title: string, play: (tools: Tools) => Promise<T>, check: (found: T) => void): void {
  test(`${title}, in Node`, async () => {
    const tools = await prepare("ephapax");
    check(await play(tools).finally(tools.restore));
  });
  test(`${title}, in Chromium`, async ({ page }) => {
    const site = await serveFolders();
    await page.goto(site.blank);
    const script = `(${prepare.toString()})("/package/index.js").then(${play.toString()})`;
    check(await page.evaluate<T>(script).finally(() => site.close()));
  });
}

const upTo = (length: number) => Array.from({ length }, (_, n) => n);
/** The pool's, and the one that compiles. */
const MOST_GUESTS = 33;

scenario(
  "5,000 calls at once start in order and share a few guests",
  async ({ asking, all, guests }) => {
    const order: number[] = [];
    const program = asking("fn f(n: I32): I32 = ask(n)", (n) => n);
    const call = (n: number) => program.call("f", [n], { onSample: () => (order.push(n), Infinity) });
    return { results: await all(5000, call), order, guests: guests.length };
  },
  ({ results, order, guests }) => {
    expect([results, order]).toEqual([upTo(5000), upTo(5000)]);
    expect(guests).toBeLessThanOrEqual(MOST_GUESTS);
  },
);

scenario(
  "a loop of awaited calls lets timers in, and keeps to one guest",
  async ({ ephapax, spin, guests }) => {
    const program = ephapax.compile(spin);
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    for (let calls = 0; ticks < 5 && calls < 1e6; calls++) await program.call("same", [1]);
    clearInterval(timer);
    return [ticks >= 5, guests.length];
  },
  (found) => expect(found).toEqual([true, 2]),
);

scenario(
  "1,000 calls wait for their host at once, and each effect happens once",
  async ({ asking, all, guests }) => {
    const source = "fn f(n: I32): I32 = { println(n); let a = ask(-1); println(IO.read_line()); a + ask(n) }";
    let asked = 0;
    const waiting: (() => void)[] = [];
    const program = asking(source, (n) => {
      asked++;
      if (n < 0) return Promise.resolve(7);
      return new Promise((resolve) => {
        if (waiting.push(() => resolve(n)) === 1000) waiting.forEach((answer) => answer());
      });
    });
    const reports = await all(1000, (n) => program.report("f", [n], { stdin: "in\n" }));
    const made = guests.length;
    const alone = await asking(source, (n) => (n < 0 ? 7 : n)).report("f", [500], { stdin: "in\n" });
    return { reports, asked, made, alone };
  },
  ({ reports, asked, made, alone }) => {
    expect(reports.map(({ result, stdout }) => [result, stdout])).toEqual(upTo(1000).map((n) => [n + 7, `${n}\nin\n`]));
    expect([asked, reports[500]]).toEqual([2000, alone]);
    expect(made).toBeLessThanOrEqual(MOST_GUESTS);
  },
);

scenario(
  "runs that gave up their guests end with a trace, and release their handles",
  async ({ ephapax, all }) => {
    const stop = new AbortController();
    let [waiting, released] = [0, 0];
    const Key: Package.HandleType<null> = { name: "Key", linearity: "unrestricted", release: () => released++ };
    const functions: Package.Host["functions"] = {
      key: { signature: "fn() -> Key", call: (_, { handles }) => handles.add(Key, null) },
      hang: { signature: "fn(Key) -> I32", call: () => new Promise(() => ++waiting === 200 && stop.abort()) },
    };
    const source = 'extern "host" { type Key; fn key(): Key; fn hang(k: Key): I32 }\nfn main(): I32 = hang(key())';
    const options = { host: { functions, types: [Key] }, signal: stop.signal, limits: { time: null } };
    const reports = await all(200, () => ephapax.run(source, options));
    return [...new Set(reports.map(({ error }) => `${error?.kind} in ${error?.trace[0]?.function}`)), released];
  },
  (found) => expect(found).toEqual(["cancelled in main", 200]),
);

scenario(
  "a host function can call a program, to a depth past the number of guests",
  async ({ asking, all, sleep }) => {
    const program: Package.Program = asking("fn f(n: I32): I32 = if n == 0 then 0 else 1 + ask(n - 1)", async (n) => {
      if (n % 2 === 0) await sleep();
      return program.call("f", [n]);
    });
    return [await program.call("f", [150]), ...new Set(await all(500, () => program.call("f", [3])))];
  },
  (found) => expect(found).toEqual([150, 3]),
);

scenario(
  "a call from a host function does not wait for all that came with its caller",
  async ({ ephapax, asking, all, spin }) => {
    const inner = ephapax.compile(spin);
    await inner.call("same", [0]);
    let started = 0;
    const outer = asking("fn f(): I32 = ask(0)", () => (started++, inner.call("same", [0]).then(() => started)));
    return (await all(1000, () => outer.call("f")))[0] as number;
  },
  (startedWhenFirstEnded) => expect(startedWhenFirstEnded).toBeLessThan(100),
);

scenario(
  "waiting for a turn is not a call's time",
  async ({ asking, all }) => {
    // Together they hold the thread for three times the limit of each.
    const block = (n: number) => {
      for (const end = performance.now() + 5; performance.now() < end;);
      return n;
    };
    const program = asking("fn f(n: I32): I32 = ask(ask(ask(n)))", block, { time: 500 });
    return all(100, (n) => program.call("f", [n]));
  },
  (results) => expect(results).toEqual(upTo(100)),
);

scenario(
  "short calls pass endless ones, and a queued call can be cancelled",
  async ({ ephapax, asking, all, spin }) => {
    const [endless, queued] = [new AbortController(), new AbortController()];
    let started = 0;
    let allBusy = () => {};
    const program = asking(
      `${spin}\nfn f(): I64 = { let a = ask(0); spin(0) }`,
      () => (++started === 32 && allBusy(), 0),
      { time: null, fuel: null },
    );
    const start = (count: number, { signal }: AbortController) => all(count, () => program.report("f", [], { signal }));
    const running = [start(2, endless)];
    const passed = (await ephapax.eval("6 * 7")).value;
    await new Promise<void>((resolve) => ((allBusy = resolve), running.push(start(30, endless))));
    const waiting = start(100, queued);
    queued.abort();
    const [cancelled] = await waiting;
    endless.abort();
    return {
      passed,
      cancelled,
      stopped: (await Promise.all(running))[0]?.[0],
      started,
      after: await program.call("same", [1]),
    };
  },
  ({ cancelled, stopped, ...rest }) => {
    expect(rest).toEqual({ passed: "42", started: 32, after: 1 });
    const [kind, message, text] = ["cancelled", stopped?.error?.message, stopped?.error?.text.replace(/\n.*/s, "\n")];
    expect(cancelled).toMatchObject({ status: "trap", fuel: 0, error: { kind, message, text } });
  },
);

scenario(
  "hundreds of programs and thousands of evals share the guests",
  async ({ ephapax, all, guests }) => {
    const programs = Array.from({ length: 300 }, (_, n) => ephapax.compile(`let N = [${n}]\nfn f(): [I32] = N`));
    const [called, evaluated] = await Promise.all([
      all(900, async (n) => programs[n % 300]?.call("f")),
      all(2000, async (n) => Number((await ephapax.eval(`${n} + 0`)).value)),
    ]);
    const largest = Math.max(...guests.map(({ exports }) => (exports.memory as WebAssembly.Memory).buffer.byteLength));
    return { called: called.flat(), evaluated, guests: guests.length, largest };
  },
  ({ called, evaluated, guests, largest }) => {
    expect([called, evaluated]).toEqual([upTo(900).map((n) => n % 300), upTo(2000)]);
    expect(guests).toBeLessThanOrEqual(MOST_GUESTS);
    expect(largest).toBeLessThan(160 * 2 ** 20);
  },
);

scenario(
  "a guest that crashed or grew large is replaced",
  async ({ ephapax, spin, guests }) => {
    const program = ephapax.compile(spin);
    await program.call("same", [0]);
    new Uint8Array((guests[1]?.exports.memory as WebAssembly.Memory).buffer).fill(255);
    const crash = await program.call("same", [1]).catch(String);
    const results = [await program.call("same", [2], { limits: { memory: 2 ** 30 } })];
    const counts = [guests.length];
    for (const n of [3, 4]) results.push(await program.call("same", [n]));
    return { crash, results, counts: [...counts, guests.length] };
  },
  (found) =>
    expect(found).toEqual({ crash: expect.stringContaining("guest failed"), results: [2, 3, 4], counts: [3, 4] }),
);

test("an idle guest is dropped, and so is one that no longer needs what it touched", async ({ page }) => {
  const site = await serveFolders();
  await page.clock.install();
  await page.goto(site.blank);
  const tools = await page.evaluateHandle<Tools>(`(${prepare.toString()})("/package/index.js")`);
  site.close();
  const guestsAfter = async (pause: number, expression = "1") => {
    await page.clock.runFor(pause);
    return tools.evaluate(({ ephapax, guests }, text) => ephapax.eval(text).then(() => guests.length), expression);
  };
  expect([await guestsAfter(0), await guestsAfter(1000), await guestsAfter(11_000)]).toEqual([1, 1, 2]);
  expect(await guestsAfter(0, 'String.len(String.repeat("x", 30000000))')).toBe(2);
  for (let second = 0; second < 7; second++) await guestsAfter(1000);
  expect(await guestsAfter(0)).toBe(3);
});
