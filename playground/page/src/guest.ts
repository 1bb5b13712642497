// The guest, loaded once for the page and its workers.

import { Ephapax } from "ephapax";
// As a file it is a smaller download than the copy behind `load`.
import url from "ephapax/guest.wasm?url";

async function fetchGuest(): Promise<Ephapax> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${response.url}: status ${response.status}`);
  // Streaming would insist on a content type that some servers do not know.
  return new Ephapax(await WebAssembly.compile(await response.arrayBuffer()));
}

export const guest = fetchGuest();
