// An interactive session.

import { Driver } from "./driver.ts";
import type { CompileOptions, RunOptions, Source } from "./options.ts";
import { accepted, MAIN } from "./program.ts";
import { EphapaxError, type SessionReport } from "./results.ts";
import { expect } from "./wire/protocol.ts";

/** Definitions and bindings accumulate. After any error the session is as it was before that input. */
export class Session {
  #driver: Driver | undefined;
  #last: Promise<unknown> = Promise.resolve();

  /** Use `Ephapax.session`. */
  constructor(module: WebAssembly.Module, setup: CompileOptions) {
    this.#driver = new Driver(module, { name: "input", ...setup });
    expect("Compiled", accepted(this.#driver.compile("", { tag: "Interactive", value: null })));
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
      const handles = this.#driver?.handles;
      this.#driver = undefined;
      await handles?.releaseExcept([]);
    });
  }

  #send(tag: "Input" | "TypeOf", input: Source, options: RunOptions): Promise<SessionReport> {
    return this.#inTurn(async () => {
      if (!this.#driver) throw new Error("the session is closed");
      const task = { tag, value: this.#driver.file(input) };
      const { outcome, report } = await this.#driver.run({ ...MAIN, task }, options);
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
