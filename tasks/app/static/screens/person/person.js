// One person: adding to their history, their progress, and each walk, exercise visit and test.

import { editPerson } from "../../dialogs/edit.js";
import { notify } from "../../dialogs/notice.js";
import { ask, askAndWork, namesOf, tellRefused } from "../../dialogs/question.js";
import { showOutcome, showResult } from "../../dialogs/report.js";
import { work } from "../../dialogs/work.js";
import { job } from "../../shared/api.js";
import { $, element, fill, listItem, plainButton } from "../../shared/dom.js";
import { activityOptions, choice, dateFields, heightField, keepVideo, readingFields, remark, row, sideField, tick } from "../../shared/fields.js";
import { itemButtons, remove } from "../../shared/items.js";
import { currentScreen, screen } from "../../shared/router.js";
import { NOBODY, activityTitle, historyOf, itemsOn, personWith, refresh, serverId } from "../../shared/store.js";
import { capital, dateOf, day, plural, timeOf, when } from "../../shared/text.js";
import { progressCharts } from "./progress.js";

// Why an item has no result, or null while it is being measured. It is forgotten when the user leaves.
const unmeasured = new Map();

async function takeFiles(files, id) {
  const person = personWith(id);
  const what = choice("What it shows", "activity", [new Option("Choose…", ""), ...activityOptions()]);
  const side = Object.assign(sideField(), { hidden: true });
  Object.assign($("select", what), { required: true, onchange: ({ target }) => (side.hidden = !target.value.startsWith("visits")) });
  const content = [
    row(what, side),
    row(...dateFields("Date, if not the file's"), heightField(null, person.height ?? "optional")),
    ...(files.length > 1 ? [tick("These videos show the same moment, from several phones", "together")] : []),
    keepVideo(),
    readingFields(),
  ];
  const title = `Add ${namesOf(files)}${person === NOBODY ? "" : ` to ${person.name}`}`;
  const result = await askAndWork({ title, content, answers: { add_to_history: "Add" } }, { person: serverId(person) }, files);
  if (!result) return;
  await tellRefused(result);
  if (result.kept.length === 1) await showResult("report", { id: result.kept[0] });
  else if (result.kept.length) notify(`Added ${plural(result.kept.length, "recording")}.`);
}

async function compare(walk) {
  const others = itemsOn("walks").filter(({ id }) => id !== walk.id).reverse();
  const byPerson = [...Map.groupBy(others, ({ owner }) => owner)].sort(([a], [b]) => (b === walk.owner) - (a === walk.owner));
  const option = (item) => new Option(`${item.title}, ${when(item)}`, item.id);
  const options = byPerson.map(([owner, walks]) => element("optgroup", { label: owner ?? NOBODY.name }, ...walks.map(option)));
  const question = { title: `Compare ${walk.name}`, content: [choice("With", "other", options)], answers: { compare: "Compare" } };
  showOutcome(await askAndWork(question, { id: walk.id }));
}

async function scoreAgain(visit) {
  const content = [remark("Its score was given by the references of its day. This replaces it with the score that today's references give.")];
  if (!(await ask({ title: `Score ${visit.name} again?`, content, answers: { yes: "Score again" } }))) return;
  const result = await work("score_again", { id: visit.id });
  if (result) notify(`Now: ${result.after}.${result.before ? ` Before: ${result.before}.` : ""}`);
}

function entry(item) {
  const own = [plainButton("Report", `Report of ${item.name}`, () => showResult("report", { id: item.id }))];
  if (item.shelf === "walks" && itemsOn("walks").length > 1) own.push(plainButton("Compare", `Compare ${item.name}`, () => compare(item)));
  if (item.shelf === "visits" && item.exercise) own.push(plainButton("Score again", `Score ${item.name} again`, () => scoreAgain(item)));
  const settings = Object.keys(item.reading).length ? "read with your settings" : null;
  const facts = [item.title, timeOf(item), item.side && `${item.side} side`, settings];
  const made = listItem(activityTitle(item), facts.filter(Boolean).join(" · "), ...own, ...itemButtons(item));
  made.firstChild.append(element("span", { className: "outcome" }, capital(item.result?.text ?? unmeasured.get(item.id) ?? "measuring…")));
  return made;
}

// Older folders and visits that were cut off have no results yet.
async function measureWaiting(history) {
  const ids = history.filter(({ id, result }) => !result && !unmeasured.has(id)).map(({ id }) => id);
  if (!ids.length) return;
  const { signal } = currentScreen().leaving;
  for (const id of ids) unmeasured.set(id, null);
  const { reasons } = await job("measure_waiting", { ids }, { signal }).catch(({ message }) => ({ reasons: Object.fromEntries(ids.map((id) => [id, message])) }));
  await refresh();
  if (signal.aborted) return;
  for (const id of ids) id in reasons ? unmeasured.set(id, reasons[id]) : unmeasured.delete(id);
  draw(currentScreen().about);
}

function draw(id) {
  const person = personWith(id);
  if (!person) return false;
  const history = historyOf(person);
  $("#person h1").textContent = person.name;
  $("#person-height").textContent = person === NOBODY ? "Edit moves a recording to a person." : person.height ? `${person.height} cm` : "No height yet";
  const controls = [plainButton("Edit", `Edit ${person.name}`, () => editPerson(person)), plainButton("Delete", `Delete ${person.name}`, () => remove([person], person.name))];
  fill($("#person-controls"), person === NOBODY ? [] : controls);
  $("#use-camera").href = `#visit/${id}`;
  const charts = person === NOBODY ? [] : progressCharts(history);
  $("#progress").replaceChildren(...charts);
  $("#progress").hidden = $("#progress-title").hidden = !charts.length;
  const days = [...Map.groupBy(history.toReversed(), (item) => day(dateOf(item)))];
  fill($("#history"), days.map(([date, items]) => element("li", {}, element("strong", {}, date), element("ul", { className: "list" }, ...items.map(entry)))));
  measureWaiting(history);
}

screen("person", { under: "people", draw, takeFiles, enter: (_, signal) => (signal.onabort = () => unmeasured.clear()) });
