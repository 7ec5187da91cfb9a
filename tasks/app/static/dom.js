// Making and finding elements. Text only ever becomes text nodes, so what people type is never read as markup.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const plainButton = (text, ariaLabel, onclick) =>
  element("button", { type: "button", className: "plain", ariaLabel, title: ariaLabel, onclick }, text);

export const item = (title, remark, ...controls) =>
  element("li", {}, element("span", {}, title, element("small", {}, remark ?? "")), ...controls);

// Screen readers announce every change, and most frames change nothing.
export function setText(target, text) {
  if (target.textContent !== String(text ?? "")) target.textContent = text;
}

// Keeps the keyboard's place in a list that is made anew.
export function fill(list, items) {
  const place = [...list.querySelectorAll("button")].indexOf(document.activeElement);
  list.replaceChildren(...items);
  const buttons = list.querySelectorAll("button");
  if (place >= 0) buttons[Math.min(place, buttons.length - 1)]?.focus();
}

export const distinct = (rows, column) => [...new Set(rows.map((row) => row[column]).filter(Boolean))];
export const options = (names) => names.map((name) => new Option(name, name));
export const fields = (form) => Object.fromEntries(new FormData(form));
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
