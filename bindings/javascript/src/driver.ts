// Carries a guest through one run, by answering each of its pauses.

import { compile, modulesReply, nameOf } from "./compile.ts";
import { HandleTable } from "./host.ts";
import { RunIo } from "./io.ts";
import { type CompileOptions, type Limits, resolveLimits, type RunOptions, type StepOptions } from "./options.ts";
import { Lease, pool } from "./pool.ts";
import type { Report } from "./results.ts";
import { Fiber } from "./scheduler.ts";
import type { Guest } from "./wire/guest.ts";
import * as json from "./wire/json.ts";
import {
  expect,
  type Exported,
  type File,
  type Goal,
  type Outcome,
  type Pause,
  type Reply,
  type Run,
} from "./wire/protocol.ts";

/** What a run does, and what becomes of its value. */
export type Job = Pick<Run, "task" | "delivery">;

export const MAIN: Job = { task: { tag: "Main", value: null }, delivery: { tag: "Report", value: null } };

/** Where a run's code is: in a session's own guest, or still to be loaded or compiled in one from the pool. */
export type Code =
  | { guest: Guest; handles: HandleTable }
  | { module: WebAssembly.Module; program: Exported }
  | { module: WebAssembly.Module; file: File; goal: Goal };

export interface Ending {
  outcome: Outcome;
  report: Report;
  /** The program with what it now shares, after the tasks `Constants` and `Bind`. */
  exported?: Exported;
}

export class Driver {
  readonly #options: RunOptions & StepOptions;
  readonly #limits: Limits;
  readonly #argv: string[];
  /** These are set only when they are needed, so that a run which waits to start costs little. */
  #fiber!: Fiber;
  #guest!: Guest;
  #io!: RunIo;
  #handles!: HandleTable;

  constructor(
    readonly code: Code,
    readonly setup: CompileOptions,
    options: RunOptions & StepOptions,
  ) {
    this.#options = { ...options };
    this.#limits = resolveLimits(setup.limits, options.limits);
    this.#argv = options.args ? [nameOf(setup), ...options.args] : [];
  }

  /** Call it once. */
  run(job: Job): Promise<Ending> {
    const { code } = this;
    const program = "program" in code ? code.program : undefined;
    this.#fiber = new Fiber("module" in code ? new Lease(code.module, program, this.#limits.memory) : undefined);
    return this.#fiber.resume(this.#options.signal).then(() => this.#start(job));
  }

