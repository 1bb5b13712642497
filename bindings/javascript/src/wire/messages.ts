// Generated from the Rust types of `ephapax_session`, which say what each means. To renew it, run:
//
//     UPDATE=1 cargo test -p ephapax-session --features typescript --test typescript

import * as wire from "./postcard.ts";

export type File = { name: string; bytes: Uint8Array };
export const File: wire.Codec<File> = wire.struct({ name: wire.string, bytes: wire.bytes });

export type Position = { line: number; column: number };
export const Position: wire.Codec<Position> = wire.struct({ line: wire.u32, column: wire.u32 });

export type Goal =
  | { tag: "Check"; value: null }
  | { tag: "Function"; value: string }
  | { tag: "Library"; value: null }
  | { tag: "Expression"; value: null }
  | { tag: "Interactive"; value: null }
  | { tag: "Stepping"; value: null }
  | { tag: "Inspect"; value: Position | null }
  | { tag: "Standalone"; value: null }
  | { tag: "Describe"; value: null };
export const Goal: wire.Codec<Goal> = wire.variants({
  Check: wire.unit,
  Function: wire.string,
  Library: wire.unit,
  Expression: wire.unit,
  Interactive: wire.unit,
  Stepping: wire.unit,
  Inspect: wire.option(Position),
  Standalone: wire.unit,
  Describe: wire.unit,
});

export type HostFunction = { name: string; signature: string; doc: string };
export const HostFunction: wire.Codec<HostFunction> = wire.struct({ name: wire.string, signature: wire.string, doc: wire.string });

export type Linearity = "unrestricted" | "affine" | "linear";
export const Linearity: wire.Codec<Linearity> = wire.oneOf("unrestricted", "affine", "linear");

export type HostType = { name: string; linearity: Linearity; definition: string | null; doc: string };
export const HostType: wire.Codec<HostType> = wire.struct({ name: wire.string, linearity: Linearity, definition: wire.option(wire.string), doc: wire.string });

export type Environment = { functions: HostFunction[]; types: HostType[]; colour: boolean; max_nesting: number | null; bare_floats: boolean };
export const Environment: wire.Codec<Environment> = wire.struct({ functions: wire.list(HostFunction), types: wire.list(HostType), colour: wire.bool, max_nesting: wire.option(wire.u16), bare_floats: wire.bool });

export type Compile = { file: File; goal: Goal; environment: Environment };
export const Compile: wire.Codec<Compile> = wire.struct({ file: File, goal: Goal, environment: Environment });

export type Task =
  | { tag: "Main"; value: null }
  | { tag: "Call"; value: { name: string; args: string[] } }
  | { tag: "Input"; value: File }
  | { tag: "TypeOf"; value: File }
  | { tag: "Declarations"; value: File }
  | { tag: "Constants"; value: null }
  | { tag: "Bind"; value: { name: string; args: string[] } };
export const Task: wire.Codec<Task> = wire.variants({
  Main: wire.unit,
  Call: wire.struct({ name: wire.string, args: wire.list(wire.string) }),
  Input: File,
  TypeOf: File,
  Declarations: File,
  Constants: wire.unit,
  Bind: wire.struct({ name: wire.string, args: wire.list(wire.string) }),
});

export type Limits = { depth: number; memory: number; fuel: number | null; output: number | null };
export const Limits: wire.Codec<Limits> = wire.struct({ depth: wire.u32, memory: wire.u64, fuel: wire.option(wire.u64), output: wire.option(wire.u64) });

export type Delivery =
  | { tag: "Print"; value: null }
  | { tag: "Report"; value: null }
  | { tag: "Shortened"; value: number }
  | { tag: "Omit"; value: null }
  | { tag: "Json"; value: null };
export const Delivery: wire.Codec<Delivery> = wire.variants({
  Print: wire.unit,
  Report: wire.unit,
  Shortened: wire.u32,
  Omit: wire.unit,
  Json: wire.unit,
});

export type Run = { task: Task; limits: Limits; argv: string[]; delivery: Delivery; slice: number | null; fresh: boolean };
export const Run: wire.Codec<Run> = wire.struct({ task: Task, limits: Limits, argv: wire.list(wire.string), delivery: Delivery, slice: wire.option(wire.u64), fresh: wire.bool });

