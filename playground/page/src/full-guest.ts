// The package's own guest. Only patterns, CSV, dates and records need it, so it is fetched for the first of those.

// As a file it is a smaller download than the copy behind `load`.
import url from "ephapax/guest.wasm?url";
import { fetchModule } from "./fetch.ts";

/** No program can reach what the lean guest lacks without naming one of these modules. */
export function needsFullGuest({ source, modules }: { source: string; modules: Record<string, string> }): boolean {
  return [source, ...Object.values(modules)].some((text) => /\b(Csv|Date|Regex|Time)\b/.test(text));
}

export function fetchFullGuest(): Promise<WebAssembly.Module> {
  return fetchModule(url);
}
