// Host functions: the only way out of the sandbox.

import type { Linearity } from "./wire/protocol.ts";

/** An extern type. The program holds an opaque handle, and the value stays here. */
export interface HandleType<T> {
  name: string;
  linearity: Linearity;
  /** Gets, exactly once, each value that no host function took back before the run or the session ended. */
  release?(value: T): unknown;
}

export interface HostFunction {
  /** Such as `fn(&File, I32) -> Result<String, String>`. A program that declares it differently is refused. */
  signature: string;
  /** Takes and gives JSON values, and may be async. If it throws, the run ends with a runtime error. */
  call(args: unknown[], context: HostContext): unknown;
}

export interface HostContext {
  handles: Handles;
  /** Aborts when the run is cancelled or out of time. */
  signal: AbortSignal;
}

export interface Host {
  functions?: Record<string, HostFunction>;
  types?: HandleType<unknown>[];
  /** The most handles that a run or a session may hold at a time. By default 1,024. */
  maxHandles?: number;
}

/** The values behind the handles of one run or session. */
export interface Handles {
  /** Gives a new handle, for a host function to return. Past `maxHandles`, it releases the value and throws. */
  add<T>(type: HandleType<T>, value: T): number;
  /** The value behind a borrowed or an unrestricted handle. */
  get<T>(type: HandleType<T>, handle: unknown): T;
  /** The value behind a handle that the program gave up. It will not be released. */
  take<T>(type: HandleType<T>, handle: unknown): T;
}

export class HandleTable implements Handles {
  readonly #held = new Map<unknown, { type: HandleType<unknown>; value: unknown }>();
  #next = 1;

  constructor(readonly capacity = 1024) {
    HandleTable.checkCapacity(capacity);
  }

  static checkCapacity(capacity = 0): void {
    if (!(capacity >= 0)) throw new RangeError(`maxHandles must be a count, not ${capacity}`);
  }

  get size(): number {
    return this.#held.size;
  }

  add<T>(type: HandleType<T>, value: T): number {
    if (this.#held.size >= this.capacity) {
      releaseUnheld(type, value);
      throw new Error(`the program holds ${this.#held.size} handles, which is the limit`);
    }
    this.#held.set(this.#next, { type, value });
    return this.#next++;
  }

  get<T>(type: HandleType<T>, handle: unknown): T {
    const entry = this.#held.get(handle);
    if (entry?.type !== type) throw new Error(`not a live handle of type ${type.name}`);
    return entry.value as T;
  }

  take<T>(type: HandleType<T>, handle: unknown): T {
    const value = this.get(type, handle);
    this.#held.delete(handle);
    return value;
  }

  /** For one host call. If the run ends while that is pending, a value that it adds late is released at once. */
  forCall(runEnded: () => boolean): Handles {
    return {
      add: (type, value) => {
        if (!runEnded()) return this.add(type, value);
        releaseUnheld(type, value);
        return 0;
      },
      get: (type, handle) => this.get(type, handle),
      take: (type, handle) => this.take(type, handle),
    };
  }

  /** The handles that a program may copy, so that no binding is known to be the last that holds one. */
  unrestricted(): unknown[] {
    return [...this.#held].filter(([, { type }]) => type.linearity === "unrestricted").map(([handle]) => handle);
  }

  /** Newest first. One `release` that fails does not keep the others from running. */
  async releaseExcept(kept: unknown[]): Promise<void> {
    const keep = new Set(kept);
    const lost = [...this.#held].filter(([handle]) => !keep.has(handle)).reverse();
    for (const [handle] of lost) this.#held.delete(handle);
    const errors: unknown[] = [];
    for (const [, { type, value }] of lost) {
      try {
        await type.release?.(value);
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw new AggregateError(errors, "a handle could not be released");
  }
}

/** Releases a value that never got a handle. Its run has already failed, so nobody is left to tell if this fails too. */
function releaseUnheld<T>(type: HandleType<T>, value: T): void {
  new Promise((resolve) => resolve(type.release?.(value))).catch(() => undefined);
}