export type Interrupt = "timelimit" | "cancelled" | "waitlimit";
export const Interrupt: wire.Codec<Interrupt> = wire.oneOf("timelimit", "cancelled", "waitlimit");

export type AmbiguousModule = { module: string; files: string[] };
export const AmbiguousModule: wire.Codec<AmbiguousModule> = wire.struct({ module: wire.string, files: wire.list(wire.string) });

export type Reply =
  | { tag: "Modules"; value: (File | null)[] }
  | { tag: "Input"; value: Uint8Array }
  | { tag: "Return"; value: string }
  | { tag: "Continue"; value: null }
  | { tag: "Fail"; value: string }
  | { tag: "Interrupt"; value: Interrupt }
  | { tag: "ContinueFor"; value: number }
  | { tag: "Finish"; value: null }
  | { tag: "Ambiguous"; value: AmbiguousModule };
export const Reply: wire.Codec<Reply> = wire.variants({
  Modules: wire.list(wire.option(File)),
  Input: wire.bytes,
  Return: wire.string,
  Continue: wire.unit,
  Fail: wire.string,
  Interrupt: Interrupt,
  ContinueFor: wire.u64,
  Finish: wire.unit,
  Ambiguous: AmbiguousModule,
});

export type Batch = { name: string; lines: string; limits: Limits; delivery: Delivery };
export const Batch: wire.Codec<Batch> = wire.struct({ name: wire.string, lines: wire.string, limits: Limits, delivery: Delivery });

export type Request =
  | { tag: "Compile"; value: Compile }
  | { tag: "Export"; value: null }
  | { tag: "Run"; value: Run }
  | { tag: "Reply"; value: Reply }
  | { tag: "Complete"; value: string }
  | { tag: "Digest"; value: null }
  | { tag: "Batch"; value: Batch }
  | { tag: "Declare"; value: Environment };
export const Request: wire.Codec<Request> = wire.variants({
  Compile: Compile,
  Export: wire.unit,
  Run: Run,
  Reply: Reply,
  Complete: wire.string,
  Digest: wire.unit,
  Batch: Batch,
  Declare: Environment,
});

export type Place = { file: string; line: number; column: number; end_line: number; end_column: number };
export const Place: wire.Codec<Place> = wire.struct({ file: wire.string, line: wire.u32, column: wire.u32, end_line: wire.u32, end_column: wire.u32 });

export type Label = { message: string; place: Place };
export const Label: wire.Codec<Label> = wire.struct({ message: wire.string, place: Place });

export type Problem = { code: string; warning: boolean; message: string; labels: Label[]; hint: string | null; text: string };
export const Problem: wire.Codec<Problem> = wire.struct({ code: wire.string, warning: wire.bool, message: wire.string, labels: wire.list(Label), hint: wire.option(wire.string), text: wire.string });

export type Compiled = { functions: string[]; warnings: Problem[] };
export const Compiled: wire.Codec<Compiled> = wire.struct({ functions: wire.list(wire.string), warnings: wire.list(Problem) });

export type Exported = Uint8Array;
export const Exported: wire.Codec<Exported> = wire.bytes;

export type Sample = { fuel: number; memory: number; depth: number };
export const Sample: wire.Codec<Sample> = wire.struct({ fuel: wire.u64, memory: wire.u64, depth: wire.u32 });

export type ShownLocal = { name: string; value: string };
export const ShownLocal: wire.Codec<ShownLocal> = wire.struct({ name: wire.string, value: wire.string });

export type Frame = { function: string; place: Place | null; locals: ShownLocal[] };
export const Frame: wire.Codec<Frame> = wire.struct({ function: wire.string, place: wire.option(Place), locals: wire.list(ShownLocal) });

export type Pause =
  | { tag: "Modules"; value: string[] }
  | { tag: "Input"; value: null }
  | { tag: "HostCall"; value: { function: number; args: string } }
  | { tag: "Slice"; value: Sample }
  | { tag: "Step"; value: [Sample, Frame[]] }
  | { tag: "StartCall"; value: { function: number; args: string } }
  | { tag: "AwaitCall"; value: number };
export const Pause: wire.Codec<Pause> = wire.variants({
  Modules: wire.list(wire.string),
  Input: wire.unit,
  HostCall: wire.struct({ function: wire.u32, args: wire.string }),
  Slice: Sample,
  Step: wire.tuple(Sample, wire.list(Frame)),
  StartCall: wire.struct({ function: wire.u32, args: wire.string }),
  AwaitCall: wire.u64,
});

