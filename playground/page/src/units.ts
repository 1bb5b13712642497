// Counts and sizes as people read and write them.

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB"];

export function showCount(count: number): string {
  return count.toLocaleString("en");
}

export function plural(count: number, noun: string): string {
  return `${showCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function showSize(bytes: number): string {
  const power = SIZE_UNITS.findLastIndex((_, index) => bytes >= 1024 ** index);
  if (power <= 0) return `${bytes} B`;
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${SIZE_UNITS[power] ?? ""}`;
}

/** As `showSize`, but never rounded, so that it reads back the same. */
export function showExactSize(bytes: number): string {
  const short = showSize(bytes);
  return parseSize(short) === bytes ? short : showCount(bytes);
}

/** Reads `1000000`, `1,000,000` or `1_000_000`. */
export function parseCount(text: string): number | undefined {
  if (!/^(\d[\d_]*|\d{1,3}(,\d{3})+)$/.test(text.trim())) return undefined;
  return exact(Number(text.replace(/[,_]/g, "")));
}

/** Reads a count of bytes, `64MiB`, `64 MB` or `1.5M`. The units are powers of 1024. */
export function parseSize(text: string): number | undefined {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)\s*(?:([kmg])(?:i?b)?|b)$/i.exec(text.trim()) ?? [];
  if (amount === undefined) return parseCount(text);
  return exact(Math.round(Number(amount) * 1024 ** ["", "k", "m", "g"].indexOf(unit.toLowerCase())));
}

function exact(count: number): number | undefined {
  return Number.isSafeInteger(count) ? count : undefined;
}
