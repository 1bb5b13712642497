// A value arrives exactly, or is an error that names its path: as an argument, as a result, and through a host function.

import { runInNewContext } from "node:vm";
import type { Ephapax } from "ephapax";
import { expect, test } from "./fixtures.ts";

/** `same(x)` gives its argument back. `via_host()` sends what the host's `give` gives on to its `take`. */
function echo(ephapax: Ephapax, type: string) {
  let given: unknown, taken: unknown;
  const functions = {
    give: { signature: `fn() -> ${type}`, call: () => given },
    take: { signature: `fn(${type}) -> ()`, call: ([value]: unknown[]) => void (taken = value) },
  };
  const source = `extern "host" { fn give(): ${type}; fn take(x: ${type}): () }
    fn same(x: ${type}): ${type} = x
    fn shown(x: ${type}): String = show(x)
    fn via_host(): () = take(give())`;
  const program = ephapax.compile(source, { host: { functions } });
  return {
    call: (value: unknown) => program.call("same", [value]),
    shown: (value: unknown) => program.call("shown", [value]),
    host: async (value: unknown) => ((given = value), await program.call("via_host"), taken),
  };
}

const PROTO = JSON.parse('{ "__proto__": 1, "constructor": 2 }') as object;
const BIG_PROTO = Object.defineProperty({}, "__proto__", { value: 2n ** 62n, enumerable: true });
const TRICKY = ["inf", "-inf", "NaN", "Infinity", '\\" NaN 12345678901234567890', "\uFEFF\0😀", ""];

/** A type, a value, and what comes back if that is written differently. */
const EXACT: [string, unknown, unknown?][] = [
  ["[F64]", [-0, 0, 0.1, 5e-324, Number.MAX_VALUE, 2 ** 53, 2 ** 60, 2 ** 63, 2 ** 64 + 2 ** 12, 1e21, -1e300]],
  ["[F32]", [-0, 0.5, 0.1]],
  ["[I32]", [-0, 7n], [0, 7]],
  ["[I64]", [2 ** 60, -(2 ** 63), 2 ** 53 - 1], [2n ** 60n, -(2n ** 63n), 2 ** 53 - 1]],
  ["[I64]", [2n ** 53n + 1n, 2n ** 63n - 1n]],
  ["[String]", TRICKY],
  ["[Decimal]", [0.1, -3, 1e-20, 123456789012.345, "1234567890.123456789012345678", "9007199254740993"]],
  ["[Decimal]", ["12.50", 0.1 + 0.2, 2n ** 64n], [12.5, "0.30000000000000004", "18446744073709551616"]],
  ["(Date, Time, Set<I32>)", ["2028-02-29", "2028-02-29T10:00:00.5Z", [2, 1]]],
  ["Json", { a: [-0, 1.5, 2n ** 60n, 1e300, null, true], b: TRICKY }],
  ["Map<String, I32>", PROTO],
  ["Map<String, I64>", BIG_PROTO],
  ["Map<String, I32>", runInNewContext("({ a: 1 })"), { a: 1 }],
  ["Map<String, I32>", Object.assign(Object.create(null), { a: 1 }), { a: 1 }],
  ["Map<String, Option<I32>>", { a: undefined }, { a: null }],
  ["Option<I32>", undefined, null],
  ["[[I32]]", Array<number[]>(2).fill([1])],
];

test("values arrive exactly", async ({ ephapax }) => {
  for (const [type, value, ...written] of EXACT) {
    const { call, host } = echo(ephapax, type);
    const expected = written.length > 0 ? written[0] : value;
    for (const back of [await call(value), await host(value)]) {
      expect.soft(back, type).toEqual(expected);
      expect.soft(Object.entries(back ?? {}), type).toEqual(Object.entries(expected ?? {}));
    }
  }
  expect(await echo(ephapax, "I64").shown(2 ** 60)).toBe("1152921504606846976i64");
});

