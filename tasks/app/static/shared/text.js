// Wording, and finding people by name.

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => `${capital(text).replace(/\.$/, "")}.`;
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const distinct = (values) => [...new Set(values.filter(Boolean))];

const hasTime = (item) => item.recorded?.includes(":");

export function dateOf(item) {
  // A date with no time would be read in UTC, and could become the day before.
  const date = new Date(hasTime(item) ? item.recorded.replace(" ", "T") : `${item.recorded}T00:00`);
  return Number.isNaN(date.getTime()) ? null : date;
}

export const day = (date) => date?.toLocaleDateString(undefined, { dateStyle: "medium" }) ?? "No date";
export const timeOf = (item) => hasTime(item) && dateOf(item)?.toLocaleTimeString(undefined, { timeStyle: "short" });
export const when = (item) => [day(dateOf(item)), timeOf(item)].filter(Boolean).join(", ");

// A collator knows that ø is an o and ł an l, which taking accents apart does not show.
const alike = new Intl.Collator("en", { sensitivity: "base", usage: "search" });
const byName = new Intl.Collator(undefined, { numeric: true });

// Those whose name holds what was typed: the very name first, then a whole word, the start of one, and the rest.
export function matching(people, typed) {
  const wanted = typed.trim().normalize();
  const same = (text) => !alike.compare(text, wanted);
  const rank = ({ name }) => {
    const found = [...Array(name.length).keys()].filter((at) => same(name.slice(at, at + wanted.length)));
    const starts = found.filter((at) => !/\p{L}/u.test(name[at - 1] ?? ""));
    const whole = starts.some((at) => !/\p{L}/u.test(name[at + wanted.length] ?? ""));
    return [!wanted || name.toLowerCase() === wanted.toLowerCase(), same(name), whole, starts.length, found.length].findIndex(Boolean);
  };
  const ranked = people.map((person) => [rank(person), person]).filter(([place]) => place >= 0);
  return ranked.sort(([a, one], [b, other]) => a - b || byName.compare(one.name, other.name)).map(([, person]) => person);
}
