// Which screen is shown. The camera is on only while one of its screens is.

import { $ } from "./dom.js";
import { dismiss } from "./notice.js";
import { closeCamera, openCamera, showPanel } from "./stage.js";

const SCREENS = ["home", "teach", "exercise", "walk", "look", "deleted"];
const current = () => SCREENS.find((name) => `#${name}` === location.hash) ?? "home";

function showScreen() {
  const screen = $(`#${current()}`);
  const withCamera = screen.matches(".panel");
  if (!withCamera || $(".panel:not([hidden]) [data-escape]")) closeCamera();
  $("#report").close();
  for (const sheet of document.querySelectorAll(".sheet")) sheet.hidden = sheet !== screen;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${screen.id}` ? "page" : null;
  showPanel(screen.id);
  $("#studio").hidden = !withCamera;
  document.title = `${$("nav [aria-current]")?.textContent ?? "Start"} · body4d`;
  if (withCamera) openCamera();
  Object.assign($("h1", screen), { tabIndex: -1 }).focus();
}

// Back from an activity, unless the user has gone elsewhere meanwhile.
export function returnTo(name, control) {
  if (current() !== name) return;
  showPanel(name);
  control.focus();
}

// The screens need the store, so links are followed only once it is filled.
export function followLinks() {
  addEventListener("hashchange", () => {
    dismiss();
    showScreen();
  });
  showScreen();
}
