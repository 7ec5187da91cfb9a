// Walk and Look.

import { $, fill, item, plainButton } from "./dom.js";
import { dropScreen, isOne } from "./drop.js";
import { remove, store, watch } from "./store.js";
import { showResult } from "./work.js";

dropScreen($("#look"), (form, files) => showResult("look", form, files));

dropScreen($("#walk"), (form, files) => isOne(files, "walk") && showResult("add-walk", form, files));

function walkItem(row) {
  const name = row.name ?? row.path;
  const report = plainButton("Report", `Report of ${name}`, () => showResult("walk-report", { key: row.key }));
  const play = plainButton("Play", `Play ${name}`, () => showResult("play", { shelf: "walks", key: row.key }));
  return item(name, row.recorded, report, play, plainButton("Delete", `Delete ${name}`, () => remove("walks", [row], name)));
}

watch(() => fill($("#walks"), store.shelves.walks.toReversed().map(walkItem)));
