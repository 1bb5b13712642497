// What a visitor works on, and what links and drafts hold.

export interface Project {
  source: string;
  /** The files that it imports, by names such as `a/b`. */
  modules: Record<string, string>;
  stdin: string;
  /** The program's arguments, separated by spaces. */
  args: string;
  limits: PageLimits;
}

/** `null` is no limit. There is none on time, as the page has Stop. */
export interface PageLimits {
  depth: number;
  memory: number;
  fuel: number | null;
  output: number | null;
}

/** A run reserves its memory limit up front. A phone grants this much, and a million frames fit in it. */
export const DEFAULT_LIMITS: PageLimits = { depth: 1_000_000, memory: 128 * 2 ** 20, fuel: null, output: null };

export function projectOf(source: string): Project {
  return { source, modules: {}, stdin: "", args: "", limits: DEFAULT_LIMITS };
}

/** In version 1 of links and drafts, a `${` in a string was plain text. A backslash keeps it so, and harms no comment. */
export function fromVersion1(project: Project): Project {
  const escape = (source: string) => source.replaceAll("${", "\\${");
  const modules = Object.entries(project.modules).map(([name, source]) => [name, escape(source)] as const);
  return { ...project, source: escape(project.source), modules: Object.fromEntries(modules) };
}

export function words(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

/** Checks a value that came from a link or from storage. */
export function isProject(value: unknown): value is Project {
  const { source, modules, stdin, args, limits } = Object(value) as Record<string, unknown>;
  const { depth, memory, fuel, output } = Object(limits) as Record<string, unknown>;
  return (
    typeof modules === "object" &&
    modules !== null &&
    [source, stdin, args, ...(Object.values(modules) as unknown[])].every((text) => typeof text === "string") &&
    [depth, memory].every(isCount) &&
    [fuel, output].every((limit) => limit === null || isCount(limit))
  );
}

function isCount(value: unknown): boolean {
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0;
}
