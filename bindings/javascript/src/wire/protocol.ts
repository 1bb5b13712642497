// The messages of `interp_core::session`, in the same order. tests/package/api.spec.ts holds them to the guest.

import type { Diagnostic, Failure, Frame, Inspection, Owner, Place, Step } from "../results.ts";
import {
  bool,
  bytes,
  list,
  oneOf,
  option,
  string,
  struct,
  u32,
  u64,
  unit,
  type ValueOf,
  variants,
} from "./postcard.ts";

const place = struct<Place>({ file: string, line: u32, column: u32, end_line: u32, end_column: u32 });
const problem = struct<Diagnostic>({
  code: string,
  warning: bool,
  message: string,
  labels: list(struct({ message: string, place })),
  hint: option(string),
  text: string,
});
const failure = struct<Failure>({
  kind: oneOf("refused", "arguments", "runtime", "host", "depth", "memory", "fuel", "output", "time", "cancelled"),
  message: string,
  text: string,
  diagnostics: list(problem),
  trace: list(struct({ function: string, place, count: u32 })),
});
const outcome = struct({
  value: option(string),
  result: option(string),
  error: option(failure),
  usage: struct({ fuel: u64, peak_memory: u64, peak_depth: u32 }),
  interactive: option(
    struct({
      ty: option(string),
      defined: list(string),
      warnings: list(problem),
      memory_in_use: u64,
      handles: list(u32),
    }),
  ),
});

const owner = struct<Owner>({
  name: string,
  marks: list(struct({ role: oneOf("bound", "borrowed", "consumed"), place })),
});
const inspection = struct<Inspection>({
  diagnostics: list(problem),
  owners: list(owner),
  hover: option(struct({ place, text: string })),
});
const frame = struct<Frame>({
  function: string,
  place: option(place),
  locals: list(struct({ name: string, value: string })),
});
const sample = { fuel: u64, memory: u64, depth: u32 };

const file = struct({ name: string, bytes });
const goal = variants({
  Check: unit,
  Function: string,
  Library: unit,
  Expression: unit,
  Interactive: unit,
  Stepping: unit,
  Inspect: option(struct({ line: u32, column: u32 })),
});
const environment = struct({
  functions: list(struct({ name: string, signature: string })),
  types: list(struct({ name: string, linearity: oneOf("unrestricted", "affine", "linear") })),
  colour: bool,
});
const run = struct({
  task: variants({
    Main: unit,
    Call: struct({ name: string, args: list(string) }),
    Input: file,
    TypeOf: file,
    Declarations: file,
  }),
  limits: struct({ depth: u32, memory: u64, fuel: option(u64), output: option(u64) }),
  argv: list(string),
  delivery: variants({ Print: unit, Report: unit, Shortened: u32, Omit: unit }),
  slice: option(u64),
});

const pause = variants({
  Modules: list(string),
  Input: unit,
  HostCall: struct({ function: u32, args: string }),
  Slice: struct(sample),
  Debug: unit,
  Step: struct<Step>({ ...sample, frames: list(frame) }),
});
const reply = variants({
  Modules: list(option(file)),
  Input: bytes,
  Return: string,
  Continue: unit,
  Debug: bytes,
  Fail: string,
  Interrupt: oneOf("time", "cancelled"),
  ContinueFor: u64,
  Finish: unit,
});

const compiled = struct({ functions: list(string), warnings: list(problem) });
const exported = struct({ code: bytes, debug: bytes });

export const request = variants({
  Compile: struct({ file, goal, environment }),
  Export: unit,
  Load: bytes,
  Run: run,
  Reply: reply,
});
export const response = variants({
  Ready: unit,
  Compiled: compiled,
  Exported: exported,
  Paused: pause,
  Done: outcome,
  Invalid: string,
  Completions: list(string),
  Inspected: inspection,
});

export type Request = ValueOf<typeof request>;
export type Response = ValueOf<typeof response>;
export type Pause = ValueOf<typeof pause>;
export type Reply = ValueOf<typeof reply>;
export type File = ValueOf<typeof file>;
export type Goal = ValueOf<typeof goal>;
export type Environment = ValueOf<typeof environment>;
export type Run = ValueOf<typeof run>;
export type Outcome = ValueOf<typeof outcome>;
export type Compiled = ValueOf<typeof compiled>;
export type Exported = ValueOf<typeof exported>;

/** The contents of a response, which must be of this kind. */
export function expect<Tag extends Response["tag"]>(tag: Tag, answer: Response) {
  if (answer.tag === "Invalid") throw new Error(`the guest refused a request: ${answer.value}`);
  if (answer.tag !== tag) throw new Error(`the guest answered ${answer.tag}, not ${tag}`);
  return answer.value as { [R in Response as R["tag"]]: R["value"] }[Tag];
}
