// `node dist/run.js wasmoon|quickjs FILE [ARG…]` runs a twin on an engine compiled to wasm.
//
// The last line of stderr is `{"wall", "cpu", "bytes"}` for the program alone: starting Node,
// compiling the engine and setting it up are left out.
import { readFileSync, writeFileSync } from "node:fs";

/** Sets an engine up, and gives the function that runs source text on it. */
type Engine = (args: string[]) => Promise<(source: string) => void>;

/** What the program printed, handed over in few pieces: a call out of either engine is slow. */
const output: string[] = [];

const wasmoon: Engine = async (args) => {
  const { LuaFactory } = await import("wasmoon");
  const lua = await new LuaFactory().createEngine();
  lua.global.set("flush", (text: string) => void output.push(text));
  lua.doStringSync(`
    arg = { ${args.map((arg) => JSON.stringify(arg)).join(", ")} }
    local pending, n = {}, 0
    function finish() flush(table.concat(pending, "", 1, n)) n = 0 end
    local function write(text) n = n + 1 pending[n] = text if n == 4096 then finish() end end
    io.write = write
    function print(value) write(tostring(value) .. "\\n") end`);
  return (source) => {
    lua.doStringSync(source);
    lua.doStringSync("finish()");
  };
};

const quickjs: Engine = async (args) => {
  const { getQuickJS } = await import("quickjs-emscripten");
  const vm = (await getQuickJS()).newContext();
  const evaluate = (source: string) => vm.unwrapResult(vm.evalCode(source)).dispose();
  const flush = vm.newFunction("flush", (text) => void output.push(vm.getString(text)));
  vm.setProp(vm.global, "flush", flush);
  evaluate(`{
    const pending = [];
    globalThis.scriptArgs = ${JSON.stringify(["script", ...args])};
    globalThis.finish = () => { if (pending.length) flush(pending.splice(0).join("\\n") + "\\n"); };
    globalThis.print = (value) => { if (pending.push(value) === 4096) finish(); };
  }`);
  return (source) => {
    evaluate(source);
    evaluate("finish()");
  };
};

const engines: Record<string, Engine | undefined> = { wasmoon, quickjs };
const [name = "", path, ...args] = process.argv.slice(2);
const engine = engines[name];
if (!engine || !path) throw new Error("usage: run.js wasmoon|quickjs FILE [ARG…]");

const run = await engine(args);
const source = readFileSync(path, "utf8");
const before = { wall: performance.now(), cpu: process.cpuUsage(), rss: process.memoryUsage.rss() };
run(source);
const { user, system } = process.cpuUsage(before.cpu);
const cost = {
  wall: (performance.now() - before.wall) / 1e3,
  cpu: (user + system) / 1e6,
  // A wasm memory never shrinks, so its size now is its peak.
  bytes: Math.max(0, process.memoryUsage.rss() - before.rss),
};
writeFileSync(1, output.join(""));
console.error(JSON.stringify(cost));
