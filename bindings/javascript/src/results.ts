// What the evaluator gives back. Names are those of the command's `--json` report.

import type * as wire from "./wire/protocol.ts";

/** A range of a file. Lines and columns start at 1, and a column counts Unicode code points. */
export type Place = wire.Place;

/** An error or a warning, such as `E002`. The first label is the place of the fault; `text` is all of it, as printed. */
export type Diagnostic = wire.Problem;

export type FailureKind = wire.FailureKind;

/**
 * Why a run failed. `message` is one line, and `text` all that the command writes on standard error. A refusal has
 * `diagnostics`, and a runtime error a `trace` of the live calls, innermost first, with repeats folded.
 */
export type Failure = wire.Failure;

/** How a run ended. It is the same on every backend, unless the run was cancelled or ran out of time. */
export interface Report extends wire.Usage {
  status: "ok" | "refused" | "trap";
  /** The value, as `show` writes it. */
  value: string | null;
  /** The value as JSON, after a call by name. */
  result?: unknown;
  /** Empty if `onOutput` took the output. */
  stdout: string;
  stderr: string;
  error: Failure | null;
}

export interface SessionReport extends Report {
  /** The type of the value. */
  type: string | null;
  /** The bindings that the input added, each as `name : Type`. */
  defined: string[];
  warnings: Diagnostic[];
}

/** Thrown where a function returns a plain result, and so has no report in which to put the failure. */
export class EphapaxError extends Error {
  override readonly name = "EphapaxError";

  constructor(readonly failure: Failure) {
    super(failure.text.trimEnd());
  }
}

export type Stream = "stdout" | "stderr";

/** The machine at one moment of a run. `memory` is the bytes that the heap and the live frames span. */
export type Sample = wire.Sample;

/** A run that is paused before an expression. */
export interface Step extends Sample {
  /** The newest frames, innermost first. `depth` counts them all. */
  frames: Frame[];
}

/** A live call. `place` is the expression that comes next, or the call that it waits for. Long values are cut short. */
export type Frame = wire.Frame;

export type Role = wire.Role;

/** A name that may be used at most once, and what happens to it, in source order. */
export type Owner = wire.Owner;

/** What an editor shows about a program. `hover` is the innermost expression or pattern at the position asked about. */
export type Inspection = wire.Inspection;

/** A JSON Schema. It is `false` for a type that has no JSON. */
export type Schema = Record<string, unknown> | false;

/** What a program offers, as `ephapax describe` prints it. */
export interface Description {
  functions: {
    name: string;
    doc: string;
    parameters: { name: string; type: string; schema: Schema }[];
    result: { type: string; schema: Schema };
  }[];
}
