// `load()` works from the output of real bundlers, with no plug-in and no copied file.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as esbuild from "esbuild";
import { guide } from "ephapax";
import * as rolldown from "rolldown";
import * as vite from "vite";
import webpack from "webpack";
import { PACKAGE, serveFolders } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

const APP = `import { load } from "ephapax";
load().then((ephapax) => ephapax.eval("6 * 7")).then((report) => console.log(report.value), (error) => console.log(error));`;

type Platform = "node" | "browser";

/** Each bundles `app.js` in the folder into `out/app.js`, in its default format. */
const BUNDLERS: Record<string, (root: string, platform: Platform) => Promise<unknown>> = {
  esbuild: (root, platform) =>
    esbuild.build({ absWorkingDir: root, entryPoints: ["app.js"], bundle: true, platform, outfile: "out/app.js" }),
  rolldown: (cwd, platform) => rolldown.build({ cwd, input: "./app.js", platform, output: { file: "out/app.js" } }),
  vite: (root, platform) =>
    vite.build({
      root,
      configFile: false,
      logLevel: "error",
      ssr: { noExternal: true },
      build: {
        ssr: platform === "node",
        outDir: "out",
        rolldownOptions: { input: join(root, "app.js"), output: { entryFileNames: "app.js" } },
      },
    }),
  webpack: (context, platform) =>
    new Promise((resolve, reject) => {
      const target = platform === "node" ? "node" : "web";
      const output = { path: join(context, "out"), filename: "app.js" };
      webpack({ context, entry: "./app.js", target, output, optimization: { minimize: false } }, (error, stats) =>
        error || stats?.hasErrors() ? reject(error ?? new Error(stats?.toString())) : resolve(stats),
      );
    }),
};

/** A project that has the package installed. */
function project(app: string): string {
  const root = test.info().outputPath("app");
  mkdirSync(join(root, "node_modules"), { recursive: true });
  symlinkSync(PACKAGE, join(root, "node_modules/ephapax"));
  writeFileSync(join(root, "package.json"), "{}");
  writeFileSync(join(root, "app.js"), app);
  return root;
}

for (const [name, bundle] of Object.entries(BUNDLERS)) {
  test(`${name}, for Node`, async () => {
    const root = project(APP);
    await bundle(root, "node");
    expect(execFileSync(process.execPath, ["--no-warnings", join(root, "out/app.js")], { encoding: "utf8" })).toBe(
      "42\n",
    );
  });

  test(`${name}, for a browser`, async ({ page }) => {
    const root = project(APP);
    await bundle(root, "browser");
    const site = await serveFolders({ "/out/": join(root, "out") });
    await page.goto(site.blank);
    const logged = page.waitForEvent("console", (message) => message.type() === "log");
    await page.addScriptTag({ url: "/out/app.js", type: "module" });
    expect((await logged).text()).toBe("42");
    site.close();
  });

  test(`${name} leaves the guest out if load is not used`, async () => {
    const root = project('import { Ephapax } from "ephapax";\nglobalThis.Ephapax = Ephapax;');
    await bundle(root, "browser");
    const bundled = readFileSync(join(root, "out/app.js"), "utf8");
    // The zones alone, which are smaller than either module, would be more.
    expect(bundled.length).toBeLessThan(150_000);
    expect(bundled).not.toContain(/[a-z ]{40}/.exec(guide)?.[0]);
  });
}
