// Joins the parts of the page, and decides which program is open: an example, the draft, a link or a record.

import { Ephapax, readRecord } from "ephapax";
import { byId, element, messageOf } from "./dom.ts";
import { Editor } from "./editor/editor.ts";
import { fetchFullGuest } from "./full-guest.ts";
import { showLesson } from "./panels/lesson.ts";
import { showModules } from "./panels/modules.ts";
import { dismissNotice, showNotice } from "./panels/notice.ts";
import { showCheckFailure, showProblems } from "./panels/problems.ts";
import { RunPanel } from "./panels/run.ts";
import { SettingsPanel } from "./panels/settings.ts";
import { type Example, LESSONS, PROGRAMS } from "./project/examples.ts";
import { fromFragment, toFragment } from "./project/link.ts";
import type { Project } from "./project/project.ts";
import { projectOfRecord } from "./project/record.ts";
import { keep, recallDraft } from "./project/storage.ts";
import { setUpTheme } from "./theme.ts";
import { Inspector } from "./worker/client.ts";

const picker = byId("examples", HTMLSelectElement);
const draftOption = new Option("Your draft", "draft");
/** The draft that was set aside when something else was edited. */
const earlierOption = new Option("Your earlier draft", "earlier-draft");
/** Stands for a link or a record. */
const visitingOption = new Option("", "visiting");

let modules: Project["modules"] = {};
let storageWorks = true;

const inspector = new Inspector();
const settings = new SettingsPanel(saveDraft);
const editor: Editor = new Editor({
  inspect: (question) => inspector.ask({ ...question, modules }),
  edited() {
    runPanel.sourceChanged();
    saveDraft();
  },
  checked: (diagnostics) => showProblems(diagnostics, (place) => editor.goTo(place)),
  checkFailed: showCheckFailure,
});
const runPanel = new RunPanel(editor, () => (settings.validate() ? currentProject() : undefined));

function currentProject(): Project {
  return { source: editor.source, modules, ...settings.read() };
}

/** Only the visitor's own edits come here. Opening something leaves the draft alone. */
function saveDraft(): void {
  const replaced = picker.value === draftOption.value ? undefined : recallDraft();
  const kept = (!replaced || keep("earlier-draft", replaced)) && keep("draft", currentProject());
  if (storageWorks && !kept) showNotice("The browser would not store your draft. Use Share to keep it.", "bad");
  storageWorks = kept;
  if (kept) select(draftOption.value);
  forgetLink();
}

function forgetLink(): void {
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}

function select(value: string): void {
  draftOption.hidden = draftOption.disabled = value !== draftOption.value && !recallDraft();
  earlierOption.hidden = earlierOption.disabled = !recallDraft("earlier-draft");
  visitingOption.hidden = visitingOption.disabled = value !== visitingOption.value;
  picker.value = value;
}

function open({ id, project, lesson }: Omit<Example, "title">): void {
  select(id);
  dismissNotice();
  runPanel.reset();
  modules = project.modules;
  showModules(modules);
  settings.write(project);
  editor.load(project.source, true);
  showLesson(lesson, {
    open: (next) => choose(`tour/${next.file}`),
    experiment(experiment) {
      select(id);
      runPanel.reset();
      editor.load(experiment ? project.source.replace(experiment.replace, experiment.by) : project.source, false);
    },
  });
}

function visit(title: string, project: Project): void {
  visitingOption.text = title;
  open({ id: visitingOption.value, project });
}

/** Opens the example, or else a draft, or else the start of the tour. */
function choose(id: string): void {
  const key = id === "earlier-draft" ? id : "draft";
  const draft = recallDraft(key);
  const example = [...LESSONS, ...PROGRAMS].find((example) => example.id === id);
  const chosen = example ?? (draft ? { id: key, project: draft } : LESSONS[0]);
  if (chosen) open(chosen);
  forgetLink();
}

async function followLink(): Promise<void> {
  try {
    visit("Shared program", await fromFragment(location.hash));
  } catch (error) {
    if (!editor.source) choose(draftOption.value);
    forgetLink();
    showNotice(`${messageOf(error)}${recallDraft() ? " Your draft is untouched." : ""}`, "bad");
  }
}

async function share(): Promise<void> {
  history.replaceState(null, "", await toFragment(currentProject()));
  try {
    await navigator.clipboard.writeText(location.href);
    showNotice("Link copied. It holds the program, its input and its limits; nothing was uploaded.", "good");
  } catch {
    showNotice("The address bar now holds a link to this program. Copy it from there.", "plain");
  }
}

async function openRecord(file: File): Promise<void> {
  const record = readRecord(await file.text());
  visit(`Record: ${file.name}`, projectOfRecord(new Ephapax(await fetchFullGuest()).inputsOf(record)));
  forgetLink();
  runPanel.start({ kind: "replay", record });
}

for (const [label, examples] of [
  ["Tour", LESSONS],
  ["Programs", PROGRAMS],
] as const) {
  const group = element("optgroup", "", ...examples.map(({ title, id }) => new Option(title, id)));
  group.label = label;
  picker.append(group);
}
picker.prepend(visitingOption, draftOption, earlierOption);
picker.onchange = () => choose(picker.value);

const recordFile = byId("record-file", HTMLInputElement);
byId("open-record").onclick = () => recordFile.click();
recordFile.onchange = () => {
  const file = recordFile.files?.[0];
  if (file)
    openRecord(file).catch((error: unknown) => showNotice(`Cannot open ${file.name}: ${messageOf(error)}.`, "bad"));
  recordFile.value = "";
};
byId("share").onclick = () => share().catch((error: unknown) => showNotice(messageOf(error), "bad"));
window.onhashchange = () => location.hash && followLink();

setUpTheme();
if (location.hash) void followLink();
else choose(draftOption.value);
