import { defineConfig } from "vite";

export default defineConfig({
  root: "page",
  // Relative addresses let the page work from any sub-path.
  base: "./",
  // The first browsers with `light-dark()`, which the styles use.
  build: {
    outDir: "../dist",
    assetsDir: "",
    emptyOutDir: true,
    target: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
  },
  worker: { format: "es" },
  server: { fs: { allow: ["../.."] } },
});
