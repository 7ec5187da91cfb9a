// Renaming, moving and correcting.

import { activityOptions, choice, dateFields, heightField, nameField, readingFields, remark, row, sideField, tick } from "../shared/fields.js";
import { HISTORY, NOBODY, historyOf, ownersOn, people, store } from "../shared/store.js";
import { matching, plural } from "../shared/text.js";
import { notify } from "./notice.js";
import { askAndWork } from "./question.js";

function trackField({ result, track }) {
  const described = ([number, first, last]) => new Option(`Track ${number}, in view from ${first.toFixed(0)} to ${last.toFixed(0)} s`, number);
  const options = [new Option("Work it out", ""), ...(result?.people ?? []).map(described)];
  return options.length > 2 ? [choice("Who it is about (Play shows the tracks)", "track", options, track)] : [];
}

function historyFields(item) {
  const everyone = [...matching(people(), "").map(({ name, id }) => new Option(name, id)), new Option(NOBODY.name, "")];
  const what = (label, value) => choice(label, "activity", activityOptions([item.shelf], item.exercise), `${item.shelf}:${value ?? ""}`);
  const own = {
    walks: () => [heightField(item.height)],
    visits: () => [what("Exercise", item.exercise), sideField(item.side)],
    tests: () => [what("Test", item.test), heightField(item.height)],
  };
  return [row(choice("Person", "person", everyone, item.person), ...dateFields("Date", item.recorded)), row(...own[item.shelf]()), ...trackField(item)];
}

function ownFields(item) {
  if (HISTORY.includes(item.shelf)) return historyFields(item);
  const [label, name] = { gestures: ["Gesture", "label"], exercises: ["Exercise", "exercise"] }[item.shelf] ?? [];
  return name ? [nameField(label, name, { value: item.owner ?? "", known: ownersOn(item.shelf) })] : [];
}

export async function edit(item) {
  const content = [nameField("Name", "title", { value: item.title }), ...ownFields(item), ...(item.file ? [readingFields(item.reading)] : [])];
  const result = await askAndWork({ title: `Edit ${item.name}`, content, answers: { edit: "Save" } }, { id: item.id });
  if (!result) return;
  const { name } = store.items.find(({ id }) => id === item.id);
  const before = item.result ? ` Before: ${item.result.text}.` : "";
  notify(`Saved ${name}.${result.measured ? ` It was measured again: ${result.measured}.${before}` : ""}`);
}

export function renameGroup(shelf, old) {
  const content = [nameField("Name", "name", { value: old })];
  return askAndWork({ title: `Rename ${old}`, content, answers: { rename_group: "Save" } }, { shelf, old });
}

// A new person if there is no `id`. Gives the job's result.
export async function editPerson({ id, name, height }) {
  const content = [row(nameField("Name", "name", { value: name }), heightField(height)), remark("A height gives true lengths and speeds from a video.")];
  if (historyOf({ id }).some((item) => item.height)) content.push(tick("The height was wrong: correct it in the earlier recordings too", "everywhere"));
  const result = await askAndWork({ title: id ? `Edit ${name}` : "Add a person", content, answers: { save_person: "Save" } }, { id });
  if (result?.refitted) notify(`The height now applies to ${plural(result.refitted, "earlier recording")}.`);
  return result;
}
