// A run record as a project, so that it can be read, changed and run again.

import type { RunRecord } from "ephapax";
import type { Project } from "./project.ts";

export function projectOfRecord({ source, modules, input, argv, limits }: RunRecord): Project {
  const decoder = new TextDecoder();
  return {
    source: decoder.decode(source.text),
    modules: Object.fromEntries(modules.map(([name, { text }]) => [name, decoder.decode(text)])),
    stdin: decoder.decode(input),
    args: argv.slice(1).join(" "),
    limits,
  };
}
