// Runs the guest off the page's thread. The page starts two of these: one checks, and one runs.

import { Ephapax, type RunOptions, type Step } from "ephapax";
import translatorUrl from "ephapax/translator.wasm?url";
import zonesUrl from "ephapax/zones.txt?url";
import { messageOf } from "../dom.ts";
import { fetchFile, fetchModule } from "../fetch.ts";
import { fetchFullGuest, needsFullGuest } from "../full-guest.ts";
import { words } from "../project/project.ts";
import { Tail } from "../tail.ts";
import type { Command, Job, News, Progress, Question } from "./messages.ts";
import { Sampler } from "./sampler.ts";

/** The milliseconds between two messages of a running program. */
const PROGRESS_INTERVAL = 50;

function tell(news: News): void {
  self.postMessage(news);
}

/** Only a run that names a time zone calls this. */
async function fetchZones(): Promise<string> {
  return (await fetchFile(zonesUrl)).text();
}

class Run {
  readonly stopper = new AbortController();
  resume: ((choice: "step" | "finish") => void) | undefined;
  pageIsReady = true;
  readonly #sampler = new Sampler();
  #tail = new Tail();

  async perform(ephapax: Ephapax, job: Job): Promise<void> {
    const options: RunOptions = {
      signal: this.stopper.signal,
      onOutput: (text, stream) => this.#tail.push({ stream, text }),
      onSample: (sample) => this.#sampler.add(sample),
    };
    const started = performance.now();
    const timer = setInterval(() => this.#tellProgress(), PROGRESS_INTERVAL);
    try {
      const ending = await this.#execute(ephapax, job, options);
      const report = { ...ending.report, stdout: "", stderr: "" };
      tell({ kind: "ended", ...ending, report, progress: this.#progress(), milliseconds: performance.now() - started });
    } finally {
      clearInterval(timer);
    }
  }

  async #execute(ephapax: Ephapax, job: Job, options: RunOptions) {
    if (job.kind === "replay") {
      const { report, ...replay } = await ephapax.replay(job.record, { ...options, time: null });
      return { report, replay };
    }
    const { source, modules, stdin, args, limits } = job.project;
    const onStep = job.kind === "step" ? (step: Step) => this.#pause(step) : undefined;
    const setup = { modules, stdin, args: words(args), limits: { ...limits, time: null }, onStep };
    return { report: await ephapax.run(source, { ...options, ...setup }) };
  }

  async #pause(step: Step): Promise<"step" | "finish"> {
    this.#sampler.add(step);
    tell({ kind: "paused", step, progress: this.#progress() });
    const choice = await new Promise<"step" | "finish">((resolve) => (this.resume = resolve));
    this.resume = undefined;
    return choice;
  }

  #tellProgress(): void {
    if (this.resume || !this.pageIsReady) return;
    this.pageIsReady = false;
    tell({ kind: "running", progress: this.#progress() });
  }

  #progress(): Progress {
    const output = this.#tail.read();
    this.#tail = new Tail();
    return { output, samples: this.#sampler.samples, peaks: this.#sampler.peaks };
  }
}

let ephapax: Ephapax;
let isFull = false;
let run: Run | undefined;
/** The page expects its answers in the order of its questions. */
let lastInspection: Promise<void> = Promise.resolve();

function useGuest(module: WebAssembly.Module): void {
  ephapax = new Ephapax(module, fetchZones, () => fetchModule(translatorUrl));
}

async function useFullGuest(): Promise<void> {
  if (isFull) return;
  useGuest(await fetchFullGuest());
  isFull = true;
}

async function inspect(question: Question): Promise<void> {
  if (needsFullGuest(question)) await useFullGuest();
  tell({ kind: "inspected", inspection: ephapax.inspect(question.source, question) });
}

function tellFailure(error: unknown): void {
  tell({ kind: "failed", message: messageOf(error) });
}

async function handle(command: Command): Promise<void> {
  switch (command.kind) {
    case "load":
      return useGuest(command.module);
    case "inspect":
      return (lastInspection = lastInspection.then(() => inspect(command.question)).catch(tellFailure));
    case "start":
      run = new Run();
      if (command.job.kind === "replay" || needsFullGuest(command.job.project)) await useFullGuest();
      return run.perform(ephapax, command.job);
    case "resume":
      return run?.resume?.(command.choice);
    case "stop":
      return run?.stopper.abort();
    case "ready":
      if (run) run.pageIsReady = true;
  }
}

self.onmessage = ({ data }: MessageEvent<Command>) => {
  handle(data).catch(tellFailure);
};
