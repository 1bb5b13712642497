// The page's side of the two workers.

import type { Inspection } from "ephapax";
import { messageOf } from "../dom.ts";
import { leanGuest } from "../guest.ts";
import type { Command, Job, News, Question, RunNews } from "./messages.ts";

/** The milliseconds that a run gets to stop by itself, before its worker is ended. */
const STOP_GRACE = 500;

/** A worker that starts when it is first needed, and again after it was ended. */
class Channel {
  #worker: Worker | undefined;

  constructor(readonly listen: (news: News) => void) {}

  send(command: Command): void {
    const worker = (this.#worker ??= this.#spawn());
    leanGuest.then(
      () => worker.postMessage(command),
      (error: unknown) => this.listen({ kind: "failed", message: `the evaluator did not load: ${messageOf(error)}` }),
    );
  }

  terminate(): void {
    if (this.#worker) this.#worker.onmessage = null;
    this.#worker?.terminate();
    this.#worker = undefined;
  }

  #spawn(): Worker {
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<News>) => this.listen(data);
    worker.onerror = () => {
      this.terminate();
      this.listen({ kind: "failed", message: "the worker did not load" });
    };
    leanGuest.then(
      (module) => worker.postMessage({ kind: "load", module } satisfies Command),
      () => undefined,
    );
    return worker;
  }
}

export class Inspector {
  readonly #waiting: { resolve: (inspection: Inspection) => void; reject: (error: Error) => void }[] = [];
  readonly #channel = new Channel((news) => {
    if (news.kind === "inspected") this.#waiting.shift()?.resolve(news.inspection);
    else if (news.kind === "failed") this.#waiting.shift()?.reject(new Error(news.message));
  });

  ask(question: Question): Promise<Inspection> {
    this.#channel.send({ kind: "inspect", question });
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }
}

export class Runner {
  readonly #channel = new Channel((news) => {
    if (news.kind === "inspected") return;
    if (news.kind === "ended" || news.kind === "failed") this.#markIdle();
    this.listen(news);
    if (news.kind === "running") requestAnimationFrame(() => this.#active && this.#channel.send({ kind: "ready" }));
  });
  #active = false;
  #terminationTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly listen: (news: RunNews | { kind: "terminated" }) => void) {}

  start(job: Job): void {
    this.abandon();
    this.#active = true;
    this.#channel.send({ kind: "start", job });
  }

  resume(choice: "step" | "finish"): void {
    this.#channel.send({ kind: "resume", choice });
  }

  stop(): void {
    if (!this.#active) return;
    this.#channel.send({ kind: "stop" });
    this.#terminationTimer ??= setTimeout(() => {
      this.abandon();
      this.listen({ kind: "terminated" });
    }, STOP_GRACE);
  }

  /** Ends the run, if there is one, and says no more about it. */
  abandon(): void {
    if (this.#active) this.#channel.terminate();
    this.#markIdle();
  }

  #markIdle(): void {
    this.#active = false;
    clearTimeout(this.#terminationTimer);
    this.#terminationTimer = undefined;
  }
}
