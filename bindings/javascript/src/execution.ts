// A run, one pause at a time. Every other way to run is a loop around this.
//
// The replies to host calls may come in any order and at any time. They are kept here until the program waits for them.

import { compile, hostFunctions, modulesReply, nameOf } from "./compile.ts";
import { HandleTable, Later, waitLimit } from "./host.ts";
import { RunIo } from "./io.ts";
import { type CompileOptions, type Limits, resolveLimits, type RunOptions, type StepOptions } from "./options.ts";
import { Lease, pool } from "./pool.ts";
import { EphapaxError, type Report, type Step } from "./results.ts";
import { Fiber } from "./scheduler.ts";
import { cannot, type Suspended, suspendedOf } from "./suspended.ts";
import type { Engine, Guest } from "./wire/guest.ts";
import * as json from "./wire/json.ts";
import { expect, expectJournal } from "./wire/protocol.ts";
import type * as wire from "./wire/protocol.ts";

/** What a run does, and what becomes of its value. */
export type Job = Pick<wire.Run, "task" | "delivery">;

export const MAIN: Job = { task: { tag: "Main", value: null }, delivery: { tag: "Report", value: null } };

/** Where a run's code is: in a session's own guest, or still to be loaded or compiled in one from the pool. */
export type Code =
  | { guest: Guest; handles: HandleTable }
  | { engine: Engine; program: wire.Exported }
  | { engine: Engine; file: wire.File; goal: wire.Goal };

export interface Ending {
  outcome: wire.Outcome;
  report: Report;
  /** The program with what it now shares, after the tasks `Constants` and `Bind`. */
  exported?: wire.Exported;
}

/** What a run cannot go on without. */
type Need = { kind: "waiting"; number: number } | { kind: "input" } | { kind: "step"; step: Step };

/** Why a run has paused. `args` is JSON. */
export type Event =
  Need | { kind: "call"; number: number; function: string; args: string } | { kind: "done"; ending: Ending };

const CONTINUE: wire.Reply = { tag: "Continue", value: null };

export class Execution {
  readonly io: RunIo;
  readonly handles: HandleTable;
  /** The calls whose replies the program has yet to get, by their numbers. */
  readonly calls = new Map<number, { function: string; args: string; result?: wire.Reply | Later }>();
  /** It has given back its guest, and the handles that it left are released or saved. */
  ended = false;
  /** It ended in good order, and neither broke off nor was suspended. */
  hasOutcome = false;
  readonly #limits: Limits;
  readonly #argv: string[];
  #fiber!: Fiber;
  #guest!: Guest;
  #isOpen = false;
  #callsMade = 0;
  /** The pause that the guest is in, unless its reply is known. */
  #need: Need | undefined;
  #reply: wire.Reply | undefined;
  #unrestrictedBefore: unknown[] = [];

