// The fields of questions and forms.

import { $, element } from "./dom.js";
import { exerciseTitle, ownersOn, store } from "./store.js";
import { distinct } from "./text.js";

export const field = (label, name, properties = {}) =>
  element("label", {}, label, element("input", { name, autocomplete: "off", ...properties }));

export const tick = (label, name, checked = false) => element("label", {}, element("input", { type: "checkbox", name, checked }), label);
export const row = (...fields) => element("div", { className: "row" }, ...fields);
export const remark = (text) => element("p", { className: "quiet" }, text);

// A name to type, with the `known` ones on offer.
export function nameField(label, name, { known = [], ...properties } = {}) {
  const made = field(label, name, { required: true, maxLength: store.limits.name, ...properties });
  const offers = element("datalist", { id: `known-${name}` }, ...known.map((each) => new Option(each)));
  $("input", made).setAttribute("list", offers.id);
  made.append(offers);
  return made;
}

export function choice(label, name, options, value) {
  const select = element("select", { name, ariaLabel: label }, ...options);
  if (value !== undefined) select.value = value ?? "";
  return element("label", {}, label, select);
}

export const heightField = (value, placeholder = "optional") =>
  field("Height in cm", "height", { type: "number", min: 50, max: 250, step: "any", value: value ?? "", placeholder });

// The time may be left out, since few know it of an earlier visit.
export function dateFields(label, recorded) {
  const [date = "", time = ""] = recorded?.split(/[ T]/) ?? [];
  return [field(label, "recorded", { type: "date", value: date }), field("Time, if known", "time", { type: "time", value: time.slice(0, 5) })];
}

export const sideField = (value) => choice("Side", "side", [new Option("Either", ""), new Option("Left", "left"), new Option("Right", "right")], value);
export const keepVideo = () => tick("Keep the video too", "keep_video");

// What a person can do, as the server's `activity`. An exercise that is no longer listed can be added as `also`.
export function activityOptions(shelves = ["walks", "visits", "tests"], also = null) {
  const group = (label, options) => (options.length ? [element("optgroup", { label }, ...options)] : []);
  const exercise = (name) => new Option(exerciseTitle(name), `visits:${name}`);
  const own = distinct([...ownersOn("exercises"), also in store.ready ? null : also]);
  const ready = Object.keys(store.ready).filter((name) => !own.includes(name));
  const options = {
    walks: [new Option("Walk", "walks")],
    visits: [...group("Your exercises", own.map(exercise)), ...group("Ready-made exercises", [...ready.map(exercise), new Option("Any repeated movement", "visits:")])],
    tests: group("Mobility tests", Object.entries(store.tests).map(([key, { title }]) => new Option(title, `tests:${key}`))),
  };
  return shelves.flatMap((shelf) => options[shelf]);
}

// What a file leaves out or gets wrong. It is open if anything is set.
export function readingFields(values = {}) {
  const details = $("#reading").content.firstElementChild.cloneNode(true);
  for (const [name, value] of Object.entries(values)) $(`[name=${name}]`, details).value = value;
  return Object.assign(details, { open: Object.keys(values).length > 0 });
}
