// A loaded guest, and all that can be done with it.

import { accepted, compile, environmentOf, fileOf } from "./compile.ts";
import { complete } from "./driver.ts";
import { Execution, MAIN } from "./execution.ts";
import { checkHost, HandleTable, type Host } from "./host.ts";
import { bytesOf, type CompileOptions, type RunOptions, type Source, type StepOptions } from "./options.ts";
import { Program } from "./program.ts";
import { openRecord, type RecordedInputs, replay, type Replay, type ReplayOptions, type RunRecord } from "./record.ts";
import type { Description, Diagnostic, Inspection, Report } from "./results.ts";
import { PLAIN, Run } from "./run.ts";
import { type Restored, Session, type SessionOptions } from "./session.ts";
import { cannot, type PendingCall, withParsedArgs } from "./suspended.ts";
import { type Engine, Guest } from "./wire/guest.ts";
import { Translator, type TranslatorSource } from "./wire/jit.ts";
import { type Contents, expect, expectJournal, type File, type Goal, type Response } from "./wire/protocol.ts";
import { Zones, type ZoneSource } from "./zones.ts";

/** The guest that compiles is kept only while its memory has at most this many bytes. */
const LARGEST_COMPILER = 64 * 2 ** 20;

export class Ephapax {
  /** It runs nothing, and each compilation replaces all that it held. */
  readonly #compiler: Guest;
  readonly #engine: Engine;
  readonly #zones: Zones;

  /**
   * Takes the compiled `guest.wasm`. Post `module` to a worker to make another there without loading it again. Without
   * a translator, all code stays in the evaluator.
   */
  constructor(
    readonly module: WebAssembly.Module,
    zones?: ZoneSource,
    translator?: TranslatorSource,
  ) {
    this.#engine = { module, translator: new Translator(translator) };
    this.#zones = new Zones(zones);
    this.#compiler = new Guest(this.#engine);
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
    return this.#compile(fileOf(source, options), null, options);
  }

  /** The functions of a program that a host can call, with their types and JSON Schemas. Throws if it is refused. */
  describe(source: Source, options: CompileOptions = {}): Description {
    const response = this.#analyse(source, { tag: "Describe", value: null }, this.#zones.offer(options));
    return JSON.parse(expect("Described", accepted(response))) as Description;
  }

  /** A host's types and functions as a program sees them, with their doc comments, for a prompt. */
  declarations(host: Host): string {
    const value = environmentOf(host);
    return this.#withCompiler((guest) => expect("Described", guest.send({ tag: "Declare", value })));
  }

  session(options: SessionOptions = {}): Session {
    return new Session(this.#engine, options, this.#zones);
  }

  /**
   * Brings a suspended run back to where it was, under these limits and with this host. If it rejects, nothing has
   * happened, and the bytes can be tried again. Otherwise the run's handles are live again, so resume it only once.
   */
  async resume(suspended: Source, options: Omit<CompileOptions, "name" | "modules"> & RunOptions = {}): Promise<Run> {
    const bytes = bytesOf(suspended, "a suspended run");
    const { program: stored } = this.#contentsOf(bytes);
    if (!stored) throw cannot("resume", "it is a session, and not a run of a program");
    const { file, build } = stored;
    const setup = { ...options, name: file.name, modules: modulesOf(stored.modules) };
    if (build.shares_constants) {
      let program = this.#compile(file, build.function, setup);
      for (const data of build.data) program = await Program.withSharedData(program, data);
      return program.resume(bytes, options);
    }
    checkHost(options.host);
    const goal: Goal = build.expression ? { tag: "Expression", value: null } : goalOf(build.function);
    const execution = new Execution({ engine: this.#engine, file, goal }, setup, MAIN, options, stored);
    await execution.resume(bytes);
    return new Run(execution, PLAIN);
  }

  /** As `resume`, for a session. The options of a run are for the input that waits, if one does. */
  async restore(suspended: Source, options: CompileOptions & RunOptions = {}): Promise<Restored> {
    const bytes = bytesOf(suspended, "a suspended session");
    return Session.restore(this.session({ ...options, resumable: true }), bytes, options);
  }

  /** The calls that a suspended run or session waits for. It runs nothing. */
  pendingOf(suspended: Source): PendingCall[] {
    return this.#contentsOf(suspended).pending.map(withParsedArgs);
  }

  /** Ends a suspended run or session that will not go on: its handles are restored and released, newest first. */
  async abandon(suspended: Source, host: Host): Promise<void> {
    const handles = new HandleTable(host.maxHandles);
    await handles.restore(this.#contentsOf(suspended).held, host);
    await handles.releaseExcept([]);
  }

  /** Runs what `readRecord` gave, and tells whether it ends as it did. Rejects if that is no usable record. */
  replay(record: RunRecord, options: ReplayOptions = {}): Promise<Replay> {
    return replay(this.#engine, record, options);
  }

  /** What a recorded run was given, to show it or to run it afresh. Throws if that is no usable record. */
  inputsOf(record: RunRecord): RecordedInputs {
    return openRecord(this.#engine, record).inputs;
  }

  async #runOnce(source: Source, goal: Goal, options: CompileOptions & RunOptions & StepOptions): Promise<Report> {
    checkHost(options.host);
    const [code, setup] = [{ engine: this.#engine, file: fileOf(source, options), goal }, { ...options }];
    return (await this.#zones.supply(() => complete(new Execution(code, this.#zones.offer(setup), MAIN, setup))))
      .report;
  }

  /** For one function, or for all. */
  #compile(file: File, only: string | null, setup: CompileOptions): Program {
    checkHost(setup.host);
    return this.#withCompiler((guest) => {
      const supplied = new Map<string, File>();
      const compiled = expect(
        "Compiled",
        accepted(compile(guest, file, goalOf(only), this.#zones.offer(setup), supplied)),
      );
      const build = { function: only, expression: false, shares_constants: true, data: [] };
      const stored = { file, modules: [...supplied], build };
      const describe = () => this.describe(file.bytes, { ...setup, modules: modulesOf(stored.modules) });
      return new Program({ engine: this.#engine, setup, compiled, stored, describe }, guest.export());
    });
  }

  #contentsOf(suspended: Source): Contents {
    const value = bytesOf(suspended, "a suspended run");
    try {
      return this.#withCompiler((guest) => expectJournal("Contents", guest.sendJournal({ tag: "Read", value })));
    } catch (cause) {
      throw cannot("resume", cause);
    }
  }

  #analyse(source: Source, goal: Goal, options: CompileOptions): Response {
    return this.#withCompiler((guest) => compile(guest, fileOf(source, options), goal, options));
  }

  #withCompiler<T>(work: (guest: Guest) => T): T {
    try {
      return work(this.#compiler);
    } finally {
      if (this.#compiler.failed || this.#compiler.size > LARGEST_COMPILER) this.#compiler.discard();
    }
  }
}

function goalOf(only: string | null): Goal {
  return only === null ? { tag: "Library", value: null } : { tag: "Function", value: only };
}

function modulesOf(files: [string, File][]): CompileOptions["modules"] {
  return Object.fromEntries(files.map(([module, { name, bytes }]) => [module, { name, source: bytes }]));
}
