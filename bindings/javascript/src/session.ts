// An interactive session.

import { accepted, compile, fileOf, hostFunctions } from "./compile.ts";
import { complete } from "./driver.ts";
import { type Ending, Execution, MAIN } from "./execution.ts";
import { checkHost, HandleTable } from "./host.ts";
import { type CompileOptions, resolveLimits, type RunOptions, type Source } from "./options.ts";
import { EphapaxError, type SessionReport } from "./results.ts";
import { Run } from "./run.ts";
import { Sequence } from "./sequence.ts";
import { cannot, type Suspended } from "./suspended.ts";
import { type Engine, Guest } from "./wire/guest.ts";
import { expect, type Task } from "./wire/protocol.ts";
import type { Zones } from "./zones.ts";

export interface SessionOptions extends CompileOptions {
  /** Keeps its inputs, host calls and replies, so that it can be suspended. */
  resumable?: boolean;
}

/** A session that was brought back, and the input in it that waits for a reply, if one does. */
export interface Restored {
  session: Session;
  run: Run<SessionReport> | undefined;
}

/** Definitions and bindings accumulate. After any error the session is as it was before that input. */
export class Session {
  readonly #setup: SessionOptions;
  readonly #zones: Zones;
  readonly #inputs = new Sequence();
  #state: { guest: Guest; handles: HandleTable } | undefined;
  /** The newest input from `start`. */
  #started: Run<SessionReport> | undefined;
  #isClosing = false;

  /** Use `Ephapax.session`. */
  constructor(engine: Engine, setup: SessionOptions, zones: Zones) {
    checkHost(setup.host);
    this.#zones = zones;
    this.#setup = { name: "input", ...setup };
    const guest = new Guest(engine);
    this.#state = { guest, handles: new HandleTable(setup.host?.maxHandles) };
    const file = fileOf("", this.#setup);
    expect("Compiled", accepted(compile(guest, file, { tag: "Interactive", value: null }, this.#setup)));
    if (setup.resumable) guest.openJournal(hostFunctions(setup.host), resolveLimits(setup.limits).memory);
  }

  /** Use `Ephapax.restore`. */
  static async restore(session: Session, bytes: Uint8Array, options: RunOptions): Promise<Restored> {
    const execution = session.#execution(MAIN.task, options);
    await execution.resume(bytes);
    return { session, run: execution.need && (await session.#hold(() => execution)) };
  }

  /** Adds declarations and bindings, and evaluates the expression after them, if there is one. */
  eval(input: Source, options: RunOptions = {}): Promise<SessionReport> {
    return this.#send("Input", input, options);
  }

  /** As `eval`, step by step. Later inputs wait until it has ended. If it is suspended, the session goes with it. */
  start(input: Source, options: RunOptions = {}): Promise<Run<SessionReport>> {
    return this.#hold(() => this.#execution({ tag: "Input", value: fileOf(input, this.#setup) }, options));
  }

  /** The type of an expression. It runs nothing, and rejects with an `EphapaxError` if that is refused. */
  async typeOf(expression: Source): Promise<string> {
    const { error, type } = await this.#send("TypeOf", expression, {});
    if (error) throw new EphapaxError(error);
    return type ?? "()";
  }

  /** Closes a `resumable` session, so that it can go on elsewhere. Its handles are saved, or else released. */
  suspend(): Promise<Suspended> {
    return this.#inputs.add(() => {
      if (!this.#setup.resumable) throw cannot("suspend", "the session is not `resumable`");
      const execution = this.#execution(MAIN.task, {});
      this.#state = undefined;
      return execution.suspend();
    });
  }

  /** Cancels an input from `start`, and releases the handles that the session's bindings hold. */
  async close(): Promise<void> {
    this.#isClosing = true;
    const closed = this.#inputs.add(async () => {
      const handles = this.#state?.handles;
      this.#state = undefined;
      await handles?.releaseExcept([]);
    });
    await Promise.all([this.#started?.cancel(), closed]);
  }

  #execution(task: Task, options: RunOptions): Execution {
    if (!this.#state) throw new Error("the session is closed");
    return new Execution(this.#state, this.#zones.offer(this.#setup), { ...MAIN, task }, options);
  }

  #send(tag: "Input" | "TypeOf", input: Source, options: RunOptions): Promise<SessionReport> {
    const attempt = () => complete(this.#execution({ tag, value: fileOf(input, this.#setup) }, options));
    return this.#inputs.add(async () => reportOf(await this.#zones.supply(attempt)));
  }

  /** Gives a run that has the session until it ends. */
  #hold(open: () => Execution): Promise<Run<SessionReport>> {
    let release: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    const onEnd = (hasReport: boolean) => {
      if (!hasReport) this.#state = undefined;
      release();
    };
    const run = this.#inputs.add(() => {
      if (this.#isClosing) throw new Error("the session is closed");
      return (this.#started = new Run(open(), { reportOf, onEnd }));
    });
    this.#inputs.add(() => run.then(() => released)).catch(() => undefined);
    return run;
  }
}

function reportOf({ outcome, report }: Ending): SessionReport {
  const { ty = null, defined = [], warnings = [] } = outcome.interactive ?? {};
  return { ...report, type: ty, defined, warnings };
}
