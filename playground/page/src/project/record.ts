// A run record as a project, so that it can be read, changed and run again.

import type { RecordedInputs } from "ephapax";
import type { Project } from "./project.ts";

export function projectOfRecord({ source, modules, stdin, argv, limits }: RecordedInputs): Project {
  const decoder = new TextDecoder();
  return {
    source: decoder.decode(source.bytes),
    modules: Object.fromEntries(modules.map(([name, { bytes }]) => [name, decoder.decode(bytes)])),
    stdin: decoder.decode(stdin),
    args: argv.slice(1).join(" "),
    limits,
  };
}
