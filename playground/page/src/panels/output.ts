// What the program printed, and how it ended.

import { byId, element, say, type Tone } from "../dom.ts";
import { Tail, type Chunk } from "../tail.ts";

export class OutputPanel {
  readonly #terminal = byId("terminal");
  readonly #note = byId("output-note");
  readonly #output = byId("output");
  readonly #outcome = byId("outcome");
  readonly #welcome = this.#note.textContent;
  #tail = new Tail();

  /** As before any run. */
  reset(): void {
    this.clear();
    this.#note.hidden = false;
    this.#note.textContent = this.#welcome;
  }

  clear(): void {
    this.#tail = new Tail();
    this.#note.hidden = true;
    this.#output.replaceChildren();
    say(this.#outcome, "");
  }

  /** `cut` says that output before these chunks was left out. */
  append(chunks: readonly Chunk[], cut: boolean): void {
    if (chunks.length === 0) return;
    if (cut) this.#tail = new Tail();
    for (const chunk of chunks) this.#tail.push(chunk);
    const kept = this.#tail.read();
    this.#keepingEndInView(() => {
      this.#output.replaceChildren(...kept.chunks.map(({ stream, text }) => element("span", stream, text)));
      if (cut || kept.cut) {
        this.#note.hidden = false;
        this.#note.textContent = "Only the end of the output is kept.";
      }
    });
  }

  finish(text: string, tone: Tone): void {
    this.#keepingEndInView(() => {
      say(this.#outcome, text, tone);
    });
    // An error's first line matters most.
    const hidden = this.#outcome.offsetHeight - this.#terminal.clientHeight;
    if (hidden > 0) this.#terminal.scrollTop -= hidden;
  }

  /** On a phone the output is below the editor. */
  reveal(): void {
    this.#terminal.parentElement?.scrollIntoView({ block: "nearest" });
  }

  #keepingEndInView(change: () => void): void {
    const terminal = this.#terminal;
    const atEnd = terminal.scrollHeight - terminal.scrollTop - terminal.clientHeight < 24;
    change();
    if (atEnd) terminal.scrollTop = terminal.scrollHeight;
  }
}
