// The editor, with all that the checker adds to it.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic as Underline, nextDiagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, type Text } from "@codemirror/state";
import {
  activateHover,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  hoverTooltip,
  keymap,
  lineNumbers,
  type Tooltip,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { Diagnostic, Inspection, Place } from "ephapax";
import { byId, element } from "../dom.ts";
import type { Question } from "../worker/messages.ts";
import { currentExpression, setCurrent } from "./current.ts";
import { ephapax } from "./language.ts";
import { explainRoleAt, ownership, setOwners } from "./ownership.ts";
import { positionOf, rangeOf } from "./places.ts";

/** The milliseconds without a keystroke after which the program is checked. */
const CHECK_DELAY = 150;

const byThePage = Annotation.define<true>();

export interface EditorOwner {
  inspect(question: Omit<Question, "modules">): Promise<Inspection>;
  /** The visitor changed the text. */
  edited(): void;
  checked(diagnostics: Diagnostic[]): void;
  checkFailed(error: unknown): void;
}

export class Editor {
  readonly #view: EditorView;
  #readyTip: Tooltip | null = null;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly owner: EditorOwner) {
    this.#view = new EditorView({
      parent: byId("editor"),
      extensions: [
        ephapax,
        syntaxHighlighting(classHighlighter),
        lineNumbers(),
        ownership,
        currentExpression,
        highlightActiveLine(),
        highlightSpecialChars(),
        bracketMatching(),
        closeBrackets(),
        history(),
        hoverTooltip((view, offset, side) => this.#readyTip ?? this.#typeTip(view, side < 0 ? offset - 1 : offset), {
          hideOnChange: true,
        }),
        keymap.of([
          // The page runs the program on this key.
          { key: "Mod-Enter", run: () => true },
          { key: "Mod-i", run: () => (void this.#showTypeAtCursor(), true) },
          { key: "F8", run: nextDiagnostic },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        EditorView.lineWrapping,
        EditorView.scrollMargins.of(coveredByFrames),
        EditorView.contentAttributes.of({ "aria-label": "Source code" }),
        EditorView.updateListener.of(({ docChanged, transactions }) => {
          if (!docChanged || transactions.some((transaction) => transaction.annotation(byThePage))) return;
          this.#checkAfter(CHECK_DELAY);
          owner.edited();
        }),
      ],
    });
  }

  get source(): string {
    return this.#view.state.doc.toString();
  }

  /** Undo brings the old text back. */
  load(source: string, scrollToTop: boolean): void {
    const view = this.#view;
    const changes = { from: 0, to: view.state.doc.length, insert: source };
    view.dispatch({ changes, selection: { anchor: 0 }, scrollIntoView: scrollToTop, annotations: byThePage.of(true) });
    view.dispatch(setDiagnostics(view.state, []));
    this.#checkAfter(0);
  }

  markCurrent(place: Place | undefined): void {
    const range = rangeOf(this.#view.state.doc, place);
    const scroll = range ? [EditorView.scrollIntoView(range.from, { yMargin: 48 })] : [];
    this.#view.dispatch({ effects: [setCurrent.of(range), ...scroll] });
  }

  goTo(place: Place): void {
    const range = rangeOf(this.#view.state.doc, place);
    if (!range) return;
    this.#view.dispatch({ selection: { anchor: range.from, head: range.to }, scrollIntoView: true });
    this.#view.focus();
  }

  #checkAfter(milliseconds: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#check().catch((error: unknown) => this.owner.checkFailed(error));
    }, milliseconds);
  }

  async #check(): Promise<void> {
    const { doc } = this.#view.state;
    const { diagnostics, owners } = await this.owner.inspect({ source: doc.toString() });
    if (doc !== this.#view.state.doc) return;
    const placed = owners.map(({ marks }) => ({
      marks: marks.flatMap(({ role, place }) => {
        const range = rangeOf(doc, place);
        return range && range.from < range.to ? [{ role, ...range }] : [];
      }),
    }));
    const underlines = diagnostics.flatMap((diagnostic) => underlinesOf(doc, diagnostic));
    this.#view.dispatch(setDiagnostics(this.#view.state, underlines), { effects: setOwners.of(placed) });
    this.owner.checked(diagnostics);
  }

  /** The tip is fetched first, since any update of the editor, such as a check's, would cancel a pending one. */
  async #showTypeAtCursor(): Promise<void> {
    const { head } = this.#view.state.selection.main;
    this.#readyTip = await this.#typeTip(this.#view, head).catch(() => null);
    if (this.#readyTip) activateHover(this.#view, head, 1);
    this.#readyTip = null;
  }

  async #typeTip({ state }: EditorView, offset: number): Promise<Tooltip | null> {
    if (offset < 0 || !state.sliceDoc(offset, offset + 1).trim()) return null;
    const { hover } = await this.owner.inspect({ source: state.doc.toString(), at: positionOf(state.doc, offset) });
    if (!hover || state.doc !== this.#view.state.doc) return null;
    const role = explainRoleAt(state, offset);
    const dom = element("div", "type-tip", hover.text, ...(role ? [element("p", "", role)] : []));
    const { from, to } = state.wordAt(offset) ?? { from: offset, to: offset + 1 };
    return { pos: from, end: to, above: true, create: () => ({ dom }) };
  }
}

/** On a phone, the frames of a stepped run float over the foot of the window. */
function coveredByFrames(): { bottom: number } | null {
  const frames = byId("frames-pane");
  if (frames.hidden || getComputedStyle(frames).position !== "fixed") return null;
  return { bottom: window.innerHeight - frames.getBoundingClientRect().top };
}

function underlinesOf(doc: Text, { warning, message, labels }: Diagnostic): Underline[] {
  return labels.flatMap((label, index): Underline[] => {
    const range = rangeOf(doc, label.place);
    if (!range) return [];
    if (index > 0) return [{ ...range, severity: "info", message: label.message }];
    return [
      {
        ...range,
        severity: warning ? "warning" : "error",
        message: [message, label.message].filter(Boolean).join("\n"),
      },
    ];
  });
}
