// The input, output, clock and cancellation of one run.

import { nextTask } from "./platform.ts";
import { bytesOf, type RunOptions, type Source } from "./options.ts";
import type { Stream } from "./results.ts";
import type { Io } from "./wire/guest.ts";
import type { Interrupt } from "./wire/protocol.ts";

/** The milliseconds for which a run may keep its thread before it lets other tasks in. */
const TURN = 8;
const LONGEST_TIMER = 2 ** 31 - 1;
const INPUT_CHUNK = 2 ** 16;

export class Surroundings implements Io {
  readonly captured = { stdout: "", stderr: "" };
  readonly #decoders = { stdout: decoder(), stderr: decoder() };
  readonly #input: AsyncGenerator<Uint8Array, undefined>;
  readonly #deadline: number;
  readonly #stopped = new AbortController();
  #turnEnd = performance.now() + TURN;
  #fault: { error: unknown } | undefined;

  constructor(
    time: number | null,
    readonly options: RunOptions = {},
  ) {
    this.#deadline = performance.now() + (time ?? Infinity);
    this.#input = chunksOf(options.stdin ?? "");
  }

  write(stream: Stream, bytes: Uint8Array): void {
    const text = this.#decoders[stream].decode(bytes, { stream: true });
    const { onOutput } = this.options;
    if (onOutput) this.guard(() => onOutput(text, stream));
    else this.captured[stream] += text;
  }

  interrupted(): Interrupt | undefined {
    if (this.#fault || this.options.signal?.aborted) return "cancelled";
    return performance.now() >= this.#deadline ? "timelimit" : undefined;
  }

  /** No bytes mean the end. */
  async read(): Promise<Uint8Array> {
    return (await this.#input.next()).value ?? new Uint8Array();
  }

  /** Calls the caller's code. If that throws, the run is cancelled in good order, and `rethrow` then throws it. */
  guard<T>(callback: () => T): T | undefined {
    try {
      return this.#fault ? undefined : callback();
    } catch (error) {
      this.fail(error);
      return undefined;
    }
  }

  fail(error: unknown): void {
    this.#fault ??= { error };
  }

  rethrow(): void {
    if (this.#fault) throw this.#fault.error;
  }

  async share(): Promise<void> {
    if (performance.now() < this.#turnEnd) return;
    await nextTask();
    this.#turnEnd = performance.now() + TURN;
  }

  /** Aborts when `wait` gives up. */
  get signal(): AbortSignal {
    return this.#stopped.signal;
  }

  /** Waits for the work, unless the run is cancelled or out of time first. */
  async wait<T>(work: Promise<T>): Promise<T | undefined> {
    const { signal } = this.options;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let check = () => {};
    const interruption = new Promise<undefined>((resolve) => {
      check = () => {
        if (!this.interrupted()) {
          timer = setTimeout(check, Math.min(this.#deadline - performance.now(), LONGEST_TIMER));
          return;
        }
        this.#stopped.abort();
        resolve(undefined);
      };
    });
    signal?.addEventListener("abort", check);
    check();
    try {
      return await Promise.race([work, interruption]);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", check);
    }
  }
}

function decoder(): TextDecoder {
  return new TextDecoder("utf-8", { ignoreBOM: true });
}

/** Never an empty one, and none so large that the guest would hold much outside its memory limit. */
async function* chunksOf(input: Source | AsyncIterable<Source>): AsyncGenerator<Uint8Array, undefined> {
  for await (const piece of typeof input === "string" || ArrayBuffer.isView(input) ? [input] : input) {
    const bytes = bytesOf(piece);
    for (let at = 0; at < bytes.length; at += INPUT_CHUNK) yield bytes.subarray(at, at + INPUT_CHUNK);
  }
}
