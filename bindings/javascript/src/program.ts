// A program that is compiled once and run many times.

import { cancelledBeforeStart, Driver, type Ending, type Job, MAIN } from "./driver.ts";
import { type CompileOptions, DEFAULT_LIMITS, resolveLimits, type RunOptions } from "./options.ts";
import { onAbort } from "./platform.ts";
import { type Diagnostic, EphapaxError, type Report } from "./results.ts";
import * as json from "./wire/json.ts";
import type { Compiled, Exported } from "./wire/protocol.ts";

const OMIT: Job["delivery"] = { tag: "Omit", value: null };

/** It never changes. Its runs may overlap, and none can tell that there were others. */
export class Program {
  /** The names that `call` takes. */
  readonly functions: readonly string[];
  readonly warnings: readonly Diagnostic[];
  readonly #setup: CompileOptions;
  readonly #compiled: Compiled;
  /** Calls that wait for the constants hold this too, and so get the program that has them. */
  readonly #code: { module: WebAssembly.Module; program: Exported };
  #hasConstants = false;
  #computingConstants: Promise<void> | undefined;

  /** Use `Ephapax.compile`. */
  constructor(module: WebAssembly.Module, compiled: Compiled, program: Exported, setup: CompileOptions) {
    this.functions = compiled.functions;
    this.warnings = compiled.warnings;
    this.#setup = setup;
    this.#compiled = compiled;
    this.#code = { module, program };
  }

  /** Runs `main`. A runtime error is part of the report. */
  async run(options: RunOptions = {}): Promise<Report> {
    return (await this.#execute(MAIN, options)).report;
  }

  /** Calls a function with JSON values and gives its result, or rejects with an `EphapaxError`. */
  async call(name: string, args: unknown[] = [], options: RunOptions = {}): Promise<unknown> {
    const { report } = await this.#execute({ task: taskOf("Call", name, args), delivery: OMIT }, options);
    if (report.error) throw new EphapaxError(report.error);
    return report.result;
  }

  /** As `call`, but gives the whole report, whether or not the call failed. */
  async report(name: string, args: unknown[] = [], options: RunOptions = {}): Promise<Report> {
    return (await this.#execute({ task: taskOf("Call", name, args), delivery: MAIN.delivery }, options)).report;
  }

  /**
   * Gives a function its last arguments once, such as a price list. Calls of the new program pass only the others, and
   * share these at no cost in their size. They replace any data that the function had.
   */
  async withData(name: string, data: unknown[]): Promise<Program> {
    const exported = exportOf(await this.#execute({ task: taskOf("Bind", name, data), delivery: OMIT }, {}));
    const program = new Program(this.#code.module, this.#compiled, exported, this.#setup);
    program.#hasConstants = true;
    return program;
  }

  #execute(job: Job, options: RunOptions): Promise<Ending> {
    if (options.signal?.aborted) return Promise.resolve(cancelledBeforeStart());
    const driver = new Driver(this.#code, this.#setup, options);
    return this.#hasConstants ? driver.run(job) : this.#constants(options.signal).then(() => driver.run(job));
  }

  /** Waits until the constants are computed, or the signal aborts. */
  #constants(signal: AbortSignal | undefined): Promise<void> {
    const computed = (this.#computingConstants ??= this.#computeConstants().finally(() => {
      this.#computingConstants = undefined;
    }));
    if (!signal) return computed;
    return new Promise((resolve, reject) => {
      const unlisten = onAbort(signal, resolve);
      computed.finally(unlisten).then(resolve, reject);
    });
  }

  async #computeConstants(): Promise<void> {
    // No signal reaches this run, so some limit must end it.
    const { fuel, time } = resolveLimits(this.#setup.limits);
    const limits = { fuel: fuel === null && time === null ? DEFAULT_LIMITS.fuel : fuel };
    const driver = new Driver(this.#code, this.#setup, { limits });
    this.#code.program = exportOf(await driver.run({ task: { tag: "Constants", value: null }, delivery: OMIT }));
    this.#hasConstants = true;
  }
}

function taskOf(tag: "Call" | "Bind", name: string, args: unknown[]): Job["task"] {
  if (!Array.isArray(args)) throw new TypeError("the arguments must be an array");
  const texts: string[] = [];
  for (const arg of args) texts.push(json.stringify(arg, `argument ${texts.length + 1}`));
  return { tag, value: { name, args: texts } };
}

function exportOf({ outcome, exported }: Ending): Exported {
  if (outcome.error) throw new EphapaxError(outcome.error);
  if (!exported) throw new Error("the guest exported no program");
  return exported;
}
