// Takes the README's picture of the built page.

import { join } from "node:path";
import { chromium, expect } from "@playwright/test";
import { launchOptions, serve, WORKSPACE } from "./support.ts";

const site = await serve();
const browser = await chromium.launch(launchOptions());
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 680 } });
  await page.goto(site.page);
  const frames = page.locator("#frames li");
  // To the first expression of the second call.
  for (const name of ["seat", "enter"]) {
    await expect(async () => {
      await page.locator("#step").click();
      await expect(frames.first()).toContainText(name, { timeout: 200 });
    }).toPass({ intervals: [0] });
  }
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(WORKSPACE, "docs/playground.png") });
} finally {
  await browser.close();
  site.close();
}
