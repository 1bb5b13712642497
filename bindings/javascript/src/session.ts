// An interactive session.

import { accepted, compile, fileOf } from "./compile.ts";
import { Driver, MAIN } from "./driver.ts";
import { HandleTable } from "./host.ts";
import type { CompileOptions, RunOptions, Source } from "./options.ts";
import { EphapaxError, type SessionReport } from "./results.ts";
import { Guest } from "./wire/guest.ts";
import { expect } from "./wire/protocol.ts";
import type { Zones } from "./zones.ts";

/** Definitions and bindings accumulate. After any error the session is as it was before that input. */
export class Session {
  readonly #setup: CompileOptions;
  readonly #zones: Zones;
  #state: { guest: Guest; handles: HandleTable } | undefined;
  #last: Promise<unknown> = Promise.resolve();

  /** Use `Ephapax.session`. */
  constructor(module: WebAssembly.Module, setup: CompileOptions, zones: Zones) {
    this.#zones = zones;
    this.#setup = { name: "input", ...setup };
    this.#state = { guest: new Guest(module), handles: new HandleTable(setup.host?.maxHandles) };
    const file = fileOf("", this.#setup);
    expect("Compiled", accepted(compile(this.#state.guest, file, { tag: "Interactive", value: null }, this.#setup)));
  }

  /** Adds declarations and bindings, and evaluates the expression after them, if there is one. */
  eval(input: Source, options: RunOptions = {}): Promise<SessionReport> {
    return this.#send("Input", input, options);
  }

  /** The type of an expression. It runs nothing, and rejects with an `EphapaxError` if that is refused. */
  async typeOf(expression: Source): Promise<string> {
    const { error, type } = await this.#send("TypeOf", expression, {});
    if (error) throw new EphapaxError(error);
    return type ?? "()";
  }

  /** Releases the handles that the session's bindings hold. */
  close(): Promise<void> {
    return this.#inTurn(async () => {
      const handles = this.#state?.handles;
      this.#state = undefined;
      await handles?.releaseExcept([]);
    });
  }

  #send(tag: "Input" | "TypeOf", input: Source, options: RunOptions): Promise<SessionReport> {
    return this.#inTurn(async () => {
      const state = this.#state;
      if (!state) throw new Error("the session is closed");
      const task = { tag, value: fileOf(input, this.#setup) };
      const attempt = () => new Driver(state, this.#zones.offer(this.#setup), options).run({ ...MAIN, task });
      const { outcome, report } = await this.#zones.supply(attempt);
      const { ty = null, defined = [], warnings = [] } = outcome.interactive ?? {};
      return { ...report, type: ty, defined, warnings };
    });
  }

  /** Inputs are taken in order, also from a caller that does not await each. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => undefined);
    return result;
  }
}
