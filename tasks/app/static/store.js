// What the folder holds, as the server last told it.

import { ask } from "./api.js";
import { complain, notify } from "./notice.js";

export const store = {};
const watchers = [];

export const watch = (render) => watchers.push(render);

export async function refresh(change) {
  try {
    Object.assign(store, await (change ? ask("/changes", change) : ask("/state")));
  } catch (error) {
    complain(error.message);
    return false;
  }
  for (const render of watchers) render();
  return true;
}

export const restore = (shelf, rows) => refresh({ do: "restore", shelf, keys: rows.map((row) => row.key) });

export async function remove(shelf, rows, what) {
  if (await refresh({ do: "delete", shelf, keys: rows.map((row) => row.key) })) {
    notify(`Deleted ${what}.`, () => restore(shelf, rows));
  }
}
