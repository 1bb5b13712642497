// The programs of examples/, built into the page.

import { readCase } from "./case.ts";
import { DEFAULT_LIMITS, type Project, projectOf } from "./project.ts";
import { type Lesson, TOUR } from "./tour.ts";

export interface Example {
  /** Its path under examples/, without `.eph`. */
  id: string;
  title: string;
  project: Project;
  lesson?: Lesson;
}

const FILES = Object.entries(
  import.meta.glob<string>("../../../../examples/**/*.eph", { query: "?raw", import: "default", eager: true }),
).map(([path, text]) => ({ id: path.replace(/^.*?\/examples\/|\.eph$/g, ""), text }));

/** A lesson leaves out its file's limits: those are for the tests, which have no Stop. */
export const LESSONS: Example[] = TOUR.map((lesson, index) => {
  const id = `tour/${lesson.file}`;
  const { source } = readCase(FILES.find((file) => file.id === id)?.text ?? "");
  return { id, title: `${index + 1}. ${lesson.title}`, project: projectOf(source), lesson };
});

/** A program is a file at the top, or the `main` of a folder, whose other files are its modules. */
export const PROGRAMS: Example[] = FILES.filter(({ id }) => /^[^/]+(\/main)?$/.test(id)).map(({ id, text }) => {
  const name = id.replace(/\/main$/, "");
  const siblings = FILES.filter((file) => file.id !== id && file.id.startsWith(`${name}/`));
  const modules = Object.fromEntries(siblings.map((file) => [file.id.slice(name.length + 1), file.text]));
  const { source, stdin, args, limits } = readCase(text);
  const title = name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
  return {
    id,
    title,
    project: { source, modules, stdin, args: args.join(" "), limits: { ...DEFAULT_LIMITS, ...limits } },
  };
});
