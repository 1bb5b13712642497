// Ephapax for browsers and Node. Parsing, checking and running all happen in the guest that wasmtime runs too.

export { Ephapax } from "./ephapax.ts";
export { default as guide } from "./guide-text.js";
export {
  type Handles,
  type HandleType,
  type Host,
  type HostContext,
  type HostFunction,
  type Later,
  later,
  type NamedType,
} from "./host.ts";
export { load } from "./load.ts";
export {
  type CompileOptions,
  DEFAULT_LIMITS,
  type Limits,
  type RunOptions,
  type Source,
  type StepOptions,
} from "./options.ts";
export type { Program } from "./program.ts";
export { readRecord, type RecordedInputs, type Replay, type ReplayOptions, type RunRecord } from "./record.ts";
export * from "./results.ts";
export type { Progress, Run, RunStep } from "./run.ts";
export type { Restored, Session, SessionOptions } from "./session.ts";
export type { HostCall, PendingCall, Suspended } from "./suspended.ts";
export type { TranslatorSource } from "./wire/jit.ts";
export type { ZoneSource } from "./zones.ts";
