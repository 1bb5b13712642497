// What differs between browsers and Node.

/** Taken now, since all runs would stall behind a task that a test's fake timers took and never ran. */
const immediate = "setImmediate" in globalThis ? setImmediate : undefined;

/** Lets timers and other events run. A `setTimeout` would idle for milliseconds each time. */
export function nextTask(): Promise<void> {
  if (immediate) return new Promise((resolve) => immediate(resolve));
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** A timer that does not keep Node running. */
export function backgroundTimer(milliseconds: number, callback: () => void): void {
  (setTimeout(callback, milliseconds) as { unref?(): void }).unref?.();
}

const abortCallbacks = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Gives the function that stops listening. All the runs that share a signal share one listener, since Node warns of an
 * eleventh, and searches them all to add one.
 */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): (() => void) | undefined {
  if (!signal) return undefined;
  const callbacks = abortCallbacks.get(signal) ?? new Set();
  if (!abortCallbacks.has(signal)) {
    abortCallbacks.set(signal, callbacks);
    signal.addEventListener("abort", callEach.bind(null, callbacks), { once: true });
  }
  callbacks.add(callback);
  return () => callbacks.delete(callback);
}

function callEach(callbacks: Set<() => void>): void {
  for (const callback of callbacks) callback();
}
