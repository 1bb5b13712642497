// One instance of the guest: a request goes in, and a response comes out.

import type { Stream } from "../results.ts";
import { type Codec, decode, encode } from "./postcard.ts";
import { type Exported, type Interrupt, ReplayRequest, ReplayResponse, Request, Response } from "./protocol.ts";

/** All that the guest can do while it handles a request. */
export interface GuestIo {
  /** The bytes are valid only during the call. */
  write(stream: Stream, bytes: Uint8Array): void;
  interrupted(): Interrupt | undefined;
}

interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  handle(): number;
  load(memory: bigint): number;
  replay(): number;
}

const STREAMS: Record<number, Stream> = { 1: "stdout", 2: "stderr" };
const INTERRUPTS = { timelimit: 1, cancelled: 2 };

/** The compiler recursed past the end of the thread's stack. */
export class StackOverflow extends Error {
  constructor(options?: ErrorOptions) {
    super("the source is nested too deeply for this thread's stack", options);
  }
}

/**
 * Compiles under the language's own limit on nesting, and under a lower one each time that the stack runs out. So the
 * guest itself refuses what this thread cannot hold, and names the place. `attempt` must not reuse a guest that threw.
 */
export function withinStack<T>(attempt: (maxNesting: number | null) => T): T {
  for (const maxNesting of [null, 768, 512, 256, 128]) {
    try {
      return attempt(maxNesting);
    } catch (error) {
      if (!(error instanceof StackOverflow)) throw error;
    }
  }
  return attempt(64);
}

export class Guest {
  readonly #exports: Exports;
  #io: GuestIo | undefined;
  #panicMessage = "";
  /** Why it stopped in the middle of a request, if it did. Its memory is then in no state to serve another. */
  #failure: Error | undefined;

  constructor(module: WebAssembly.Module) {
    const write = (code: number, address: number, length: number) => {
      const [stream, bytes] = [STREAMS[code], this.#view(address, length)];
      if (stream) this.#io?.write(stream, bytes);
      else this.#panicMessage = new TextDecoder().decode(bytes);
    };
    const interrupted = () => {
      const reason = this.#io?.interrupted();
      return reason ? INTERRUPTS[reason] : 0;
    };
    this.#exports = new WebAssembly.Instance(module, { ephapax: { write, interrupted } }).exports as unknown as Exports;
  }

  get failed(): boolean {
    return this.#failure !== undefined;
  }

  send(message: Request, io?: GuestIo): Response {
    return this.#exchange(() => this.#exports.handle(), encode(Request, message), Response, io);
  }

  /** Replaces whatever it held by an exported program, with room for runs of this memory limit. */
  load(exported: Exported, memory: number): Response {
    return this.#exchange(() => this.#exports.load(BigInt(memory)), exported, Response, undefined);
  }

  /** Throws the guest's reason if it cannot serve the request, as for a file that is no record. */
  sendReplay(message: ReplayRequest, io?: GuestIo): Exclude<ReplayResponse, { tag: "Invalid" }> {
    const response = this.#exchange(() => this.#exports.replay(), encode(ReplayRequest, message), ReplayResponse, io);
    if (response.tag === "Invalid") throw new Error(response.value);
    return response;
  }

  #exchange<T>(serve: () => number, request: Uint8Array, response: Codec<T>, io: GuestIo | undefined): T {
    if (this.#failure) throw new Error(`the Ephapax guest has stopped: ${this.#failure.message}`);
    this.#io = io;
    try {
      this.#view(this.#exports.reserve(request.length), request.length).set(request);
      const address = serve() >>> 0;
      const length = new DataView(this.#exports.memory.buffer).getUint32(address, true);
      return decode(response, this.#view(address + 4, length));
    } catch (cause) {
      // Only the compiler recurses. Engines differ in how much stack they give, and in how they say so.
      this.#failure = /call stack size|too much recursion/.test(String(cause))
        ? new StackOverflow({ cause })
        : new Error(`the Ephapax guest failed: ${this.#panicMessage || String(cause)}`, { cause });
      throw this.#failure;
    } finally {
      this.#io = undefined;
    }
  }

  /** Wasm gives its integers as signed, and its memory moves when it grows. */
  #view(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#exports.memory.buffer, address >>> 0, length >>> 0);
  }
}
