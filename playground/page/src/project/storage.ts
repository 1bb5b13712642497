// What outlives a reload: the draft and the choice of theme. A browser may refuse storage; the page works without.

import { isProject, type Project } from "./project.ts";

type Key = "draft" | "theme";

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

export function recallDraft(): Project | undefined {
  const draft = recall("draft");
  return isProject(draft) ? draft : undefined;
}
