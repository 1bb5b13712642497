import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { COMMAND } from "../../scripts/support.ts";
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
  await expect(page).toHaveURL(/#v1\./);
  const other = new Playground(await browser.newPage());
  await other.page.goto(page.url());
  await expect(other.part("settings-summary")).toContainText("depth 77");
  await other.press("Run");
  await expect(other.part("outcome")).toHaveText('"😀 from afar"');
  await other.page.close();
});

test("a link, whole or damaged, leaves the draft alone", async ({ playground, page, site }) => {
  await playground.press("Share");
  await expect(page).toHaveURL(/#v1\./);
  const link = page.url();
  await playground.write(DRAFT);
  const packed = (text: string) => `${site.page}#v1.${deflateSync(text).toString("base64url")}`;
  const damaged = [link.slice(0, -9), `${site.page}#v1.%`, packed('{"source": 1}'), packed(" ".repeat(2 ** 24))];
  for (const url of [...damaged, link.replace("#v1.", "#v2.")]) {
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
  await expect(playground.part("notice")).toContainText("the outcome matches");
  await expect(playground.part("output")).toHaveText("heard this");
  await expect(playground.editor).toContainText("IO.read_line");
  await open(json.replace("heard this", "heard that"));
  await expect(playground.part("notice")).toContainText("differs in: stdout");
  await open(json.replace('"argv"', '"other"'));
  await expect(playground.part("notice")).toContainText("damaged: argv is not an array");
  await open(json.replace('"version": 1', '"version": 2'));
  await expect(playground.part("notice")).toContainText("version 2");
});
