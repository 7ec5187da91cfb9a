// A question with its own fields. They are made for it and go with it, so no answer is left over for the next.

import { $, element, fields, listItem } from "../shared/dom.js";
import { openLayer } from "../shared/layers.js";
import { plural, sentence } from "../shared/text.js";
import { work } from "./work.js";

const dialog = $("#question");
// A dialog reports its closing a moment later. A question that opened before then would take that for its own.
let queue = Promise.resolve();

function show({ title, content = [], answers = { yes: "Save" }, cancel = "Cancel", fault = "" }) {
  const buttons = Object.entries(answers).map(([value, look], place) =>
    element("button", { value, className: place ? "" : "primary", ...(look.textContent ? look : { textContent: look }) }),
  );
  const leave = element("button", { type: "button", onclick: () => dialog.close("") }, cancel);
  $("#question-title").textContent = title;
  $("#question-fault").textContent = fault && sentence(fault);
  $("fieldset", dialog).replaceChildren(...content);
  $("#answers").replaceChildren(...buttons, leave);
  dialog.returnValue = "";
  dialog.showModal();
  // One stray Enter must not do what cannot be undone.
  if (buttons[0]?.matches(".danger")) leave.focus();
  const closed = openLayer(() => dialog.close(""));
  return new Promise((resolve) => {
    dialog.onclose = () => {
      closed();
      resolve(dialog.returnValue ? { ...fields($("form", dialog)), answer: dialog.returnValue } : null);
    };
  });
}

// Gives the fields' values with the chosen `answer`, or null. `answers` maps each to its button's text or properties.
export const ask = (question) => (queue = queue.then(() => show(question)));

// Asks, and runs the job that the answer names. If the job refuses, the question comes back with the reason.
export async function askAndWork(question, form = {}, files = []) {
  for (let fault = ""; ; ) {
    const values = await ask({ ...question, fault });
    fault = "";
    const result = values && (await work(values.answer, { ...values, ...form }, { files, fail: (text) => (fault = text) }));
    // One file that is refused may only need another answer, so it need not be dropped again.
    if (result?.refused?.length === 1 && !result.kept?.length && !result.page) fault = result.refused[0].reason;
    if (!fault) return result;
  }
}

// What a question calls the dropped files.
export function namesOf(files) {
  const [first, ...others] = new Set(files.map(({ path }) => path.split("/").find(Boolean)));
  return others.length ? `${first} and ${others.length} more` : first;
}

// Lists the files that a job did not use, with those that share a reason together.
export async function tellRefused({ kept = [], refused = [] }) {
  if (!refused.length) return;
  const reasons = [...Map.groupBy(refused, ({ reason }) => reason)];
  const list = reasons.map(([reason, files]) => listItem(files.map(({ name }) => name).join(", "), sentence(reason)));
  const title = `${plural(refused.length, "recording")}${kept.length ? ` of ${kept.length + refused.length}` : ""} could not be used`;
  await ask({ title, content: [element("ul", { className: "list" }, ...list)], answers: {}, cancel: "Close" });
}
