// What outlives a reload: the draft, the one before it, and the choice of theme. A browser may refuse storage; the page works without.

import { isProject, type Project } from "./project.ts";

type DraftKey = "draft" | "earlier-draft";
type Key = DraftKey | "theme";

export function recall(key: Key): unknown {
  try {
    return JSON.parse(localStorage.getItem(`ephapax.v1.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/** Whether it was kept. */
export function keep(key: Key, value: unknown): boolean {
  try {
    localStorage.setItem(`ephapax.v1.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function recallDraft(key: DraftKey = "draft"): Project | undefined {
  const draft = recall(key);
  return isProject(draft) ? draft : undefined;
}
