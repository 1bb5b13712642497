// Fetches the files that lie beside the page.

export async function fetchFile(url: string): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${response.url}: status ${response.status}`);
  return response;
}

export async function fetchModule(url: string): Promise<WebAssembly.Module> {
  // Streaming would insist on a content type that some servers do not know.
  return WebAssembly.compile(await (await fetchFile(url)).arrayBuffer());
}
