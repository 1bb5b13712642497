// Runs a record again, with the host's recorded replies, and compares how it ends.

import { Driver, type Job, reportOf } from "../driver.ts";
import type { RunOptions } from "../options.ts";
import type { Report, Stream } from "../results.ts";
import { expect, type Goal, type Outcome } from "../wire/protocol.ts";
import type { RunRecord } from "./format.ts";

/** The version of the package and of its guest. */
export const RELEASE = "0.1.0";

export type ReplayOptions = Pick<RunOptions, "signal" | "onOutput" | "onSample"> & {
  /** In milliseconds. The record sets the other limits. */
  time?: number | null;
};

export interface Replay {
  report: Report;
  /** The parts of the outcome that are not as recorded, such as `stdout`. Figures count only within a release. */
  differences: string[];
}

/** The clock or a user ended the run, at a step that no replay can find again. Its fuel is the nearest stand-in. */
function wasInterrupted({ outcome }: RunRecord): boolean {
  return outcome.error?.kind === "time" || outcome.error?.kind === "cancelled";
}

class Replayer extends Driver {
  #calls = 0;

  constructor(
    module: WebAssembly.Module,
    readonly record: RunRecord,
    time: number | null | undefined,
  ) {
    const { source, modules, host, limits } = record;
    super(module, {
      name: source.name,
      modules: Object.fromEntries(modules.map(([key, { name, text }]) => [key, { name, source: text }])),
      host: {
        functions: Object.fromEntries(
          host.functions.map(({ name, signature }) => [name, { signature, call: () => null }]),
        ),
        types: host.types,
      },
      limits: { ...limits, fuel: wasInterrupted(record) ? record.outcome.fuel : limits.fuel, time },
    });
  }

  get madeEveryCall(): boolean {
    return this.#calls === this.record.host.calls.length;
  }

  protected override callHost(index: number, args: string): Promise<string> {
    const { functions, calls } = this.record.host;
    const call = calls[this.#calls++];
    if (call?.args !== args || call.function !== functions[index]?.name) {
      return Promise.reject(new Error("the record holds no reply to this host call"));
    }
    const { result, error } = call.reply;
    return result === null ? Promise.reject(new Error(error ?? "")) : Promise.resolve(result);
  }
}

function plan({ start, prints_value, argv }: RunRecord): [Goal, Job] {
  const delivery = { tag: prints_value ? "Print" : "Report", value: null } as const;
  if (typeof start === "object") {
    return [
      { tag: "Function", value: start.call.name },
      { task: { tag: "Call", value: start.call }, delivery, argv },
    ];
  }
  const goal: Goal = start === "main" ? { tag: "Function", value: "main" } : { tag: "Expression", value: null };
  return [goal, { task: { tag: "Main", value: null }, delivery, argv }];
}

export async function replay(module: WebAssembly.Module, record: RunRecord, options: ReplayOptions): Promise<Replay> {
  const driver = new Replayer(module, record, options.time);
  const [goal, job] = plan(record);
  const output = { stdout: "", stderr: "" };
  const onOutput: RunOptions["onOutput"] = (text, stream) => {
    output[stream] += text;
    options.onOutput?.(text, stream);
  };
  const stdin = (async function* () {
    yield record.input;
    if (record.input_error !== null) await Promise.reject(new Error(record.input_error));
  })();

  const compiled = driver.compile(record.source.text, goal);
  const outcome =
    compiled.tag === "Compiled"
      ? (await driver.run(job, { ...options, stdin, onOutput })).outcome
      : expect("Done", compiled);

  const agreement = wasInterrupted(record)
    ? compareOutput(record, output, (a, b) => a.startsWith(b) || b.startsWith(a))
    : {
        ...compareOutput(record, output, (a, b) => a === b),
        ...compareEnding(record, outcome),
        "host calls": driver.madeEveryCall,
      };
  const differences = Object.entries(agreement).flatMap(([part, same]) => (same ? [] : [part]));
  return { report: reportOf(outcome, output), differences };
}

function compareOutput({ outcome }: RunRecord, now: Record<Stream, string>, agree: (a: string, b: string) => boolean) {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return {
    stdout: agree(now.stdout, decoder.decode(outcome.stdout)),
    stderr: agree(now.stderr, decoder.decode(outcome.stderr)),
  };
}

function compareEnding({ release, outcome: then }: RunRecord, { value, result, error, usage }: Outcome) {
  const figure = (name: keyof typeof usage) => release !== RELEASE || usage[name] === then[name];
  return {
    value: value === then.value,
    result: result === then.result,
    error: error?.kind === then.error?.kind && error?.message === then.error?.message,
    fuel: figure("fuel"),
    "peak memory": figure("peak_memory"),
    "peak depth": figure("peak_depth"),
  };
}
