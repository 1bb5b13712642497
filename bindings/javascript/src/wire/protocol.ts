// The guest's messages, and how to unwrap a response.

import type { Response } from "./messages.ts";

export * from "./messages.ts";

/** The contents of a response, which must be of this kind. */
export function expect<Tag extends Response["tag"]>(tag: Tag, answer: Response) {
  if (answer.tag === "Invalid") throw new Error(`the guest refused a request: ${answer.value}`);
  if (answer.tag !== tag) throw new Error(`the guest answered ${answer.tag}, not ${tag}`);
  return answer.value as { [R in Response as R["tag"]]: R["value"] }[Tag];
}
