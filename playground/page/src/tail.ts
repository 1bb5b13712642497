// The end of a program's output. Keeping no more than this is why a flood cannot freeze the page.

import type { Stream } from "ephapax";

export interface Chunk {
  stream: Stream;
  text: string;
}

const MOST_CHARACTERS = 40_000;
const MOST_LINES = 1000;

export class Tail {
  #chunks: Chunk[] = [];
  #length = 0;
  #cut = false;

  push({ stream, text }: Chunk): void {
    const last = this.#chunks.at(-1);
    if (last?.stream === stream) last.text += text;
    else this.#chunks.push({ stream, text });
    this.#length += text.length;
    if (this.#length > 8 * MOST_CHARACTERS) this.#trim();
  }

  /** `cut` tells whether anything was dropped. */
  read(): { chunks: Chunk[]; cut: boolean } {
    this.#trim();
    return { chunks: this.#chunks, cut: this.#cut };
  }

  #trim(): void {
    const kept: Chunk[] = [];
    let [characters, lines] = [MOST_CHARACTERS, MOST_LINES];
    for (const { stream, text } of this.#chunks.reverse()) {
      const end = text
        .slice(Math.max(0, text.length - characters))
        .split("\n")
        .slice(-lines - 1);
      const piece = end.join("\n");
      kept.push({ stream, text: piece });
      characters -= piece.length;
      lines -= Math.max(1, end.length - 1);
      if (characters <= 0 || lines <= 0) break;
    }
    this.#chunks = kept.reverse();
    this.#cut ||= MOST_CHARACTERS - characters < this.#length;
    this.#length = MOST_CHARACTERS - characters;
  }
}
