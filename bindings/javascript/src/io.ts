// The input, output, clock and cancellation of one run.

import { onAbort } from "./platform.ts";
import { bytesOf, type RunOptions, type Source, type StepOptions } from "./options.ts";
import type { Stream } from "./results.ts";
import { type GuestIo, SLICE } from "./wire/guest.ts";
import type { Interrupt, Reply, Sample } from "./wire/protocol.ts";

const LONGEST_TIMER = 2 ** 31 - 1;
const INPUT_CHUNK = 2 ** 16;

/** The guest writes whole characters, so it keeps no state and all runs can share it. */
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class RunIo implements GuestIo {
  readonly captured = { stdout: "", stderr: "" };
  /** Whether the run has given up what it was waiting for. */
  abandoned = false;
  /** One clock runs at a time: that of the wait limit while the run waits for host functions, else that of the time limit. */
  #isWaiting = false;
  #deadline = Infinity;
  #leftOnOtherClock = Infinity;
  #cancelled = false;
  #checkWait: (() => void) | undefined;
  #input: AsyncGenerator<Uint8Array, undefined> | undefined;
  #controllers: Map<number, AbortController> | undefined;
  #fault: { error: unknown } | undefined;

  constructor(
    readonly timeLimit: number | null,
    readonly options: RunOptions & StepOptions = {},
    readonly waitLimit: number | null = null,
  ) {
    this.restartClocks();
  }

  restartClocks(): void {
    this.#isWaiting = false;
    this.#deadline = performance.now() + (this.timeLimit ?? Infinity);
    this.#leftOnOtherClock = this.waitLimit ?? Infinity;
  }

  setWaiting(isWaiting: boolean): void {
    if (isWaiting === this.#isWaiting) return;
    const now = performance.now();
    this.#isWaiting = isWaiting;
    [this.#deadline, this.#leftOnOtherClock] = [now + this.#leftOnOtherClock, this.#deadline - now];
  }

  write(stream: Stream, bytes: Uint8Array): void {
    const text = decoder.decode(bytes);
    const { onOutput } = this.options;
    if (onOutput) this.guard(() => onOutput(text, stream));
    else this.captured[stream] += text;
  }

  get isCancelled(): boolean {
    return this.#cancelled || this.#fault !== undefined || this.options.signal?.aborted === true;
  }

  cancel(): void {
    this.#cancelled = true;
    this.#checkWait?.();
  }

  interrupted(): Interrupt | undefined {
    if (this.isCancelled) return "cancelled";
    return performance.now() < this.#deadline ? undefined : this.#isWaiting ? "waitlimit" : "timelimit";
  }

  /** No bytes mean the end. */
  async read(): Promise<Uint8Array> {
    this.#input ??= chunksOf(this.options.stdin ?? "");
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

  /** Stops the clock while the run waits for its turn. */
  async untimed(turn: Promise<void>): Promise<void> {
    const left = this.#deadline - performance.now();
    await turn;
    this.#deadline = performance.now() + left;
  }

  /** Cancels the host calls that are out. */
  abandon(): void {
    this.abandoned = true;
    this.#controllers?.forEach((controller) => controller.abort());
  }

  /**
   * Aborts if the call of this number is abandoned while it is out. It is made on demand, since that costs as much as a
   * short call. Each call has its own, since Node warns of an eleventh listener.
   */
  signalOf(call: number): AbortSignal {
    const controller = this.#controllers?.get(call) ?? new AbortController();
    (this.#controllers ??= new Map()).set(call, controller);
    if (this.abandoned) controller.abort();
    return controller.signal;
  }

  forgetCall(call: number): void {
    this.#controllers?.delete(call);
  }

  /** Waits for work that never rejects, unless the run is cancelled or out of time first. */
  wait<T>(work: Promise<T>): Promise<T | undefined> {
    return new Promise((resolve) => {
      let timer: ReturnType<typeof setTimeout> | undefined;
      const end = (result?: T) => {
        clearTimeout(timer);
        unlisten?.();
        if (this.#checkWait === check) this.#checkWait = undefined;
        resolve(result);
      };
      const check = () => {
        if (!this.interrupted()) {
          timer = setTimeout(check, Math.min(Math.ceil(this.#deadline - performance.now()), LONGEST_TIMER));
          return;
        }
        this.abandon();
        end();
      };
      const unlisten = onAbort(this.options.signal, check);
      this.#checkWait = check;
      check();
      void work.then(end);
    });
  }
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
