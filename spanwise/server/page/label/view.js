// Draws the desk: the types, the note, and the chosen entity's editor.
import { drawArcs } from "../arcs.js";
import { byId, fill, make } from "../dom.js";
import { coloured, markedText } from "../marks.js";
import { coding, relationsByEntity, shownScore } from "../record.js";
import { factWord, words, write } from "../words.js";
import { state } from "./api.js";
import { desk } from "./desk.js";
import { isSame, overlaps } from "./edits.js";
import { boxAt, mentionOf, readNodes, spanOf, writeSelection } from "./text.js";

export const TYPED = ["value", "unit", "date"];
const FACT_KEYS = { status: "S", subject: "O", time: "P" };
const CONTEXT = 8; // Characters on each side of a doubt.
const REACH = 40; // Characters after an entity, whose numbers are offered as its value.
const MOST_CANDIDATES = 3;

let drawn = {}; // The note that is on the page, as a record, and its marks.

const types = () => [...new Set([...state.types, ...(desk.note?.entities ?? []).map(({ type }) => type)])];
export const candidateName = ({ code, name, score }) => [code, name, shownScore(score)].filter(Boolean).join(" ");

export function openDoubts() {
  const has = (entity) => desk.note.entities.some((each) => isSame(each, entity));
  return desk.note.doubts.filter(({ given, proposed }) => given.every(has) && !proposed.some(has));
}

function actor(label, act, value = "", { key, isOn } = {}) {
  const button = Object.assign(make("button", label), { type: "button" });
  Object.assign(button.dataset, { act, value }, key && { key });
  if (isOn !== undefined) button.setAttribute("aria-pressed", isOn);
  return button;
}

// Buttons that stay as they are keep the focus, and a click that has begun on one.
function refill(id, children) {
  const [old, made] = [byId(id).children, children.filter(Boolean)];
  if (old.length !== made.length || made.some((each, place) => !each.isEqualNode(old[place]))) fill(byId(id), made);
}

function typeButtons(current) {
  const button = (type, place) => actor(type, "type", place, { key: "1234567890"[place], isOn: type === current });
  const buttons = state.types.map((type, place) => coloured(button(type, place), type, state.types));
  return [...buttons, actor(words("newType"), "anyType", "", { key: "T" })];
}

function drawNote() {
  const { note } = desk;
  const entities = note.entities.map(({ score, evidence, ...each }) => ({ ...each, text: mentionOf(each) }));
  const relations = note.relations.map((each) => (each.suggested ? { ...each, type: `${each.type} ?` } : each));
  const record = { text: note.text, entities, relations };
  const { fragment, marks } = markedText(record, types(), relationsByEntity(record));
  const doubts = openDoubts();
  entities.forEach((entity, number) => marks[number].forEach((mark) => {
    mark.classList.toggle("suggested", Boolean(entity.suggested));
    mark.classList.toggle("doubted", doubts.some((doubt) => overlaps(doubt, entity)));
  }));
  byId("tagged").lang = /\p{Script=Han}/u.test(note.text) ? "zh-CN" : "en";
  byId("tagged").replaceChildren(fragment);
  readNodes();
  drawArcs(byId("arcs"), record, marks);
  drawn = { note, marks };

  write(byId("note-id"), "note", note.id);
  write(byId("standing"), note.status);
  write(byId("why"), note.is_dev ? "whyDev" : note.doubts.length ? "whyAgain" : "");
  const listed = (some) => some.map((each) => `${mentionOf(each)} ${each.type}`).join(", ");
  refill("doubts", doubts.map(({ start, end, given, proposed }, place) => make(
    "li",
    make("span", mentionOf({ start: start - CONTEXT, end: start }), make("b", mentionOf({ start, end })),
      mentionOf({ start: end, end: end + CONTEXT }), make("small", words("doubt", listed(given), listed(proposed)))),
    actor(words("yield"), "yield", place, { key: !place && "M" }),
  )));
}

