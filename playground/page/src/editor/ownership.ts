// Shows where linear names are bound, borrowed and consumed. Every such name is underlined; the one nearest the
// cursor is followed, with a label on each of its lines and a lifeline in the gutter.

import { type EditorState, type Extension, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, gutter, GutterMarker, WidgetType } from "@codemirror/view";
import type { Role } from "ephapax";
import { element } from "../dom.ts";
import type { TextRange } from "./places.ts";

interface Owner {
  marks: (TextRange & { role: Role })[];
}

export const setOwners = StateEffect.define<readonly Owner[]>();

const owners = StateField.define<readonly Owner[]>({
  create: () => [],
  update(known, { effects, docChanged, changes }) {
    const fresh = effects.find((effect) => effect.is(setOwners));
    if (fresh) return fresh.value;
    if (!docChanged) return known;
    // Until the checker answers, marks move with the text, and go if they are edited away.
    return known.map((owner) => ({
      marks: owner.marks
        .map(({ role, from, to }) => ({ role, from: changes.mapPos(from, 1), to: changes.mapPos(to, -1) }))
        .filter(({ from, to }) => from < to),
    }));
  },
});

/** The name under the cursor, else the one bound last of those that live there, else the last of the program. */
function ownerToFollow(state: EditorState): Owner | undefined {
  const all = state.field(owners);
  const cursor = state.selection.main.head;
  const line = state.doc.lineAt(cursor);
  return (
    all.find(({ marks }) => marks.some(({ from, to }) => from <= cursor && cursor <= to)) ??
    all.findLast(({ marks }) => marks.some(({ from }) => from <= line.to) && marks.some(({ to }) => to >= line.from)) ??
    all.at(-1)
  );
}

const followed = StateField.define<Owner | undefined>({
  create: () => undefined,
  update: (_, { state }) => ownerToFollow(state),
});

class Label extends WidgetType {
  constructor(readonly role: Role) {
    super();
  }

  override eq(other: Label): boolean {
    return other.role === this.role;
  }

  toDOM(): HTMLElement {
    return element("span", `role ${this.role}`, this.role);
  }
}

const decorations = EditorView.decorations.compute([owners, followed, "doc"], (state) => {
  const ranges: Range<Decoration>[] = [];
  for (const owner of state.field(owners)) {
    const isFollowed = owner === state.field(followed);
    for (const { role, from, to } of owner.marks) {
      ranges.push(Decoration.mark({ class: `owned ${role}${isFollowed ? " followed" : ""}` }).range(from, to));
      if (isFollowed)
        ranges.push(Decoration.widget({ widget: new Label(role), side: 1 }).range(state.doc.lineAt(to).to));
    }
  }
  return Decoration.set(ranges, true);
});

class Segment extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}

const lifeline = gutter({
  class: "lifeline-gutter",
  lineMarker({ state }, line) {
    const marks = state.field(followed)?.marks ?? [];
    const before = marks.some(({ to }) => to < line.from);
    const after = marks.some(({ from }) => from > line.to);
    const stop = marks.findLast(({ from }) => line.from <= from && from <= line.to);
    if (!stop && !(before && after)) return null;
    const classes = ["lifeline", !before && "first", !after && "last", stop && `lifeline-stop ${stop.role}`];
    return new Segment(classes.filter(Boolean).join(" "));
  },
  lineMarkerChange: ({ startState, state }) => startState.field(followed) !== state.field(followed),
});

const MEANINGS: Record<Role, string> = {
  bound: "Bound here: this name owns the value.",
  borrowed: "Borrowed here: it is read, and still owned.",
  consumed: "Consumed here: it cannot be used again.",
};

/** What happens to the linear name at this position, if there is one. */
export function explainRoleAt(state: EditorState, position: number): string | undefined {
  const marks = state.field(owners).flatMap((owner) => owner.marks);
  const mark = marks.find(({ from, to }) => from <= position && position < to);
  return mark && MEANINGS[mark.role];
}

export const ownership: Extension = [owners, followed, decorations, lifeline];
