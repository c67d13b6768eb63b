// Events in order of time, with a row for each date. A hollow dot is a date that names no day.
import { fill, make } from "./dom.js";
import { coloured } from "./marks.js";
import { groups } from "./record.js";
import { words } from "./words.js";

const DAY_MILLISECONDS = 864e5;
const isDay = (date) => date?.length === 10;

// The findings that the text dates, if they are the patient's own and happened.
export function eventsOf({ entities }) {
  return entities
    .map(({ type, text, attributes }, number) => ({ ...attributes, type, text, number }))
    .filter(({ date, type, status = "affirmed", subject = "patient", time }) =>
      date && type !== "DATE" && status === "affirmed" && subject === "patient" && time !== "hypothetical")
    .sort((a, b) => (a.date > b.date) - (a.date < b.date));
}

// The events are in order. One with a `number` selects that entity when it is pressed.
export function drawTimeline(list, events, types) {
  const known = [...new Set([...types, ...events.map(({ type }) => type)])];
  const label = ({ text, value, unit }) => [text, value, unit].join(" ").trim();
  const chip = (event) => {
    const made = make(event.number === undefined ? "span.chip" : "button.chip", label(event), " ", make("small", event.type));
    if (event.number !== undefined) made.dataset.number = event.number;
    return coloured(made, event.type, known);
  };
  const days = groups(events, ({ date }) => date);
  fill(list, days.map((day, index) => {
    const [date, earlier] = [day[0].date, days[index - 1]?.[0].date];
    const gap = isDay(date) && isDay(earlier) && (new Date(date) - new Date(earlier)) / DAY_MILLISECONDS;
    const chips = groups(day, (each) => each.type + label(each)).map(([first]) => chip(first));
    const time = make("time", date ?? words("noDate"), gap && make("small", words("daysLater", gap)));
    return make("li", time, make(isDay(date) ? "div" : "div.vague", ...chips));
  }));
}
