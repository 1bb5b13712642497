// A program that is compiled once and run many times.

import { Driver, type Job } from "./driver.ts";
import type { CompileOptions, RunOptions, Source } from "./options.ts";
import { type Diagnostic, EphapaxError, type Report } from "./results.ts";
import * as json from "./wire/json.ts";
import { expect, type Exported, type Response } from "./wire/protocol.ts";

export const MAIN: Job = { task: { tag: "Main", value: null }, delivery: { tag: "Report", value: null } };

/** Throws the failure, if compiling ended in one. */
export function accepted(response: Response): Response {
  if (response.tag === "Done" && response.value.error) throw new EphapaxError(response.value.error);
  return response;
}

/** Each run has a fresh instance of the guest, so runs share nothing and may overlap. */
export class Program {
  /** The names that `call` takes. */
  readonly functions: readonly string[];
  readonly warnings: readonly Diagnostic[];
  readonly #module: WebAssembly.Module;
  readonly #setup: CompileOptions;
  readonly #exported: Exported;

  /** Use `Ephapax.compile`. */
  constructor(module: WebAssembly.Module, source: Source, setup: CompileOptions) {
    const driver = new Driver(module, setup);
    const compiled = expect("Compiled", accepted(driver.compile(source, { tag: "Library", value: null })));
    this.functions = compiled.functions;
    this.warnings = compiled.warnings;
    this.#module = module;
    this.#setup = setup;
    this.#exported = driver.export();
  }

  /** Runs `main`. A runtime error is part of the report. */
  run(options: RunOptions = {}): Promise<Report> {
    return this.#execute(MAIN, options);
  }

  /** Calls a function with JSON values and gives its result, or rejects with an `EphapaxError`. */
  async call(name: string, args: unknown[] = [], options: RunOptions = {}): Promise<unknown> {
    const { error, result } = await this.#execute(
      { task: callOf(name, args), delivery: { tag: "Omit", value: null } },
      options,
    );
    if (error) throw new EphapaxError(error);
    return result;
  }

  /** As `call`, but gives the whole report, whether or not the call failed. */
  async report(name: string, args: unknown[] = [], options: RunOptions = {}): Promise<Report> {
    return this.#execute({ ...MAIN, task: callOf(name, args) }, options);
  }

  async #execute(job: Job, options: RunOptions): Promise<Report> {
    const driver = new Driver(this.#module, this.#setup);
    driver.load(this.#exported, options);
    return (await driver.run(job, options)).report;
  }
}

function callOf(name: string, args: unknown[]): Job["task"] {
  if (!Array.isArray(args)) throw new TypeError("the arguments must be an array");
  const texts = Array.from(args, (arg, index) => json.stringify(arg, `argument ${index + 1}`));
  return { tag: "Call", value: { name, args: texts } };
}
