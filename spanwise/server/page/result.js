// Shows a record, and lets a pointer or the keyboard select one of its entities.
import { drawArcs } from "./arcs.js";
import { card } from "./cards.js";
import { byId, fill, make } from "./dom.js";
import { coloured, markedText } from "./marks.js";
import { coding, relationsByEntity } from "./record.js";
import { drawTimeline, eventsOf } from "./timeline.js";
import { words } from "./words.js";

let view = null; // The record, its types, and for each entity its marks and its links.
let selected = null; // An entity's number.

export function showRecord(record, types) {
  const { text, entities, relations } = record;
  const links = relationsByEntity(record);
  const { fragment, marks } = markedText(record, types, links);
  view = { record, types, links, marks };
  const count = (type) => entities.filter((entity) => entity.type === type).length;
  fill(byId("legend"), types.map((type) => coloured(make("li", `${type} ${count(type)}`), type, types)));
  byId("tagged").lang = /\p{Script=Han}/u.test(text) ? "zh-CN" : "en";
  byId("tagged").replaceChildren(fragment);
  const cards = entities.flatMap((entity, number) => {
    const arriving = links[number].filter(({ tail }) => tail === number); // So each is listed once.
    const lists = [arriving, ...Object.values(coding(entity))];
    const hasMoreThanItsLabel = entity.attributes?.value || lists.some(({ length }) => length);
    return hasMoreThanItsLabel ? [card(record, number, types, arriving)] : [];
  });
  fill(byId("cards"), cards);
  byId("listing").hidden = !cards.length;
  const events = eventsOf(record);
  drawTimeline(byId("timeline"), events, types);
  byId("events").hidden = !events.length;
  byId("draw-field").hidden = !relations;
  byId("how").hidden = !entities.length;
  byId("json").textContent = JSON.stringify(record, null, 2);
  selected = null;
  draw();
}

function draw() {
  drawArcs(byId("arcs"), byId("draw").checked ? view.record : {}, view.marks);
  select(selected);
}

function select(number) {
  const { record, types, links, marks } = view;
  selected = number;
  for (const each of byId("picture").querySelectorAll(".selected, .linked")) {
    each.classList.remove("selected", "linked");
  }
  byId("picture").classList.toggle("choosing", number !== null);
  byId("chosen").replaceChildren();
  if (number === null) return;
  const linked = links[number].flatMap(({ head, tail }) => [...marks[head], ...marks[tail]]);
  const arcs = byId("arcs").querySelectorAll(`[data-ends~="${number}"]`);
  for (const each of [...linked, ...arcs]) each.classList.add("linked");
  for (const mark of marks[number]) mark.classList.add("selected");
  byId("chosen").append(card(record, number, types, links[number]), make("button.close.link", words("close")));
}

function goTo(number) {
  select(number);
  byId("tagged").focus({ preventScroll: true }); // The button that was pressed may be gone.
  view.marks[number]?.[0].scrollIntoView({ block: "nearest" });
}

byId("current").addEventListener("click", ({ target }) => {
  const pressed = target.closest("[data-number], .close, #tagged");
  if (!pressed) return;
  const number = pressed.dataset.number ? Number(pressed.dataset.number) : null;
  (pressed.matches("button") ? goTo : select)(number);
});
byId("reader").addEventListener("keydown", (event) => {
  const last = view.record.entities.length - 1;
  const next = new Map([
    ["ArrowRight", Math.min((selected ?? -1) + 1, last)],
    ["ArrowLeft", Math.max((selected ?? 0) - 1, 0)],
    ["Escape", null],
  ]).get(event.key);
  if (next === undefined || last < 0 || event.altKey || event.metaKey) return;
  event.preventDefault();
  goTo(next);
});
byId("draw").addEventListener("change", draw);

let width = 0; // Lines break elsewhere when it changes.
new ResizeObserver(([{ contentRect }]) => {
  if (view && contentRect.width !== width) requestAnimationFrame(draw);
  width = contentRect.width;
}).observe(byId("picture"));
