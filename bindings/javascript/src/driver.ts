// Carries one guest through a compilation or a run, by answering each of its pauses.

import { HandleTable, type HostContext } from "./host.ts";
import {
  bytesOf,
  type CompileOptions,
  resolveLimits,
  type RunOptions,
  type Source,
  type StepOptions,
} from "./options.ts";
import type { Report } from "./results.ts";
import { Surroundings } from "./surroundings.ts";
import { Guest } from "./wire/guest.ts";
import * as json from "./wire/json.ts";
import {
  expect,
  type Exported,
  type File,
  type Goal,
  type Outcome,
  type Pause,
  type Reply,
  type Response,
  type Run,
} from "./wire/protocol.ts";

/** The most fuel between two chances to let other tasks in: a few milliseconds' worth. */
const SLICE = 2_000_000;

/** What a run does, and what becomes of its value. */
export type Job = Pick<Run, "task" | "delivery"> & Partial<Pick<Run, "argv">>;

export class Driver {
  readonly handles = new HandleTable();
  readonly #guest: Guest;
  #debug: Uint8Array = new Uint8Array();

  constructor(
    module: WebAssembly.Module,
    public setup: CompileOptions,
  ) {
    this.#guest = new Guest(module);
  }

  file(source: Source): File {
    return { name: this.setup.name ?? "main.eph", bytes: bytesOf(source) };
  }

  compile(source: Source, goal: Goal): Response {
    const { host, limits } = this.setup;
    const functions = Object.entries(host?.functions ?? {}).map(([name, { signature }]) => ({ name, signature }));
    const environment = { functions, types: host?.types ?? [], colour: false };
    const io = new Surroundings(resolveLimits(limits).time);
    let response = this.#guest.send({ tag: "Compile", value: { file: this.file(source), goal, environment } }, io);
    while (response.tag === "Paused" && response.value.tag === "Modules") {
      response = this.#guest.send({ tag: "Reply", value: this.#modules(response.value.value) }, io);
    }
    return response;
  }

  export(): Exported {
    return expect("Exported", this.#guest.send({ tag: "Export", value: null }));
  }

  load({ code, debug }: Exported): void {
    expect("Ready", this.#guest.send({ tag: "Load", value: code }));
    this.#debug = debug;
  }

  async run(job: Job, options: RunOptions & StepOptions): Promise<{ outcome: Outcome; report: Report }> {
    const { time, ...limits } = resolveLimits(this.setup.limits, options.limits);
    const argv = job.argv ?? (options.args ? [this.file("").name, ...options.args] : []);
    const io = new Surroundings(time, options);
    const slice = this.#nextSlice({ fuel: 0, memory: 0, depth: 0 }, io);
    const unrestrictedBefore = this.handles.unrestricted();
    let outcome: Outcome | undefined;
    try {
      let response = this.#guest.send({ tag: "Run", value: { ...job, limits, argv, slice } }, io);
      while (response.tag === "Paused") {
        const reply = await this.#answer(response.value, io, options);
        response = this.#guest.send({ tag: "Reply", value: reply }, io);
      }
      outcome = expect("Done", response);
    } finally {
      // A session keeps its unrestricted handles until it closes, but for those of an input that failed.
      const unrestricted = outcome?.error ? unrestrictedBefore : this.handles.unrestricted();
      await this.handles.releaseExcept(outcome?.interactive ? [...outcome.interactive.handles, ...unrestricted] : []);
    }
    io.rethrow();
    return { outcome, report: reportOf(outcome, io.captured) };
  }

  /** Calls the host function of this index. Arguments and result are JSON text. */
  protected async callHost(index: number, args: string, context: HostContext): Promise<string> {
    const callee = Object.values(this.setup.host?.functions ?? {})[index];
    return json.stringify(await callee?.call(json.parse(args) as unknown[], context));
  }

  async #answer(pause: Pause, io: Surroundings, { onStep }: StepOptions): Promise<Reply> {
    if (pause.tag === "Debug") return { tag: "Debug", value: this.#debug };
    if (pause.tag === "Modules") return this.#modules(pause.value);
    await io.share();
    let reply: Reply | undefined;
    if (io.interrupted()) {
      reply = undefined;
    } else if (pause.tag === "Slice") {
      reply = { tag: "ContinueFor", value: this.#nextSlice(pause.value, io) };
    } else if (pause.tag === "Step") {
      const [sample, frames] = pause.value;
      const choice = await io.wait((async () => onStep?.({ ...sample, frames }))().catch((error: unknown) => io.fail(error)));
      if (!io.interrupted()) reply = { tag: choice === "step" ? "Continue" : "Finish", value: null };
    } else {
      reply = await io.wait(this.#serve(pause, io).catch(failureOf));
    }
    return reply ?? { tag: "Interrupt", value: io.interrupted() ?? "cancelled" };
  }

  async #serve(pause: Extract<Pause, { tag: "Input" | "HostCall" }>, io: Surroundings): Promise<Reply> {
    if (pause.tag === "Input") return { tag: "Input", value: await io.read() };
    const context = { handles: this.handles.lend(io.signal), signal: io.signal };
    return { tag: "Return", value: await this.callHost(pause.value.function, pause.value.args, context) };
  }

  #nextSlice(sample: Extract<Pause, { tag: "Slice" }>["value"], io: Surroundings): number {
    const wanted = io.guard(() => io.options.onSample?.(sample)) ?? SLICE;
    return wanted < SLICE ? Math.max(1, Math.ceil(wanted)) : SLICE;
  }

  #modules(names: string[]): Reply {
    const modules = new Map(Object.entries(this.setup.modules ?? {}));
    const files = names.map((name) => {
      const module = modules.get(name);
      if (module === undefined) return null;
      const given = typeof module === "object" && "source" in module ? module : { name: `${name}.eph`, source: module };
      return { name: given.name, bytes: bytesOf(given.source) };
    });
    return { tag: "Modules", value: files };
  }
}

function failureOf(error: unknown): Reply {
  return { tag: "Fail", value: error instanceof Error ? error.message : String(error) };
}

export function reportOf({ value, result, error, usage }: Outcome, output = { stdout: "", stderr: "" }): Report {
  const status = !error ? "ok" : error.kind === "refused" || error.kind === "arguments" ? "refused" : "trap";
  return { status, value, ...(result === null ? {} : { result: json.parse(result) }), ...output, error, ...usage };
}
