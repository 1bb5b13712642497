// `node dist/calls.js PACKAGE REPEATS` measures calls of `x + 1` in an application with a large heap.
//
// PACKAGE is the path of the built package's `index.js`. The figures are printed as JSON.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { getQuickJS, type QuickJSContext, type QuickJSHandle } from "quickjs-emscripten";

/** What is used of the package, so that this file compiles before that is built. */
interface Package {
  load(): Promise<{
    compile(source: string, options?: object): { call(name: string, args: unknown[]): Promise<unknown> };
  }>;
}

type Call = (x: number) => unknown;

const LIVE_BYTES = 100e6;
const OVERLAPPING = 5000;
const [path, repeats] = process.argv.slice(2);
if (!path || !repeats) throw new Error("usage: calls.js PACKAGE REPEATS");

/** Small objects, as a cache of rows holds. */
function liveObjects(): object[] {
  const rows: object[] = [];
  assert(gc, "run Node with --expose-gc");
  for (gc(); process.memoryUsage().heapUsed < LIVE_BYTES; gc()) {
    for (let n = 0; n < 50_000; n++) rows.push({ id: n, name: `row ${rows.length}`, tags: [n] });
  }
  return rows;
}

async function repeated<T>(measure: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < Number(repeats)) results.push(await measure());
  return results;
}

/** Microseconds for each call, when each is awaited before the next. */
async function oneByOne(call: Call, count: number): Promise<number[]> {
  const measure = async () => {
    const start = performance.now();
    for (let x = 0; x < count; x++) assert.equal(await call(x), x + 1);
    return ((performance.now() - start) * 1e3) / count;
  };
  await measure();
  return repeated(measure);
}

/** Milliseconds in all, and between the two ticks of a timer that were furthest apart. */
function allAtOnce(call: Call): Promise<{ total: number; stall: number }[]> {
  return repeated(async () => {
    const start = performance.now();
    let [lastTick, stall] = [start, 0];
    const timer = setInterval(() => {
      stall = Math.max(stall, performance.now() - lastTick);
      lastTick = performance.now();
    }, 1);
    const results = await Promise.all(Array.from({ length: OVERLAPPING }, (_, x) => call(x)));
    const total = performance.now() - start;
    await sleep(2);
    clearInterval(timer);
    results.forEach((result, x) => assert.equal(result, x + 1));
    return { total, stall };
  });
}

async function quickjsCalls(): Promise<{ kept: Call; fresh: Call }> {
  const runtime = (await getQuickJS()).newRuntime();
  let deadline = Infinity;
  runtime.setMemoryLimit(64 * 2 ** 20);
  runtime.setInterruptHandler(() => performance.now() > deadline);
  const define = (vm: QuickJSContext) => vm.unwrapResult(vm.evalCode("(x) => x + 1"));
  const apply = (vm: QuickJSContext, next: QuickJSHandle, x: number) => {
    deadline = performance.now() + 5000;
    const result = vm.newNumber(x).consume((arg) => vm.unwrapResult(vm.callFunction(next, vm.undefined, arg)));
    return result.consume((handle) => vm.getNumber(handle));
  };
  const keptVm = runtime.newContext();
  const keptNext = define(keptVm);
  return {
    kept: (x) => apply(keptVm, keptNext, x),
    fresh(x) {
      const vm = runtime.newContext();
      const result = define(vm).consume((next) => apply(vm, next, x));
      vm.dispose();
      return result;
    },
  };
}

const rows = liveObjects();
const ephapax = await ((await import(pathToFileURL(path).href)) as Package).load();
const pure = ephapax.compile("fn next(x: I32): I32 = x + 1");
const waiting = ephapax.compile('extern "host" { fn one(): I32 }\nfn next(x: I32): I32 = x + one()', {
  host: { functions: { one: { signature: "fn() -> I32", call: () => sleep(10, 1) } } },
});
const quickjs = await quickjsCalls();

const each = {
  ephapax: await oneByOne((x) => pure.call("next", [x]), 20_000),
  "QuickJS, kept context": await oneByOne(quickjs.kept, 20_000),
  "QuickJS, fresh context": await oneByOne(quickjs.fresh, 1000),
};
const overlapping = {
  ephapax: await allAtOnce((x) => pure.call("next", [x])),
  "ephapax, each waits 10 ms for its host": await allAtOnce((x) => waiting.call("next", [x])),
  "QuickJS, kept context": await allAtOnce(quickjs.kept),
  "QuickJS, fresh context": await allAtOnce(quickjs.fresh),
};
// Reading the rows here keeps them alive until now.
console.log(JSON.stringify({ each, overlapping, calls: OVERLAPPING, rows: rows.length }));
