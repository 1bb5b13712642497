// The checker's verdict, and its errors and warnings.

import type { Diagnostic, Place } from "ephapax";
import { byId, element, messageOf, prose, say } from "../dom.ts";
import { MAIN_FILE } from "../editor/places.ts";
import { plural } from "../units.ts";

export function showPlace({ file, line }: Place): string {
  return file === MAIN_FILE ? `line ${line}` : `${file}:${line}`;
}

function item({ code, warning, message, labels, hint }: Diagnostic, goTo: (place: Place) => void): HTMLElement {
  const places = labels
    .toSorted((a, b) => a.place.line - b.place.line)
    .map(({ place, message }) => (message ? `${showPlace(place)}: ${message}` : showPlace(place)));
  const notes = [places.join(" · "), hint && `Hint: ${hint}`].flatMap((note) =>
    note ? [element("small", "", ...prose(note))] : [],
  );
  const button = element("button", "", element("b", "", code), ...prose(message), ...notes);
  button.onclick = () => labels[0] && goTo(labels[0].place);
  return element("li", warning ? "warning" : "", button);
}

export function showCheckFailure(error: unknown): void {
  byId("problems").replaceChildren();
  say(byId("verdict"), `Could not check: ${messageOf(error)}`, "bad");
}

export function showProblems(diagnostics: Diagnostic[], goTo: (place: Place) => void): void {
  byId("problems").replaceChildren(...diagnostics.map((diagnostic) => item(diagnostic, goTo)));
  const errors = diagnostics.filter(({ warning }) => !warning).length;
  const warnings = diagnostics.length - errors;
  if (errors > 0) say(byId("verdict"), plural(errors, "error"), "bad");
  else
    say(
      byId("verdict"),
      `✓ Types and ownership check${warnings ? `, with ${plural(warnings, "warning")}` : ""}`,
      "good",
    );
}
