import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { COMMAND, PLAYGROUND, WORKSPACE } from "../../scripts/support.ts";
import { expect, Playground, test } from "../fixtures.ts";

const DRAFT = 'fn main(): String = "my draft"';

test("keeps the draft across a reload, and while examples are read", async ({ playground, page }) => {
  await playground.write(DRAFT);
  await playground.open("tour/deep");
  await playground.press("One call more");
  await page.reload();
  await expect(playground.editor).toHaveText(DRAFT);
});

test("shares a link that opens in another browser", async ({ playground, page, browser }) => {
  await playground.write('fn main(): String = "😀 " ++ IO.read_line()');
  await playground.set("Standard input", "from afar");
  await playground.set("Depth", "77");
  await playground.press("Share");
  await expect(page).toHaveURL(/#v2\./);
  const other = new Playground(await browser.newPage());
  await other.page.goto(page.url());
  await expect(other.part("settings-summary")).toContainText("depth 77");
  await other.press("Run");
  await expect(other.part("outcome")).toHaveText('"😀 from afar"');
  await other.page.close();
});

test("a link, whole or damaged, leaves the draft alone", async ({ playground, page, site }) => {
  await playground.press("Share");
  await expect(page).toHaveURL(/#v2\./);
  const link = page.url();
  await playground.write(DRAFT);
  const packed = (text: string) => `${site.page}#v1.${deflateSync(text).toString("base64url")}`;
  const damaged = [link.slice(0, -9), `${site.page}#v1.%`, packed('{"source": 1}'), packed(" ".repeat(2 ** 24))];
  for (const url of [...damaged, link.replace("#v2.", "#v3.")]) {
    await page.goto(site.page);
    await page.goto(url);
    await expect(playground.part("notice")).toContainText(damaged.includes(url) ? "damaged" : "newer");
    await expect(playground.editor).toHaveText(DRAFT);
  }
  await page.goto(link);
  await expect(playground.editor).toContainText("Ticket");
  await playground.open("draft");
  await expect(playground.editor).toHaveText(DRAFT);
});

test("opens a link and a draft that the first release saved", async ({ playground, page, site }) => {
  const saved = (name: string) => readFileSync(join(PLAYGROUND, "tests/saved", name), "utf8").trim();
  const expectWhole = async () => {
    await expect(playground.part("settings-summary")).toContainText("depth 77");
    await playground.press("Run");
    await expect(playground.part("outcome")).toContainText(/😀 café .*one.*two/);
  };
  await page.goto(site.page + saved("link-v1.txt"));
  await expectWhole();
  await page.evaluate((draft) => localStorage.setItem("ephapax.v1.draft", draft), saved("draft-v1.txt"));
  await page.goto(site.page);
  await expect(playground.part("examples")).toHaveValue("draft");
  await expectWhole();
});

test("a dollar and a brace stay text in a link and a draft of version 1", async ({ playground, page, site }) => {
  const project = JSON.stringify({
    source: 'import text\nfn main() = println("${n} " ++ GREETING)',
    modules: { text: 'let GREETING = "${name}"' },
    stdin: "",
    args: "",
    limits: { depth: 77, memory: 2 ** 24, fuel: null, output: null },
  });
  const expectText = async () => {
    await expect(playground.part("settings-summary")).toContainText("depth 77");
    await playground.press("Run");
    await expect(playground.part("output")).toContainText("${n} ${name}");
  };
  await page.goto(`${site.page}#v1.${deflateSync(project).toString("base64url")}`);
  await expectText();
  await page.evaluate((draft) => localStorage.setItem("ephapax.v1.draft", draft), project);
  await page.goto(site.page);
  await expectText();
});

test("editing an example does not lose the draft", async ({ playground, page }) => {
  await playground.write(DRAFT);
  await playground.open("tour/deep");
  await playground.write("fn main(): I32 = 1");
  await playground.write("fn main(): I32 = 2");
  await page.reload();
  await playground.open("earlier-draft");
  await expect(playground.editor).toHaveText(DRAFT);
  await playground.write("fn main(): I32 = 3");
  await playground.open("earlier-draft");
  await expect(playground.editor).toHaveText("fn main(): I32 = 2");
});

test("opens a run record, and says whether the outcome matches", async ({ playground }, info) => {
  const [program, record] = [info.outputPath("echo.eph"), info.outputPath("run.json")];
  writeFileSync(program, 'fn main(): () = println("heard " ++ IO.read_line())');
  execFileSync(COMMAND, ["run", "--backend", "native", "--record", record, program], { input: "this\n" });
  const json = readFileSync(record, "utf8");
  const open = (text: string) =>
    playground
      .part("record-file")
      .setInputFiles({ name: "run.json", mimeType: "application/json", buffer: Buffer.from(text) });

  await open(json);
  await expect(playground.part("notice")).toContainText("the outcome is the same as recorded");
  await expect(playground.part("output")).toHaveText("heard this");
  await expect(playground.editor).toContainText("IO.read_line");
  await open(json.replace("heard this", "heard that"));
  await expect(playground.part("notice")).toContainText("differs in: stdout");
  await open(json.replace('"argv"', '"other"'));
  await expect(playground.part("notice")).toContainText("damaged: missing field argv");
  await open(json.replace('"version": 2', '"version": 3'));
  await expect(playground.part("notice")).toContainText("version 3");

  const timedOut = readFileSync(join(WORKSPACE, "tests/records/version-1-timed-out.json"), "utf8");
  await open(timedOut);
  await expect(playground.part("notice")).toContainText("undecided, since a run was interrupted");
  await open(timedOut.replace("spin(0)", "0"));
  await expect(playground.part("notice")).toContainText("differs in: error");
  await open(readFileSync(join(WORKSPACE, "tests/records/version-1.json"), "utf8"));
  await expect(playground.part("notice")).toContainText(
    "same as recorded (by release 0.0.0, so usage is not compared)",
  );
});
