// Shares the thread among the runs that overlap, and with the rest of the application.
//
// One run has the thread at a time. Together they get a time slice of a few milliseconds, and then the event loop goes
// round. A run that has computed little goes first, since it will probably end soon and free its guest. Runs that have
// computed much and runs that still need a guest have priority in alternate slices, so neither kind starves.

import { nextTask, onAbort } from "./platform.ts";
import { type Lease, pool } from "./pool.ts";

/** In milliseconds. */
const TIME_SLICE = 4;
/** For how many slices runs wait for a busy guest before one more is made. */
const SLICES_BEFORE_GROWTH = 4;

interface Waiter {
  lease: Lease | undefined;
  wake(): void;
  /** It was cancelled, and another queue has it now. */
  moved?: boolean;
}

/** `Array.shift` would take time in proportion to the length. */
class Queue<T> {
  #front: T[] = [];
  #back: T[] = [];

  get isEmpty(): boolean {
    return this.#front.length + this.#back.length === 0;
  }

  push(item: T): void {
    this.#back.push(item);
  }

  shift(): T | undefined {
    if (this.#front.length === 0) [this.#front, this.#back] = [this.#back.reverse(), this.#front];
    return this.#front.pop();
  }
}

/**
 * Runs that arrive together start in order, and such bursts take turns. So a call that a host function makes does not
 * wait for the thousands that came with its caller, whose clock is running.
 */
class FairQueue {
  readonly #bursts = new Queue<Queue<Waiter>>();
  #arriving: Queue<Waiter> | undefined;

  get isEmpty(): boolean {
    return this.#bursts.isEmpty;
  }

  push(waiter: Waiter): void {
    if (!this.#arriving) {
      this.#arriving = new Queue();
      void Promise.resolve().then(() => (this.#arriving = undefined));
    }
    if (this.#arriving.isEmpty) this.#bursts.push(this.#arriving);
    this.#arriving.push(waiter);
  }

  shift(): Waiter | undefined {
    const burst = this.#bursts.shift();
    const waiter = burst?.shift();
    if (burst && !burst.isEmpty) this.#bursts.push(burst);
    return waiter;
  }
}

class Scheduler {
  readonly short = new Queue<Waiter>();
  readonly long = new Queue<Waiter>();
  /** These two need a guest. */
  readonly evicted = new Queue<Waiter>();
  readonly unstarted = new FairQueue();
  busy = false;
  #sliceEnd: number | undefined;
  #longFirst = false;
  #slicesSinceAssignment = 0;
  #retry: ReturnType<typeof setTimeout> | undefined;

  get sliceIsOver(): boolean {
    return this.#sliceEnd !== undefined && performance.now() >= this.#sliceEnd;
  }

  /** Gives the thread to the next run. Call it whenever one may have become able to go on. */
  dispatch(): void {
    if (this.busy || this.sliceIsOver) return;
    clearTimeout(this.#retry);
    const next =
      this.short.shift() ?? (this.#longFirst ? this.long.shift() : undefined) ?? this.#assign() ?? this.long.shift();
    if (!next) return;
    if (this.#sliceEnd === undefined) this.#beginSlice();
    this.busy = true;
    next.wake();
  }

  #beginSlice(): void {
    this.#sliceEnd = performance.now() + TIME_SLICE;
    void nextTask().then(() => {
      this.#sliceEnd = undefined;
      this.#longFirst = !this.#longFirst;
      this.#slicesSinceAssignment++;
      this.dispatch();
    });
  }

  /** Finds a guest for a run that has none. */
  #assign(): Waiter | undefined {
    if (this.evicted.isEmpty && this.unstarted.isEmpty) return undefined;
    pool.evictIfNoneIdle();
    if (!pool.hasRoom) {
      const delay = pool.nextEviction() - performance.now();
      if (delay < Infinity) this.#retry = setTimeout(() => this.dispatch(), Math.max(0, delay));
      return undefined;
    }
    // A new guest costs more than a slice, and a busy one is often free sooner.
    const nothingElseToDo = this.#sliceEnd === undefined && this.long.isEmpty;
    if (!pool.hasIdle && !nothingElseToDo && this.#slicesSinceAssignment < SLICES_BEFORE_GROWTH) return undefined;
    this.#slicesSinceAssignment = 0;
    let waiter = this.evicted.shift() ?? this.unstarted.shift();
    while (waiter?.moved) waiter = this.unstarted.shift();
    if (waiter?.lease) pool.assign(waiter.lease);
    return waiter;
  }
}

const scheduler = new Scheduler();

/** One run's use of the thread. Between `resume` and `suspend` it must await nothing else, since no other run goes on. */
export class Fiber {
  #computed = 0;
  #resumedAt: number | undefined;

  /** A run with a guest of its own has no lease. */
  constructor(readonly lease?: Lease) {}

  get hasTurn(): boolean {
    return this.#resumedAt !== undefined;
  }

  /** Whether the run should now suspend and resume, to let others in. */
  get shouldYield(): boolean {
    return scheduler.sliceIsOver;
  }

  /** Waits for the thread and for the lease's guest. If the signal aborts before its first one, it waits for the thread alone. */
  resume(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const { lease } = this;
      let unlisten: (() => void) | undefined;
      const wake = () => {
        unlisten?.();
        this.#resumedAt = performance.now();
        resolve();
      };
      const waiter: Waiter = { lease, wake };
      if (lease) lease.evictableAt = Infinity;
      if (!lease || lease.hasGuest || signal?.aborted) {
        (this.#computed < TIME_SLICE ? scheduler.short : scheduler.long).push(waiter);
      } else {
        (lease.evicted ? scheduler.evicted : scheduler.unstarted).push(waiter);
        unlisten = onAbort(signal, () => {
          waiter.moved = true;
          scheduler.short.push({ lease, wake });
          scheduler.dispatch();
        });
      }
      scheduler.dispatch();
    });
  }

  /** Gives up the thread, if the run has it. */
  suspend(): void {
    if (this.#resumedAt === undefined) return;
    this.#computed += performance.now() - this.#resumedAt;
    this.#resumedAt = undefined;
    scheduler.busy = false;
    scheduler.dispatch();
  }

  /** Call it after getting a guest ready, which says nothing of how long the run will be. */
  restartClock(): void {
    this.#resumedAt = performance.now();
  }

  yield(): Promise<void> {
    this.suspend();
    return this.resume();
  }
}
