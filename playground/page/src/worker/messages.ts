// What the page and its workers tell each other.

import type { Inspection, Replay, Report, RunRecord, Sample, Step } from "ephapax";
import type { Project } from "../project/project.ts";
import type { Chunk } from "../tail.ts";

export interface Question {
  source: string;
  modules: Project["modules"];
  /** Where to look for a type. */
  at?: { line: number; column: number };
}

export type Job = { kind: "run" | "step"; project: Project } | { kind: "replay"; record: RunRecord };

export type Command =
  | { kind: "load"; module: WebAssembly.Module }
  | { kind: "inspect"; question: Question }
  | { kind: "start"; job: Job }
  | { kind: "resume"; choice: "step" | "finish" }
  | { kind: "stop" }
  /** The page has shown the last progress, and can take more. */
  | { kind: "ready" };

/** What is new since the last message. */
export interface Progress {
  output: { chunks: Chunk[]; cut: boolean };
  samples: Sample[];
  /** The fuel so far, and the highest depth and memory that were sampled. */
  peaks: Sample;
}

export type RunNews =
  | { kind: "running"; progress: Progress }
  | { kind: "paused"; progress: Progress; step: Step }
  | {
      kind: "ended";
      progress: Progress;
      report: Report;
      milliseconds: number;
      replay?: Pick<Replay, "verdict" | "message" | "differences">;
    }
  | { kind: "failed"; message: string };

export type News = RunNews | { kind: "inspected"; inspection: Inspection };
