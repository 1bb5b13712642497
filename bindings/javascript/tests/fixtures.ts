import { test as base, expect } from "@playwright/test";
import { type Ephapax, load } from "ephapax";

export const test = base.extend<object, { ephapax: Ephapax }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  ephapax: [async ({}, use) => use(await load()), { scope: "worker" }],
});

export { expect };