  async #start(job: Job): Promise<Ending> {
    const { code } = this;
    let kept: unknown[] | undefined;
    let outcome: Outcome | undefined;
    let exported: Exported | undefined;
    try {
      if (this.#options.signal?.aborted) return cancelledBeforeStart();
      this.#handles = "handles" in code ? code.handles : new HandleTable(this.setup.host?.maxHandles);
      this.#guest = "guest" in code ? code.guest : (this.#fiber.lease as Lease).open();
      this.#fiber.restartClock();
      const compiled = "file" in code ? compile(this.#guest, code.file, code.goal, this.setup) : undefined;
      if (compiled && compiled.tag !== "Compiled") return endingOf(expect("Done", compiled));

      const unrestrictedBefore = "handles" in code ? this.#handles.unrestricted() : [];
      const changesProgram = job.task.tag === "Constants" || job.task.tag === "Bind";
      if (changesProgram) this.#guest.program = undefined;
      kept = [];
      outcome = await this.#exchange(job);
      if (outcome.interactive) {
        // A session keeps its unrestricted handles until it closes, but for those of an input that failed.
        kept = [...outcome.interactive.handles, ...(outcome.error ? unrestrictedBefore : this.#handles.unrestricted())];
      }
      if (changesProgram && !outcome.error) exported = this.#guest.export();
    } finally {
      if (this.#fiber.lease) pool.release(this.#fiber.lease, outcome?.usage.peak_memory ?? 0);
      this.#fiber.suspend();
      if (kept && this.#handles.size > 0) await this.#handles.releaseExcept(kept);
    }
    this.#io.rethrow();
    return { outcome, report: reportOf(outcome, this.#io.captured), exported };
  }

  async #exchange({ task, delivery }: Job): Promise<Outcome> {
    const io = (this.#io = new RunIo(this.#limits.time, this.#options));
    const fresh = "program" in this.code;
    const run = { task, delivery, limits: this.#limits, argv: this.#argv, slice: io.nextSlice(), fresh };
    let response = this.#guest.send({ tag: "Run", value: run }, io);
    while (response.tag === "Paused") {
      if (this.#fiber.shouldYield) await io.untimed(this.#fiber.yield());
      const answer = io.interrupted() ? undefined : this.#answer(response.value);
      const reply = answer instanceof Promise ? await this.#wait(answer) : answer;
      const value = reply ?? { tag: "Interrupt", value: io.interrupted() ?? "cancelled" };
      response = this.#guest.send({ tag: "Reply", value }, io);
    }
    return expect("Done", response);
  }

  /** No reply means that the run is interrupted. */
  #answer(pause: Pause): Reply | Promise<Reply | undefined> {
    const io = this.#io;
    switch (pause.tag) {
      case "Modules":
        return modulesReply(pause.value, this.setup);
      case "Slice":
        return io.afterSlice(pause.value);
      case "Input":
        return io.read().then((value): Reply => ({ tag: "Input", value }), failureOf);
      case "HostCall":
        return this.#callHost(pause.value.function, pause.value.args);
      case "Step": {
        const [sample, frames] = pause.value;
        return (async () => this.#options.onStep?.({ ...sample, frames }))().then(
          (choice) => (io.interrupted() ? undefined : { tag: choice === "step" ? "Continue" : "Finish", value: null }),
          (error: unknown) => (io.fail(error), undefined),
        );
      }
    }
  }

  #callHost(index: number, args: string): Reply | Promise<Reply> {
    const io = this.#io;
    const [name, callee] = Object.entries(this.setup.host?.functions ?? {})[index] ?? [];
    const returned = (result: unknown): Reply => {
      const root = `host function \`${name}\` gave a wrong result`;
      return { tag: "Return", value: json.stringify(result, root, { bareFloats: true }) };
    };
    const context = {
      handles: this.#handles.forCall(() => io.abandoned),
      get signal() {
        return io.signal;
      },
    };
    try {
      const result = callee?.call(json.parse(args) as unknown[], context);
      const isAsync = typeof (result as Partial<PromiseLike<unknown>> | null | undefined)?.then === "function";
      return isAsync ? Promise.resolve(result).then(returned).catch(failureOf) : returned(result);
    } catch (error) {
      return failureOf(error);
    }
  }

  /** Lets other runs have the thread, and perhaps the guest, until the caller's code has answered. */
  async #wait(answer: Promise<Reply | undefined>): Promise<Reply | undefined> {
    this.#fiber.lease?.allowEviction();
    this.#fiber.suspend();
    const reply = await this.#io.wait(answer);
    await this.#io.untimed(this.#resume());
    return reply;
  }

  async #resume(): Promise<void> {
    const { lease } = this.#fiber;
    await this.#fiber.resume();
    if (!lease?.evicted) return;
    lease.evicted = false;
    this.#guest = lease.open();
    for (const request of this.#guest.journal?.requests ?? []) {
      this.#guest.repeat(request);
      if (this.#fiber.shouldYield) await this.#fiber.yield();
    }
  }
}

function failureOf(error: unknown): Reply {
  return { tag: "Fail", value: (error instanceof Error ? error.message : String(error)).toWellFormed() };
}

/** The one ending that no guest gives, since the run never had one. */
export function cancelledBeforeStart(): Ending {
  const message = "interrupted";
  return endingOf({
    value: null,
    result: null,
    error: { kind: "cancelled", message, text: `Runtime error: ${message}\n`, diagnostics: [], trace: [] },
    usage: { fuel: 0, peak_memory: 0, peak_depth: 0 },
    interactive: null,
  });
}

function endingOf(outcome: Outcome): Ending {
  return { outcome, report: reportOf(outcome) };
}

export function reportOf({ value, result, error, usage }: Outcome, output = { stdout: "", stderr: "" }): Report {
  const status = !error ? "ok" : error.kind === "refused" || error.kind === "arguments" ? "refused" : "trap";
  return { status, value, ...(result === null ? {} : { result: json.parse(result) }), ...output, error, ...usage };
}
