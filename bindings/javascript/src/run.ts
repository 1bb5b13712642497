// A run that its host takes step by step, or that may be suspended.

import { Driver } from "./driver.ts";
import type { Ending, Execution } from "./execution.ts";
import { type Handles, Later } from "./host.ts";
import { bytesOf, type Source } from "./options.ts";
import type { Report } from "./results.ts";
import { Sequence } from "./sequence.ts";
import { type HostCall, type PendingCall, type Suspended, withParsedArgs } from "./suspended.ts";

/** Why `Run.step` returned. */
export type RunStep<R = Report> =
  /** The program has called a host function. `reply` answers it, now or after further steps. */
  | ({ kind: "call" } & HostCall)
  /** The run cannot go on until the call of this number has its reply. It can be suspended now. */
  | { kind: "waiting"; number: number }
  /** The run needs `supplyInput`. */
  | { kind: "input" }
  | { kind: "done"; report: R };

/** How far `Run.finish` got. */
export type Progress<R = Report> = { kind: "done"; report: R } | ({ kind: "suspended" } & Suspended);

/** What a run belongs to. */
export interface RunOwner<R> {
  reportOf(ending: Ending): R;
  /** Is called once. Unless the run ended with a report, its guest is in no state for another. */
  onEnd?(hasReport: boolean): void;
}

export const PLAIN: RunOwner<Report> = { reportOf: ({ report }) => report };

/** It holds its handles until it is done, suspended or cancelled. */
export class Run<R = Report> {
  readonly #execution: Execution;
  readonly #owner: RunOwner<R>;
  readonly #sequence = new Sequence();

  /** Use `Program.start`, `Session.start` or a `resume`. */
  constructor(execution: Execution, owner: RunOwner<R>) {
    this.#execution = execution;
    this.#owner = owner;
  }

  /** The values behind the handles in a call's arguments, and the way to make those of a reply. */
  get handles(): Handles {
    return this.#execution.handles.forCall(() => this.#execution.ended);
  }

  /** The calls that have no reply yet, oldest first. */
  get pending(): PendingCall[] {
    const pending = [...this.#execution.calls].filter(([number]) => this.#execution.isPending(number));
    return pending.map(([number, { result, ...call }]) =>
      withParsedArgs({ number, ...call, ticket: result instanceof Later ? result.ticket : "" }),
    );
  }

  /** Runs until the host is needed, and calls no host function. From a call to the next step, the run counts as waiting. */
  step(): Promise<RunStep<R>> {
    return this.#inOrder(async () => {
      const event = await this.#execution.step();
      if (event.kind === "done") return this.#done(event.ending);
      this.#execution.rest();
      if (event.kind === "step") throw new Error("only `run` takes `onStep`");
      return event.kind === "call" ? withParsedArgs(event) : { ...event };
    });
  }

  /** Gives a call its result. */
  reply(call: number, result: unknown): void {
    this.#expectPending(call);
    this.#execution.resolve(call, result);
  }

  /** Makes a call fail. That ends the run when the program waits for it. */
  fail(call: number, error: unknown): void {
    this.#expectPending(call);
    this.#execution.reject(call, error);
  }

  /** Answers the step `input`. An empty chunk ends the input. */
  supplyInput(chunk: Source): void {
    if (this.#execution.need?.kind !== "input") throw new Error("the run does not wait for input");
    this.#execution.answer({ tag: "Input", value: new Uint8Array(bytesOf(chunk, "the input")) });
  }

  /**
   * Runs on with the host's functions and `stdin`. If the run needs the result of a call that was answered with `later`,
   * it lets the calls that are out finish, and is suspended.
   */
  finish(): Promise<Progress<R>> {
    return this.#inOrder(async () => {
      const ending = await new Driver(this.#execution).drive("return");
      return ending ? this.#done(ending) : { kind: "suspended", ...(await this.#execution.suspend()) };
    });
  }

  /** After the step `waiting`, ends the run here, so that it can go on elsewhere. If it cannot be saved, it has ended. */
  suspend(): Promise<Suspended> {
    return this.#inOrder(() => {
      if (this.#execution.need?.kind !== "waiting") throw new Error("the run does not wait for a reply");
      return this.#execution.suspend();
    });
  }

  /** Ends the run as its `signal` would, unless it has ended, and waits until its handles are released. */
  async cancel(): Promise<void> {
    this.#execution.io.cancel();
    await this.#sequence.add(() => undefined);
    if (!this.#execution.ended) await this.finish();
  }

  #expectPending(call: number): void {
    if (this.#execution.ended) throw new Error("the run has ended");
    if (!this.#execution.isPending(call)) throw new Error(`no call of the number ${call} waits for a reply`);
  }

  #done(ending: Ending): { kind: "done"; report: R } {
    return { kind: "done", report: this.#owner.reportOf(ending) };
  }

  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    return this.#sequence.add(async () => {
      const execution = this.#execution;
      if (execution.ended) throw new Error("the run has ended");
      return work().finally(() => execution.ended && this.#owner.onEnd?.(execution.hasOutcome));
    });
  }
}
