// The words and the buttons above a program of the tour.

import { byId, element, prose } from "../dom.ts";
import { type Experiment, type Lesson, TOUR } from "../project/tour.ts";

export interface LessonActions {
  open: (lesson: Lesson) => void;
  /** Loads the lesson's program with this change, or as it was. */
  experiment: (experiment: Experiment | undefined) => void;
}

export function showLesson(lesson: Lesson | undefined, actions: LessonActions): void {
  byId("lesson").hidden = !lesson;
  if (!lesson) return;
  const index = TOUR.indexOf(lesson);
  byId("lesson-title").textContent = lesson.title;
  byId("lesson-place").textContent = `${index + 1} of ${TOUR.length}`;
  byId("lesson-text").replaceChildren(...prose(lesson.text));
  for (const [id, neighbour] of [
    ["lesson-previous", TOUR[index - 1]],
    ["lesson-next", TOUR[index + 1]],
  ] as const) {
    const button = byId(id, HTMLButtonElement);
    button.disabled = !neighbour;
    button.onclick = () => neighbour && actions.open(neighbour);
  }

  const buttons = lesson.experiments.map((experiment) => {
    const button = element("button", "", experiment.label);
    button.setAttribute("aria-pressed", "false");
    button.onclick = () => {
      const on = button.getAttribute("aria-pressed") === "false";
      for (const other of buttons) other.setAttribute("aria-pressed", String(on && other === button));
      actions.experiment(on ? experiment : undefined);
    };
    return button;
  });
  byId("lesson-experiments").replaceChildren(...buttons);
}
