// Ephapax for browsers and Node. Parsing, checking and running all happen in the guest that wasmtime runs too.

export { Ephapax } from "./ephapax.ts";
export type { Handles, HandleType, Host, HostContext, HostFunction } from "./host.ts";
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
export type { Session } from "./session.ts";
export type { ZoneSource } from "./zones.ts";
