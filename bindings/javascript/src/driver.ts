// Carries one guest through a compilation or a run, by answering each of its pauses.

import { HandleTable } from "./host.ts";
import { RunIo } from "./io.ts";
import {
  bytesOf,
  type CompileOptions,
  resolveLimits,
  type RunOptions,
  type Source,
  type StepOptions,
} from "./options.ts";
import type { Report } from "./results.ts";
import { Guest, withinStack } from "./wire/guest.ts";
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

/** A session would not survive running out of stack, so it keeps to what fits even in a browser's worker. */
const SESSION_NESTING = 256;

/** What a run does, and what becomes of its value. */
export type Job = Pick<Run, "task" | "delivery"> & Partial<Pick<Run, "argv">>;

export class Driver {
  readonly handles: HandleTable;
  #guest: Guest;

  constructor(
    readonly module: WebAssembly.Module,
    public setup: CompileOptions,
  ) {
    this.handles = new HandleTable(setup.host?.maxHandles);
    this.#guest = new Guest(module);
  }

  file(source: Source): File {
    return { name: this.setup.name ?? "main.eph", bytes: bytesOf(source) };
  }

  /** Replaces whatever the guest held. */
  compile(source: Source, goal: Goal): Response {
    const { host, limits } = this.setup;
    const functions = Object.entries(host?.functions ?? {}).map(([name, { signature }]) => ({ name, signature }));
    const offer = { functions, types: host?.types ?? [], colour: false, bare_floats: true };
    const io = new RunIo(resolveLimits(limits).time);
    return withinStack((maxNesting) => {
      if (this.#guest.failed) this.#guest = new Guest(this.module);
      const environment = { ...offer, max_nesting: goal.tag === "Interactive" ? SESSION_NESTING : maxNesting };
      let response = this.#guest.send({ tag: "Compile", value: { file: this.file(source), goal, environment } }, io);
      while (response.tag === "Paused" && response.value.tag === "Modules") {
        response = this.#guest.send({ tag: "Reply", value: this.#modules(response.value.value) }, io);
      }
      return response;
    });
  }

  export(): Exported {
    return expect("Exported", this.#guest.send({ tag: "Export", value: null }));
  }

  /** Takes the program for one run with these options. */
  load(exported: Exported, options: RunOptions): void {
    expect("Ready", this.#guest.load(exported, resolveLimits(this.setup.limits, options.limits).memory));
  }

  async run(job: Job, options: RunOptions & StepOptions): Promise<{ outcome: Outcome; report: Report }> {
    const { time, ...limits } = resolveLimits(this.setup.limits, options.limits);
    const argv = job.argv ?? (options.args ? [this.file("").name, ...options.args] : []);
    const io = new RunIo(time, options);
    const slice = io.nextSlice();
    const unrestrictedBefore = this.handles.unrestricted();
    let outcome: Outcome | undefined;
    try {
      let response = this.#guest.send({ tag: "Run", value: { ...job, limits, argv, slice, fresh: false } }, io);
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

  async #answer(pause: Pause, io: RunIo, { onStep }: StepOptions): Promise<Reply> {
    if (pause.tag === "Modules") return this.#modules(pause.value);
    await io.yieldThread();
    let reply: Reply | undefined;
    if (io.interrupted()) {
      reply = undefined;
    } else if (pause.tag === "Slice") {
      reply = io.afterSlice(pause.value);
    } else if (pause.tag === "Step") {
      const [sample, frames] = pause.value;
      const choice = await io.wait(
        (async () => onStep?.({ ...sample, frames }))().catch((error: unknown) => io.fail(error)),
      );
      if (!io.interrupted()) reply = { tag: choice === "step" ? "Continue" : "Finish", value: null };
    } else {
      reply = await io.wait(this.#serve(pause, io).catch(failureOf));
    }
    return reply ?? { tag: "Interrupt", value: io.interrupted() ?? "cancelled" };
  }

  async #serve(pause: Extract<Pause, { tag: "Input" | "HostCall" }>, io: RunIo): Promise<Reply> {
    if (pause.tag === "Input") return { tag: "Input", value: await io.read() };
    const context = { handles: this.handles.forCall(io.signal), signal: io.signal };
    const [name, callee] = Object.entries(this.setup.host?.functions ?? {})[pause.value.function] ?? [];
    const result: unknown = await callee?.call(json.parse(pause.value.args) as unknown[], context);
    const root = `host function \`${name}\` gave a wrong result`;
    return { tag: "Return", value: json.stringify(result, root, { bareFloats: true }) };
  }

  #modules(names: string[]): Reply {
    const modules = new Map(Object.entries(this.setup.modules ?? {}));
    const files = names.map((name) => {
      const module = modules.get(name);
      if (module === undefined) return null;
      const given = typeof module === "object" && "source" in module ? module : { name: `${name}.eph`, source: module };
      return { name: given.name, bytes: bytesOf(given.source, `the module ${name}`) };
    });
    return { tag: "Modules", value: files };
  }
}

function failureOf(error: unknown): Reply {
  return { tag: "Fail", value: (error instanceof Error ? error.message : String(error)).toWellFormed() };
}

export function reportOf({ value, result, error, usage }: Outcome, output = { stdout: "", stderr: "" }): Report {
  const status = !error ? "ok" : error.kind === "refused" || error.kind === "arguments" ? "refused" : "trap";
  return { status, value, ...(result === null ? {} : { result: json.parse(result) }), ...output, error, ...usage };
}
