import { defineConfig } from "@playwright/test";
import { launchOptions } from "./scripts/support.ts";

export default defineConfig({
  testDir: "tests",
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  timeout: 60_000,
  expect: { timeout: 15_000 },
  use: { launchOptions: launchOptions() },
});
