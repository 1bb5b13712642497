// Run, Step and Stop, and all that a run shows.

import type { Replay, Report, Sample } from "ephapax";
import { byId, say, type Tone } from "../dom.ts";
import type { Editor } from "../editor/editor.ts";
import { MAIN_FILE } from "../editor/places.ts";
import type { Project } from "../project/project.ts";
import { showCount, showSize } from "../units.ts";
import { Runner } from "../worker/client.ts";
import type { Job, Progress, RunNews } from "../worker/messages.ts";
import { showFrames } from "./frames.ts";
import { showNotice } from "./notice.ts";
import { OutputPanel } from "./output.ts";
import { Plots } from "./plot.ts";

type Phase = "idle" | "running" | "paused";

export class RunPanel {
  readonly #runner = new Runner((news) => this.#receive(news));
  readonly #output = new OutputPanel();
  readonly #plots = new Plots();
  readonly #stop = byId("stop", HTMLButtonElement);
  #phase: Phase = "idle";
  #job: Job | undefined;

  /** `project` gives nothing if the settings are not fit to run. */
  constructor(
    readonly editor: Editor,
    readonly project: () => Project | undefined,
  ) {
    byId("run").onclick = () => this.#advance("run");
    byId("step").onclick = () => this.#advance("step");
    this.#stop.onclick = () => this.#runner.stop();
    document.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#runner.stop();
      if (!(event.ctrlKey || event.metaKey) || (event.key !== "Enter" && event.key !== ".")) return;
      event.preventDefault();
      this.#advance(event.key === "Enter" ? "run" : "step");
    });
  }

  start(job: Job): void {
    this.reset();
    this.#job = job;
    this.#output.clear();
    this.#enter("running", "Running…");
    this.#runner.start(job);
    if (job.kind === "run") this.#output.reveal();
  }

  /** As before any run. */
  reset(): void {
    this.#runner.abandon();
    this.#output.reset();
    this.#plots.draw([]);
    showMeters(undefined);
    this.#end("");
  }

  /** The places of a stepped run mean nothing once the text has changed. */
  sourceChanged(): void {
    if (this.#phase !== "idle" && this.#job?.kind === "step") this.#runner.stop();
  }

  #advance(kind: "run" | "step"): void {
    if (this.#phase === "paused") {
      this.#phase = "running";
      if (kind === "run") this.#leaveStepping();
      this.#runner.resume(kind === "run" ? "finish" : "step");
    } else if (this.#phase === "idle" || kind === "run" || this.#job?.kind !== "step") {
      const project = this.project();
      if (project) this.start({ kind, project });
    }
  }

  #receive(news: RunNews | { kind: "terminated" }): void {
    if ("progress" in news) this.#show(news.progress);
    if (news.kind === "running") {
      this.#enter("running", "Running…");
    } else if (news.kind === "paused") {
      this.#enter("paused", "Paused");
      showFrames(news.step);
      this.editor.markCurrent(news.step.frames.find(({ place }) => place?.file === MAIN_FILE)?.place ?? undefined);
    } else if (news.kind === "ended") {
      this.#conclude(news.report, news.milliseconds);
      if (news.replay) showVerdict(news.replay);
    } else if (news.kind === "failed") {
      this.#end("Could not run", "bad");
      this.#output.finish(news.message, "bad");
    } else {
      this.#end("Stopped");
    }
  }

  #show({ output, samples, peaks }: Progress): void {
    this.#output.append(output.chunks, output.cut);
    this.#plots.draw(samples);
    showMeters(peaks);
  }

  #conclude({ status, value, error, fuel, peak_memory, peak_depth }: Report, milliseconds: number): void {
    showMeters(status === "refused" ? undefined : { fuel, memory: peak_memory, depth: peak_depth });
    if (error?.kind === "cancelled") {
      this.#end("Stopped");
    } else if (error) {
      this.#end(status === "refused" ? "Refused: nothing ran" : "Runtime error", "bad");
      this.#output.finish(error.text, "bad");
    } else {
      const time = this.#job?.kind === "step" ? "" : ` in ${showCount(Math.ceil(milliseconds))} ms`;
      this.#end(`Finished${time}`, "good");
      if (value !== null && value !== "()" && value !== "Ok(())") this.#output.finish(shortened(value), "good");
    }
  }

  #end(text: string, tone?: Tone): void {
    this.#leaveStepping();
    this.#enter("idle", text, tone);
  }

  #leaveStepping(): void {
    showFrames(undefined);
    this.editor.markCurrent(undefined);
  }

  #enter(phase: Phase, text: string, tone?: Tone): void {
    this.#phase = phase;
    byId("run-label").textContent = phase === "paused" ? "Continue" : "Run";
    if (phase === "idle" && document.activeElement === this.#stop) byId("run").focus();
    this.#stop.disabled = phase === "idle";
    // A screen reader repeats the text each time that it is set.
    if (byId("state").textContent !== text) say(byId("state"), text, tone);
  }
}

const LONGEST_VALUE = 20_000;

function shortened(value: string): string {
  return value.length > LONGEST_VALUE ? `${value.slice(0, LONGEST_VALUE)}…` : value;
}

function showMeters(peaks: Sample | undefined): void {
  byId("depth").textContent = peaks ? showCount(peaks.depth) : "–";
  byId("memory").textContent = peaks ? showSize(peaks.memory) : "–";
  byId("fuel").textContent = peaks ? showCount(peaks.fuel) : "–";
}

function showVerdict({ verdict, message, differences }: Omit<Replay, "report">): void {
  const where = verdict === "differs" ? ` It differs in: ${differences.join(", ")}.` : "";
  showNotice(`Replay: ${message}.${where}`, ({ same: "good", undecided: "plain", differs: "bad" } as const)[verdict]);
}