export type FailureKind = "refused" | "arguments" | "runtime" | "host" | "depth" | "memory" | "fuel" | "output" | "time" | "cancelled";
export const FailureKind: wire.Codec<FailureKind> = wire.oneOf("refused", "arguments", "runtime", "host", "depth", "memory", "fuel", "output", "time", "cancelled");

export type TraceLine = { function: string; place: Place; count: number };
export const TraceLine: wire.Codec<TraceLine> = wire.struct({ function: wire.string, place: Place, count: wire.u32 });

export type Failure = { kind: FailureKind; message: string; text: string; diagnostics: Problem[]; trace: TraceLine[] };
export const Failure: wire.Codec<Failure> = wire.struct({ kind: FailureKind, message: wire.string, text: wire.string, diagnostics: wire.list(Problem), trace: wire.list(TraceLine) });

export type Usage = { fuel: number; peak_memory: number; peak_depth: number };
export const Usage: wire.Codec<Usage> = wire.struct({ fuel: wire.u64, peak_memory: wire.u64, peak_depth: wire.u32 });

export type Interactive = { ty: string | null; defined: string[]; warnings: Problem[]; memory_in_use: number; handles: number[] };
export const Interactive: wire.Codec<Interactive> = wire.struct({ ty: wire.option(wire.string), defined: wire.list(wire.string), warnings: wire.list(Problem), memory_in_use: wire.u64, handles: wire.list(wire.u32) });

export type Outcome = { value: string | null; result: string | null; error: Failure | null; usage: Usage; interactive: Interactive | null };
export const Outcome: wire.Codec<Outcome> = wire.struct({ value: wire.option(wire.string), result: wire.option(wire.string), error: wire.option(Failure), usage: Usage, interactive: wire.option(Interactive) });

export type Role = "bound" | "borrowed" | "consumed";
export const Role: wire.Codec<Role> = wire.oneOf("bound", "borrowed", "consumed");

export type OwnershipMark = { role: Role; place: Place };
export const OwnershipMark: wire.Codec<OwnershipMark> = wire.struct({ role: Role, place: Place });

export type Owner = { name: string; marks: OwnershipMark[] };
export const Owner: wire.Codec<Owner> = wire.struct({ name: wire.string, marks: wire.list(OwnershipMark) });

export type Hover = { place: Place; text: string };
export const Hover: wire.Codec<Hover> = wire.struct({ place: Place, text: wire.string });

export type Inspection = { diagnostics: Problem[]; owners: Owner[]; hover: Hover | null };
export const Inspection: wire.Codec<Inspection> = wire.struct({ diagnostics: wire.list(Problem), owners: wire.list(Owner), hover: wire.option(Hover) });

export type Response =
  | { tag: "Ready"; value: null }
  | { tag: "Compiled"; value: Compiled }
  | { tag: "Exported"; value: Exported }
  | { tag: "Paused"; value: Pause }
  | { tag: "Done"; value: Outcome }
  | { tag: "Invalid"; value: string }
  | { tag: "Completions"; value: string[] }
  | { tag: "Inspected"; value: Inspection }
  | { tag: "Digest"; value: number }
  | { tag: "Outcomes"; value: Outcome[] }
  | { tag: "Described"; value: string };
export const Response: wire.Codec<Response> = wire.variants({
  Ready: wire.unit,
  Compiled: Compiled,
  Exported: Exported,
  Paused: Pause,
  Done: Outcome,
  Invalid: wire.string,
  Completions: wire.list(wire.string),
  Inspected: Inspection,
  Digest: wire.u64,
  Outcomes: wire.list(Outcome),
  Described: wire.string,
});

export type ReplayRequest =
  | { tag: "Open"; value: Uint8Array }
  | { tag: "Start"; value: { slice: number; max_nesting: number | null } }
  | { tag: "Resume"; value: Reply };
export const ReplayRequest: wire.Codec<ReplayRequest> = wire.variants({
  Open: wire.bytes,
  Start: wire.struct({ slice: wire.u64, max_nesting: wire.option(wire.u16) }),
  Resume: Reply,
});

