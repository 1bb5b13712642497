// Marks the expression at which a stepped run is paused.

import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { TextRange } from "./places.ts";

export const setCurrent = StateEffect.define<TextRange | undefined>();

const mark = Decoration.mark({ class: "current-expression" });

export const currentExpression = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marked, { effects, docChanged }) {
    const effect = effects.find((effect) => effect.is(setCurrent));
    if (!effect && !docChanged) return marked;
    const range = effect?.value;
    return range && range.from < range.to ? Decoration.set(mark.range(range.from, range.to)) : Decoration.none;
  },
  provide: (field) => EditorView.outerDecorations.from(field),
});
