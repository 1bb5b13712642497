// Carries a guest through a compilation.

import type { Host } from "./host.ts";
import { RunIo } from "./io.ts";
import { bytesOf, type CompileOptions, resolveLimits, type Source } from "./options.ts";
import { EphapaxError } from "./results.ts";
import { type Guest, withinStack } from "./wire/guest.ts";
import type { Environment, File, Goal, HostFunction, HostType, Reply, Response } from "./wire/protocol.ts";

/** A session would not survive running out of stack, so it keeps to what fits even in a browser's worker. */
const SESSION_NESTING = 256;

export function nameOf(setup: CompileOptions): string {
  return setup.name ?? "main.eph";
}

export function fileOf(source: Source, setup: CompileOptions): File {
  return ownFile(nameOf(setup), source);
}

/** Bytes are copied, since they may be used later, when the caller has put others there. */
function ownFile(name: string, source: Source, what?: string): File {
  const bytes = bytesOf(source, what);
  return { name, bytes: typeof source === "string" ? bytes : new Uint8Array(bytes) };
}

export function hostFunctions(host: Host | undefined): HostFunction[] {
  return Object.entries(host?.functions ?? {}).map(([name, { signature, doc = "" }]) => ({ name, signature, doc }));
}

export function environmentOf(host: Host | undefined): Environment {
  const types = (host?.types ?? []).map((type): HostType => {
    const { name, doc = "" } = type;
    return "definition" in type
      ? { name, doc, linearity: "unrestricted", definition: type.definition }
      : { name, doc, linearity: type.linearity, definition: null };
  });
  return { functions: hostFunctions(host), types, colour: false, max_nesting: null, bare_floats: true };
}

/** Replaces whatever the guest held. `supplied` gets the modules that the program imports. */
export function compile(
  guest: Guest,
  file: File,
  goal: Goal,
  setup: CompileOptions,
  supplied?: Map<string, File>,
): Response {
  const offer = environmentOf(setup.host);
  const io = new RunIo(resolveLimits(setup.limits).time);
  return withinStack((maxNesting) => {
    if (guest.failed) guest.discard();
    const environment = { ...offer, max_nesting: goal.tag === "Interactive" ? SESSION_NESTING : maxNesting };
    let response = guest.send({ tag: "Compile", value: { file, goal, environment } }, io);
    while (response.tag === "Paused" && response.value.tag === "Modules") {
      response = guest.send({ tag: "Reply", value: modulesReply(response.value.value, setup, supplied) }, io);
    }
    return response;
  });
}

export function modulesReply(names: string[], setup: CompileOptions, supplied?: Map<string, File>): Reply {
  const modules = new Map(Object.entries(setup.modules ?? {}));
  const files = names.map((name) => {
    const module = modules.get(name);
    if (module === undefined) return null;
    const given = typeof module === "object" && "source" in module ? module : { name: `${name}.eph`, source: module };
    const file = ownFile(given.name, given.source, `the module ${name}`);
    supplied?.set(name, file);
    return file;
  });
  return { tag: "Modules", value: files };
}

/** Throws the failure, if compiling ended in one. */
export function accepted(response: Response): Response {
  if (response.tag === "Done" && response.value.error) throw new EphapaxError(response.value.error);
  return response;
}
