// What outlives a reload: the draft, the one before it, and the choice of theme. A browser may refuse storage; the page works without.

import { fromVersion1, isProject, type Project } from "./project.ts";

type DraftKey = "draft" | "earlier-draft";
type Key = DraftKey | "theme";

const VERSIONS: Record<Key, number> = { draft: 2, "earlier-draft": 2, theme: 1 };

export function recall(key: Key, version = VERSIONS[key]): unknown {
  try {
    return JSON.parse(localStorage.getItem(`ephapax.v${version}.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/** Whether it was kept. */
export function keep(key: Key, value: unknown): boolean {
  try {
    localStorage.setItem(`ephapax.v${VERSIONS[key]}.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function recallDraft(key: DraftKey = "draft"): Project | undefined {
  const draft = recall(key);
  if (isProject(draft)) return draft;
  const older = recall(key, 1);
  return isProject(older) ? fromVersion1(older) : undefined;
}
