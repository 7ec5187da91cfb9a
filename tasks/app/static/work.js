// Long work behind a progress bar that can be cancelled, and the report that it gives.

import { address, job, upload } from "./api.js";
import { $, element, setText } from "./dom.js";
import { complain, dismiss } from "./notice.js";
import { refresh, store } from "./store.js";

const dialog = $("#work");
const report = $("#report");

function progress(step, share) {
  setText($("#work-step"), step);
  if (Number.isFinite(share)) $("progress", dialog).value = share;
  else $("progress", dialog).removeAttribute("value");
}

// The job's result; null if it failed or was cancelled. Any files are sent first.
export async function work(name, form = {}, files = []) {
  if (dialog.open) return null;
  const controller = new AbortController();
  const watching = { signal: controller.signal, progress };
  dialog.oncancel = $("button", dialog).onclick = () => controller.abort();
  dismiss();
  progress("Starting");
  dialog.showModal();
  try {
    if (files.reduce((bytes, file) => bytes + file.size, 0) > store.limits.bytes) {
      throw new Error(`that is over the limit of ${store.limits.bytes / 1e9} GB; trim it, or use the command line`);
    }
    const dropped = files.length ? { drop: await upload(files, watching), name: nameOf(files) } : {};
    const result = await job(name, { ...form, ...dropped }, watching);
    await refresh();
    return result;
  } catch (error) {
    if (!controller.signal.aborted) complain(error.message);
    return null;
  } finally {
    dialog.close();
  }
}

const nameOf = ([first, ...others]) => (others.length ? `${first.name} and ${others.length} more` : first.name);

export function showPage(page) {
  const src = address(`/pages/${page}`);
  Object.assign($("a", report), { href: src, download: "body4d-report.html" });
  $("iframe", report)?.remove();
  report.append(element("iframe", { src, title: "Report" }));
  report.showModal();
}

export async function showResult(...request) {
  const result = await work(...request);
  if (result) showPage(result.page);
  return result;
}

// A hidden player would go on drawing.
report.onclose = () => report.open || $("iframe", report)?.remove();
