// What differs between browsers and Node.

/** Lets timers and other events run. A `setTimeout` would idle for milliseconds each time. */
export function nextTask(): Promise<void> {
  if ("setImmediate" in globalThis) return new Promise((resolve) => setImmediate(resolve));
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}
