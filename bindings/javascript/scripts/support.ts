// What the scripts and the tests share, the playground's too: paths, settings, the browser and a static server.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { LaunchOptions } from "@playwright/test";

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
export const WORKSPACE = resolve(PACKAGE, "../..");

/** How host/build/guest.rs builds the guest for a release. A test holds the two together. */
export const GUEST_PROFILE = [
  "inherits='release'",
  "panic='abort'",
  "strip='symbols'",
  "build-override.opt-level=0",
  "opt-level=3",
  "lto='fat'",
  "codegen-units=1",
  "incremental=false",
];

/** The `ephapax` command, with which the browser is compared. */
export const COMMAND = resolve(WORKSPACE, process.env.EPHAPAX_BIN ?? "target/debug/ephapax");

export function launchOptions(): LaunchOptions {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  // With neither, Playwright uses a browser of its own, or says how to get one.
  return { executablePath: process.env.CHROMIUM ?? onPath.find((path) => existsSync(path)), args: ["--disable-gpu"] };
}

/** The files under a folder, relative to it, in order. */
export function filesUnder(folder: string, extension: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(extension))
    .sort();
}

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export interface Site {
  /** An empty page, from which `/package/index.js` can be imported. */
  blank: string;
  close(): void;
}

/** Serves the built package on loopback, and each of these folders under its path, such as `/page/`. */
export async function serveFolders(folders: Record<string, string> = {}): Promise<Site> {
  const served = Object.entries({ "/package/": join(PACKAGE, "dist"), ...folders });
  const server = createServer((request, response) => {
    const path = new URL(request.url ?? "", "http://localhost").pathname.replace(/\/$/, "/index.html");
    const [prefix, folder] = served.find(([prefix]) => path.startsWith(prefix)) ?? ["", ""];
    const file = join(folder, path.slice(prefix.length));
    const body = path === "/index.html" ? "<!doctype html>" : prefix && existsSync(file) ? readFileSync(file) : "";
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/plain" }).end(body);
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const blank = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { blank, close: () => server.close().closeAllConnections() };
}
