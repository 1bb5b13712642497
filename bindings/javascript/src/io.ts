// The input, output, clock and cancellation of one run.

import { nextTask } from "./platform.ts";
import { bytesOf, type RunOptions, type Source } from "./options.ts";
import type { Stream } from "./results.ts";
import type { GuestIo } from "./wire/guest.ts";
import type { Interrupt, Reply, Sample } from "./wire/protocol.ts";

/** The milliseconds for which a run may keep its thread before it lets other tasks in. */
const TURN = 8;
/** The most fuel between two chances to let other tasks in: a few milliseconds' worth. */
const SLICE = 2_000_000;
const LONGEST_TIMER = 2 ** 31 - 1;
const INPUT_CHUNK = 2 ** 16;

export class RunIo implements GuestIo {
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

  /** The fuel until the next pause. Without a sample, that of the first slice. */
  nextSlice(sample: Sample = { fuel: 0, memory: 0, depth: 0 }): number {
    const wanted = this.guard(() => this.options.onSample?.(sample)) ?? SLICE;
    return wanted < SLICE ? Math.max(1, Math.ceil(wanted)) : SLICE;
  }

  /** The reply to the end of a slice. */
  afterSlice(sample: Sample): Reply {
    const reason = this.interrupted();
    return reason ? { tag: "Interrupt", value: reason } : { tag: "ContinueFor", value: this.nextSlice(sample) };
  }

  /** Call it at each pause. It lets other tasks in, if the run has had the thread for its turn. */
  async yieldThread(): Promise<void> {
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
  for await (const piece of typeof input === "string" || ArrayBuffer.isView(input) ? [input] : wholeCharacters(input)) {
    const bytes = bytesOf(piece, "stdin");
    for (let at = 0; at < bytes.length; at += INPUT_CHUNK) yield bytes.subarray(at, at + INPUT_CHUNK);
  }
}

/** Joins the halves of a surrogate pair that two pieces share. */
async function* wholeCharacters(pieces: AsyncIterable<Source>): AsyncGenerator<Source> {
  let half = "";
  for await (const piece of pieces) {
    if (typeof piece === "string") {
      const text = half + piece;
      half = /[\uD800-\uDBFF]/.test(text.slice(-1)) ? text.slice(-1) : "";
      yield text.slice(0, text.length - half.length);
    } else {
      yield* [half, piece];
    }
  }
  yield half;
}
