import "./deleted.js";
import { $ } from "./dom.js";
import "./exercise.js";
import "./files.js";
import { followLinks } from "./screens.js";
import { refresh, store } from "./store.js";
import "./teach.js";

if (await refresh()) {
  $("#folder").textContent = store.folder;
  followLinks();
}
// The command line or another tab may have changed the folder.
addEventListener("focus", () => $("dialog[open]") || refresh());
