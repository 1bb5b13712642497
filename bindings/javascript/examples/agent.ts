// A script that searches, fetches 20 items side by side, and waits for an approval across a restart. The Rust example
// `agent` has the same tools and script, and either can go on from the other's file.
//
//     npx tsx examples/agent.ts restock.json        # runs up to the approval, and saves the run there
//     npx tsx examples/agent.ts restock.json yes    # goes on from there

import { readFile, rm, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { EphapaxError, type Host, later, load, type Run } from "ephapax";

const SCRIPT = new URL("../../../host/examples/agent/restock.eph", import.meta.url);

const host: Host = {
  types: [{ name: "Item", definition: "{ id: I64, stock: I32, cents: I64 }" }],
  functions: {
    search: {
      signature: "fn(query: String, limit: I32) -> [I64]",
      doc: "The ids of the items that match.",
      call: ([, limit]) => Array.from({ length: Number(limit) }, (_, index) => index + 1),
    },
    fetch: {
      signature: "fn(id: I64) -> Item",
      doc: "One item. It takes 300 ms.",
      call: ([id], { signal }) => sleep(300, { id, stock: Number(id) % 7, cents: 100 * Number(id) }, { signal }),
    },
    approve: {
      signature: "fn(question: String) -> Bool",
      doc: "Asks a person, who may take a day.",
      call: ([question]) => later(String(question)),
    },
    order: {
      signature: "fn(ids: [I64]) -> I64",
      doc: "Orders items, and gives the order's number.",
      call: ([ids]) => 7000 + (ids as unknown[]).length,
    },
  },
};

const [file, verdict] = process.argv.slice(2);
if (!file) throw new Error("give a file for the run, and later `yes` or `no` after it");

const ephapax = await load();
let run: Run;
if (verdict) {
  run = await ephapax.resume(await readFile(file), { host });
  // To resume it a second time would order twice.
  await rm(file);
  for (const call of run.pending) run.reply(call.number, verdict === "yes");
} else {
  run = await ephapax.compile(await readFile(SCRIPT), { name: "restock.eph", host }).start("restock", ["tea"]);
}

const progress = await run.finish();
if (progress.kind === "suspended") {
  await writeFile(file, progress.bytes);
  for (const call of progress.pending) console.log(call.ticket);
} else {
  const { error, stdout, result } = progress.report;
  if (error) throw new EphapaxError(error);
  console.log(stdout + (result === null ? "Ordered nothing." : `Placed order ${Number(result)}.`));
}
