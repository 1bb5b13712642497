// Light or dark: as the system says, until the visitor chooses.

import { byId } from "./dom.ts";
import { keep, recall } from "./project/storage.ts";

export function setUpTheme(): void {
  const { dataset } = document.documentElement;
  const chosen = recall("theme");
  if (chosen === "light" || chosen === "dark") dataset.theme = chosen;
  byId("theme").onclick = () => {
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
    keep("theme", dataset.theme);
  };
}
