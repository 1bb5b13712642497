// Reads the file that `ephapax --record` saves.

import { bytesOf } from "../options.ts";

const FORMAT = "ephapax-record";
const VERSION = 1;

/** Gives the value in its checked form, or throws an error that names the path. */
type Reader<T> = (value: unknown, path: string) => T;

function fault(path: string, expected: string): never {
  throw new Error(`the record is damaged: \`${path}\` is not ${expected}`);
}

const string: Reader<string> = (value, path) => (typeof value === "string" ? value : fault(path, "a string"));
const bool: Reader<boolean> = (value, path) => (typeof value === "boolean" ? value : fault(path, "true or false"));
const count: Reader<number> = (value, path) =>
  Number.isInteger(value) && Number(value) >= 0 ? Number(value) : fault(path, "a count");
const text: Reader<Uint8Array> = (value, path) =>
  Array.isArray(value) ? Uint8Array.from(list(count)(value, path)) : bytesOf(string(value, path));
const fields: Reader<Record<string, unknown>> = (value, path) =>
  typeof value === "object" && value ? (value as Record<string, unknown>) : fault(path, "an object");

function optional<T>(some: Reader<T>): Reader<T | null> {
  return (value, path) => (value === null || value === undefined ? null : some(value, path));
}

function list<T>(item: Reader<T>): Reader<T[]> {
  return (value, path) =>
    Array.isArray(value) ? value.map((x, i) => item(x, `${path}[${i}]`)) : fault(path, "an array");
}

function map<T>(item: Reader<T>): Reader<[string, T][]> {
  return (value, path) => Object.entries(fields(value, path)).map(([key, x]) => [key, item(x, `${path}.${key}`)]);
}

function object<T>(table: { [Name in keyof T]: Reader<T[Name]> }): Reader<T> {
  return (value, path) => {
    const given = fields(value, path);
    const readers = Object.entries<Reader<unknown>>(table);
    return Object.fromEntries(
      readers.map(([key, read]) => [key, read(given[key], path ? `${path}.${key}` : key)]),
    ) as T;
  };
}

const linearity: Reader<"linear" | "affine" | "unrestricted"> = (value, path) =>
  (["linear", "affine", "unrestricted"] as const).find((name) => name === string(value, path).toLowerCase()) ??
  fault(path, "a linearity");
const call = object({ call: object({ name: string, args: list(string) }) });
const start: Reader<"main" | "expression" | ReturnType<typeof call>> = (value, path) =>
  value === "main" || value === "expression" ? value : call(value, path);
const source = object({ name: string, text });

const record = object({
  release: string,
  source,
  modules: map(source),
  start,
  prints_value: bool,
  limits: object({ depth: count, memory: count, fuel: optional(count), output: optional(count) }),
  argv: list(string),
  input: text,
  input_error: optional(string),
  host: object({
    functions: list(object({ name: string, signature: string })),
    types: list(object({ name: string, linearity })),
    calls: list(
      object({ function: string, args: string, reply: object({ result: optional(string), error: optional(string) }) }),
    ),
  }),
  outcome: object({
    value: optional(string),
    result: optional(string),
    stdout: text,
    stderr: text,
    error: optional(object({ kind: string, message: string })),
    fuel: count,
    peak_memory: count,
    peak_depth: count,
  }),
});

/** All that a run depended on, and how it ended. */
export type RunRecord = ReturnType<typeof record>;

/** Throws an error that says why a file is no usable record. */
export function readRecord(json: string): RunRecord {
  let value: unknown;
  try {
    value = JSON.parse(json.replace(/^\uFEFF/, ""));
  } catch (cause) {
    throw new Error("this is not a run record, or it is damaged: it is not JSON", { cause });
  }
  const { format, version } = Object(value) as Record<string, unknown>;
  if (format !== FORMAT) throw new Error(`this is not a run record: it lacks \`"format": "${FORMAT}"\``);
  if (Number(version) > VERSION) {
    throw new Error(`the record has version ${Number(version)}, and this release reads version ${VERSION}`);
  }
  return version === VERSION ? record(value, "") : fault("version", "a version");
}