export type RecordedInputs = { source: File; modules: [string, File][]; stdin: Uint8Array; argv: string[]; limits: Limits };
export const RecordedInputs: wire.Codec<RecordedInputs> = wire.struct({ source: File, modules: wire.list(wire.tuple(wire.string, File)), stdin: wire.bytes, argv: wire.list(wire.string), limits: Limits });

export type ReplayVerdict = "same" | "undecided" | "differs";
export const ReplayVerdict: wire.Codec<ReplayVerdict> = wire.oneOf("same", "undecided", "differs");

export type ReplayResponse =
  | { tag: "Opened"; value: RecordedInputs }
  | { tag: "Paused"; value: Sample }
  | { tag: "Ended"; value: { outcome: Outcome; verdict: ReplayVerdict; message: string; differences: string[] } }
  | { tag: "Invalid"; value: string };
export const ReplayResponse: wire.Codec<ReplayResponse> = wire.variants({
  Opened: RecordedInputs,
  Paused: Sample,
  Ended: wire.struct({ outcome: Outcome, verdict: ReplayVerdict, message: wire.string, differences: wire.list(wire.string) }),
  Invalid: wire.string,
});

export type SharedData = { function: string; args: string[]; typed: boolean };
export const SharedData: wire.Codec<SharedData> = wire.struct({ function: wire.string, args: wire.list(wire.string), typed: wire.bool });

export type Build = { function: string | null; expression: boolean; shares_constants: boolean; data: SharedData[] };
export const Build: wire.Codec<Build> = wire.struct({ function: wire.option(wire.string), expression: wire.bool, shares_constants: wire.bool, data: wire.list(SharedData) });

export type ProgramFiles = { file: File; modules: [string, File][]; build: Build };
export const ProgramFiles: wire.Codec<ProgramFiles> = wire.struct({ file: File, modules: wire.list(wire.tuple(wire.string, File)), build: Build });

export type SavedHandle = { type: string; saved: string };
export const SavedHandle: wire.Codec<SavedHandle> = wire.struct({ type: wire.string, saved: wire.string });

export type Held = { handles: [number, SavedHandle][]; last_handle: number; tickets: [number, string][]; stdout: string; stderr: string };
export const Held: wire.Codec<Held> = wire.struct({ handles: wire.list(wire.tuple(wire.u32, SavedHandle)), last_handle: wire.u32, tickets: wire.list(wire.tuple(wire.u64, wire.string)), stdout: wire.string, stderr: wire.string });

export type JournalRequest =
  | { tag: "Open"; value: { functions: HostFunction[]; limit: number } }
  | { tag: "Send"; value: Request }
  | { tag: "Check"; value: null }
  | { tag: "Suspend"; value: { program: ProgramFiles | null; replies: [number, Reply][]; held: Held } }
  | { tag: "Read"; value: Uint8Array }
  | { tag: "Load"; value: Uint8Array }
  | { tag: "Replay"; value: Run };
export const JournalRequest: wire.Codec<JournalRequest> = wire.variants({
  Open: wire.struct({ functions: wire.list(HostFunction), limit: wire.u64 }),
  Send: Request,
  Check: wire.unit,
  Suspend: wire.struct({ program: wire.option(ProgramFiles), replies: wire.list(wire.tuple(wire.u64, Reply)), held: Held }),
  Read: wire.bytes,
  Load: wire.bytes,
  Replay: Run,
});

export type PendingCall = { number: number; function: string; args: string; ticket: string };
export const PendingCall: wire.Codec<PendingCall> = wire.struct({ number: wire.u64, function: wire.string, args: wire.string, ticket: wire.string });

export type Contents = { program: ProgramFiles | null; calls_made: number | null; pending: PendingCall[]; held: Held };
export const Contents: wire.Codec<Contents> = wire.struct({ program: wire.option(ProgramFiles), calls_made: wire.option(wire.u64), pending: wire.list(PendingCall), held: Held });

export type JournalResponse =
  | { tag: "Session"; value: Response }
  | { tag: "Suspended"; value: { bytes: Uint8Array; pending: PendingCall[] } }
  | { tag: "Contents"; value: Contents };
export const JournalResponse: wire.Codec<JournalResponse> = wire.variants({
  Session: Response,
  Suspended: wire.struct({ bytes: wire.bytes, pending: wire.list(PendingCall) }),
  Contents: Contents,
});
