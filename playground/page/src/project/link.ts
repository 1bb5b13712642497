// Share links. The fragment is `v2.` and then the project as JSON, compressed with zlib, in base64url.
// zlib's checksum is what tells a damaged link from a different program.

import { fromVersion1, isProject, type Project } from "./project.ts";

const VERSION = 2;
/** A short link could otherwise unpack to gigabytes. */
const LARGEST_PROJECT = 2 * 2 ** 20;
const DAMAGED = "This link is damaged: perhaps it was cut short when it was copied.";

export async function toFragment(project: Project): Promise<string> {
  const json = new Blob([JSON.stringify(project)]);
  if (json.size > LARGEST_PROJECT) throw new Error("A link holds at most 2 MiB of program and input.");
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return `#v${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Rejects with a message for the visitor. */
export async function fromFragment(fragment: string): Promise<Project> {
  const [, version, payload = ""] = /^#v(\d+)\.(.*)$/.exec(fragment) ?? [];
  if (Number(version) > VERSION) throw new Error("This link was made by a newer playground.");
  const project = await unpack(payload).catch(() => undefined);
  if (!isProject(project)) throw new Error(DAMAGED);
  return version === "1" ? fromVersion1(project) : project;
}

async function unpack(payload: string): Promise<unknown> {
  const packed = Uint8Array.from(atob(payload.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      size += chunk.length;
      if (size > LARGEST_PROJECT) throw new RangeError("too large");
      next.enqueue(chunk);
    },
  });
  const json = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(bounded);
  return new Response(json).json();
}
