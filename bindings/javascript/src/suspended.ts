// A run or a session as bytes. The guest writes, reads and replays them with the code that the Rust library uses.

import * as json from "./wire/json.ts";
import type * as wire from "./wire/protocol.ts";

/** A call of a host function. Calls are numbered from 0, in the order in which the run makes them. */
export interface HostCall {
  number: number;
  function: string;
  args: unknown[];
}

/** A call that has no reply yet. */
export interface PendingCall extends HostCall {
  /** What the function gave to `later`. */
  ticket: string;
}

export interface Suspended {
  /** JSON, from which any process, binding and later release can go on. */
  bytes: Uint8Array;
  /** Oldest first. */
  pending: PendingCall[];
}

export function withParsedArgs<T extends { args: string }>(call: T): Omit<T, "args"> & { args: unknown[] } {
  return { ...call, args: json.parse(call.args) as unknown[] };
}

export function suspendedOf({ bytes, pending }: { bytes: Uint8Array; pending: wire.PendingCall[] }): Suspended {
  return { bytes, pending: pending.map(withParsedArgs) };
}

export function cannot(what: "suspend" | "resume", cause: unknown): Error {
  return new Error(`cannot ${what}: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
}
