// The data of named time zones, which the guest asks for as it asks for a module.

import type { CompileOptions } from "./options.ts";
import type { Report } from "./results.ts";

/** The text of `ephapax/zones.txt`, or a function that fetches it when a program first needs it. */
export type ZoneSource = string | (() => Promise<string>);

const MODULE = "@zones/1";

export class Zones {
  #source: ZoneSource | undefined;

  constructor(source?: ZoneSource) {
    this.#source = source;
  }

  /** Adds the data, if it is at hand. */
  offer<T extends CompileOptions>(options: T): T {
    return typeof this.#source === "string"
      ? { ...options, modules: { [MODULE]: this.#source, ...options.modules } }
      : options;
  }

  /** A program that lacks the data is refused before it has any effect, so it can be tried again. */
  async supply<T extends { report: Report }>(attempt: () => Promise<T>): Promise<T> {
    const source = this.#source;
    const ending = await attempt();
    const { error } = ending.report;
    if (typeof source !== "function" || error?.kind !== "refused" || !error.message.includes(MODULE)) return ending;
    if (this.#source === source) this.#source = await source();
    return attempt();
  }
}
