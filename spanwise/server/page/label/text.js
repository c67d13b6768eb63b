// Places in the drawn note. Offsets count code points, and never part a character from its marks.
import { byId } from "../dom.js";

const tagged = byId("tagged");
let points = [];
let stops = {}; // By unit, the offsets at which the caret may stand.
let pieces = []; // The text nodes, with their offsets.

export const mentionOf = ({ start, end }) => points.slice(Math.max(start, 0), end).join("");
export const lastOffset = () => points.length;

export function readText(text) {
  points = Array.from(text);
  for (const granularity of ["grapheme", "word"]) {
    let offset = 0;
    const segments = new Intl.Segmenter("zh", { granularity }).segment(text);
    stops[granularity] = [0, ...Array.from(segments, ({ segment }) => (offset += Array.from(segment).length))];
  }
}

export function readNodes() {
  const walker = document.createTreeWalker(tagged, NodeFilter.SHOW_TEXT);
  pieces = [];
  for (let start = 0, node; (node = walker.nextNode()); start = pieces.at(-1).end) {
    pieces.push({ node, start, end: start + Array.from(node.data).length });
  }
}

export function step(offset, by, unit = "grapheme") {
  if (unit === "line") return lineStep(offset, by);
  return (by > 0 ? stops[unit].find((each) => each > offset) : stops[unit].findLast((each) => each < offset)) ?? offset;
}

// The whole characters between two offsets, without white space at the ends. Null if there are none.
export function spanOf({ anchor, focus }) {
  let [start, end] = [Math.min(anchor, focus), Math.max(anchor, focus)];
  while (start < end && /\s/.test(points[start])) start++;
  while (start < end && /\s/.test(points[end - 1])) end--;
  return start < end ? { start: step(start + 1, -1), end: step(end - 1, 1) } : null;
}

// With one end moved by a character, and on past any white space. Null if it cannot move.
export function nudged({ start, end }, side, by) {
  const span = { start, end };
  do {
    const offset = step(span[side], by);
    if (offset === span[side]) return null;
    span[side] = offset;
  } while (/\s/.test(points[side === "start" ? span.start : span.end - 1] ?? ""));
  return span.start < span.end ? span : null;
}

// Between two nodes, an end belongs to the earlier and a start to the later.
function nodeAt(offset, isEnd) {
  const { node, start } = pieces.find(({ end }) => end > offset - isEnd) ?? pieces.at(-1);
  return [node, mentionOf({ start, end: offset }).length];
}

// Where the caret is drawn: before the character at `offset`, or else after the one before it.
export function boxAt(offset) {
  const range = new Range();
  for (const start of [offset, step(offset, -1)]) {
    range.setStart(...nodeAt(start, false));
    range.setEnd(...nodeAt(step(start, 1), true));
    const box = [...range.getClientRects()].at(-1);
    if (box && start < points.length) return { x: start < offset ? box.right : box.left, y: box.y, height: box.height };
  }
  return { ...tagged.getBoundingClientRect().toJSON(), height: 20 };
}

function lineStep(offset, by) {
  const from = boxAt(offset);
  const isLevel = (a, b) => Math.abs(a.y - b.y) < from.height / 2;
  let best = null;
  for (let next; (next = step(offset, by)) !== offset; offset = next) {
    const box = { ...boxAt(next), offset: next };
    if (best && !isLevel(box, best)) break;
    if (!isLevel(box, from) && !(best && Math.abs(best.x - from.x) <= Math.abs(box.x - from.x))) best = box;
  }
  return best?.offset ?? offset;
}

// What is selected in the note, cut off at its edges. Null if the selection starts elsewhere.
export function readSelection() {
  const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
  if (!tagged.contains(anchorNode)) return null;
  const offsetOf = (...point) => {
    const before = new Range();
    before.selectNodeContents(tagged);
    const side = before.comparePoint(...point);
    if (!side) before.setEnd(...point);
    return side < 0 ? 0 : Array.from(before.toString()).length;
  };
  return { anchor: offsetOf(anchorNode, anchorOffset), focus: offsetOf(focusNode, focusOffset) };
}

export function writeSelection(range) {
  if (!range || range.anchor === range.focus) {
    if (tagged.contains(getSelection().anchorNode)) getSelection().removeAllRanges();
    return;
  }
  const isForward = range.anchor < range.focus;
  getSelection().setBaseAndExtent(...nodeAt(range.anchor, !isForward), ...nodeAt(range.focus, isForward));
}
