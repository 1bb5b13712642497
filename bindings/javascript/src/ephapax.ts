// A loaded guest, and all that can be done with it.

import { accepted, compile, fileOf } from "./compile.ts";
import { Driver, MAIN } from "./driver.ts";
import { HandleTable } from "./host.ts";
import type { CompileOptions, RunOptions, Source, StepOptions } from "./options.ts";
import { Program } from "./program.ts";
import { openRecord, type RecordedInputs, replay, type Replay, type ReplayOptions, type RunRecord } from "./record.ts";
import type { Diagnostic, Inspection, Report } from "./results.ts";
import { Session } from "./session.ts";
import { Guest } from "./wire/guest.ts";
import { expect, type Goal, type Response } from "./wire/protocol.ts";
import { Zones, type ZoneSource } from "./zones.ts";

/** The guest that compiles is kept only while its memory has at most this many bytes. */
const LARGEST_COMPILER = 64 * 2 ** 20;

export class Ephapax {
  /** It runs nothing, and each compilation replaces all that it held. */
  readonly #compiler: Guest;
  readonly #zones: Zones;

  /** Takes the compiled `guest.wasm`. Post `module` to a worker to make another there without loading it again. */
  constructor(
    readonly module: WebAssembly.Module,
    zones?: ZoneSource,
  ) {
    this.#zones = new Zones(zones);
    this.#compiler = new Guest(module);
  }

  /** Checks a program and runs its `main`. A refusal or a runtime error is part of the report. */
  run(source: Source, options: CompileOptions & RunOptions & StepOptions = {}): Promise<Report> {
    const goal: Goal = options.onStep ? { tag: "Stepping", value: null } : { tag: "Function", value: "main" };
    return this.#runOnce(source, goal, options);
  }

  /** As `run`, for one expression. */
  eval(expression: Source, options: CompileOptions & RunOptions = {}): Promise<Report> {
    return this.#runOnce(expression, { tag: "Expression", value: null }, options);
  }

  /** The errors and warnings of a program. */
  check(source: Source, options: CompileOptions = {}): Diagnostic[] {
    const response = this.#analyse(source, { tag: "Check", value: null }, options);
    if (response.tag === "Done" && response.value.error?.kind === "refused") return response.value.error.diagnostics;
    return expect("Compiled", accepted(response)).warnings;
  }

  /** For an editor: diagnostics, the lives of linear names, and the type at a position, counted as in `Place`. */
  inspect(source: Source, options: CompileOptions & { at?: { line: number; column: number } } = {}): Inspection {
    return expect("Inspected", accepted(this.#analyse(source, { tag: "Inspect", value: options.at ?? null }, options)));
  }

  /** Compiles a program, to call its functions. Throws an `EphapaxError` if it is refused. */
  compile(source: Source, options: CompileOptions = {}): Program {
    HandleTable.checkCapacity(options.host?.maxHandles);
    return this.#withCompiler((guest) => {
      const response = compile(
        guest,
        fileOf(source, options),
        { tag: "Library", value: null },
        this.#zones.offer(options),
      );
      return new Program(this.module, expect("Compiled", accepted(response)), guest.export(), options);
    });
  }

  session(options: CompileOptions = {}): Session {
    return new Session(this.module, options, this.#zones);
  }

  /** Runs what `readRecord` gave, and tells whether it ends as it did. Rejects if that is no usable record. */
  replay(record: RunRecord, options: ReplayOptions = {}): Promise<Replay> {
    return replay(this.module, record, options);
  }

  /** What a recorded run was given, to show it or to run it afresh. Throws if that is no usable record. */
  inputsOf(record: RunRecord): RecordedInputs {
    return openRecord(this.module, record).inputs;
  }

  async #runOnce(source: Source, goal: Goal, options: CompileOptions & RunOptions & StepOptions): Promise<Report> {
    const file = fileOf(source, options);
    // The run may start later, when the caller has put other bytes there.
    if (typeof source !== "string") file.bytes = new Uint8Array(file.bytes);
    const [code, setup] = [{ module: this.module, file, goal }, { ...options }];
    return (await this.#zones.supply(() => new Driver(code, this.#zones.offer(setup), options).run(MAIN))).report;
  }

  #analyse(source: Source, goal: Goal, options: CompileOptions): Response {
    return this.#withCompiler((guest) => compile(guest, fileOf(source, options), goal, options));
  }

  #withCompiler<T>(work: (guest: Guest) => T): T {
    try {
      return work(this.#compiler);
    } finally {
      if (this.#compiler.size > LARGEST_COMPILER) this.#compiler.discard();
    }
  }
}
