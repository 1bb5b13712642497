// Keeps an even spread of samples over a run whose length is not known.

import type { Sample } from "ephapax";

const MOST_SAMPLES = 512;

export class Sampler {
  peaks: Sample = { fuel: 0, memory: 0, depth: 0 };
  #kept: Sample[] = [];
  /** Steps may cost no fuel, and each is kept until there are too many. */
  #interval = 0;

  get samples(): Sample[] {
    return this.#kept;
  }

  /** Gives the fuel after which the next sample is wanted. */
  add({ fuel, memory, depth }: Sample): number {
    this.peaks = { fuel, memory: Math.max(memory, this.peaks.memory), depth: Math.max(depth, this.peaks.depth) };
    // At depth 0 the run has not begun.
    if (depth > 0 && fuel - (this.#kept.at(-1)?.fuel ?? 0) >= this.#interval) this.#kept.push({ fuel, memory, depth });
    if (this.#kept.length >= MOST_SAMPLES) {
      this.#kept = this.#kept.filter((_, index) => index % 2 === 0);
      this.#interval = Math.ceil(fuel / this.#kept.length);
    }
    return Math.max(1, this.#interval);
  }
}
