// The guest's messages, and how to unwrap a response.

import type { JournalResponse, Response } from "./messages.ts";

export * from "./messages.ts";

/** The contents of a response, which must be of this kind. */
export function expect<Tag extends Response["tag"]>(tag: Tag, answer: Response) {
  if (answer.tag === "Invalid") throw new Error(`the guest refused a request: ${answer.value}`);
  if (answer.tag !== tag) throw new Error(`the guest answered ${answer.tag}, not ${tag}`);
  return answer.value as { [R in Response as R["tag"]]: R["value"] }[Tag];
}

/** As `expect`, for a journal. Its reasons for refusing are meant for the caller, so they are thrown as they are. */
export function expectJournal<Tag extends JournalResponse["tag"]>(tag: Tag, answer: JournalResponse) {
  if (answer.tag === "Session" && answer.value.tag === "Invalid") throw new Error(answer.value.value);
  if (answer.tag !== tag) throw new Error(`the guest answered ${answer.tag}, not ${tag}`);
  return answer.value as { [R in JournalResponse as R["tag"]]: R["value"] }[Tag];
}
