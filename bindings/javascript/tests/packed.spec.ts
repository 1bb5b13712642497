import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { GUEST_PROFILE, PACKAGE, WORKSPACE } from "../scripts/support.ts";
import { expect, test } from "./fixtures.ts";

test("the packed module runs the manual's examples in a new folder, and has types", () => {
  const cwd = mkdtempSync(join(tmpdir(), "ephapax-"));
  const run = (command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd, encoding: "utf8", env: { ...process.env, FORCE_COLOR: "0" } });
  try {
    const archive = run("npm", "pack", "--silent", PACKAGE).trim();
    writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    run("npm", "install", "--offline", "--no-audit", "--no-fund", archive);

    const manual = ["docs/javascript.md", "bindings/javascript/README.md"].map((path) =>
      readFileSync(join(WORKSPACE, path), "utf8"),
    );
    const examples = [...manual.join("").matchAll(/^```js\n(.*?)^```/gms)].map(([, code = ""]) => code);
    expect(examples.length).toBeGreaterThan(3);
    for (const example of examples) {
      const opening = example.includes("import ")
        ? ""
        : 'import { load } from "ephapax";\nconst ephapax = await load();\n';
      writeFileSync(join(cwd, "example.js"), opening + example);
      const promised = [...example.matchAll(/\/\/ prints (.*)/g)].map(([, line]) => `${line}\n`).join("");
      expect(run("node", "example.js")).toBe(promised);
    }

    const typed =
      'import { load } from "ephapax";\nexport const fuel: number = (await (await load()).eval("1")).fuel;\n';
    writeFileSync(join(cwd, "typed.ts"), `${typed}// @ts-expect-error\n(await load()).run(1);\n`);
    run(join(PACKAGE, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "typed.ts");
  } finally {
    rmSync(cwd, { recursive: true });
  }
});

test("the package is of this release, and its guest is built as the command's is", () => {
  const read = (path: string) => readFileSync(join(WORKSPACE, path), "utf8");
  const [, version] = /^version = (".*")$/m.exec(read("Cargo.toml")) ?? [];
  expect(read("bindings/javascript/package.json")).toContain(`"version": ${version}`);
  for (const setting of GUEST_PROFILE) expect(read("host/build/guest.rs")).toContain(`"${setting}"`);
});
