// Trying the gestures live, beside the takes that get confused.

import { job, socketAddress } from "./api.js";
import { $, capital, element, plainButton } from "./dom.js";
import { notify } from "./notice.js";
import { beep, caption, finish, perform, showPanel } from "./stage.js";
import { showPage } from "./work.js";

const SHOWN_MS = 1800;
const [odds, sensitivity] = [$("#odds"), $("#sensitivity")];
const rows = new Map();
let fading;

function frame(message) {
  for (const [label, value] of message.odds ?? []) {
    if (!rows.has(label)) {
      const [bar, count] = [element("progress", { ariaLabel: label }), element("output", { title: "Times seen" }, "0")];
      rows.set(label, odds.appendChild(element("li", {}, element("span", {}, label), bar, count)));
    }
    $("progress", rows.get(label)).value = value;
  }
}

function held({ label }) {
  clearTimeout(fading);
  caption(label);
}

function gesture({ label }) {
  held({ label });
  beep();
  fading = setTimeout(() => caption(""), SHOWN_MS);
  if (rows.has(label)) $("output", rows.get(label)).value++;
}

async function showConfusions(signal) {
  const say = (text) => element("p", {}, text);
  const show = (...lines) => $("#confusions").replaceChildren(element("h2", {}, "Which get confused"), ...lines);
  try {
    const progress = (step, share) => show(say(`${step}…`), element("progress", { value: share ?? 0 }));
    const { reason, right, tested, pairs, page } = await job("confusions", {}, { signal, progress });
    if (reason) return show(say(reason));
    show(
      say(`${pairs.length ? "" : "None. "}${right} of ${tested} takes were named rightly when left out of training.`),
      ...pairs.map(({ truth, label, count, of }) => say(`“${truth}” was taken for “${label}” in ${count} of ${of} takes.`)),
      ...(pairs.length ? [say("Record more of these, or make them less alike.")] : []),
      plainButton("See the full report", "See the full report", () => showPage(page)),
    );
  } catch (error) {
    if (!signal.aborted) show(say(capital(error.message)));
  }
}

// Ends when the user goes back.
export async function tryGestures() {
  const testing = new AbortController();
  rows.clear();
  odds.replaceChildren();
  $("#events-link").value = socketAddress("/events");
  showPanel("trying", finish);
  showConfusions(testing.signal);
  for (let again = true; again; ) {
    again = false;
    sensitivity.onchange = () => {
      if (!again) finish();
      again = true;
    };
    const { lost } = await perform({ do: "spot", sensitivity: sensitivity.value }, { frame, gesture, held });
    if (lost && !$("#studio").hidden) notify("The gestures are trained. Trying them needs the camera.");
  }
  clearTimeout(fading);
  testing.abort();
}

$("#events-link").onfocus = ({ target }) => target.select();
