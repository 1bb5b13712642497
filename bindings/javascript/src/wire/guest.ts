// One instance of the guest: a request goes in, and a response comes out.

import type { Stream } from "../results.ts";
import { Jit, STACK_BYTES, type Translator } from "./jit.ts";
import { type Codec, decode, encode } from "./postcard.ts";
import {
  expect,
  expectJournal,
  type Exported,
  type HostFunction,
  type Interrupt,
  JournalRequest,
  JournalResponse,
  type Pause,
  ReplayRequest,
  ReplayResponse,
  Request,
  Response,
} from "./protocol.ts";

/** What guests are made of. */
export interface Engine {
  module: WebAssembly.Module;
  translator: Translator;
}

/** The most fuel between two chances to let other tasks in: under 8 ms, even in the slowest built-ins. */
export const SLICE = 200_000;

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
  journal(): number;
}

const STREAMS: Record<number, Stream> = { 1: "stdout", 2: "stderr" };
const INTERRUPTS = { timelimit: 1, waitlimit: 1, cancelled: 2 };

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

/** The bytes of requests past which a log is given up, and what each request costs besides its own. */
const LARGEST_LOG = 8 * 2 ** 20;
const ENTRY_BYTES = 128;

/** An encoded `Request`, or a `JournalRequest`. */
interface Message {
  bytes: Uint8Array;
  forJournal: boolean;
}

/**
 * The requests of one run so far. They bring another guest to the same state. The replies to slices are left out, since
 * where a slice ends depends on what is compiled by then.
 */
export class RequestLog {
  /** None once they were too large to keep. */
  requests: Message[] | undefined = [];
  /** What serving them took. */
  milliseconds = 0;
  #bytes = 0;

  add(request: Message): void {
    this.#bytes += request.bytes.length + ENTRY_BYTES;
    if (this.#bytes > LARGEST_LOG) this.requests = undefined;
    this.requests?.push(request);
  }
}

const NEXT_SLICE: Request = { tag: "Reply", value: { tag: "ContinueFor", value: SLICE } };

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
  /** What it waits for a reply to, if anything. */
  paused: Pause["tag"] | undefined;
  /** Gets the requests that it serves. */
  log: RequestLog | undefined;
  /** Whether `send` goes through the journal. Whoever gives it to another run must unset this. */
  journalled = false;
  #instance: Exports | undefined;
  #io: GuestIo | undefined;
  #panicMessage = "";
  /** Its journal refused a request, as when a replay departs. Its session may or may not be paused. */
  #inDoubt = false;
  /** Why it stopped in the middle of a request, if it did. Its memory is then in no state to serve another. */
  #failure: Error | undefined;

  constructor(readonly engine: Engine) {}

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
    const compile = (address: number, length: number) => jit.compile(view(exports, address, length));
    const ephapax = { write, interrupted, compile, attach: () => jit.attach(), stack: () => STACK_BYTES };
    const instance = new WebAssembly.Instance(this.engine.module, { ephapax });
    const exports = instance.exports as unknown as Exports;
    const jit = new Jit(this.engine.translator, instance.exports);
    return exports;
  }

  /** Whether it is unfit for another run. */
  get failed(): boolean {
    return this.#failure !== undefined || this.#inDoubt;
  }

  /** The bytes of its memory, touched or not. */
  get size(): number {
    return this.#instance?.memory.buffer.byteLength ?? 0;
  }

  /** Drops the instance, so that the next request gets a new one. */
  discard(): void {
    this.#instance = this.#failure = this.program = undefined;
    this.#panicMessage = "";
    this.paused = undefined;
    this.journalled = this.#inDoubt = false;
  }

  send(message: Request, io?: GuestIo): Response {
    return expectJournal("Session", this.#serveLogged(this.#encode(message), io));
  }

  sendJournal(message: JournalRequest, io?: GuestIo): JournalResponse {
    return this.#serveLogged({ bytes: encode(JournalRequest, message), forJournal: true }, io);
  }

  /** From now on, it keeps what is needed to suspend. */
  openJournal(functions: HostFunction[], limit: number): void {
    expectJournal("Session", this.sendJournal({ tag: "Open", value: { functions, limit } }));
    this.journalled = true;
  }

  /** Serves the requests of its log, and yields between them. Their output was already taken, and nothing interrupts them. */
  *catchUp(): Generator<void> {
    for (const request of this.log?.requests ?? []) {
      this.journalled = request.forJournal;
      yield void this.#serve(request);
      while (this.paused === "Slice") yield void this.#serve(this.#encode(NEXT_SLICE));
    }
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

  #encode(value: Request): Message {
    const forJournal = this.journalled;
    return { bytes: forJournal ? encode(JournalRequest, { tag: "Send", value }) : encode(Request, value), forJournal };
  }

  #serveLogged(request: Message, io: GuestIo | undefined): JournalResponse {
    const { log } = this;
    if (!log) return this.#serve(request, io);
    const [started, followsSlice] = [performance.now(), this.paused === "Slice"];
    const response = this.#serve(request, io);
    if (!followsSlice) log.add(request);
    log.milliseconds += performance.now() - started;
    return response;
  }

  #serve({ bytes, forJournal }: Message, io?: GuestIo): JournalResponse {
    const response: JournalResponse = forJournal
      ? this.#exchange((exports) => exports.journal(), bytes, JournalResponse, io)
      : { tag: "Session", value: this.#exchange((exports) => exports.handle(), bytes, Response, io) };
    if (response.tag !== "Session") return response;
    const answer = response.value;
    if (answer.tag === "Paused") this.paused = answer.value.tag;
    else if (answer.tag === "Invalid") this.#inDoubt ||= forJournal;
    else if (answer.tag !== "Ready") this.paused = undefined;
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
