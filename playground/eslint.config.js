import { defineConfig } from "eslint/config";
import shared from "../bindings/javascript/eslint.config.js";

export default defineConfig(shared, { languageOptions: { parserOptions: { tsconfigRootDir: import.meta.dirname } } });
