import { expect, test } from "../fixtures.ts";

test("runs the first lesson, and shows what the run used", async ({ playground }) => {
  await playground.press("Run");
  await expect(playground.part("state")).toContainText("Finished");
  await expect(playground.part("output")).toHaveText("Your seat is 42\nThe doors open\nEnjoy the show from seat 42\n");
  await expect(playground.part("fuel")).toHaveText(/^[1-9][\d,]*$/);
});

test("stops an endless loop whose output streams, and runs again", async ({ playground }) => {
  await playground.open("tour/endless");
  await playground.press("Run");
  await expect(playground.part("output")).toContainText("20000000");
  await playground.press("Stop");
  await expect(playground.part("state")).toHaveText("Stopped");
  await playground.write("fn main(): I32 = 6 * 7");
  await playground.page.keyboard.press("ControlOrMeta+Enter");
  await expect(playground.part("outcome")).toHaveText("42");
});

test("ends a worker that does not answer, and runs again", async ({ playground, page }) => {
  await playground.open("tour/endless");
  const started = page.waitForEvent("worker");
  await playground.press("Run");
  const worker = await started;
  await expect(playground.part("output")).toContainText("0");
  await worker.evaluate(() => void (self.onmessage = null));
  const closed = new Promise((resolve) => worker.on("close", resolve));
  await playground.press("Stop");
  await closed;
  await expect(playground.part("state")).toHaveText("Stopped");
  await playground.open("tour/once");
  await playground.press("Run");
  await expect(playground.part("state")).toContainText("Finished");
});

test("goes a million calls deep, and no deeper", async ({ playground, page }) => {
  await playground.open("tour/deep");
  await playground.press("Run");
  await expect(playground.part("output")).toHaveText("499998500001");
  await expect(playground.part("depth")).toHaveText("1,000,000");
  await expect(page.getByRole("img", { name: /^Depth over the run, up to (99\d,\d+|1,000,000)$/ })).toBeVisible();
  await playground.press("One call more");
  await playground.press("Run");
  await expect(playground.part("outcome")).toContainText("Runtime error: call stack exhausted");
});

test("steps: calls pile up frames, and tail calls do not", async ({ playground, page }) => {
  await playground.open("tour/tail_calls");
  const frames = page.locator("#frames li");
  const seen: string[][] = [];
  await playground.press("Step");
  await expect(page.locator(".current-expression").first()).toBeVisible();
  while ((await playground.part("state").innerText()).startsWith("Paused")) {
    seen.push(await frames.allTextContents());
    const top = await frames.first().elementHandle();
    await page.keyboard.press("ControlOrMeta+.");
    await top.waitForElementState("hidden");
  }
  await expect(playground.part("output")).toHaveText("10\n10\n");
  const most = (name: string) =>
    Math.max(...seen.map((stack) => stack.filter((frame) => frame.startsWith(name)).length));
  expect([most("climb"), most("glide")]).toEqual([5, 1]);
  expect(seen.flat()).toContainEqual(expect.stringMatching(/^glide.*n = 2.*total = 7/));
});

test("continues from a step, and stops stepping at an edit", async ({ playground }) => {
  await playground.press("Step");
  await playground.press("Continue");
  await expect(playground.part("state")).toHaveText("Finished");
  await playground.press("Step");
  await expect(playground.part("frames")).toBeVisible();
  await playground.write("fn main(): I32 = 1");
  await expect(playground.part("state")).toHaveText("Stopped");
  await expect(playground.part("frames")).toBeHidden();
});

test("keeps only the end of a flood of output, and still answers", async ({ playground }) => {
  await playground.open("tour/endless");
  await playground.press("Flood the output");
  await playground.press("Run");
  await expect(playground.part("output")).toContainText(/\n\d{7}\n/);
  await playground.press("Stop");
  await expect(playground.part("state")).toHaveText("Stopped");
  await expect(playground.part("output-note")).toContainText("Only the end");
  expect((await playground.part("output").innerText()).length).toBeLessThanOrEqual(40_000);
});

test("takes input, arguments and limits, and shows markup as text", async ({ playground }) => {
  await playground.write('fn main(): () = println(IO.read_line() ++ String.join(Argv.args(), "+"))');
  await playground.set("Standard input", "<b>é</b>");
  await playground.set("Arguments", "a b");
  await playground.press("Run");
  await expect(playground.part("output")).toHaveText("<b>é</b>a+b");
  await playground.set("Output", "3 B");
  await playground.press("Run");
  await expect(playground.part("outcome")).toContainText("output limit exceeded");
  await playground.set("Fuel", "lots");
  await playground.press("Run");
  await expect(playground.part("limit-fuel")).toBeFocused();
});

test("fits a phone", async ({ playground, page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await expect(playground.part("run")).toBeInViewport();
  await playground.press("Run");
  await expect(playground.part("output")).toBeInViewport();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("a worker's stack holds 500 levels of source, and far more gets a message", async ({ playground }) => {
  for (const [open, close] of [
    ["(1 + ", ")"],
    ["{ let x = ", "; x }"],
    ["if true { ", " } else { 0 }"],
    ["match 1 { _ => ", " }"],
    ["(fn(x) => ", ")(0)"],
  ] as const) {
    const depth = open.startsWith("(fn") ? 250 : 500;
    await playground.write(`fn main(): I32 = ${open.repeat(depth)}7${close.repeat(depth)}`);
    await playground.press("Run");
    await expect(playground.part("state")).toContainText("Finished");
  }
  await playground.write(`fn main(): I32 = ${"(".repeat(20_000)}`);
  await expect(playground.page.getByRole("region", { name: "Program" })).toContainText("nested too deeply");
});
