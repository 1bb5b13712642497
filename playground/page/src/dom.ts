// Small helpers for the page's elements. Text always goes in as text, never as markup.

export type Tone = "plain" | "good" | "bad";

export function byId(id: string): HTMLElement;
export function byId<T extends HTMLElement>(id: string, kind: new () => T): T;
export function byId(id: string, kind: new () => HTMLElement = HTMLElement): HTMLElement {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** The text, with what stands between backticks set as code. */
export function prose(text: string): (Node | string)[] {
  return text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));
}

export function say(target: HTMLElement, text: string, tone: Tone = "plain"): void {
  target.textContent = text;
  target.dataset.tone = tone;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
