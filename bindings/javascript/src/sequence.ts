// Keeps work in order, also from a caller that does not await each piece.

export class Sequence {
  #last: Promise<unknown> = Promise.resolve();

  /** Starts it when all that was added before has ended, in whatever way. */
  add<T>(work: () => T | Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => undefined);
    return result;
  }
}
