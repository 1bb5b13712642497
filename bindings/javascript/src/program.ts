// A program that is compiled once and run many times.

import { complete } from "./driver.ts";
import { cancelledBeforeStart, type Ending, Execution, type Job, MAIN } from "./execution.ts";
import {
  bytesOf,
  type CompileOptions,
  DEFAULT_LIMITS,
  resolveLimits,
  type RunOptions,
  type Source,
} from "./options.ts";
import { onAbort } from "./platform.ts";
import { type Description, type Diagnostic, EphapaxError, type Report } from "./results.ts";
import { PLAIN, Run } from "./run.ts";
import type { Engine } from "./wire/guest.ts";
import * as json from "./wire/json.ts";
import type { Compiled, Exported, SharedData, ProgramFiles } from "./wire/protocol.ts";

/** How a program was made. */
export interface Recipe {
  engine: Engine;
  setup: CompileOptions;
  compiled: Compiled;
  stored: ProgramFiles;
  /** Describes all the functions of its source. */
  describe(): Description;
}

const OMIT: Job["delivery"] = { tag: "Omit", value: null };
const AS_JSON: Job["delivery"] = { tag: "Json", value: null };

/** It never changes. Its runs may overlap, and none can tell that there were others. */
export class Program {
  /** The names that `call` takes. */
  readonly functions: readonly string[];
  readonly warnings: readonly Diagnostic[];
  readonly #recipe: Recipe;
  /** Calls that wait for the constants hold this too, and so get the program that has them. */
  readonly #code: { engine: Engine; program: Exported };
  #hasConstants = false;
  #computingConstants: Promise<void> | undefined;

  /** Use `Ephapax.compile`. */
  constructor(recipe: Recipe, program: Exported) {
    this.functions = recipe.compiled.functions;
    this.warnings = recipe.compiled.warnings;
    this.#recipe = recipe;
    this.#code = { engine: recipe.engine, program };
  }

  /** As `withData`, for arguments that are JSON text. */
  static async withSharedData(program: Program, data: SharedData): Promise<Program> {
    const task = { tag: "Bind" as const, value: { name: data.function, args: data.args } };
    const exported = exportOf(await program.#execute({ task, delivery: data.typed ? OMIT : AS_JSON }, {}));
    const { stored } = program.#recipe;
    const others = stored.build.data.filter((earlier) => earlier.function !== data.function);
    const build = { ...stored.build, data: [...others, data] };
    const bound = new Program({ ...program.#recipe, stored: { ...stored, build } }, exported);
    bound.#hasConstants = true;
    return bound;
  }

  /** The functions that `call` takes, without the parameters that were given as data. It compiles the source again. */
  describe(): Description {
    const description = this.#recipe.describe();
    for (const data of this.#recipe.stored.build.data) {
      const { parameters } = description.functions.find(({ name }) => name === data.function) ?? {};
      parameters?.splice(parameters.length - data.args.length);
    }
    return description;
  }

  /** Runs `main`. A runtime error is part of the report. */
  async run(options: RunOptions = {}): Promise<Report> {
    return (await this.#execute(MAIN, options)).report;
  }

  /** Calls a function with JSON values and gives its result, or rejects with an `EphapaxError`. */
  async call(name: string, args: unknown[] = [], options: RunOptions = {}): Promise<unknown> {
    const { report } = await this.#execute({ task: callOf(name, args), delivery: OMIT }, options);
    if (report.error) throw new EphapaxError(report.error);
    return report.result;
  }

  /** As `call`, but gives the whole report, whether or not the call failed. */
  async report(name: string, args: unknown[] = [], options: RunOptions = {}): Promise<Report> {
    return (await this.#execute({ task: callOf(name, args), delivery: MAIN.delivery }, options)).report;
  }

  /**
   * Gives a function its last arguments once, such as a price list. Calls of the new program pass only the others, and
   * share these at no cost in their size. They replace any data that the function had.
   */
  async withData(name: string, data: unknown[]): Promise<Program> {
    return Program.withSharedData(this, { function: name, args: textsOf(data), typed: true });
  }

  /** As `call`, for a run that is taken step by step or may be suspended. */
  async start(name: string, args: unknown[] = [], options: RunOptions = {}): Promise<Run> {
    return new Run(await this.#suspendable({ task: callOf(name, args), delivery: OMIT }, options), PLAIN);
  }

  /** As `start`, for `main`. */
  async startMain(options: RunOptions = {}): Promise<Run> {
    return new Run(await this.#suspendable(MAIN, options), PLAIN);
  }

  /** As `Ephapax.resume`. This program may differ from the stored one, if it does all the same up to that place. */
  async resume(suspended: Source, options: RunOptions = {}): Promise<Run> {
    const execution = await this.#suspendable(MAIN, options);
    await execution.resume(bytesOf(suspended, "a suspended run"));
    return new Run(execution, PLAIN);
  }

  async #suspendable(job: Job, options: RunOptions): Promise<Execution> {
    const execution = new Execution(this.#code, this.#recipe.setup, job, options, this.#recipe.stored);
    if (!this.#hasConstants && !options.signal?.aborted) await this.#constants(options.signal);
    return execution;
  }

  #execute(job: Job, options: RunOptions): Promise<Ending> {
    if (options.signal?.aborted) return Promise.resolve(cancelledBeforeStart());
    const execution = new Execution(this.#code, this.#recipe.setup, job, options);
    return this.#hasConstants ? complete(execution) : this.#constants(options.signal).then(() => complete(execution));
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
    const { fuel, time } = resolveLimits(this.#recipe.setup.limits);
    const limits = { fuel: fuel === null && time === null ? DEFAULT_LIMITS.fuel : fuel };
    const job: Job = { task: { tag: "Constants", value: null }, delivery: OMIT };
    this.#code.program = exportOf(await complete(new Execution(this.#code, this.#recipe.setup, job, { limits })));
    this.#hasConstants = true;
  }
}

function callOf(name: string, args: unknown[]): Job["task"] {
  return { tag: "Call", value: { name, args: textsOf(args) } };
}

function textsOf(args: unknown[]): string[] {
  if (!Array.isArray(args)) throw new TypeError("the arguments must be an array");
  const texts: string[] = [];
  for (const arg of args) texts.push(json.stringify(arg, `argument ${texts.length + 1}`));
  return texts;
}

function exportOf({ outcome, exported }: Ending): Exported {
  if (outcome.error) throw new EphapaxError(outcome.error);
  if (!exported) throw new Error("the guest exported no program");
  return exported;
}
