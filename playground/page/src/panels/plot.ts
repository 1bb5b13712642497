// Depth and memory over a run.

import type { Sample } from "ephapax";
import { byId, element } from "../dom.ts";
import { showCount, showSize } from "../units.ts";

const SIDE = 1000;

function svg<Tag extends keyof SVGElementTagNameMap>(tag: Tag, attributes: Record<string, string>) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

class Plot {
  readonly root: HTMLElement;
  readonly #reading = element("span", "");
  readonly #area = svg("path", { class: "area" });
  readonly #line = svg("path", { class: "line" });
  readonly #cursor = svg("path", { class: "cursor" });
  readonly #picture = svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: "none", role: "img" });

  constructor(
    readonly measure: "depth" | "memory",
    readonly title: string,
    readonly show: (amount: number) => string,
    readonly axisTop: (highest: number) => number,
  ) {
    this.#picture.append(this.#area, this.#line, this.#cursor);
    const caption = element("div", "plot-caption", element("span", "", title), this.#reading);
    this.root = element("div", `plot ${measure}`, caption, this.#picture);
  }

  /** Each sample is a level stretch of the same width. `pointed` is the index of the one under the pointer. */
  draw(samples: readonly Sample[], pointed: number): void {
    const highest = Math.max(0, ...samples.map((sample) => sample[this.measure]));
    const top = this.axisTop(highest);
    const x = (index: number) => ((SIDE * index) / samples.length).toFixed(1);
    const y = (sample: Sample) => Math.round(SIDE * (1 - sample[this.measure] / top));
    const points = samples.map((sample, index) => `${x(index)} ${y(sample)}H${x(index + 1)}`).join("L");
    const read = samples[pointed];
    this.#line.setAttribute("d", points && `M${points}`);
    this.#area.setAttribute("d", points && `M0 ${SIDE}L${points}V${SIDE}z`);
    this.#cursor.setAttribute("d", read ? `M${x(pointed + 0.5)} 0V${SIDE}` : "");
    this.#picture.setAttribute("aria-label", `${this.title}, up to ${this.show(highest)}`);
    this.#reading.textContent = read
      ? `${this.show(read[this.measure])} at fuel ${showCount(read.fuel)}`
      : points && `0 to ${this.show(top)}`;
  }
}

// Each axis has a least height, so that a flat run looks low.

function depthAxis(highest: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  return Math.max(8, Math.ceil(highest / unit) * unit);
}

function memoryAxis(highest: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(highest, 1024)));
}

export class Plots {
  readonly #plots = [
    new Plot("depth", "Depth over the run", showCount, depthAxis),
    new Plot("memory", "Memory over the run", showSize, memoryAxis),
  ];
  #samples: readonly Sample[] = [];
  /** How far across the pointer is, from 0 to 1. */
  #pointer: number | undefined;

  constructor() {
    const root = byId("plots");
    root.append(...this.#plots.map((plot) => plot.root));
    root.addEventListener("pointermove", ({ clientX }) => {
      const { left, width } = root.getBoundingClientRect();
      this.#pointer = (clientX - left) / width;
      this.draw(this.#samples);
    });
    root.addEventListener("pointerleave", () => {
      this.#pointer = undefined;
      this.draw(this.#samples);
    });
  }

  draw(samples: readonly Sample[]): void {
    this.#samples = samples;
    const pointed = Math.floor((this.#pointer ?? -1) * samples.length);
    for (const plot of this.#plots) plot.draw(samples, pointed);
  }
}
