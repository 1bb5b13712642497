// Carries a guest through a compilation.

import { RunIo } from "./io.ts";
import { bytesOf, type CompileOptions, resolveLimits, type Source } from "./options.ts";
import { EphapaxError } from "./results.ts";
import { type Guest, withinStack } from "./wire/guest.ts";
import type { File, Goal, Reply, Response } from "./wire/protocol.ts";

/** A session would not survive running out of stack, so it keeps to what fits even in a browser's worker. */
const SESSION_NESTING = 256;

export function nameOf(setup: CompileOptions): string {
  return setup.name ?? "main.eph";
}

export function fileOf(source: Source, setup: CompileOptions): File {
  return { name: nameOf(setup), bytes: bytesOf(source) };
}

/** Replaces whatever the guest held. */
export function compile(guest: Guest, file: File, goal: Goal, setup: CompileOptions): Response {
  const { host, limits } = setup;
  const functions = Object.entries(host?.functions ?? {}).map(([name, { signature }]) => ({ name, signature }));
  const offer = { functions, types: host?.types ?? [], colour: false, bare_floats: true };
  const io = new RunIo(resolveLimits(limits).time);
  return withinStack((maxNesting) => {
    if (guest.failed) guest.discard();
    const environment = { ...offer, max_nesting: goal.tag === "Interactive" ? SESSION_NESTING : maxNesting };
    let response = guest.send({ tag: "Compile", value: { file, goal, environment } }, io);
    while (response.tag === "Paused" && response.value.tag === "Modules") {
      response = guest.send({ tag: "Reply", value: modulesReply(response.value.value, setup) }, io);
    }
    return response;
  });
}

export function modulesReply(names: string[], setup: CompileOptions): Reply {
  const modules = new Map(Object.entries(setup.modules ?? {}));
  const files = names.map((name) => {
    const module = modules.get(name);
    if (module === undefined) return null;
    const given = typeof module === "object" && "source" in module ? module : { name: `${name}.eph`, source: module };
    return { name: given.name, bytes: bytesOf(given.source, `the module ${name}`) };
  });
  return { tag: "Modules", value: files };
}

/** Throws the failure, if compiling ended in one. */
export function accepted(response: Response): Response {
  if (response.tag === "Done" && response.value.error) throw new EphapaxError(response.value.error);
  return response;
}
