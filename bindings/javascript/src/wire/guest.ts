// One instance of the guest: a request goes in, and a response comes out.

import type { Stream } from "../results.ts";
import { decode, encode } from "./postcard.ts";
import { type Interrupt, Request, Response } from "./protocol.ts";

/** All that the guest can do while it handles a request. */
export interface Io {
  /** The bytes are valid only during the call. */
  write(stream: Stream, bytes: Uint8Array): void;
  interrupted(): Interrupt | undefined;
}

interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  handle(): number;
}

const STREAMS: Record<number, Stream> = { 1: "stdout", 2: "stderr" };
const INTERRUPTS = { timelimit: 1, cancelled: 2 };

export class Guest {
  readonly #exports: Exports;
  #io: Io | undefined;
  #lastWords = "";

  constructor(module: WebAssembly.Module) {
    const write = (code: number, address: number, length: number) => {
      const [stream, bytes] = [STREAMS[code], this.#view(address, length)];
      if (stream) this.#io?.write(stream, bytes);
      else this.#lastWords = new TextDecoder().decode(bytes);
    };
    const interrupted = () => {
      const reason = this.#io?.interrupted();
      return reason ? INTERRUPTS[reason] : 0;
    };
    this.#exports = new WebAssembly.Instance(module, { ephapax: { write, interrupted } }).exports as unknown as Exports;
  }

  send(message: Request, io?: Io): Response {
    const bytes = encode(Request, message);
    this.#io = io;
    try {
      this.#view(this.#exports.reserve(bytes.length), bytes.length).set(bytes);
      const address = this.#exports.handle() >>> 0;
      const length = new DataView(this.#exports.memory.buffer).getUint32(address, true);
      return decode(Response, this.#view(address + 4, length));
    } catch (cause) {
      // Only the front end recurses. Engines differ in how much stack they give, and in how they say so.
      if (/call stack size|too much recursion/.test(String(cause))) {
        throw new Error("the source is nested too deeply for this thread's stack", { cause });
      }
      throw new Error(`the Ephapax guest failed: ${this.#lastWords || String(cause)}`, { cause });
    } finally {
      this.#io = undefined;
    }
  }

  /** Wasm gives its integers as signed, and its memory moves when it grows. */
  #view(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#exports.memory.buffer, address >>> 0, length >>> 0);
  }
}
