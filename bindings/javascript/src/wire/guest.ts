// One instance of the guest: a request goes in, and a response comes out.

import type { Stream } from "../results.ts";
import { type Codec, decode, encode } from "./postcard.ts";
import { expect, type Exported, type Interrupt, ReplayRequest, ReplayResponse, Request, Response } from "./protocol.ts";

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

/** The bytes of requests past which a journal is given up, and what each request costs besides its own. */
const LARGEST_JOURNAL = 8 * 2 ** 20;
const ENTRY_BYTES = 128;

/** The requests of one run so far. They bring another guest to the same state. */
export class Journal {
  /** None once they were too large to keep. */
  requests: Uint8Array[] | undefined = [];
  /** What serving them took. */
  milliseconds = 0;
  #bytes = 0;

  add(request: Uint8Array, milliseconds: number): void {
    this.milliseconds += milliseconds;
    this.#bytes += request.length + ENTRY_BYTES;
    if (this.#bytes > LARGEST_JOURNAL) this.requests = undefined;
    this.requests?.push(request);
  }
}

/** Compiling it frees all that a guest held. */
const NOTHING: Request = {
  tag: "Compile",
  value: {
    file: { name: "", bytes: new Uint8Array() },
    goal: { tag: "Interactive", value: null },
    environment: { functions: [], types: [], colour: false, max_nesting: null, bare_floats: false },
  },
};

/** It is instantiated at its first request. */
export class Guest {
  /** What it loaded. Whoever changes or replaces that must unset this. */
  program: Exported | undefined;
  /** Whether it waits for a reply. */
  paused = false;
  /** Gets each request that `send` has served. */
  journal: Journal | undefined;
  #instance: Exports | undefined;
  #io: GuestIo | undefined;
  #panicMessage = "";
  /** Why it stopped in the middle of a request, if it did. Its memory is then in no state to serve another. */
  #failure: Error | undefined;

  constructor(readonly module: WebAssembly.Module) {}

  #instantiate(): Exports {
    const write = (code: number, address: number, length: number) => {
      const [stream, bytes] = [STREAMS[code], view(exports, address, length)];
      if (stream) this.#io?.write(stream, bytes);
      else this.#panicMessage = new TextDecoder().decode(bytes);
    };
    const interrupted = () => {
      const reason = this.#io?.interrupted();
      return reason ? INTERRUPTS[reason] : 0;
    };
    // The guest asks for compiled code only after a call of its export `tier`.
    const ephapax = { write, interrupted, compile: () => 0, attach: () => 0, stack: () => 0 };
    const exports = new WebAssembly.Instance(this.module, { ephapax }).exports as unknown as Exports;
    return exports;
  }

  get failed(): boolean {
    return this.#failure !== undefined;
  }

  /** The bytes of its memory, touched or not. */
  get size(): number {
    return this.#instance?.memory.buffer.byteLength ?? 0;
  }

  /** Drops the instance, so that the next request gets a new one. */
  discard(): void {
    this.#instance = this.#failure = this.program = undefined;
    this.#panicMessage = "";
    this.paused = false;
  }

  send(message: Request, io?: GuestIo): Response {
    const request = encode(Request, message);
    const started = performance.now();
    const response = this.#handle(request, io);
    this.journal?.add(request, performance.now() - started);
    return response;
  }

  /** Serves a request from a journal. Its output was already taken, and nothing interrupts it. */
  repeat(request: Uint8Array): void {
    this.#handle(request, undefined);
  }

  /** Gives the program with the constants and the data that it has. */
  export(): Exported {
    return expect("Exported", this.send({ tag: "Export", value: null }));
  }

  /** Replaces whatever it held by an exported program, with room for runs of this memory limit. */
  load(exported: Exported, memory: number): Response {
    // Else the new region would be reserved beside the old one.
    if (this.#instance) this.send(NOTHING);
    this.program = undefined;
    const response = this.#exchange((exports) => exports.load(BigInt(memory)), exported, Response, undefined);
    if (response.tag === "Ready") this.program = exported;
    return response;
  }

  #handle(request: Uint8Array, io: GuestIo | undefined): Response {
    const response = this.#exchange((exports) => exports.handle(), request, Response, io);
    this.paused = response.tag === "Paused";
    return response;
  }

  /** Throws the guest's reason if it cannot serve the request, as for a file that is no record. */
  sendReplay(message: ReplayRequest, io?: GuestIo): Exclude<ReplayResponse, { tag: "Invalid" }> {
    const response = this.#exchange((exports) => exports.replay(), encode(ReplayRequest, message), ReplayResponse, io);
    if (response.tag === "Invalid") throw new Error(response.value);
    return response;
  }

  #exchange<T>(
    serve: (exports: Exports) => number,
    request: Uint8Array,
    response: Codec<T>,
    io: GuestIo | undefined,
  ): T {
    if (this.#failure) throw new Error(`the Ephapax guest has stopped: ${this.#failure.message}`);
    const exports = (this.#instance ??= this.#instantiate());
    this.#io = io;
    try {
      view(exports, exports.reserve(request.length), request.length).set(request);
      const address = serve(exports) >>> 0;
      const length = new DataView(exports.memory.buffer).getUint32(address, true);
      return decode(response, view(exports, address + 4, length));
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
}

/** Wasm gives its integers as signed, and its memory moves when it grows. */
function view({ memory }: Exports, address: number, length: number): Uint8Array {
  return new Uint8Array(memory.buffer, address >>> 0, length >>> 0);
}
