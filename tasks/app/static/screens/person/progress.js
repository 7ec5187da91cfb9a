// A small chart of each number that a person's history holds, with a bar for its 95% interval where it has one.

import { element } from "../../shared/dom.js";
import { activityTitle } from "../../shared/store.js";
import { dateOf, day } from "../../shared/text.js";

const [WIDTH, HEIGHT, FOOT, MARGIN] = [240, 56, 18, 5];
// The height of a chart stands for at least this share of its values, so that noise does not look like a leap.
const LEAST_SPAN = 0.3;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const DECIMALS = { "m/s": 2, s: 1 };
const written = ({ measure, value }) => value.toFixed(DECIMALS[measure.split(", ").at(-1)] ?? 0);
const range = ({ measure, interval }) => (interval ? ` (${interval.map((value) => written({ measure, value })).join(" to ")})` : "");

function line(points) {
  const [first, last, values] = [points[0], points.at(-1), points.flatMap(({ value, interval }) => [value, ...(interval ?? [])])];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const span = Math.max(high - low, LEAST_SPAN * Math.abs(high)) || 1;
  const along = (point, place) => (last.date > first.date ? (point.date - first.date) / (last.date - first.date) : place / (points.length - 1));
  const level = (value) => HEIGHT / 2 - ((HEIGHT - 2 * MARGIN) * (value - (low + high) / 2)) / span;
  const places = points.map((point, place) => [MARGIN + (WIDTH - 2 * MARGIN) * along(point, place), level(point.value)]);
  const bar = ({ interval }, place) => (interval ? [shape("line", { x1: places[place][0], x2: places[place][0], y1: level(interval[0]), y2: level(interval[1]) })] : []);
  const told = points.map((point) => `${written(point)}${range(point)} on ${day(point.date)}`);
  return shape(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT + FOOT}`, role: "img", "aria-label": told.join(", ") },
    ...points.flatMap(bar),
    shape("polyline", { points: places.join(" ") }),
    ...places.map(([cx, cy], place) => shape("circle", { cx, cy, r: 3.5 }, shape("title", {}, told[place]))),
    shape("text", { x: 0, y: HEIGHT + 14 }, day(first.date)),
    shape("text", { x: WIDTH, y: HEIGHT + 14, "text-anchor": "end" }, day(last.date)),
  );
}

// The rule by which the comparison of two walks calls a change real.
function withinError(before, after) {
  if (!before.interval || !after.interval) return false;
  const widths = [before, after].map(({ interval: [low, high] }) => high - low);
  return Math.abs(after.value - before.value) <= Math.hypot(...widths) / 2;
}

function chart(points) {
  const [first, last] = [points[0], points.at(-1)];
  const { activity, measure, date } = last;
  const since = points.length > 1 ? `from ${written(first)}` : `on ${day(date)}`;
  const caption = element("figcaption", {}, element("strong", {}, activity), element("div", { className: "quiet" }, measure));
  const latest = element("p", {}, element("output", {}, written(last)), element("span", { className: "quiet" }, since));
  const doubt = points.length > 1 && withinError(first, last) ? [element("small", { className: "quiet" }, "The change is within the error of measurement.")] : [];
  return element("figure", {}, caption, latest, ...(points.length > 1 ? [line(points)] : []), ...doubt);
}

// `history` is oldest first.
export function progressCharts(history) {
  const points = history.filter(dateOf).flatMap((item) => {
    const activity = `${activityTitle(item)}${item.side ? ` (${item.side})` : ""}`;
    const known = Object.entries(item.result?.values ?? {}).filter(([, value]) => value !== null);
    return known.map(([measure, value]) => ({ activity, measure, value, interval: item.result.intervals[measure], date: dateOf(item) }));
  });
  return [...Map.groupBy(points, ({ activity, measure }) => `${activity}\n${measure}`).values()].map(chart);
}
