// The fields for a run's input, arguments and limits.

import { byId } from "../dom.ts";
import { DEFAULT_LIMITS, type PageLimits, type Project } from "../project/project.ts";
import { parseCount, parseSize, showCount, showExactSize } from "../units.ts";

type Settings = Omit<Project, "source" | "modules">;

const COUNT = { parse: parseCount, show: showCount, advice: "Write a whole number, such as 1,000,000." };
const SIZE = { parse: parseSize, show: showExactSize, advice: "Write a size, such as 64 MiB." };

class LimitField {
  readonly input: HTMLInputElement;

  constructor(
    readonly name: keyof PageLimits,
    readonly unit: typeof COUNT,
  ) {
    this.input = byId(`limit-${name}`, HTMLInputElement);
    const fallback = DEFAULT_LIMITS[name];
    if (fallback !== null) this.input.placeholder = unit.show(fallback);
  }

  /** Nothing if the field is empty, or wrong, which it then shows. */
  read(): number | undefined {
    const limit = this.unit.parse(this.input.value);
    this.input.setCustomValidity(limit === undefined && this.input.value.trim() ? this.unit.advice : "");
    return limit;
  }

  write(limit: number | null): void {
    this.input.value = limit === null ? "" : this.unit.show(limit);
  }
}

export class SettingsPanel {
  readonly #root = byId("settings", HTMLDetailsElement);
  readonly #stdin = byId("stdin", HTMLTextAreaElement);
  readonly #args = byId("args", HTMLInputElement);
  readonly #limits = [
    new LimitField("depth", COUNT),
    new LimitField("memory", SIZE),
    new LimitField("fuel", COUNT),
    new LimitField("output", SIZE),
  ];

  constructor(onEdit: () => void) {
    this.#root.addEventListener("input", () => {
      this.#summarise();
      onEdit();
    });
  }

  read(): Settings {
    const limits = { ...DEFAULT_LIMITS };
    for (const field of this.#limits) {
      const limit = field.read();
      if (limit !== undefined) limits[field.name] = limit;
    }
    return { stdin: this.#stdin.value, args: this.#args.value, limits };
  }

  write({ stdin, args, limits }: Settings): void {
    this.#stdin.value = stdin;
    this.#args.value = args;
    for (const field of this.#limits) field.write(limits[field.name]);
    this.#summarise();
  }

  /** Whether every limit can be read. If not, the visitor is taken to the first that cannot. */
  validate(): boolean {
    const wrong = this.#limits.find(({ input }) => !input.validity.valid);
    if (wrong) this.#root.open = true;
    return wrong?.input.reportValidity() ?? true;
  }

  /** Names what differs from the defaults, so that nothing is hidden while the panel is closed. */
  #summarise(): void {
    const { stdin, args, limits } = this.read();
    const changed = this.#limits.filter(({ name }) => limits[name] !== DEFAULT_LIMITS[name]);
    const parts = [stdin && "has input", args && "has arguments", ...changed.map((f) => `${f.name} ${f.input.value}`)];
    byId("settings-summary").textContent = parts.filter(Boolean).join(" · ");
  }
}
