import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { serve, type PageSite } from "../scripts/support.ts";

/** The page, as a visitor uses it. */
export class Playground {
  readonly editor: Locator;

  constructor(readonly page: Page) {
    this.editor = page.getByRole("textbox", { name: "Source code" });
  }

  part(id: string): Locator {
    return this.page.locator(`#${id}`);
  }

  async press(name: string): Promise<void> {
    await this.page.getByRole("button", { name, exact: true }).click();
  }

  /** Pastes it over all that is there. */
  async write(source: string): Promise<void> {
    await this.editor.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.editor.evaluate((editor, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, source);
  }

  async open(example: string): Promise<void> {
    await this.part("examples").selectOption(example);
  }

  async set(label: string, value: string): Promise<void> {
    if ((await this.part("settings").getAttribute("open")) === null)
      await this.page.getByText("Input and limits", { exact: true }).click();
    await this.part("settings").getByLabel(label).fill(value);
  }
}

export const test = base.extend<{ playground: Playground }, { site: PageSite }>({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const site = await serve();
      await use(site);
      site.close();
    },
    { scope: "worker" },
  ],
  playground: async ({ page, site }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "request",
      (request) =>
        /^(?!data:|blob:)/.test(request.url()) &&
        !request.url().startsWith(site.page) &&
        faults.push(`fetched ${request.url()}`),
    );
    await page.goto(site.page);
    await expect(page.locator("#verdict")).toContainText("Types and ownership check");
    await use(new Playground(page));
    expect(faults).toEqual([]);
  },
});

export { expect };
