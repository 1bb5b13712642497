// JSON in which an I64 stays exact: an integer that a `number` cannot hold is a `bigint`.

/** Makes a bigint pass through the built-in functions as a string. A program cannot guess it. */
const MARK = `bigint-${crypto.getRandomValues(new Uint32Array(4)).join("-")}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
/** A whole number token, or what tells whether one stands inside a string. */
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

export function parse(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  let inString = false;
  const marked = text.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    return !inString && /^-?\d{16,19}$/.test(token) && !Number.isSafeInteger(Number(token))
      ? `"${MARK}${token}"`
      : token;
  });
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

export function stringify(value: unknown): string {
  const text = JSON.stringify(value ?? null, (_, part: unknown) => {
    // The built-in function would quietly write `null` for the one and `{}` for the other.
    if (typeof part === "number" && !Number.isFinite(part)) throw new TypeError(`JSON cannot hold ${part}`);
    if (part instanceof Map) throw new TypeError("pass a Map as an object, with Object.fromEntries");
    return typeof part === "bigint" ? `${MARK}${part}` : part;
  });
  return text.replace(MARKED, "$1");
}