test("NaN and the infinities pass to and from host functions, and only as floats", async ({ ephapax }) => {
  const floats = [NaN, Infinity, -Infinity];
  expect(await echo(ephapax, "[F64]").host(floats)).toEqual(floats);
  expect(await echo(ephapax, "[Option<F32>]").host([...floats, null])).toEqual([...floats, null]);
  expect(await echo(ephapax, "(String, F64)").host(["inf", Infinity])).toEqual(["inf", Infinity]);
  await expect(echo(ephapax, "[F64]").call([1, NaN])).rejects.toThrow("argument 1[1]: NaN");
  await expect(ephapax.compile("fn f(): [F64] = [1.0 / 0.0]").call("f")).rejects.toThrow("result[0]: an infinity");
});

const cyclic: unknown[] = [];
cyclic.push(cyclic);
class Point {
  x = 1;
}

/** A type, a value that it cannot take, and the path and problem in the error. */
const REFUSED: [string, unknown, RegExp][] = [
  ["Json", { a: new Set([1]) }, /\.a: an instance of Set .*Array\.from/],
  ["Map<String, I32>", new Map([["a", 1]]), /: an instance of Map .*Object\.fromEntries/],
  ["[String]", [new Date(0)], /\[0\]: an instance of Date/],
  ["Json", [new Uint8Array(1)], /\[0\]: an instance of Uint8Array/],
  ["Json", [new Point()], /\[0\]: an instance of Point/],
  ["Json", [Object.create({ inherited: 1 })], /\[0\]: an instance of/],
  ["Json", { a: () => 1 }, /\.a: a function/],
  ["Json", { a: Symbol() }, /\.a: a symbol/],
  ["[Option<I32>]", [1, undefined], /\[1\]: an item is undefined/],
  ["[Option<I32>]", Array(2), /\[0\]: an item is undefined/],
  ["Map<String, I32>", { a: undefined }, /\.a: expected an I32, found null/],
  ["[String]", ["\uD800"], /\[0\]: half of a surrogate pair/],
  ["Map<String, I32>", { "\uDC00": 1 }, /: half of a surrogate pair/],
  ["Json", cyclic, /\[0\]: the value contains itself/],
  ["[F64]", ["inf"], /\[0\]: expected an F64, found the string "inf"/],
  ["[String]", [Infinity], /\[0\]: .*Infinity/],
  ["[I32]", [NaN], /\[0\]: .*NaN/],
  ["[I64]", [2 ** 63], /\[0\]: expected an I64/],
  ["[I64]", [2n ** 64n], /\[0\]: expected an I64/],
  ["[F64]", [2n ** 53n + 1n], /\[0\]: expected a number that an F64 holds/],
  ["[F32]", [1 / 3], /\[0\]: expected a number that an F32 holds/],
];

test("what cannot arrive exactly is an error that names its path", async ({ ephapax }) => {
  for (const [type, value, problem] of REFUSED) {
    const { call, host } = echo(ephapax, type);
    await expect.soft(call(value)).rejects.toThrow(new RegExp(`argument 1.*${problem.source}`));
    await expect.soft(host(value)).rejects.toThrow(new RegExp(`\`give\` gave a wrong result.*${problem.source}`));
  }
});

test("a value may be nested to any depth", async ({ ephapax }) => {
  let value: unknown = 2n ** 60n;
  for (let level = 0; level < 50_000; level++) value = [value];
  let [back, depth] = [await echo(ephapax, "Json").call(value), 0];
  for (; Array.isArray(back); depth++) back = back[0];
  expect([depth, back]).toEqual([50_000, 2n ** 60n]);
});

test("text is never changed on its way in", async ({ ephapax }) => {
  async function* pieces(...texts: string[]) {
    for (const text of texts) yield await Promise.resolve(text);
  }
  expect((await ephapax.eval("IO.read_all()", { stdin: pieces("a\uD83D", "\uDE00") })).value).toBe('"a😀"');
  for (const stdin of ["\uD83D", pieces("a\uD83D")]) {
    expect((await ephapax.eval("IO.read_all()", { stdin })).error?.message).toContain("half of a surrogate pair");
  }
  await expect(ephapax.eval('"\uD83D"')).rejects.toThrow("the source holds half of a surrogate pair");
  await expect(ephapax.eval("Argv.args()", { args: ["\uD83D"] })).rejects.toThrow("half of a surrogate pair");
});
