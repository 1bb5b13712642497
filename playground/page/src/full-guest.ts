// The package's own guest. Only patterns and records need it, so it is fetched for the first of those.

// As a file it is a smaller download than the copy behind `load`.
import url from "ephapax/guest.wasm?url";
import { fetchModule } from "./fetch.ts";

/** No program can reach a pattern without naming the module. */
export function needsFullGuest({ source, modules }: { source: string; modules: Record<string, string> }): boolean {
  return [source, ...Object.values(modules)].some((text) => text.includes("Regex"));
}

export function fetchFullGuest(): Promise<WebAssembly.Module> {
  return fetchModule(url);
}
