// One message at a time, at the foot of the window. A fault stays until it is dismissed.

import { $, capital, element, plainButton } from "./dom.js";

const notice = $("#notice");
let timer;
let undoLast = null;

export function dismiss() {
  clearTimeout(timer);
  notice.hidden = true;
}

function show(className, text, ...buttons) {
  dismiss();
  Object.assign(notice, { className, hidden: false });
  notice.replaceChildren(element("span", {}, text), ...buttons, plainButton("Close", "Close this message", dismiss));
}

export const complain = (text) => show("fault", `${capital(text).replace(/\.$/, "")}.`);

export function notify(text, undo) {
  const undoOnce = () => {
    undoLast = null;
    dismiss();
    undo();
  };
  undoLast = undo ? undoOnce : null;
  show("", text, ...(undo ? [plainButton("Undo", "Undo (Ctrl+Z)", undoOnce)] : []));
  timer = setTimeout(dismiss, 10000);
}

addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && !event.target.matches("input")) undoLast?.();
});
