// What the page's scripts and tests share, beyond what the package's do.

import { join } from "node:path";
import { chromium, type Page } from "@playwright/test";
import { launchOptions, serveFolders, type Site, WORKSPACE } from "../../bindings/javascript/scripts/support.ts";

export * from "../../bindings/javascript/scripts/support.ts";

export const PLAYGROUND = join(WORKSPACE, "playground");

export interface PageSite extends Site {
  /** The built page, under a sub-path. */
  page: string;
}

export async function serve(): Promise<PageSite> {
  const site = await serveFolders({
    "/some/sub/path/": join(PLAYGROUND, "dist"),
    "/wasmoon/": join(PLAYGROUND, "node_modules/wasmoon/dist"),
  });
  return { ...site, page: `${site.blank}some/sub/path/` };
}

/** Works in an empty page of the site, in a browser of its own. */
export async function inBlankPage(work: (page: Page) => Promise<void>): Promise<void> {
  const site = await serve();
  const browser = await chromium.launch(launchOptions());
  try {
    const page = await browser.newPage();
    await page.goto(site.blank);
    await work(page);
  } finally {
    await browser.close();
    site.close();
  }
}
