// Draws relations as labelled arrows above the lines of the note.
//
// Those of one type that end at one entity share an arrow. No arc leaves its line, where it could
// not be followed: it names the entities at its other end instead. Arcs that would touch are put
// in lanes, and each line is made as tall as its own lanes need.
import { fill } from "./dom.js";
import { groups } from "./record.js";

const LANE = 19; // Pixels, as all lengths here.
const FIRST_LANE = 17;
const GAP = 8;
const MOST_NAMED = 3;
const LONGEST_NAME = 8;
const ruler = document.createElement("canvas").getContext("2d");

export function drawArcs(svg, { entities, relations }, marks) {
  const anchors = marks.map(([first]) => first);
  for (const anchor of anchors) anchor.style.removeProperty("--room");
  svg.replaceChildren();
  if (!relations?.length || !svg.clientWidth) return;
  ruler.font = getComputedStyle(svg).font;
  const boxOf = (number) => anchors[number].getClientRects()[0];
  const lineOf = lineNumbers(new Set(relations.flatMap(({ head, tail }) => [head, tail])), boxOf);
  const lines = groups(arcsOf(relations, lineOf), ({ feet }) => lineOf.get(feet[0].entity));
  let origin = svg.getBoundingClientRect();
  for (const arcs of lines) {
    placeFeet(arcs, anchors, origin);
    for (const arc of arcs) writeLabel(arc, entities, origin.width);
    for (const arc of arcs) placeLabel(arc, arcs, origin.width);
    chooseLanes(arcs);
  }
  // Only heights change from here. Measuring and changing are kept apart, as each turn costs a layout.
  for (const arcs of lines) {
    const room = FIRST_LANE + LANE * (1 + arcs.at(-1).lane);
    anchors[arcs[0].feet[0].entity].style.setProperty("--room", `${room}px`);
  }
  origin = svg.getBoundingClientRect();
  const topOf = ({ entity }) => boxOf(entity).top - origin.top;
  fill(svg, lines.flatMap((arcs) => {
    const top = Math.min(...arcs.flatMap(({ feet }) => feet.map(topOf)));
    // The highest first, so that a label is drawn over the legs that pass it.
    return arcs.reverse().map((arc) => drawn(arc, top - FIRST_LANE - LANE * arc.lane, topOf));
  }));
}

// Marks on one line differ in height, but not in their middle.
function lineNumbers(numbers, boxOf) {
  const middles = [...numbers].map((number) => [number, boxOf(number).y + boxOf(number).height / 2]);
  let line = -Infinity;
  return new Map(middles.sort((a, b) => a[1] - b[1]).map(([number, middle]) => {
    if (middle > line + LANE) line = middle;
    return [number, line];
  }));
}

// An arc has `feet` on its line, and may name heads (`from`) or tails (`to`) on other lines.
function arcsOf(relations, lineOf) {
  const isNear = ({ head, tail }) => lineOf.get(head) === lineOf.get(tail);
  const far = relations.filter((each) => !isNear(each));
  const fans = (some, end) => groups(some, (each) => `${each[end]} ${each.type}`);
  const foot = (end) => (relation) => ({ entity: relation[end], isTail: end === "tail" });
  const arc = (fan, feet, names) => ({ relations: fan, feet, from: [], to: [], ...names });
  return [
    ...fans(relations.filter(isNear), "tail").map((fan) => arc(fan, [foot("tail")(fan[0]), ...fan.map(foot("head"))])),
    ...fans(far, "tail").map((fan) => arc(fan, [foot("tail")(fan[0])], { from: fan.map(({ head }) => head) })),
    ...fans(far, "head").map((fan) => arc(fan, [foot("head")(fan[0])], { to: fan.map(({ tail }) => tail) })),
  ];
}

// The widest stretch of a mark's first line that is not another mark's, inside it.
function ownStretch(mark) {
  const [box] = mark.getClientRects();
  const inner = [...mark.querySelectorAll(":scope > mark")]
    .flatMap((each) => [...each.getClientRects()])
    .filter(({ top }) => top < box.bottom);
  const starts = [box.left, ...inner.map(({ right }) => right)];
  const ends = [...inner.map(({ left }) => left), box.right];
  return starts.map((x, place) => ({ x, width: ends[place] - x })).sort((a, b) => b.width - a.width)[0];
}

