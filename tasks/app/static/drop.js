// Files that are dropped anywhere on a screen, or chosen with its button.

import { $, fields } from "./dom.js";
import { complain } from "./notice.js";
import { store, watch } from "./store.js";

const takers = new Map();

export function acceptFiles(screen, take) {
  takers.set(screen, take);
  onChosen($("input[type=file]", screen), take);
}

export function onChosen(input, take) {
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) take(files);
  };
}

// Several files are one recording of a body only as OpenPose writes it, with a JSON file a frame.
export function isOne(files, what) {
  const one = files.length === 1 || files.some(({ name }) => /\.json$/i.test(name));
  if (!one) complain(`drop one ${what} at a time`);
  return one;
}

// A screen that is a drop zone with settings. `take` is given the settings and the files, and says if it used them.
export function dropScreen(screen, take) {
  const form = $("form", screen);
  form.append($("#reading").content.cloneNode(true));
  form.onsubmit = (event) => event.preventDefault();
  $(".drop button", form).onclick = () => $("input[type=file]", form).click();
  acceptFiles(screen, async (files) => {
    // One person's height, or one file's units, would be silently wrong for the next.
    if (form.reportValidity() && (await take(fields(form), files))) form.reset();
  });
  watch(() => ($(".limit", form).textContent = `Up to ${store.limits.bytes / 1e9} GB.`));
}

async function filesOf(transfer) {
  const folder = transfer.items[0]?.webkitGetAsEntry();
  if (!folder?.isDirectory) return [...transfer.files];
  const [reader, entries] = [folder.createReader(), []];
  for (let batch; (batch = await new Promise((resolve) => reader.readEntries(resolve))).length; ) entries.push(...batch);
  const visible = entries.filter((entry) => entry.isFile && !entry.name.startsWith("."));
  return Promise.all(visible.map((entry) => new Promise((resolve) => entry.file(resolve))));
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const take = [...takers].find(([screen]) => !screen.hidden)?.[1];
  const files = await filesOf(event.dataTransfer);
  if (!take) complain("to use a file, open one of the four jobs first, and drop it there");
  else if (!files.length) complain("there is no file in what you dropped");
  else take(files);
});
