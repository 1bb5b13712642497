import { TOUR } from "../../page/src/project/tour.ts";
import { expect, test } from "../fixtures.ts";

test("underlines an error after non-ASCII text, until it is mended", async ({ playground, page }) => {
  await playground.write('fn main(): () = println("é😀漢" ++ nmae)');
  await expect(page.locator(".cm-lintRange-error")).toHaveText("nmae");
  await expect(playground.part("verdict")).toHaveText("1 error");
  await playground.part("problems").getByRole("button").click();
  await page.keyboard.type("show(1)");
  await expect(playground.part("verdict")).toContainText("Types and ownership check");
  await expect(page.locator(".cm-lintRange")).toHaveCount(0);
  await playground.press("Run");
  await expect(playground.part("output")).toHaveText("é😀漢1");
});

test("shows where a linear name is bound, borrowed and consumed", async ({ playground, page }) => {
  const roles = page.locator(".cm-line .role");
  await expect(roles).toHaveText(["bound", "borrowed", "consumed"]);
  await playground.press("Enter twice");
  await expect(playground.part("problems")).toContainText("E002");
  await expect(roles).toHaveText(["bound", "borrowed", "consumed", "consumed"]);
});

test("gives a type under the pointer, and at the cursor", async ({ playground, page }) => {
  await page.locator(".owned.borrowed").hover();
  await expect(page.locator(".type-tip")).toContainText("ticket: Ticket");
  await playground.write('fn main(): () = ignore(("😀", [1.5]))');
  for (let left = 0; left < 5; left++) await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("ControlOrMeta+i");
  await expect(page.locator(".type-tip")).toHaveText("F64");
});

test("each experiment of the tour does what its lesson says", async ({ playground }) => {
  const refusals: Record<string, RegExp> = {
    "Enter twice": /E002/,
    "Never enter": /E001/,
    "Look after entering": /E002/,
    "Forget to cancel": /E005/,
    "Leave early": /E00[15]/,
    "Let it escape": /E003/,
    "Leave it behind": /E004/,
  };
  for (const { file, experiments } of TOUR) {
    await playground.open(`tour/${file}`);
    await expect(playground.part("verdict")).toHaveText("✓ Types and ownership check");
    const original = await playground.editor.innerText();
    for (const { label } of experiments) {
      await playground.press(label);
      await expect(playground.editor).not.toHaveText(original, { useInnerText: true });
      await expect(playground.part("problems")).toHaveText(refusals[label] ?? "");
    }
  }
});

test("runs an example with modules and arguments", async ({ playground }) => {
  await playground.open("route_planner/main");
  await playground.press("Run");
  await expect(playground.part("state")).toContainText("Finished");
  await expect(playground.part("output")).toContainText("Milan");
});

test("keeps the chosen theme", async ({ playground, page }) => {
  await playground.press("Switch between light and dark");
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});
