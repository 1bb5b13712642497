// Hot code is compiled, and no report shows it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ephapax, type Host } from "ephapax";
import { PACKAGE } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

const translator = new WebAssembly.Module(readFileSync(join(PACKAGE, "dist/translator.wasm")));

interface GuestExports {
  tier(schedule: number, fuel: bigint): number;
  compiled_fuel(): bigint;
}

const { Instance } = WebAssembly;
let guests: GuestExports[] = [];
/** The arguments that new guests get for `tier`, to force the switch. */
let forced: [number, bigint] | undefined;
const compiledFuel = () => guests.reduce((sum, guest) => sum + Number(guest.compiled_fuel()), 0);

test.beforeEach(() => {
  [guests, forced] = [[], undefined];
  const construct = (_: unknown, args: ConstructorParameters<typeof Instance>) => {
    const { exports } = new Instance(...args);
    if (!exports.tier) return { exports };
    const guest = exports as unknown as GuestExports;
    guests.push(guest);
    return { exports: { ...exports, tier: (...usual: [number, bigint]) => guest.tier(...(forced ?? usual)) } };
  };
  WebAssembly.Instance = new Proxy<typeof Instance>(Instance, { construct });
});

test.afterEach(() => {
  WebAssembly.Instance = Instance;
});

const host: Host = { functions: { ask: { signature: "fn(I32) -> I32", call: ([n]) => Promise.resolve(n) } } };
const FIB = "fn fib(n: I32): I32 = if n < 2 then n else fib(n - 1) + fib(n - 2)\n";
const PROGRAMS = [
  `${FIB}fn main(): [I32] = Task.map([21, 22], fn(n) => { println(fib(ask(n))); fib(ask(n)) })`,
  "fn depth(n: I32): I32 = if n == 0 then ask(0) else depth(n - 1) % 1000 + 1\nfn main(): I32 = depth(300000)",
  'fn main(): I32 = List.range(0, 30000) |> List.map(fn(n) => String.len("${n}") / (29999 - n)) |> List.sum',
  "fn spin(n: I64): I64 = spin(n + 1)\nfn main(): I64 = spin(0)",
];

test("reports are equal wherever the switch falls", async ({ ephapax: { module } }) => {
  const options = { host, limits: { fuel: 5_000_000, time: null } };
  const reports = async (ephapax: Ephapax) => {
    const all = [];
    for (const source of PROGRAMS) all.push(await ephapax.run(source, options));
    return all;
  };
  const expected = await reports(new Ephapax(module));
  expect(expected.map(({ error }) => error?.kind)).toEqual([undefined, undefined, "runtime", "fuel"]);
  expect(compiledFuel()).toBe(0);
  for (forced of [undefined, [1, 0n], [1, 777n], [1, 50_001n], [2, 3000n]] as (typeof forced)[]) {
    guests = [];
    expect(await reports(new Ephapax(module, undefined, translator))).toEqual(expected);
    expect(compiledFuel()).toBeGreaterThan(1_000_000);
  }
});

test("the translator is fetched once, when code is hot, and a run does without it", async ({ ephapax: { module } }) => {
  let fetches = 0;
  const program = new Ephapax(module, undefined, () => (fetches++, Promise.resolve(translator))).compile(FIB);
  expect([await program.call("fib", [10]), fetches]).toEqual([55, 0]);
  for (let call = 0; call < 2000; call++) await program.call("fib", [15]);
  expect([fetches, compiledFuel() > 0]).toEqual([1, true]);

  const wrong = [() => Promise.reject(new Error("offline")), () => Promise.resolve(module)];
  for (const source of wrong)
    expect(await new Ephapax(module, undefined, source).compile(FIB).call("fib", [30])).toBe(832040);
});

test("compiled code can be cancelled, and works in sessions and in runs that lose their guests", async ({
  ephapax: { module },
}) => {
  const ephapax = new Ephapax(module, undefined, translator);
  const stopped = await ephapax.run(PROGRAMS[3] ?? "", {
    limits: { fuel: null, time: null },
    signal: AbortSignal.timeout(100),
  });
  expect(stopped.error?.kind).toBe("cancelled");

  const session = ephapax.session();
  await session.eval(FIB);
  for (const [input, value] of [
    ["fib(27)", "196418"],
    ["fib(27) / 0", null],
    ["fib(28)", "317811"],
  ] as const) {
    expect((await session.eval(input)).value).toBe(value);
  }

  const program = ephapax.compile(`${FIB}fn twice(n: I32): I32 = fib(ask(fib(n) % 2 + 24))`, { host });
  const runs = await Promise.all(Array.from({ length: 50 }, () => program.start("twice", [25])));
  for (const step of await Promise.all(runs.map((run) => run.step()))) expect(step).toMatchObject({ args: [25] });
  for (const run of runs) run.reply(0, 25);
  for (const progress of await Promise.all(runs.map((run) => run.finish())))
    expect(progress).toMatchObject({ report: { result: 75025 } });
});
