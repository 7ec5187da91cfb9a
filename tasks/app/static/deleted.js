// Restoring and erasing what was deleted.

import { $, fill, item, plainButton } from "./dom.js";
import { refresh, restore, store, watch } from "./store.js";

const NAMES = {
  gestures: (row) => `Take of ${row.label}`,
  exercises: (row) => `Reference for ${row.exercise}`,
  visits: (row) => `Visit of ${row.subject}: ${row.exercise}`,
  walks: (row) => `Walk ${row.name ?? row.path}`,
};

function deletedItem(shelf, row) {
  const name = NAMES[shelf](row);
  return item(name, row.recorded, plainButton("Restore", `Restore ${name}`, () => restore(shelf, [row])));
}

$("#erase").onclick = () => confirm("Erase these recordings for good? This cannot be undone.") && refresh({ do: "erase" });

watch(() => {
  const items = Object.entries(store.deleted).flatMap(([shelf, rows]) => rows.toReversed().map((row) => deletedItem(shelf, row)));
  fill($("#deleted-items"), items);
  $("#erase").hidden = !items.length;
});