// The feet on one entity are spread over it, each on the side where its arc lies.
function placeFeet(arcs, anchors, origin) {
  const stretchOf = ({ entity }) => ownStretch(anchors[entity]);
  for (const { feet } of arcs) {
    const middle = feet.reduce((sum, foot) => sum + stretchOf(foot).x, 0) / feet.length;
    for (const foot of feet) foot.pull = 1 / (middle - stretchOf(foot).x || Infinity);
  }
  for (const feet of groups(arcs.flatMap(({ feet }) => feet), ({ entity }) => entity)) {
    const { x, width } = stretchOf(feet[0]);
    feet.sort((a, b) => a.pull - b.pull).forEach((foot, place) => {
      foot.x = Math.round(x - origin.x + (width * (place + 1)) / (feet.length + 1)) + 0.5;
    });
  }
}

function writeLabel(arc, entities, pageWidth) {
  const named = (numbers, most) => numbers.slice(0, most).map((number) => {
    const name = Array.from(entities[number].text.replace(/\s+/g, " "));
    const longest = /^[ -~]*$/.test(name.join("")) ? 2 * LONGEST_NAME : LONGEST_NAME;
    return `${name.slice(0, longest).join("")}${name.length > longest ? "…" : ""} #${number}`;
  }).join(", ") + (numbers.length > most ? ` +${numbers.length - most}` : "");
  for (let most = MOST_NAMED; most && !(arc.width <= pageWidth); most--) {
    const [from, to] = [named(arc.from, most), named(arc.to, most)];
    arc.label = `${from && `${from} → `}${arc.relations[0].type}${to && ` → ${to}`}`;
    arc.width = ruler.measureText(arc.label).width + GAP;
  }
}

// In the middle, unless at one side it lies across fewer legs of other arcs.
function placeLabel(arc, arcs, pageWidth) {
  const xs = arc.feet.map(({ x }) => x);
  const [first, last] = [Math.min(...xs), Math.max(...xs)];
  const places = [(first + last - arc.width) / 2, last + GAP - arc.width, first - GAP].map((wanted) => {
    const labelX = Math.max(0, Math.min(wanted, pageWidth - arc.width));
    const isUnder = ({ x }) => labelX - 2 < x && x < labelX + arc.width + 2;
    return { labelX, covered: arcs.filter((other) => other !== arc && other.feet.some(isUnder)) };
  });
  const [best] = places.sort((a, b) => a.covered.length - b.covered.length);
  const [left, right] = [Math.min(first, best.labelX), Math.max(last, best.labelX + arc.width)];
  Object.assign(arc, best, { first, last, left, right });
}

// A label goes above the legs that it would hide, and a wide arc above a narrow one.
function chooseLanes(arcs) {
  arcs.sort((a, b) => a.covered.length - b.covered.length || a.right - a.left - (b.right - b.left));
  arcs.forEach((arc, place) => {
    const touching = arcs.slice(0, place).filter(({ left, right }) => left < arc.right + GAP && arc.left < right + GAP);
    const taken = new Set(touching.map(({ lane }) => lane));
    arc.lane = Math.max(-1, ...arc.covered.map(({ lane = -1 }) => lane)) + 1;
    while (taken.has(arc.lane)) arc.lane++;
  });
  arcs.sort((a, b) => a.lane - b.lane);
}

function drawn({ relations, feet, first, last, label, labelX, width }, height, topOf) {
  const y = Math.round(height) + 0.5;
  const bend = Math.min(5, (last - first) / 2);
  const legs = feet.map((foot) => {
    const inward = foot.x === first ? bend : foot.x === last ? -bend : 0;
    return `M${foot.x} ${topOf(foot)}V${y + bend}Q${foot.x} ${y} ${foot.x + inward} ${y}`;
  });
  const ends = feet.map((foot) => foot.isTail
    ? shape("path", { class: "tip", d: `M${foot.x} ${topOf(foot)}l-3.5 -6h7z` })
    : shape("circle", { cx: foot.x, cy: topOf(foot), r: 2 }));
  const numbers = new Set(relations.flatMap(({ head, tail }) => [head, tail]));
  return shape(
    "g",
    { "data-ends": [...numbers].join(" ") },
    shape("path", { d: `M${first + bend} ${y}H${last - bend}${legs.join("")}` }),
    ...ends,
    shape("rect", { x: labelX, y: y - 7.5, width, height: 15, rx: 4 }),
    shape("text", { x: labelX + width / 2, y }, label),
  );
}

export function shape(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}
