// The note's text, with a mark around each entity.
import { make } from "./dom.js";
import { remarks, shownScore } from "./record.js";

const HUES = [210, 28, 140, 335, 268, 52, 180, 0, 90, 300];
const LONGEST_UNBROKEN = { phone: 26, desktop: 64 }; // A longer label may not fit on a line.

export function coloured(element, type, types) {
  const index = types.indexOf(type);
  element.style.setProperty("--hue", HUES[index] ?? (index * 137.5) % 360);
  return element;
}

// Marks nest as entities do. One that runs on past the end of another is drawn in two parts.
// Gives the text, and each entity's marks. Those with `links` show their number, which arcs quote.
export function markedText({ text, entities }, types, links) {
  const marks = entities.map(() => []);

  function markOf(entity) {
    const { number, type, score, attributes, codes = [] } = entity;
    const mark = coloured(make("mark"), type, types);
    // Most entities are affirmed, so there the sign is enough. The text shows the section itself.
    const { section, ...said } = attributes ?? {};
    const evidence = { ...entity.evidence, date: undefined }; // Its words are marked in the text.
    const facts = remarks({ attributes: said, evidence }).map((each) => each.replace(/^✓[^(]*/, "✓"));
    const parts = [type, shownScore(score), ...facts, ...codes, links[number].length && `#${number}`];
    Object.assign(mark.dataset, { number, label: parts.filter(Boolean).join(" ") });
    for (const [screen, most] of Object.entries(LONGEST_UNBROKEN)) {
      mark.classList.toggle(`long-on-${screen}`, mark.dataset.label.length > most);
    }
    if (attributes?.status) mark.dataset.status = attributes.status;
    marks[number].push(mark);
    return mark;
  }

  const points = Array.from(text); // Offsets count code points; string indices count UTF-16 units.
  const waiting = entities.map((entity, number) => ({ ...entity, number }));
  waiting.sort((a, b) => a.start - b.start || b.end - a.end).reverse();
  const fragment = document.createDocumentFragment();
  const open = [{ entity: { end: Infinity }, mark: fragment }];
  const edges = new Set([...entities.flatMap(({ start, end }) => [start, end]), points.length]);
  let position = 0;
  for (const edge of [...edges].sort((a, b) => a - b)) {
    const { mark: innermost } = open.at(-1);
    const stretch = points.slice(position, edge).join("");
    // A line through the mark itself would run through its label too.
    innermost.append(innermost.dataset?.status ? make("span", stretch) : stretch);
    position = edge;
    const starting = [];
    while (open.some(({ entity }) => entity.end === edge)) {
      const { entity, mark } = open.pop();
      if (entity.end === edge) continue;
      mark.dataset.label = `${entity.type}…`;
      mark.classList.add("goes-on");
      starting.unshift(entity);
    }
    while (waiting.at(-1)?.start === edge) starting.push(waiting.pop());
    for (const entity of starting.sort((a, b) => b.end - a.end)) {
      const mark = markOf(entity);
      if (entity.start < edge) mark.classList.add("went-on");
      if (open.length > 1) open.at(-1).mark.classList.add("outer");
      const { mark: around } = open.at(-1);
      // Where two marks touch, a line would otherwise break inside one of them.
      if (around.lastChild?.nodeName === "MARK") around.append(make("wbr"));
      around.append(mark);
      open.push({ entity, mark });
    }
  }
  return { fragment, marks };
}