function drawEditor(entity) {
  const { note, chosen } = desk;
  coloured(byId("mention"), entity.type, types()).textContent = mentionOf(entity);
  write(byId("source"), entity.suggested ? "suggestion" : "yours", entity.type, shownScore(entity.score));
  byId("accept").hidden = !entity.suggested;
  refill("choices", Object.entries(state.attributes).flatMap(([name, values]) => {
    const choice = (value) =>
      actor(factWord(value), "fact", JSON.stringify([name, value]), { isOn: entity.attributes?.[name] === value });
    const title = make("span", factWord(name));
    title.dataset.key = FACT_KEYS[name];
    return [title, make("div.chips", ...values.map(choice))];
  }));
  const offer = (id, values) => refill(id, [...new Set(values)].map((value) => value && make("option", value)));
  offer("values", mentionOf({ start: entity.end, end: entity.end + REACH }).normalize("NFKC").match(/\d+([./]\d+)*/g));
  offer("dates", note.entities.map(({ attributes }) => attributes?.date));
  for (const field of TYPED.map(byId).filter((each) => each !== document.activeElement)) {
    field.value = entity.attributes?.[field.id] ?? "";
    field.setCustomValidity("");
  }
  const { matches, runnersUp } = coding(entity);
  const others = runnersUp.filter(({ code }) => !entity.codes?.includes(code)).slice(0, MOST_CANDIDATES);
  refill("codes", [
    ...matches.map((each) => actor(candidateName(each), "code", "", { isOn: true })),
    ...others.map((each) => actor(candidateName(each), "fact", JSON.stringify(["codes", [each.code]]))),
    actor(words("search"), "code"),
  ]);
  refill("links", note.relations.map(({ head, tail, type, suggested }, number) => [head, tail].includes(chosen) && make(
    "li.chips",
    make("span", `${mentionOf(note.entities[head])} → ${type} → ${mentionOf(note.entities[tail])}`),
    suggested && actor(words("accept"), "acceptLink", number),
    actor(words("remove"), "unlink", number),
  )));
}

// The caret, and the types on offer under selected text.
function drawRange(span) {
  const [caret, offer] = [byId("caret"), byId("offer")];
  caret.hidden = !desk.range;
  offer.hidden = !span;
  if (!desk.range) return;
  const [{ x, y, height }, origin] = [boxAt(desk.range.focus), byId("picture").getBoundingClientRect()];
  Object.assign(caret.style, { left: `${x - origin.x}px`, top: `${y - origin.y}px`, height: `${height}px` });
  if (!span) return;
  refill("offer", typeButtons());
  const last = boxAt(span.end - 1);
  const left = Math.max(0, Math.min(last.x - origin.x - 40, origin.width - offer.offsetWidth));
  Object.assign(offer.style, { left: `${left}px`, top: `${last.y + last.height - origin.y}px` });
}

export function draw({ anew = false } = {}) {
  if (!state) return;
  const { note, chosen, range, linking, lesson, awaitsNext } = desk;
  const entity = note?.entities[chosen];
  refill("types", typeButtons(entity?.type));
  byId("sheet").hidden = !note;
  byId("finished").hidden = Boolean(note) || awaitsNext;
  byId("editor").hidden = !entity;
  byId("spread").hidden = !lesson || note.is_dev;
  if (lesson) write(byId("spread"), "spread", lesson.mention, lesson.type);
  const waiting = note ? [...note.entities, ...note.relations].filter(({ suggested }) => suggested).length : 0;
  write(byId("check"), linking !== null ? "link" : note ? "check" : "lookAgain", waiting);
  if (!note) return;
  if (anew || note !== drawn.note) {
    drawNote();
    writeSelection(range);
  }
  drawn.marks.forEach((marks, number) => marks.forEach((mark) => {
    mark.classList.toggle("selected", number === chosen);
    mark.classList.toggle("linked", number === linking);
  }));
  drawRange(range && spanOf(range));
  if (entity) drawEditor(entity);
  if (linking !== null) write(byId("said"), "linkTo", mentionOf(note.entities[linking]));
}

// After a key or a button: what is selected is shown as such, and is in view.
export function reveal() {
  if (!desk.note) return;
  writeSelection(desk.range);
  (desk.range ? byId("caret") : drawn.marks[desk.chosen]?.[0])?.scrollIntoView({ block: "nearest" });
}
