// What differs between browsers and Node.

export async function compileGuest(): Promise<WebAssembly.Module> {
  const url = new URL("./guest.wasm", import.meta.url);
  if (url.protocol === "file:") {
    // Named through a variable, so that bundlers for browsers leave it alone.
    const name = "node:fs/promises";
    const files = (await import(
      /* @vite-ignore */ /* webpackIgnore: true */ name
    )) as typeof import("node:fs/promises");
    return WebAssembly.compile(await files.readFile(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${response.url}: status ${response.status}`);
  // Streaming insists on this type, which some servers do not know.
  return response.headers.get("content-type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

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
