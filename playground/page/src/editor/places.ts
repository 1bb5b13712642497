// The core counts columns in code points, and the editor counts offsets in UTF-16 units.

import type { Text } from "@codemirror/state";
import type { Place } from "ephapax";

export interface TextRange {
  from: number;
  to: number;
}

/** What the core calls the file in the editor. */
export const MAIN_FILE = "main.eph";

/** The core does not see a byte-order mark. */
function lineOf(doc: Text, number: number) {
  const { from, text } = doc.line(Math.min(Math.max(number, 1), doc.lines));
  return from === 0 && text.startsWith("\uFEFF") ? { from: 1, text: text.slice(1) } : { from, text };
}

function offsetOf(doc: Text, line: number, column: number): number {
  const { from, text } = lineOf(doc, line);
  let units = 0;
  for (let seen = 1; seen < column && units < text.length; seen++)
    units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
  return from + units;
}

/** Nothing if the place is in another file. */
export function rangeOf(doc: Text, place: Place | null | undefined): TextRange | undefined {
  if (place?.file !== MAIN_FILE) return undefined;
  return { from: offsetOf(doc, place.line, place.column), to: offsetOf(doc, place.end_line, place.end_column) };
}

export function positionOf(doc: Text, offset: number): { line: number; column: number } {
  const line = doc.lineAt(offset).number;
  const { from, text } = lineOf(doc, line);
  return { line, column: Array.from(text.slice(0, Math.max(0, offset - from))).length + 1 };
}
