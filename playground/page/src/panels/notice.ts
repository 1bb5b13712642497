// A message across the top of the page.

import { byId, prose, type Tone } from "../dom.ts";

const notice = byId("notice");
byId("notice-close").onclick = dismissNotice;

export function showNotice(text: string, tone: Tone): void {
  notice.hidden = false;
  notice.dataset.tone = tone;
  byId("notice-text").replaceChildren(...prose(text));
  notice.scrollIntoView({ block: "nearest" });
}

export function dismissNotice(): void {
  notice.hidden = true;
}
