// What the evaluator gives back. Names are those of the command's `--json` report.

/** A range of a file. Lines and columns start at 1, and a column counts Unicode code points. */
export interface Place {
  file: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
}

export interface Diagnostic {
  /** Such as `E002`. */
  code: string;
  warning: boolean;
  message: string;
  /** The first is the place of the fault. */
  labels: { message: string; place: Place }[];
  hint: string | null;
  /** All of the above with its source lines, as the command prints it. */
  text: string;
}

export type FailureKind =
  "refused" | "arguments" | "runtime" | "host" | "depth" | "memory" | "fuel" | "output" | "time" | "cancelled";

export interface Failure {
  kind: FailureKind;
  /** One line, such as `call stack exhausted`. */
  message: string;
  /** All that the command writes on standard error. */
  text: string;
  /** Why the program was refused. */
  diagnostics: Diagnostic[];
  /** The live calls at a runtime error, innermost first, with repeats folded. */
  trace: { function: string; place: Place; count: number }[];
}

/** How a run ended. It is the same on every backend, unless the run was cancelled or ran out of time. */
export interface Report {
  status: "ok" | "refused" | "trap";
  /** The value, as `show` writes it. */
  value: string | null;
  /** The value as JSON, after a call by name. */
  result?: unknown;
  /** Empty if `onOutput` took the output. */
  stdout: string;
  stderr: string;
  error: Failure | null;
  fuel: number;
  /** Bytes of heap and frames. */
  peak_memory: number;
  peak_depth: number;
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

/** The machine at one moment of a run. */
export interface Sample {
  fuel: number;
  /** The bytes that the heap and the live frames span. */
  memory: number;
  depth: number;
}

/** A run that is paused before an expression. */
export interface Step extends Sample {
  /** The newest frames, innermost first. `depth` counts them all. */
  frames: Frame[];
}

export interface Frame {
  function: string;
  /** The expression that comes next, or the call that it waits for. */
  place: Place | null;
  /** Long values are cut short. */
  locals: { name: string; value: string }[];
}

export type Role = "bound" | "borrowed" | "consumed";

/** A name that may be used at most once, and what happens to it, in source order. */
export interface Owner {
  name: string;
  marks: { role: Role; place: Place }[];
}

/** What an editor shows about a program. */
export interface Inspection {
  diagnostics: Diagnostic[];
  owners: Owner[];
  /** The innermost expression or pattern at the position that was asked about. */
  hover: { place: Place; text: string } | null;
}
