// The guided tour. Each lesson's program is a file in examples/tour/.

export interface Lesson {
  file: string;
  title: string;
  text: string;
  experiments: Experiment[];
}

/** A small change to a lesson's program, made by one button. */
export interface Experiment {
  label: string;
  replace: string;
  by: string;
}

export const TOUR: readonly Lesson[] = [
  {
    file: "once",
    title: "Exactly once",
    text:
      "A `Ticket` is linear: you may look at it through a borrow, `&ticket`, as often as you like, but you must " +
      "use it exactly once. The checker proves that before anything runs.",
    experiments: [
      { label: "Enter twice", replace: "  enter(ticket)", by: "  enter(ticket)\n  enter(ticket)" },
      { label: "Never enter", replace: "\n  enter(ticket)", by: "" },
      { label: "Look after entering", replace: "  enter(ticket)", by: "  enter(ticket)\n  println(seat(&ticket))" },
    ],
  },
  {
    file: "every_path",
    title: "On every path",
    text:
      "A payment is committed or cancelled: never both, and never neither. Whichever way the program goes, it has " +
      "to consume the payment, so the forgotten branch is an error and not a surprise.",
    experiments: [
      { label: "Forget to cancel", replace: "    cancel(payment)", by: '    "declined"' },
      { label: "Leave early", replace: "  if price <=", by: '  if price == 0 { return "free" }\n  if price <=' },
    ],
  },
  {
    file: "regions",
    title: "Regions",
    text:
      "A string made in a region is linear and cannot leave it. Put the cursor on a name to follow its life, or " +
      "point at anything to see its type.",
    experiments: [
      { label: "Let it escape", replace: "    drop(greeting)\n    length", by: "    greeting" },
      { label: "Leave it behind", replace: "    drop(greeting)\n", by: "" },
    ],
  },
  {
    file: "deep",
    title: "A million calls deep",
    text:
      "Calls take no native stack: their frames are plain data, counted against a limit of 1,000,000. Run this, and " +
      "watch the depth climb all the way to the limit.",
    experiments: [{ label: "One call more", replace: "999_998", by: "999_999" }],
  },
  {
    file: "tail_calls",
    title: "Tail calls stay flat",
    text:
      "Both functions add the same numbers. Press Step again and again: `climb` piles up frames, while `glide` " +
      "keeps to one. A loop in Ephapax is a tail call.",
    experiments: [{ label: "Add up 50,000 numbers", replace: "let n = 4", by: "let n = 50_000" }],
  },
  {
    file: "endless",
    title: "An endless loop",
    text:
      "This never ends, and the page does not mind. The machine runs a slice of fuel at a time, so Stop works at " +
      "once. Give it a fuel limit under “Input and limits”, and it ends at the same step on every computer.",
    experiments: [
      { label: "Flood the output", replace: "if n % 20_000_000 == 0 then println(n) else ()", by: "println(n)" },
    ],
  },
];
