// The frames of a paused run, with their locals.

import type { Frame, Step } from "ephapax";
import { byId, element } from "../dom.ts";
import { plural } from "../units.ts";
import { showPlace } from "./problems.ts";

function item({ function: name, place, locals }: Frame): HTMLElement {
  const values = locals.map((local) => element("span", "", element("var", "", `${local.name} = `), local.value));
  return element("li", "", element("b", "", name), ...values, element("small", "", place ? showPlace(place) : ""));
}

export function showFrames(step: Step | undefined): void {
  byId("frames-pane").hidden = !step;
  if (!step) return;
  const older = step.depth - step.frames.length;
  const rest = older > 0 ? [element("li", "aside", `and ${plural(older, "older frame")}`)] : [];
  byId("frames").replaceChildren(...step.frames.map(item), ...rest);
}
