// Host functions: the only way out of the sandbox.

import type { Held, Linearity } from "./wire/protocol.ts";

/** An extern type. The program holds an opaque handle, and the value stays here. */
export interface HandleType<T> {
  name: string;
  linearity: Linearity;
  doc?: string;
  /** Gets, exactly once, each value that no host function took back before the run or the session ended. */
  release?(value: T): unknown;
  /** Takes a value of a run that is being suspended, in place of `release`. If it throws, the value is released. */
  save?(value: T): string | Promise<string>;
  /** Brings back what `save` gave. */
  restore?(saved: string): T | Promise<T>;
}

/** A record, a sum or an alias that signatures and programs can use by its name. It may be recursive. */
export interface NamedType {
  name: string;
  /** Written as in a signature, such as `{ id: I64, tags: [String] }` or `<Empty | Circle(F64)>`. */
  definition: string;
  doc?: string;
}

export interface HostFunction {
  /** Such as `fn(&File, from: I32) -> Result<String, String>`. A program that declares it differently is refused. */
  signature: string;
  doc?: string;
  /** Takes and gives JSON values, or gives `later(…)`, and may be async. If it throws, the run ends with a runtime error. */
  call(args: unknown[], context: HostContext): unknown;
}

export interface HostContext {
  handles: Handles;
  /** Aborts when the run ends while this call is out. */
  signal: AbortSignal;
}

export interface Host {
  functions?: Record<string, HostFunction>;
  types?: (HandleType<unknown> | NamedType)[];
  /** The most handles that a run or a session may hold at a time. By default 1,024. */
  maxHandles?: number;
  /** The most calls of a run that are out at once. By default 32. */
  maxConcurrentCalls?: number;
  /**
   * The milliseconds that a run may spend in and waiting for host functions, in all; `null` is no limit. By default a
   * minute, or the time limit if that is longer or there is none.
   */
  maxWait?: number | null;
}

const USUAL_WAIT = 60_000;

export function waitLimit(host: Host | undefined, timeLimit: number | null): number | null {
  if (host?.maxWait !== undefined) return host.maxWait;
  return timeLimit === null ? null : Math.max(timeLimit, USUAL_WAIT);
}

export function concurrencyLimit(host: Host | undefined): number {
  return host?.maxConcurrentCalls ?? 32;
}

export function checkHost(host: Host = {}): void {
  for (const [name, least] of [
    ["maxHandles", 0],
    ["maxConcurrentCalls", 1],
    ["maxWait", 0],
  ] as const) {
    const bound = host[name] ?? least;
    if (!(bound >= least)) throw new RangeError(`${name} must be a number from ${least}, not ${bound}`);
  }
}

export class Later {
  constructor(readonly ticket: string) {}
}

/** What a host function returns to suspend its run. The ticket comes back with the pending call. */
export function later(ticket = ""): Later {
  if (typeof ticket !== "string") throw new TypeError("a ticket must be a string");
  return new Later(ticket.toWellFormed());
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
  readonly #held = new Map<number, { type: HandleType<unknown>; value: unknown }>();
  #next = 1;

  constructor(readonly capacity = 1024) {}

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
    const entry = this.#held.get(handle as number);
    if (entry?.type !== type) throw new Error(`not a live handle of type ${type.name}`);
    return entry.value as T;
  }

  take<T>(type: HandleType<T>, handle: unknown): T {
    const value = this.get(type, handle);
    this.#held.delete(handle as number);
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

  /** Empties the table, newest first. If one value cannot be saved, those that were are brought back, to be released. */
  async save(): Promise<SavedHandles> {
    const held = [...this.#held].reverse();
    for (const [, { type }] of held) persistent(type.name, type);
    const handles: SavedHandles["handles"] = [];
    for (const [handle, { type, value }] of held) {
      try {
        const saved = await persistent(type.name, type).save(value);
        if (typeof saved !== "string" || !saved.isWellFormed()) throw new TypeError("`save` must give text");
        handles.push([handle, { type: type.name, saved }]);
        this.#held.delete(handle);
      } catch (cause) {
        const types = held.map(([, entry]) => entry.type);
        for (const each of handles.reverse()) await this.#restore(each, types).catch(() => undefined);
        throw new Error(`a ${type.name} could not be saved: ${String(cause)}`, { cause });
      }
    }
    return { handles, last_handle: this.#next - 1 };
  }

  /** Fills an empty table. After an error no value has been ended, so the same handles can be tried again. */
  async restore({ handles, last_handle }: SavedHandles, { types = [] }: Host = {}): Promise<void> {
    if (handles.length > this.capacity) {
      throw new Error(`it holds ${handles.length} handles, and the limit is ${this.capacity}`);
    }
    for (const [, { type }] of handles) persistent(type, ...types);
    for (const each of handles) {
      try {
        await this.#restore(each, types);
      } catch (cause) {
        await Promise.allSettled([...this.#held.values()].map(async ({ type, value }) => type.save?.(value)));
        this.#held.clear();
        throw new Error(`a ${each[1].type} could not be restored: ${String(cause)}`, { cause });
      }
    }
    this.#next = last_handle + 1;
  }

  async #restore([handle, { type: name, saved }]: SavedHandles["handles"][number], types: HostType[]): Promise<void> {
    const type = persistent(name, ...types);
    this.#held.set(handle, { type, value: await type.restore(saved) });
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

type SavedHandles = Pick<Held, "handles" | "last_handle">;
type HostType = HandleType<unknown> | NamedType;

/** The type of this name, which must say how it is saved. */
function persistent(name: string, ...types: HostType[]) {
  const type = types.find((type) => type.name === name);
  if (!type || !("linearity" in type) || !type.save || !type.restore) {
    throw new Error(`the host does not say how to \`save\` and \`restore\` a ${name}`);
  }
  return type as HandleType<unknown> & Required<Pick<HandleType<unknown>, "save" | "restore">>;
}

/** Releases a value that never got a handle. Its run has already failed, so nobody is left to tell if this fails too. */
function releaseUnheld<T>(type: HandleType<T>, value: T): void {
  new Promise((resolve) => resolve(type.release?.(value))).catch(() => undefined);
}
