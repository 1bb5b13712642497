// Puts compiled modules beside a guest. The guest decides what is hot; this only serves its imports.
//
// The guest calls one row of its table, which holds the `enter` of its newest module. That passes a place which it does
// not have to the module before it.

/** The compiled `ephapax/translator.wasm`, or a function that fetches it when some code is first hot. */
export type TranslatorSource = WebAssembly.Module | (() => Promise<WebAssembly.Module>);

/** The native stack that compiled code may use. A browser's worker has about 500 KB. */
export const STACK_BYTES = 96 * 2 ** 10;
/** The most that one program gets in one guest. The rest of it stays in the evaluator. */
const MOST_JOBS = 200;
const MOST_BYTES = 2 * 2 ** 20;
/** An instance of the translator is kept only while its memory has at most this many bytes. */
const LARGEST_TRANSLATOR = 32 * 2 ** 20;

const STATES = { idle: 0, busy: 1, closed: 2 };

interface TranslatorExports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  translate(): number;
}

export class Translator {
  #source: TranslatorSource | undefined;
  #isLoading = false;
  #instance: TranslatorExports | undefined;

  constructor(source?: TranslatorSource) {
    this.#source = source;
  }

  /** Gives the wasm for a job, which is valid until the next, or says why there is none for now or for good. */
  translate(job: Uint8Array): Uint8Array<ArrayBuffer> | "loading" | "missing" {
    if (typeof this.#source === "function") void this.#load(this.#source as () => Promise<WebAssembly.Module>);
    const source = this.#source;
    if (!source) return this.#isLoading ? "loading" : "missing";
    // Making an instance can start a major garbage collection, so one is kept, unless it traps.
    const exports = this.#instance ?? (new WebAssembly.Instance(source).exports as unknown as TranslatorExports);
    this.#instance = undefined;
    const address = exports.reserve(job.length) >>> 0;
    new Uint8Array(exports.memory.buffer).set(job, address);
    const answer = exports.translate() >>> 0;
    const { buffer } = exports.memory;
    if (buffer.byteLength <= LARGEST_TRANSLATOR) this.#instance = exports;
    return new Uint8Array(buffer, answer + 4, new DataView(buffer).getUint32(answer, true));
  }

  async #load(fetchModule: () => Promise<WebAssembly.Module>): Promise<void> {
    [this.#source, this.#isLoading] = [undefined, true];
    // Without it all programs still run, only slower.
    this.#source = await Promise.resolve()
      .then(fetchModule)
      .catch(() => undefined);
    this.#isLoading = false;
  }
}

/** The compiled code of one instance of the guest. */
export class Jit {
  readonly #translator: Translator;
  readonly #guest: WebAssembly.Exports;
  readonly #row: number;
  #job: Uint8Array | undefined;
  #attached: { modules: number; jobs: number; bytes: number; newest?: WebAssembly.ExportValue };
  #broken = false;

  constructor(translator: Translator, guest: WebAssembly.Exports) {
    this.#translator = translator;
    this.#guest = guest;
    this.#attached = { modules: 0, jobs: 0, bytes: 0 };
    this.#row = (guest.tier as (schedule: number, fuel: bigint) => number)(0, 0n);
  }

  /** No bytes mean that the guest's code has changed. */
  compile(job: Uint8Array): void {
    this.#job = job.length > 0 ? job.slice() : undefined;
    if (!this.#job) this.#attached = { modules: 0, jobs: 0, bytes: 0 };
  }

  /** Does the job, if there is one and the translator is at hand. Gives the status, as the guest reads it. */
  attach(): number {
    try {
      if (this.#job && !this.#isClosed) this.#finish(this.#job);
    } catch {
      // The engine lacks tail calls, or has no room. The evaluator goes on.
      this.#broken = true;
    }
    return 4 * this.#attached.modules + STATES[this.#isClosed ? "closed" : this.#job ? "busy" : "idle"];
  }

  get #isClosed(): boolean {
    return this.#broken || this.#attached.jobs >= MOST_JOBS || this.#attached.bytes >= MOST_BYTES;
  }

  #finish(job: Uint8Array): void {
    const wasm = this.#translator.translate(job);
    if (typeof wasm === "string") {
      this.#broken = wasm === "missing";
      return;
    }
    const attached = this.#attached;
    this.#job = undefined;
    attached.jobs++;
    attached.bytes += wasm.length;
    if (wasm.length === 0) return;
    const table = this.#guest.__indirect_function_table as WebAssembly.Table;
    const guest = { ...this.#guest, table, ...(attached.newest && { fallback: attached.newest }) };
    // An engine only validates a module now, and compiles its functions as they are used. The asynchronous API would
    // cost several turns of the event loop, which is longer than that takes.
    attached.newest = new WebAssembly.Instance(new WebAssembly.Module(wasm), { guest }).exports.enter;
    table.set(this.#row, attached.newest);
    attached.modules++;
  }
}
