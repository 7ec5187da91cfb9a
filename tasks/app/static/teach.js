// Teach gestures: recording and listing the takes.

import { $, distinct, element, fields, fill, item, options, plainButton, plural } from "./dom.js";
import { acceptFiles, onChosen } from "./drop.js";
import { complain } from "./notice.js";
import { returnTo } from "./screens.js";
import { remove, store, watch } from "./store.js";
import { recordTake } from "./take.js";
import { tryGestures } from "./try.js";
import { showResult, work } from "./work.js";

const form = $("#take-form");
const advice = "When the countdown ends, do the gesture once, from rest and back to rest. Vary your pace a little between takes.";

form.onsubmit = async (event) => {
  event.preventDefault();
  if (event.submitter.value === "files") return $("input[type=file]", form).click();
  const { label, takes, seconds } = fields(form);
  let kept = true;
  for (let take = 1; take <= takes && kept; take++) {
    kept = await recordTake({ do: "take", label, seconds }, { name: label, step: `Take ${take} of ${takes}`, advice });
  }
  returnTo("teach", form.elements.label);
  form.elements.label.select();
};

acceptFiles($("#teach"), async (files) => {
  const { label } = fields(form);
  if (!label.trim()) return complain("files dropped here become takes; type the gesture's name first");
  for (const file of files) {
    if (!(await work("add-take", { label, keep_video: $("#keep-video").checked }, [file]))) return;
  }
  // The next files must not join this gesture unnoticed.
  form.elements.label.value = "";
  form.elements.label.focus();
});

const trained = async () => store.trained || work("train");

$("#try-file").onclick = () => $("#tried-file").click();
onChosen($("#tried-file"), async (files) => (await trained()) && showResult("detect", { sensitivity: $("#sensitivity").value }, files));

$("#train").onclick = async () => {
  if (!(await trained())) return;
  await tryGestures();
  returnTo("teach", $("#train"));
};

function takeButtons(row, place) {
  const name = `take ${place + 1} of ${row.label}`;
  const play = plainButton(`▶ ${place + 1}`, `Play ${name}`, () => showResult("play", { shelf: "gestures", key: row.key }));
  return element("span", {}, play, plainButton("×", `Delete ${name}`, () => remove("gestures", [row], name)));
}

function gesture(label) {
  const rows = store.shelves.gestures.filter((row) => row.label === label);
  const removeAll = plainButton("Delete", `Delete ${label}`, () => remove("gestures", rows, label));
  const takes = element("div", { className: "takes" }, ...rows.map(takeButtons));
  return item(element("strong", {}, label), plural(rows.length, "take"), removeAll, takes);
}

watch(() => {
  const labels = distinct(store.shelves.gestures, "label");
  fill($("#gestures"), labels.toReversed().map(gesture));
  $("#labels").replaceChildren(...options(labels));
  form.elements.label.maxLength = store.limits.name;
  Object.assign($("#train"), { disabled: !labels.length, textContent: store.trained ? "Try it live" : "Train and try" });
  $("#try-file").disabled = !labels.length;
  $("#train-state").textContent = store.trained ? "Trained on these takes." : labels.length ? "" : "Record a gesture first.";
});