  /** With a `stored` program the run keeps a journal, and so can be suspended. A session's guest keeps its own. */
  constructor(
    readonly code: Code,
    readonly setup: CompileOptions,
    readonly job: Job,
    options: RunOptions & StepOptions,
    readonly stored: wire.ProgramFiles | null = null,
  ) {
    this.#limits = resolveLimits(setup.limits, options.limits);
    this.#argv = options.args ? [nameOf(setup), ...options.args] : [];
    this.io = new RunIo(this.#limits.time, { ...options }, waitLimit(setup.host, this.#limits.time));
    this.handles = "handles" in code ? code.handles : new HandleTable(setup.host?.maxHandles);
  }

  /** Runs until the host is needed. It keeps the thread then, so call `rest` before awaiting anything else. */
  async step(): Promise<Event> {
    const { io } = this;
    let outcome: wire.Outcome | undefined;
    let exported: wire.Exported | undefined;
    if (this.ended) throw new Error("the run has ended");
    try {
      let response: wire.Response | undefined;
      if (!this.#isOpen) {
        await this.#firstTurn();
        outcome = this.#open();
        if (!outcome) response = this.#guest.send({ tag: "Run", value: this.#request() }, io);
      }
      while (!outcome) {
        if (response && response.tag !== "Paused") {
          outcome = expect("Done", response);
          break;
        }
        const call = response && this.#onPause(response.value);
        if (call) return call;
        const value = this.#takeReply();
        if (!value) return this.#need as Need;
        if (!this.#fiber.hasTurn || this.#fiber.shouldYield) await io.untimed(this.#nextTurn());
        response = this.#guest.send({ tag: "Reply", value }, io);
      }
      if (this.#changesProgram && !outcome.error) exported = this.#guest.export();
    } catch (error) {
      await this.#end();
      throw error;
    }
    const releasing = this.#end(outcome);
    if (releasing) await releasing;
    io.rethrow();
    return { kind: "done", ending: { outcome, report: reportOf(outcome, io.captured), exported } };
  }

  /** Lets other runs have the thread, and perhaps the guest, until the next step. */
  rest(): void {
    if (!this.#fiber.hasTurn) return;
    this.#fiber.lease?.allowEviction();
    this.#fiber.suspend();
  }

  /** Whether the call of this number has yet to get its result. */
  isPending(number: number): boolean {
    const call = this.calls.get(number);
    return call !== undefined && (call.result === undefined || call.result instanceof Later);
  }

  /** Gives a call what its function returned. A value that cannot pass ends the run when the program waits for it. */
  resolve(number: number, value: unknown): void {
    this.io.forgetCall(number);
    const call = this.calls.get(number);
    if (!call) return;
    try {
      const root = `host function \`${call.function}\` gave a wrong result`;
      call.result =
        value instanceof Later ? value : { tag: "Return", value: json.stringify(value, root, { bareFloats: true }) };
    } catch (error) {
      call.result = failureOf(error);
    }
  }

  reject(number: number, error: unknown): void {
    this.io.forgetCall(number);
    const call = this.calls.get(number);
    if (call) call.result = failureOf(error);
  }

  /** What the run waits for, if it has not been given that. */
  get need(): Need | undefined {
    const need = this.#need;
    return this.ended || this.#reply || (need?.kind === "waiting" && !this.isPending(need.number)) ? undefined : need;
  }

  /** Answers the events `input` and `step`. */
  answer(reply: wire.Reply): void {
    this.#reply = reply;
  }

  /** Ends the run, or a session between its inputs, so that it can go on elsewhere. */
  async suspend(): Promise<Suspended> {
    try {
      if (!this.#isOpen) {
        await this.#firstTurn();
        this.#open();
      }
      await this.#nextTurn();
      expectJournal("Session", this.#guest.sendJournal({ tag: "Check", value: null }));
      this.rest();
      const saved = await this.handles.save();
      const [replies, tickets]: [[number, wire.Reply][], [number, string][]] = [[], []];
      for (const [number, { result }] of this.calls) {
        if (result instanceof Later) tickets.push([number, result.ticket]);
        else if (result) replies.push([number, result]);
      }
      await this.#nextTurn();
      const value = { program: this.stored, replies, held: { ...saved, tickets, ...this.io.captured } };
      return suspendedOf(expectJournal("Suspended", this.#guest.sendJournal({ tag: "Suspend", value })));
    } catch (cause) {
      throw cannot("suspend", cause);
    } finally {
      await this.#end();
    }
  }

  /** Call it before any step. If it throws, nothing has reached the host. Afterwards `need` says whether a run waits. */
  async resume(bytes: Uint8Array): Promise<void> {
    try {
      await this.#firstTurn();
      const { error } = this.#open() ?? {};
      if (error) throw new EphapaxError(error);
      const contents = expectJournal("Contents", this.#guest.sendJournal({ tag: "Load", value: bytes }));
      if (contents.program && !this.stored) throw new Error("it is a run of a program, and not a session");
      if (!contents.program && this.stored) throw new Error("it is a session, and not a run of a program");
      const response = await this.#replay();
      this.io.rethrow();
      this.rest();
      await this.handles.restore(contents.held, this.setup.host);
      this.#unrestrictedBefore = this.handles.unrestricted();
      this.#callsMade = contents.calls_made ?? 0;
      for (const { number, ticket, ...call } of contents.pending) {
        this.calls.set(number, { ...call, result: new Later(ticket) });
      }
      Object.assign(this.io.captured, { stdout: contents.held.stdout, stderr: contents.held.stderr });
      this.io.restartClocks();
      if (response.tag === "Paused") this.#onPause(response.value);
    } catch (cause) {
      await this.#end();
      throw cannot("resume", cause);
    }
  }

  /** Gives the pause where the last run had got to, or `Ready` if all had ended. */
  async #replay(): Promise<wire.Response> {
    const { io } = this;
    let response: wire.Response;
    do {
      io.restartClocks();
      response = expectJournal("Session", this.#guest.sendJournal({ tag: "Replay", value: this.#request() }, io));
      while (response.tag === "Paused" && response.value.tag === "Slice") {
        if (this.#fiber.shouldYield) await io.untimed(this.#fiber.yield());
        response = this.#guest.send({ tag: "Reply", value: io.afterSlice(response.value.value) }, io);
      }
      if (this.#fiber.shouldYield) await this.#fiber.yield();
    } while (response.tag === "Done");
    return response;
  }

  get #changesProgram(): boolean {
    return this.job.task.tag === "Constants" || this.job.task.tag === "Bind";
  }

  #firstTurn(): Promise<void> {
    const { code } = this;
    const program = "program" in code ? code.program : undefined;
    this.#fiber = new Fiber("engine" in code ? new Lease(code.engine, program, this.#limits.memory) : undefined);
    return this.#fiber.resume(this.io.options.signal);
  }

  /** Gets the guest ready. Gives an outcome if the run ends before it starts. */
  #open(): wire.Outcome | undefined {
    const { code } = this;
    if (this.io.isCancelled) return cancelledBeforeStart().outcome;
    this.#guest = "guest" in code ? code.guest : (this.#fiber.lease as Lease).open();
    this.#fiber.restartClock();
    const compiled = "file" in code ? compile(this.#guest, code.file, code.goal, this.setup) : undefined;
    if (compiled && compiled.tag !== "Compiled") return expect("Done", compiled);
    if (this.stored) this.#guest.openJournal(hostFunctions(this.setup.host), this.#limits.memory);
    if (this.#changesProgram) this.#guest.program = undefined;
    if ("handles" in code) this.#unrestrictedBefore = this.handles.unrestricted();
    this.#isOpen = true;
    this.io.restartClocks();
    return undefined;
  }

  #request(): wire.Run {
    const { task, delivery } = this.job;
    const fresh = "program" in this.code;
    return { task, delivery, limits: this.#limits, argv: this.#argv, slice: this.io.nextSlice(), fresh };
  }

  /** Notes what the pause needs, and gives the event if it is a host call. */
  #onPause(pause: wire.Pause): Event | undefined {
    this.#need = this.#reply = undefined;
    if (pause.tag === "Slice") this.#reply = this.io.afterSlice(pause.value);
    else if (pause.tag === "Modules") this.#reply = modulesReply(pause.value, this.setup);
    else if (pause.tag === "Input") this.#need = { kind: "input" };
    else if (pause.tag === "Step") this.#need = { kind: "step", step: { ...pause.value[0], frames: pause.value[1] } };
    else if (pause.tag === "AwaitCall") {
      this.io.setWaiting(true);
      this.#need = { kind: "waiting", number: pause.value };
    } else if (!this.io.interrupted()) {
      this.io.setWaiting(true);
      const number = this.#callsMade++;
      const name = Object.keys(this.setup.host?.functions ?? {})[pause.value.function] ?? "";
      const call = { function: name, args: pause.value.args };
      this.calls.set(number, call);
      if (pause.tag === "StartCall") this.#reply = CONTINUE;
      else this.#need = { kind: "waiting", number };
      return { kind: "call", number, ...call };
    }
    return undefined;
  }

  #takeReply(): wire.Reply | undefined {
    const [reason, need] = [this.io.interrupted(), this.#need];
    let reply = reason ? { tag: "Interrupt" as const, value: reason } : this.#reply;
    if (!reply && need?.kind === "waiting" && !this.isPending(need.number)) {
      reply = this.calls.get(need.number)?.result as wire.Reply | undefined;
      if (!this.calls.delete(need.number)) throw new Error("the guest waits for a call that it did not make");
    }
    if (reply) this.io.setWaiting(false);
    return reply;
  }

  /** Waits for the thread. If the run has lost its guest, it catches up in another. */
  async #nextTurn(): Promise<void> {
    const fiber = this.#fiber;
    await fiber.yield();
    if (!fiber.lease?.evicted) return;
    fiber.lease.evicted = false;
    this.#guest = fiber.lease.open();
    const catchingUp = this.#guest.catchUp();
    while (!catchingUp.next().done) if (fiber.shouldYield) await fiber.yield();
  }

  /** Without an outcome, the run broke off or was suspended. Gives a promise if there are handles to release. */
  #end(outcome?: wire.Outcome): Promise<void> | undefined {
    this.ended = true;
    this.hasOutcome = outcome !== undefined;
    if (this.#fiber.lease) pool.release(this.#fiber.lease, outcome?.usage.peak_memory ?? 0);
    this.#fiber.suspend();
    for (const { result } of this.calls.values()) if (!result) this.io.abandon();
    if (!this.#isOpen || this.handles.size === 0) return undefined;
    if (!outcome?.interactive) return this.handles.releaseExcept([]);
    // A session keeps its unrestricted handles until it closes, but for those of an input that failed.
    const unrestricted = outcome.error ? this.#unrestrictedBefore : this.handles.unrestricted();
    return this.handles.releaseExcept([...outcome.interactive.handles, ...unrestricted]);
  }
}

export function failureOf(error: unknown): wire.Reply {
  return { tag: "Fail", value: (error instanceof Error ? error.message : String(error)).toWellFormed() };
}

/** The one ending that no guest gives, since the run never had one. */
export function cancelledBeforeStart(): Ending {
  const message = "interrupted";
  const outcome: wire.Outcome = {
    value: null,
    result: null,
    error: { kind: "cancelled", message, text: `Runtime error: ${message}\n`, diagnostics: [], trace: [] },
    usage: { fuel: 0, peak_memory: 0, peak_depth: 0 },
    interactive: null,
  };
  return { outcome, report: reportOf(outcome) };
}

export function reportOf({ value, result, error, usage }: wire.Outcome, output = { stdout: "", stderr: "" }): Report {
  const status = !error ? "ok" : error.kind === "refused" || error.kind === "arguments" ? "refused" : "trap";
  return { status, value, ...(result === null ? {} : { result: json.parse(result) }), ...output, error, ...usage };
}
