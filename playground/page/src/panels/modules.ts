// The files that a program imports, to read.

import { byId, element } from "../dom.ts";
import type { Project } from "../project/project.ts";

export function showModules(modules: Project["modules"]): void {
  const names = Object.keys(modules);
  const files = Object.entries(modules).flatMap(([name, text]) => [
    element("h3", "", `${name}.eph`),
    element("pre", "", text),
  ]);
  byId("modules").hidden = names.length === 0;
  byId("modules").replaceChildren(element("summary", "", `Modules: ${names.join(", ")}`), ...files);
}
