// For the benchmark's JavaScript, which has no tools of its own. Run from the repository's root.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  { ignores: ["**/dist", "**/target", "**/.*"] },
  js.configs.recommended,
  ts.configs.recommended,
  // What the runner gives each twin.
  { languageOptions: { globals: { print: "readonly", scriptArgs: "readonly" } } },
);
