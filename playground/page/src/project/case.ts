// Reads a program that carries directives, such as `// stdin: TEXT`, as examples and test cases do.

import { parseCount, parseSize } from "../units.ts";
import { type PageLimits, words } from "./project.ts";

const DIRECTIVE = /^\/\/ (out|trap|refused|mentions|flags|args|stdin): ?(.*?)\r?(?:\n|$)/gm;
const LIMITS = { depth: parseCount, memory: parseSize, fuel: parseCount, output: parseSize };

export interface Case {
  /** Without the directives. */
  source: string;
  stdin: string;
  args: string[];
  flags: string[];
  /** Those that the flags set. */
  limits: Partial<PageLimits>;
}

export function readCase(text: string): Case {
  const directives = [...text.matchAll(DIRECTIVE)];
  const lines = (key: string) =>
    directives.flatMap(([, name, line]) => (name === key ? [`${line ?? ""}\n`] : [])).join("");
  const flags = words(lines("flags"));
  const limits = Object.entries(LIMITS).flatMap(([name, parse]) => {
    const at = flags.indexOf(`--${name}`);
    return at < 0 ? [] : [[name, parse(flags[at + 1] ?? "")] as const];
  });
  const source = `${text.replace(DIRECTIVE, "").trimEnd()}\n`;
  return { source, stdin: lines("stdin"), args: words(lines("args")), flags, limits: Object.fromEntries(limits) };
}
