// What a caller can set.

import type { Host } from "./host.ts";
import type { Sample, Step, Stream } from "./results.ts";
import { encodeText } from "./wire/postcard.ts";

/** Text, or the bytes of a file as it was saved. */
export type Source = string | Uint8Array;

/** What one run may use. `null` is no limit. */
export interface Limits {
  /** Live calls. */
  depth: number;
  /** Bytes of heap and frames together, under 2 GiB. They are reserved at once, and touched only when used. */
  memory: number;
  /** Steps of work. */
  fuel: number | null;
  /** Bytes printed, with the text of the value. */
  output: number | null;
  /** Milliseconds, with waits for input but not for host functions or a turn. Compiling gets as many again. */
  time: number | null;
}

export const DEFAULT_LIMITS: Readonly<Limits> = Object.freeze({
  depth: 1_000_000,
  memory: 64 * 2 ** 20,
  fuel: 1_000_000_000,
  output: 8 * 2 ** 20,
  time: 5000,
});

export interface CompileOptions {
  /** What diagnostics and traces call the source. By default `main.eph`. */
  name?: string;
  /** The sources that `import` can reach, by names such as `shapes/plane`. */
  modules?: Record<string, Source | { name: string; source: Source }>;
  /** The functions and types that the program may use. */
  host?: Host;
  limits?: Partial<Limits>;
}

export interface RunOptions {
  limits?: Partial<Limits>;
  /** What `Argv.args()` gives. */
  args?: string[];
  /** Standard input: all of it, or its pieces, which are awaited only when the program reads. */
  stdin?: Source | AsyncIterable<Source>;
  /** Ends the run with an error of the kind `cancelled`. */
  signal?: AbortSignal;
  /** Takes the output as it is printed, in place of the report. */
  onOutput?: (text: string, stream: Stream) => void;
  /** Sees the machine when it starts, and gives the fuel after which it wants to see it again. */
  onSample?: (sample: Sample) => number;
}

export interface StepOptions {
  /** Is awaited before each expression, until it answers `finish`. The program is then not optimised. */
  onStep?: (step: Step) => "step" | "finish" | Promise<"step" | "finish">;
}

const MOST_MEMORY = 2047 * 2 ** 20;

/** Later layers win. A limit that is `undefined` is not lifted, and a misspelt one is not ignored. */
export function resolveLimits(...layers: (Partial<Limits> | undefined)[]): Readonly<Limits> {
  if (!layers.some(Boolean)) return DEFAULT_LIMITS;
  const limits = { ...DEFAULT_LIMITS };
  for (const [name, limit] of layers.flatMap((layer) => Object.entries<number | null | undefined>(layer ?? {}))) {
    if (!Object.hasOwn(limits, name)) throw new TypeError(`there is no limit named ${name}`);
    if (limit === undefined) continue;
    const most = { depth: 2 ** 32 - 1, memory: MOST_MEMORY }[name];
    const valid = limit === null ? !most : Number.isInteger(limit) && limit >= 0 && limit <= (most ?? 2 ** 63);
    if (!valid) {
      throw new RangeError(
        `the ${name} limit must be a whole number ${most ? `up to ${most}` : "or null"}, not ${limit}`,
      );
    }
    Object.assign(limits, { [name]: limit });
  }
  return limits;
}

/** `what` names the value in an error. */
export function bytesOf(source: Source, what = "the source"): Uint8Array {
  if (typeof source === "string") return encodeText(source, what);
  // Not `instanceof`, which fails for an array from another realm.
  if (Object.prototype.toString.call(source) === "[object Uint8Array]") return source;
  throw new TypeError(`${what} must be a string or a Uint8Array`);
}
