// JavaScript values to and from the guest's JSON. A value arrives exactly, or is an error that names its path.
//
// `JSON.stringify` and `JSON.parse` alone would change many in silence:
//
//     2 ** 60     1152921504606847000     an I64 gets another number
//     -0, NaN     0, null
//     new Set     {}
//     9007199254740993 is read as 9007199254740992; here an integer that a `number` cannot hold is a `bigint`
//
// In host calls, the floats that JSON lacks are the bare words `NaN`, `Infinity` and `-Infinity`. Neither direction
// recurses, since a program's values may be nested to any depth.

/** Makes a number pass through `JSON.parse` as a string. A program cannot guess it. */
const MARK = `number-${crypto.getRandomValues(new Uint32Array(4)).join("-")}:`;
/** A whole number token, or what tells whether one stands inside a string. */
const TOKEN = /\\.|"|NaN|-?Infinity|-?\d[\d.eE+-]*/g;
const NON_FINITE = /NaN|Infinity/;

export function parse(text: string): unknown {
  if (!/\d{16}|NaN|Infinity/.test(text)) return JSON.parse(text);
  let inString = false;
  const marked = text.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    const special = NON_FINITE.test(token) || (/^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)));
    return special && !inString ? `"${MARK}${token}"` : token;
  });
  const root = { value: JSON.parse(marked) as unknown };
  const unvisited: Record<string, unknown>[] = [root];
  for (let holder; (holder = unvisited.pop());) {
    for (const [key, part] of Object.entries(holder)) {
      if (typeof part === "object" && part) {
        unvisited.push(part as Record<string, unknown>);
      } else if (typeof part === "string" && part.startsWith(MARK)) {
        const token = part.slice(MARK.length);
        holder[key] = NON_FINITE.test(token) ? Number(token) : BigInt(token);
      }
    }
  }
  return root.value;
}

/** An array or an object whose members are being written. */
interface Container {
  value: Record<string | number, unknown>;
  /** An array has none. */
  keys: string[] | undefined;
  length: number;
  /** How many members have been started. */
  started: number;
}

/** A longer path loses its middle. */
const LONGEST_PATH = 16;

/** Throws a `TypeError` whose path starts at `root`, such as `argument 1`. */
export function stringify(value: unknown, root: string, { bareFloats = false } = {}): string {
  const open: Container[] = [];
  const ancestors = new Set<unknown>();
  const refuse = (problem: string): never => {
    const steps = open.map(({ keys, started }) =>
      keys ? `.${keys[started - 1]?.toWellFormed()}` : `[${started - 1}]`,
    );
    if (steps.length > LONGEST_PATH) steps.splice(LONGEST_PATH / 2, steps.length - LONGEST_PATH, "…");
    throw new TypeError(`${root}${steps.join("")}: ${problem}`);
  };
  const quote = (text: string) => (text.isWellFormed() ? JSON.stringify(text) : refuse("half of a surrogate pair"));

  /** The text of a value that has no members, or the opening bracket of one that has. */
  const begin = (part: unknown): string => {
    if (typeof part === "string") return quote(part);
    if (typeof part === "number") {
      return bareFloats || Number.isFinite(part) ? numberText(part) : refuse(`${part} cannot pass as JSON`);
    }
    if (typeof part === "boolean" || typeof part === "bigint" || part === null) return String(part);
    // As a result or a field it means "nothing", which the guest takes only for `()`, `None` or `Json.Null`.
    if (part === undefined) return open.at(-1)?.keys || open.length === 0 ? "null" : refuse("an item is undefined");
    if (typeof part !== "object") return refuse(`a ${typeof part} cannot pass as JSON`);
    if (ancestors.has(part)) return refuse("the value contains itself");
    const keys = Array.isArray(part) ? undefined : isPlain(part) ? Object.keys(part) : refuse(whyNotPlain(part));
    open.push({ value: part as Container["value"], keys, length: (keys ?? (part as unknown[])).length, started: 0 });
    ancestors.add(part);
    return keys ? "{" : "[";
  };

  let text = begin(value);
  for (let top; (top = open.at(-1));) {
    if (top.started === top.length) {
      text += top.keys ? "}" : "]";
      ancestors.delete(open.pop()?.value);
      continue;
    }
    const index = top.started++;
    const key = top.keys?.[index];
    if (index > 0) text += ",";
    text += key === undefined ? begin(top.value[index]) : `${quote(key)}:${begin(top.value[key])}`;
  }
  return text;
}

function numberText(value: number): string {
  if (Object.is(value, -0)) return "-0";
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return String(value);
  // `String` pads the shortest digits with zeros, which spells another integer.
  return Math.abs(value) <= 2 ** 63 ? String(BigInt(value)) : value.toExponential();
}

/** Whether its own fields are all that it holds. It may come from another realm, with another `Object.prototype`. */
function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value) as object | null;
  return prototype === null || (Object.getPrototypeOf(prototype) === null && Object.hasOwn(prototype, "isPrototypeOf"));
}

function whyNotPlain(value: object): string {
  const name = (value.constructor as { name?: string } | undefined)?.name || "this class";
  const hints: [boolean, string][] = [
    [value instanceof Map, "an object, as `Object.fromEntries` makes"],
    [value instanceof Date, "a string or a number, as `toISOString` and `getTime` make"],
    [value instanceof Promise, "what it gives"],
    [Symbol.iterator in value, "an array, as `Array.from` makes"],
  ];
  const hint = hints.find(([applies]) => applies)?.[1] ?? "a plain object, as `{ ...value }` makes";
  return `an instance of ${name} cannot pass as JSON; pass ${hint}`;
}
