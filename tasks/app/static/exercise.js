// Exercise: references, the live count, and each person's visits.

import { $, capital, distinct, fields, fill, item, options, plainButton, setText } from "./dom.js";
import { acceptFiles, isOne } from "./drop.js";
import { complain, notify } from "./notice.js";
import { returnTo } from "./screens.js";
import { beep, finish, perform, showPanel } from "./stage.js";
import { refresh, remove, store, watch } from "./store.js";
import { recordTake } from "./take.js";
import { showResult, work } from "./work.js";

const REFERENCE_SECONDS = 20;
const [referenceForm, visitForm, feedback] = [$("#reference-form"), $("#visit-form"), $("#feedback")];
const { exercise: chosen, subject: person } = visitForm.elements;

function referenceAdded() {
  chosen.value = store.shelves.exercises.at(-1).exercise;
  $("#new-reference").open = false;
  referenceForm.reset();
  listItems();
  notify(`The reference for ${chosen.value} is saved.`);
  person.focus();
}

referenceForm.onsubmit = async (event) => {
  event.preventDefault();
  if (event.submitter.value === "file") return $("input[type=file]", referenceForm).click();
  const { exercise } = fields(referenceForm);
  const advice = "Do the exercise well, three times or more, with your whole body in view. Then stand still until the time is up.";
  const panel = { name: exercise, step: `${REFERENCE_SECONDS} seconds`, advice, mayFinish: true };
  const kept = await recordTake({ do: "reference", exercise, seconds: REFERENCE_SECONDS }, panel);
  returnTo("exercise", referenceForm.elements.exercise);
  if (kept) referenceAdded();
};

acceptFiles($("#exercise"), async (files) => {
  if (!isOne(files, "reference")) return;
  // A patient's recording that is dropped here must not become the measure of others unnoticed.
  if (!$("#new-reference").open) return complain("a file dropped here becomes a reference; for that, press “Add another” first");
  const exercise = fields(referenceForm).exercise || files[0].name.replace(/\.\w+$/, "").slice(0, store.limits.name);
  if (await work("add-reference", { exercise, keep_video: $("#keep-video").checked }, files)) referenceAdded();
});

function showLive(live) {
  $("#studio").classList.toggle("exercising", live);
  feedback.hidden = !live;
}

visitForm.onsubmit = async (event) => {
  event.preventDefault();
  const visit = fields(visitForm);
  let last = ["Begin", ""];
  const frame = ({ count, countdown, doubt }) => {
    // Only the first clause of a reason can be read from afar. The report has the rest.
    const [text, className] = countdown ? ["Get ready", ""] : doubt ? [doubt.split(/[:;]/)[0], "fault"] : last;
    setText($("#count"), count ?? $("#count").value);
    setText(Object.assign(feedback, { className }), capital(text));
  };
  const repetition = ({ counted, reason, feedback: [fault] }) => {
    const text = counted ? (reason?.split(":")[0] ?? fault) : "not counted: go further";
    last = text ? [text, "fault"] : ["Good", "good"];
    beep(text ? 440 : 880);
    frame({});
  };
  $("#exercising h1").textContent = `${visit.subject}: ${visit.exercise}`;
  $("#goal").textContent = visit.goal && `of ${visit.goal}`;
  frame({ count: 0, countdown: true });
  showLive(true);
  showPanel("exercising", finish);
  const { key } = await perform({ do: "exercise", ...visit }, { frame, repetition });
  showLive(false);
  returnTo("exercise", $("button", visitForm));
  await (key ? showResult("visit-report", { key }) : refresh());
};

function visitItem(row) {
  const name = `the visit of ${row.subject} at ${row.recorded}`;
  const report = plainButton("Report", `Report of ${name}`, () => showResult("visit-report", { key: row.key }));
  return item(`${row.subject ?? "Visit"}: ${row.exercise ?? "exercise"}`, row.recorded, report, plainButton("×", `Delete ${name}`, () => remove("visits", [row], name)));
}

function referenceItem(row, place) {
  const name = `reference ${place + 1} of ${row.exercise}`;
  const play = plainButton("Play", `Play ${name}`, () => showResult("play", { shelf: "exercises", key: row.key }));
  return item(`Reference ${place + 1}`, row.recorded, play, plainButton("×", `Delete ${name}`, () => remove("exercises", [row], name)));
}

function listItems() {
  const ofChosen = (row) => row.exercise === chosen.value;
  const ofPerson = (row) => (row.subject ?? "").toLowerCase().includes(person.value.trim().toLowerCase());
  // Visits outlive the references of their exercise, and must stay within reach.
  const names = distinct(store.shelves.exercises, "exercise");
  const visits = store.shelves.visits.filter((row) => ofPerson(row) && (ofChosen(row) || !names.includes(row.exercise))).reverse();
  fill($("#exercise-items"), [...visits.map(visitItem), ...store.shelves.exercises.filter(ofChosen).map(referenceItem)]);
}

chosen.onchange = person.oninput = listItems;

watch(() => {
  const [names, before] = [distinct(store.shelves.exercises, "exercise"), chosen.value];
  chosen.replaceChildren(...options(names));
  if (names.includes(before)) chosen.value = before;
  $("#subjects").replaceChildren(...options(distinct(store.shelves.visits, "subject")));
  $("fieldset", visitForm).disabled = !names.length;
  if (!names.length) $("#new-reference").open = true;
  person.maxLength = referenceForm.elements.exercise.maxLength = store.limits.name;
  listItems();
});
