// The guests that runs borrow. Making one costs milliseconds and often a major collection, and Chromium has address
// space for only 124, so a thread keeps a few and reuses them.
//
// A run that waits for its host holds a guest, and may be waiting for a run that needs one. So a guest can be evicted:
// the run keeps only the log of its requests, and sends them again to another guest when it can go on. The guest is
// deterministic, so that leads to the same pause. No host function is called again, and the output is dropped.
//
//     first guest     Run → HostCall, Return 1 → HostCall, evicted
//     second guest    Run, Return 1 from the log; then Return 2 → Done

import { DEFAULT_LIMITS } from "./options.ts";
import { backgroundTimer } from "./platform.ts";
import { type Engine, Guest, RequestLog } from "./wire/guest.ts";
import { expect, type Exported } from "./wire/protocol.ts";

const MOST_GUESTS = 32;
/** Up to this many, a program gets a new guest sooner than the idle one of another program. */
const MOST_CACHED = 16;
/** The milliseconds for which a guest is kept unused, or kept large while it serves only small runs. */
const KEEP = 5000;
/** A run that touches more bytes than this makes its guest large, since a wasm memory never shrinks. */
const LARGE = 16 * 2 ** 20;
/** The most milliseconds for which a waiting run keeps its guest from others. */
const LONGEST_HOLD = 250;

interface Slot {
  guest: Guest;
  usedAt: number;
  /** When it last served a large run. */
  largeAt: number;
}

/** One run's claim to a guest. */
export class Lease {
  slot: Slot | undefined;
  /** Whether it lost its guest, and has not yet caught up in another. */
  evicted = false;
  evictableAt = Infinity;
  #log: RequestLog | undefined;

  /** Without a program, the run starts by compiling. */
  constructor(
    readonly engine: Engine,
    readonly program: Exported | undefined,
    readonly memory: number,
  ) {}

  get hasGuest(): boolean {
    return this.slot !== undefined;
  }

  /** Call it once for each guest that the pool assigns. It gives that guest, with the program and no run. */
  open(): Guest {
    if (!this.slot) throw new Error("the run has no guest");
    const { guest } = this.slot;
    guest.log = undefined;
    guest.journalled = false;
    if (!this.program) {
      // Compiling replaces a pause too.
      guest.program = guest.paused = undefined;
    } else if (guest.program !== this.program) {
      expect("Ready", guest.load(this.program, this.memory));
    } else if (guest.paused) {
      expect("Done", guest.send({ tag: "Reply", value: { tag: "Interrupt", value: "cancelled" } }));
    }
    guest.log = this.#log ??= new RequestLog();
    return guest;
  }

  /** Call it when the run starts to wait for its host. */
  allowEviction(): void {
    if (!this.#log?.requests) return;
    // From then on, catching up takes less of the thread than all guests lose by waiting as long.
    this.evictableAt = performance.now() + Math.min(MOST_GUESTS * this.#log.milliseconds, LONGEST_HOLD);
  }
}

class Pool {
  /** The least recently used is first. */
  #idle: Slot[] = [];
  readonly #leases = new Set<Lease>();
  #sweepIsDue = false;

  get hasIdle(): boolean {
    return this.#idle.length > 0;
  }

  get hasRoom(): boolean {
    return this.#leases.size < MOST_GUESTS;
  }

  /** When a guest can next be taken from a waiting run. */
  nextEviction(): number {
    return Math.min(...Array.from(this.#leases, (lease) => lease.evictableAt));
  }

  /** Takes a guest from a run that has waited long enough, which is cheaper than making one. */
  evictIfNoneIdle(): void {
    if (this.hasIdle) return;
    const now = performance.now();
    for (const lease of this.#leases) {
      if (lease.evictableAt > now) continue;
      lease.evicted = true;
      this.release(lease, 0);
      return;
    }
  }

  /** There must be room. */
  assign(lease: Lease): void {
    const { engine, program } = lease;
    const holding = (held: Exported | undefined) =>
      this.#idle.findLastIndex(({ guest }) => guest.engine === engine && guest.program === held);
    let index = holding(program);
    if (index < 0) index = holding(undefined);
    if (index < 0 && this.#idle.length + this.#leases.size >= MOST_CACHED) index = 0;
    const [slot] = index < 0 ? [] : this.#idle.splice(index, 1);
    lease.slot = slot?.guest.engine === engine ? slot : { guest: new Guest(engine), usedAt: 0, largeAt: Infinity };
    this.#leases.add(lease);
  }

  /** Takes back the lease's guest, if it has one. `peak` is the bytes that the run touched. */
  release(lease: Lease, peak: number): void {
    const { slot } = lease;
    if (!slot) return;
    lease.slot = slot.guest.log = undefined;
    this.#leases.delete(lease);
    slot.usedAt = performance.now();
    if (peak > LARGE) slot.largeAt = slot.usedAt;
    const needed = Math.max(lease.memory, DEFAULT_LIMITS.memory) + (lease.program?.length ?? 0);
    if (slot.guest.failed || slot.guest.size > 4 * needed || slot.usedAt - slot.largeAt > KEEP) return;
    this.#idle.push(slot);
    this.#sweepLater();
  }

  #sweepLater(): void {
    if (this.#sweepIsDue || !this.hasIdle) return;
    this.#sweepIsDue = true;
    backgroundTimer(KEEP, () => {
      this.#sweepIsDue = false;
      this.#idle = this.#idle.filter(({ usedAt }) => performance.now() - usedAt < KEEP);
      this.#sweepLater();
    });
  }
}

export const pool = new Pool();
