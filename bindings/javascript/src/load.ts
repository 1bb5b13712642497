// Loads the guest, the translator and the time zones that come with the package.
//
// Each is a JavaScript module, since that is the one thing that every bundler carries along: esbuild, Rollup and
// Rolldown leave a file that `new URL("…", import.meta.url)` names behind. They all drop it if `load` is not used.

import { Ephapax } from "./ephapax.ts";
import guest from "./guest-base64.js";
import translator from "./translator-base64.js";
import zones from "./zones-text.js";

export async function load(): Promise<Ephapax> {
  return new Ephapax(await moduleOf(guest), zones, () => moduleOf(translator));
}

function moduleOf(base64: string): Promise<WebAssembly.Module> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  // If Node's event loop runs empty meanwhile, it next waits for all of V8's background work, which is long after a first
  // compilation has set off the optimiser.
  const keepAlive = setInterval(() => undefined, 1000);
  return WebAssembly.compile(bytes).finally(() => clearInterval(keepAlive));
}
