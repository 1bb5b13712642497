// Run records. The guest reads, replays and judges them with the code that the command uses; this only carries messages.

import { reportOf } from "./execution.ts";
import { RunIo } from "./io.ts";
import { bytesOf, resolveLimits, type RunOptions } from "./options.ts";
import type { Report } from "./results.ts";
import { Fiber } from "./scheduler.ts";
import { type Engine, Guest, StackOverflow, withinStack } from "./wire/guest.ts";
import * as json from "./wire/json.ts";
import type * as wire from "./wire/protocol.ts";

/** The JSON of a file that `ephapax --record` saved. It is checked when it is used. */
export type RunRecord = Readonly<Record<string, unknown>>;

/** What a recorded run was given: its source, modules, standard input, arguments and limits. */
export type RecordedInputs = wire.RecordedInputs;

export type ReplayOptions = Pick<RunOptions, "signal" | "onOutput" | "onSample"> & {
  /** In milliseconds. The record sets the other limits. */
  time?: number | null;
};

export interface Replay {
  report: Report;
  /** It is `undecided` if either run was cancelled or ran out of time, and nothing that they did until then differs. */
  verdict: wire.ReplayVerdict;
  /** The verdict and its caveats, as the command words them. */
  message: string;
  /** The parts of the outcome that are not as recorded, such as `stdout`. Figures count only within a release. */
  differences: string[];
}

/** Parses the text of a record. Throws if that is not JSON. */
export function readRecord(text: string): RunRecord {
  try {
    return json.parse(text.replace(/^\uFEFF/, "")) as RunRecord;
  } catch (cause) {
    throw new Error("this is not a run record, or it is damaged: it is not JSON", { cause });
  }
}

/** A fresh guest that holds the record. Throws an error that says why it is no usable one. */
export function openRecord(engine: Engine, record: RunRecord): { guest: Guest; inputs: RecordedInputs } {
  const guest = new Guest(engine);
  const opened = guest.sendReplay({ tag: "Open", value: bytesOf(json.stringify(record, "record")) });
  if (opened.tag !== "Opened") throw new Error(`the guest answered ${opened.tag}, not Opened`);
  return { guest, inputs: opened.value };
}

export async function replay(engine: Engine, record: RunRecord, options: ReplayOptions): Promise<Replay> {
  const fiber = new Fiber();
  await fiber.resume();
  return replayOn(fiber, engine, record, options).finally(() => fiber.suspend());
}

async function replayOn(fiber: Fiber, engine: Engine, record: RunRecord, options: ReplayOptions): Promise<Replay> {
  const output = { stdout: "", stderr: "" };
  const io = new RunIo(resolveLimits({ time: options.time }).time, {
    ...options,
    onOutput(text, stream) {
      output[stream] += text;
      options.onOutput?.(text, stream);
    },
  });
  const slice = io.nextSlice();
  const { guest, first, max_nesting } = withinStack((max_nesting) => {
    const { guest } = openRecord(engine, record);
    return { guest, max_nesting, first: guest.sendReplay({ tag: "Start", value: { slice, max_nesting } }, io) };
  });
  let response = first;
  while (response.tag === "Paused") {
    if (fiber.shouldYield) await io.untimed(fiber.yield());
    response = guest.sendReplay({ tag: "Resume", value: io.afterSlice(response.value) }, io);
  }
  io.rethrow();
  if (response.tag !== "Ended") throw new Error(`the guest answered ${response.tag}, not Ended`);
  const { outcome, ...comparison } = response.value;
  // That the source does not fit this thread's stack says nothing about the record.
  if (max_nesting !== null && comparison.verdict === "differs" && outcome.error?.kind === "refused") {
    throw new StackOverflow();
  }
  return { report: reportOf(outcome, output), ...comparison };
}
